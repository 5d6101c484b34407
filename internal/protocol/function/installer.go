package function

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/registrar"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Install holds the settings of the function that deploy/registry.yml installs the types with.
type Install struct {
	// Org is the first part of the registered names.
	Org string
	// Credentials is the ARN of the secret that takes those which the configuration has written out.
	Credentials string
	// Relay, if set, is the function that carries out the calls of the Relayed services.
	Relay   string
	Relayed []string
}

type installer struct {
	Install
	config configuration
}

// step holds the properties of the installer's resources.
type step struct {
	Services  []string
	TypeQuota json.Number
}

func (i installer) types() []custom.Type {
	return []custom.Type{i.resource("Custom::OutboardPreflight", i.preflight), i.resource("Custom::OutboardConfiguration", i.configure)}
}

// resource makes a custom resource that runs on each Create and Update. Its Delete has nothing to do,
// since a type's configuration goes with the type.
func (installer) resource(name string, run func(context.Context, engine.Env, step) error) custom.Type {
	const id = "outboard-install:v1"
	return custom.Type{
		Name: name,
		Owns: func(given string, _ map[string]any) bool { return given == id },
		Plan: func(context.Context, engine.Env, custom.Call) (custom.Plan, error) { return custom.InPlace, nil },
		Handle: func(ctx context.Context, env engine.Env, call custom.Call) engine.Event {
			if call.Action == engine.Delete {
				return engine.Event{OperationStatus: engine.Success}
			}
			var s step
			if err := json.Unmarshal(call.Properties, &s); err != nil {
				return engine.Failure(fault.New(fault.InvalidRequest, "the properties are not those of deploy/registry.yml: %w", err))
			}
			if err := run(ctx, env, s); err != nil {
				return engine.Failure(err)
			}
			return engine.Event{OperationStatus: engine.Success, ResourceModel: map[string]any{engine.IDProperty: id}}
		},
	}
}

func (i installer) chosen(s step) engine.Catalog {
	return slices.DeleteFunc(slices.Clone(i.config.catalog), func(t *engine.Type) bool { return !slices.Contains(s.Services, t.Service()) })
}

func (i installer) sections(ctx context.Context, env engine.Env) (map[string]any, error) {
	document, err := i.config.document(ctx, &dynref.Resolver{AWS: env.AWS, Secrets: env.Secrets})
	if err != nil {
		return nil, configError(err)
	}
	sections, _, err := registrar.Check(i.config.catalog, jsonvalue.Raw(document))
	return sections, err
}

// preflight stops an installation that is bound to fail, before any type is registered.
func (i installer) preflight(ctx context.Context, env engine.Env, s step) error {
	if _, err := i.sections(ctx, env); err != nil {
		return err
	}
	quota, err := s.TypeQuota.Int64()
	if err != nil {
		return fault.New(fault.InvalidRequest, "TypeQuota is %q: give a whole number", s.TypeQuota)
	}
	config, err := env.AWS(ctx)
	if err != nil {
		return err
	}
	registered, err := registrar.New(config).Registered(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range i.chosen(s) {
		names = append(names, registrar.NameUnder(i.Org, t))
	}
	return registrar.CheckQuota(names, registered, int(quota))
}

// configure gives each chosen type its section, if there is one. No secret's value goes with it.
func (i installer) configure(ctx context.Context, env engine.Env, s step) error {
	sections, err := i.sections(ctx, env)
	if err != nil {
		return err
	}
	types := slices.DeleteFunc(i.chosen(s), func(t *engine.Type) bool { return sections[t.Service()] == nil })
	credentials := map[string]string{}
	for _, t := range engine.FirstOfEachService(types) {
		service := t.Service()
		section, _ := sections[service].(map[string]any)
		if i.Relay != "" && slices.Contains(i.Relayed, service) && section["RelayFunctionArn"] == nil {
			section = map[string]any{"RelayFunctionArn": i.Relay}
		}
		referring, moved := registrar.ReferTo(i.Credentials, t, section)
		sections[service] = referring
		maps.Copy(credentials, moved)
	}

	config, err := env.AWS(ctx)
	if err != nil {
		return err
	}
	if err := awsapi.PutSecretValue(ctx, config, i.Credentials, jsonvalue.Text(credentials)); err != nil {
		return fmt.Errorf("storing the credentials: %w", err)
	}
	registry := registrar.New(config)
	for _, t := range types {
		name := registrar.NameUnder(i.Org, t)
		if err := registry.Set(ctx, name, t, sections[t.Service()]); err != nil {
			// Not NotFound, which would pass for the absence of this resource.
			return fault.New(fault.GeneralServiceException, "setting the configuration of %s: %w", name, err)
		}
	}
	return nil
}
