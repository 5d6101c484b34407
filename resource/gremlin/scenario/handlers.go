// Package scenario is Outboard::Gremlin::Scenario.
package scenario

import (
	"cmp"
	"context"
	_ "embed"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/gremlin"
)

//go:embed schema.json
var schemaJSON []byte

// Type is the catalogue's entry.
var Type = engine.Define(engine.Definition[gremlin.Config, Model]{
	Schema:   schemaJSON,
	Key:      []string{"TeamId", "ScenarioId"},
	Validate: validate,
	Open: func(env engine.Env, config gremlin.Config) (engine.Handlers[Model], error) {
		client, err := gremlin.New(env, config)
		return handlers{client, config.TeamID}, err
	},
})

type handlers struct {
	gremlin     *gremlin.Client
	defaultTeam string
}

func (h handlers) Complete(m *Model) error {
	m.TeamId = cmp.Or(m.TeamId, &h.defaultTeam)
	return nil
}

// Look has nothing to ask: a name is no identity in Gremlin, so only the stamp makes a scenario ours.
func (handlers) Look(context.Context, *engine.Change[Model]) (engine.Claim, error) {
	return engine.ByStamp, nil
}

func (h handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	var scenario gremlin.Scenario
	if err := jsonvalue.Convert(change.Desired, &scenario); err != nil {
		return err
	}
	err := h.gremlin.Team(*change.Desired.TeamId).Create(ctx, &scenario, change.Stamp)
	if scenario.ID != "" {
		change.Desired.ScenarioId = &scenario.ID
	}
	return err
}

func (h handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	scenario, err := h.gremlin.Team(*key.TeamId).Get(ctx, *key.ScenarioId)
	if err != nil {
		return nil, err
	}
	model := new(Model)
	return model, jsonvalue.Convert(scenario, model)
}

func (h handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	var desired gremlin.Scenario
	if err := jsonvalue.Convert(change.Desired, &desired); err != nil {
		return err
	}
	return h.gremlin.Team(*change.Desired.TeamId).Update(ctx, desired.ID, func(live *gremlin.Scenario) {
		live.Name, live.Steps = desired.Name, desired.Steps
		if change.Desired.Description != nil {
			live.Description = desired.Description
		}
		if change.Desired.Hypothesis != nil {
			live.Hypothesis = desired.Hypothesis
		}
		if change.Desired.StatusCheckHeaders != nil {
			live.Headers = desired.Headers
		}
	})
}

func (h handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	return h.gremlin.Team(*change.Desired.TeamId).Delete(ctx, *change.Desired.ScenarioId)
}

// List has one page, as Gremlin's lists do.
func (h handlers) List(ctx context.Context, filter *Model, _ string) ([]*Model, string, error) {
	scenarios, err := h.gremlin.Team(*filter.TeamId).List(ctx)
	keys := make([]*Model, len(scenarios))
	for i, scenario := range scenarios {
		keys[i] = &Model{TeamId: filter.TeamId, ScenarioId: &scenario.ID}
	}
	return keys, "", err
}
