package engine

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// CheckConfig decodes the type's section of a configuration document and ignores the others.
func (t *Type) CheckConfig(document map[string]any) (section any, problems schema.Problems) {
	service := t.Service()
	if document[service] == nil {
		problems.Missing(service, "this section of the configuration is missing. For a registry type, set it with "+
			"`outboard configure` or `aws cloudformation set-type-configuration`; for a custom resource, in the "+
			"function's OUTBOARD_CONFIG variable; on this machine, in the --config file")
		return nil, problems
	}
	decoded, problems := t.Schema().Config.Decode(map[string]any{service: document[service]})
	return decoded[service], problems
}

// TryConfig returns what every call would fail with under a resolved configuration, if anything.
// It does not call the vendor.
func (t *Type) TryConfig(env Env, config json.RawMessage) error {
	return t.withClient(env.Complete(), config, func(any) error { return nil })
}

// withClient opens the service's client for the length of use.
func (t *Type) withClient(env Env, config json.RawMessage, use func(client any) error) error {
	if err := t.verified(); err != nil {
		return err
	}
	document, err := jsonvalue.Bounded(config)
	if errors.Is(err, jsonvalue.ErrTooLarge) {
		return fault.New(fault.InvalidTypeConfiguration, "the configuration is %w", err)
	} else if err != nil {
		return fault.New(fault.InvalidTypeConfiguration, "the configuration is not a JSON object: %w", err)
	}
	hide(env, t.Schema().Config, document)
	section, problems := t.CheckConfig(document)
	problems = append(problems, unresolved(map[string]any{t.Service(): section})...)
	if err := problems.Err(fault.InvalidTypeConfiguration); err != nil {
		return err
	}

	service := t.definition.Service
	client, err := service.Open(env, section)
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	} else if err != nil {
		return fault.New(fault.InvalidTypeConfiguration, "%w", err)
	}
	defer func() {
		if err := service.Close(client); err != nil {
			env.Log.Warn("closing the vendor's client failed", "error", err)
		}
	}()
	return use(client)
}

func hide(env Env, root *schema.Node, object map[string]any) {
	env.Secrets.Add(slices.Collect(maps.Values(root.Secrets(object)))...)
}

// unresolved finds dynamic references that nobody resolved, lest their text become a password.
func unresolved(object map[string]any) (problems schema.Problems) {
	texts := jsonvalue.Strings(object)
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if dynref.Contains(texts[path]) {
			problems.Add(path, "holds a dynamic reference that is malformed or was not resolved; %s "+
				"(CloudFormation resolves ssm-secure only for some of its own types)", dynref.Spelling)
		}
	}
	return problems
}
