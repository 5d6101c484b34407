package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Type is a resource type, ready to run.
type Type struct {
	source   []byte
	key      []string
	name     func() string
	schema   func() *schema.Schema
	validate func(properties map[string]any) schema.Problems
	open     func(env Env, section any) (vendor, error)
}

// Define makes a Type. It does no work, since a process serves few of the types that it holds.
func Define[C, M any](definition Definition[C, M]) *Type {
	return &Type{
		source: definition.Schema,
		key:    definition.Key,
		name:   sync.OnceValue(func() string { return schema.TypeName(definition.Schema) }),
		schema: sync.OnceValue(func() *schema.Schema { return must(schema.Parse(definition.Schema)) }),
		validate: func(properties map[string]any) schema.Problems {
			if definition.Validate == nil {
				return nil
			}
			return definition.Validate(toModel[M](properties))
		},
		open: func(env Env, section any) (vendor, error) {
			var config C
			if err := jsonvalue.Convert(section, &config); err != nil {
				return nil, err
			}
			handlers, err := definition.Open(env, config)
			return typed[M]{handlers}, err
		},
	}
}

// Name returns the type's name under the default prefix, such as "Outboard::MySQL::User".
func (t *Type) Name() string { return t.name() }

// Service returns the middle of the name, which is also the name of the type's configuration section.
func (t *Type) Service() string { return strings.Split(t.Name(), "::")[1] }

// Resource returns the end of the name.
func (t *Type) Resource() string { return strings.Split(t.Name(), "::")[2] }

// Schema returns the parsed schema.
func (t *Type) Schema() *schema.Schema { return t.schema() }

// Source returns schema.json as written.
func (t *Type) Source() []byte { return t.source }

// Key names the properties that Id is made of.
func (t *Type) Key() []string { return t.key }

// Check decodes a template's properties and reports all that is wrong with them, without a vendor.
// They may hold schema.Unknown.
func (t *Type) Check(properties map[string]any) (map[string]any, schema.Problems) {
	s := t.Schema()
	decoded, problems := s.Root.Decode(jsonvalue.Without(properties, s.ReadOnly...))

	// The type's own rules see only sound values, and cannot tell the rest from absent ones.
	sound := maps.Clone(decoded)
	maps.DeleteFunc(sound, func(name string, value any) bool {
		return !schema.Known(value) || slices.ContainsFunc(problems, func(p schema.Problem) bool { return p.Property() == name })
	})
	partial := len(problems) > 0 || len(sound) < len(decoded)
	if !partial {
		sound = s.WithDefaults(sound, nil)
	}
	for _, problem := range t.validate(sound) {
		if !partial || !problem.Missing {
			problems = append(problems, problem)
		}
	}

	for _, name := range s.ReadOnly {
		if _, declared := properties[name]; declared {
			problems.Add(name, "is read-only; remove it, and read it with Fn::GetAtt")
		}
	}
	return decoded, problems
}

// Catalog is a set of types.
type Catalog []*Type

// Find returns the type of that name under any organisation prefix, or nil.
func (c Catalog) Find(name string) *Type {
	_, wanted, _ := strings.Cut(name, "::")
	for _, t := range c {
		if _, own, _ := strings.Cut(t.Name(), "::"); own == wanted {
			return t
		}
	}
	return nil
}

// Names lists the types' names.
func (c Catalog) Names() []string {
	names := make([]string, len(c))
	for i, t := range c {
		names[i] = t.Name()
	}
	return names
}

// Handle is the Handler of all the types.
func (c Catalog) Handle(ctx context.Context, env Env, request Request) Event {
	t := c.Find(request.TypeName)
	if t == nil {
		return Failure(fault.New(fault.InvalidRequest, "%q is not a type of this provider, which has %s",
			request.TypeName, strings.Join(c.Names(), ", ")))
	}
	return t.Handle(ctx, env, request)
}

// must is for what only a mistake in a type's own schema or model can break; its tests find that.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("a resource type is defined wrongly: %v", err))
	}
	return value
}
