package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/registrar"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// InDocument returns the sections of a configuration file. What is wrong inside one is left to its check.
func InDocument(catalog engine.Catalog, raw json.RawMessage) (sections []Section, _ error) {
	document, err := jsonvalue.Object(raw)
	if err != nil {
		return nil, err
	}
	var services []string
	for _, t := range engine.FirstOfEachService(catalog) {
		if services = append(services, t.Service()); document[t.Service()] != nil {
			sections = append(sections, Section{t, jsonvalue.Raw(jsonvalue.Only(document, t.Service()))})
		}
	}
	if unknown := slices.Sorted(maps.Keys(jsonvalue.Without(document, append(services, engine.SecretsSection)...))); len(unknown) > 0 {
		return nil, fmt.Errorf("the configuration's section %q is none of %s%s", unknown[0], strings.Join(services, ", "), schema.Suggest(unknown[0], services))
	} else if len(sections) == 0 {
		return nil, fmt.Errorf("the configuration is empty; its sections can be %s", strings.Join(services, ", "))
	}
	return sections, nil
}

// InRegistry returns what the account's types are configured with. Types that agree give one section.
func InRegistry(ctx context.Context, env engine.Env, catalog engine.Catalog, org string) (sections []Section, _ error) {
	config, err := env.AWS(ctx)
	if err != nil {
		return nil, err
	}
	registry := registrar.New(config)
	registered, err := registry.Registered(ctx)
	if err != nil {
		return nil, err
	}
	seen := map[[2]string]bool{}
	for _, t := range catalog {
		name := registrar.NameUnder(org, t)
		if !slices.Contains(registered, name) {
			continue
		}
		text, err := registry.Configuration(ctx, name)
		if err != nil {
			return nil, err
		}
		if key := [2]string{t.Service(), text}; !seen[key] {
			sections, seen[key] = append(sections, Section{t, json.RawMessage(text)}), true
		}
	}
	if len(sections) == 0 {
		return nil, fmt.Errorf("no type is registered in %s: run `outboard install`, or check --org and --region", config.Region)
	}
	return sections, nil
}
