// Package registrar checks and sets what CloudFormation's registry holds for the types: their configuration,
// and their share of the quota. The command and the installer function both use it.
package registrar

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Check returns a configuration's sections with the schemas' types and the paths of the secrets that
// are written out, or else all that is wrong with it.
func Check(catalog engine.Catalog, raw json.RawMessage) (sections map[string]any, literals []string, err error) {
	document, err := jsonvalue.Object(raw)
	if err != nil {
		return nil, nil, fmt.Errorf("the configuration is not an object: %w", err)
	}
	// The types of one service share its section, so any of them can check it.
	types := map[string]*engine.Type{}
	for _, t := range catalog {
		types[t.Service()] = t
	}
	services := slices.Sorted(maps.Keys(types))
	if len(document) == 0 {
		return nil, nil, fmt.Errorf("the configuration is empty; its sections can be %s", strings.Join(services, ", "))
	}

	sections = map[string]any{}
	var faults []string
	for _, service := range slices.Sorted(maps.Keys(jsonvalue.Without(document, engine.SecretsSection))) {
		t := types[service]
		if t == nil {
			faults = append(faults, fmt.Sprintf("%s: is none of %s%s", service, strings.Join(services, ", "), schema.Suggest(service, services)))
			continue
		}
		section, problems := t.CheckConfig(document)
		sections[service] = section
		own := map[string]any{service: section}
		problems = append(problems, malformedReferences(own)...)
		if err := problems.Err(fault.InvalidTypeConfiguration); err != nil {
			faults = append(faults, err.Error())
		} else if err := tryConfig(t, own); err != nil {
			faults = append(faults, err.Error())
		}
		literals = slices.AppendSeq(literals, maps.Keys(literalSecrets(t, own)))
	}
	if len(faults) > 0 {
		return nil, nil, fmt.Errorf("the configuration is not valid, and nothing was set:\n%s", strings.Join(faults, "\n"))
	}
	slices.Sort(literals)
	return sections, literals, nil
}

func malformedReferences(document map[string]any) (problems schema.Problems) {
	texts := jsonvalue.Strings(document)
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if _, err := dynref.Find(texts[path]); err != nil {
			problems.Add(path, "%v", err)
		}
	}
	return problems
}

// tryConfig applies the rules that a type keeps outside its schema. They need every value but the
// secrets, so a section with a reference anywhere else is not tried.
func tryConfig(t *engine.Type, document map[string]any) error {
	masked := t.Schema().Config.Masked(document)
	if slices.ContainsFunc(slices.Collect(maps.Values(jsonvalue.Strings(masked))), dynref.Contains) {
		return nil
	}
	config := jsonvalue.Raw(masked)
	if function, err := relay.FunctionFor(t.Name(), config); function != "" || err != nil {
		return err
	}
	return t.TryConfig(engine.Env{}, config)
}

func literalSecrets(t *engine.Type, document map[string]any) map[string]string {
	secrets := t.Schema().Config.Secrets(document)
	maps.DeleteFunc(secrets, func(_, value string) bool { return dynref.Contains(value) })
	return secrets
}
