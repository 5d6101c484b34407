package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
)

// Listed is an existing object, whoever owns it.
type Listed struct {
	Object
	Properties model `json:"properties"`
	// Problems, which Describe finds, say why the properties are not enough for a template.
	Problems []string `json:"problems,omitempty"`
}

// List returns every object of a type, with the properties that its Id is made of. The handler
// gets filter, which names a parent such as a server; other parts of the Id narrow the result.
func (r *Runner) List(ctx context.Context, t *engine.Type, filter map[string]any) ([]*Listed, error) {
	var objects []*Listed
	tokens := map[string]bool{}
	for token := ""; ; {
		event, err := r.call(ctx, &registry.Operation{TypeName: t.Name(), Action: engine.List, Properties: filter, NextToken: token}, nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name(), err)
		}
		for _, key := range event.ResourceModels {
			if len(t.Schema().Diff(filter, key)) == 0 {
				objects = append(objects, &Listed{Object: Object{Type: t.Name(), ID: engine.IDOf(key)}, Properties: jsonvalue.Without(key, engine.IDProperty)})
			}
		}
		if token = event.NextToken; token == "" {
			return objects, nil
		} else if tokens[token] {
			return nil, fmt.Errorf("%s: the vendor's pages go round in a circle", t.Name())
		}
		tokens[token] = true
	}
}

// Describe gives each object all the properties that a template may declare, and drops any object
// that has gone since it was listed.
func (r *Runner) Describe(ctx context.Context, objects []*Listed) ([]*Listed, error) {
	err := walk(ctx, r.slots, objects, independent, func(object *Listed) error {
		live, err := r.Read(ctx, object.Object)
		if err != nil {
			return fmt.Errorf("%s: %w", object.ID, err)
		}
		if object.Properties = nil; live != nil {
			object.describe(r.options.Catalog.Find(object.Type), live)
		}
		return nil
	})
	return slices.DeleteFunc(objects, func(object *Listed) bool { return object.Properties == nil }), err
}

// describe leaves out what Read can show but a template cannot say, such as an empty object.
func (l *Listed) describe(t *engine.Type, live model) {
	l.Properties = jsonvalue.Without(live, t.Schema().ReadOnly...)
	_, problems := t.Check(l.Properties)
	for _, problem := range problems {
		if name := problem.Property(); !problem.Missing && !slices.Contains(t.Schema().Root.Required, name) {
			delete(l.Properties, name)
		}
	}
	_, problems = t.Check(l.Properties)
	for _, problem := range problems {
		l.Problems = append(l.Problems, problem.String())
	}
}
