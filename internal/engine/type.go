package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Type is a resource type, ready to run. Its exported methods can be reached from outside the module,
// so what only Outboard's own packages need is a function.
type Type struct {
	definition Definition
	identity   Identity
	name       func() string
	schema     func() (*schema.Schema, error)
	verified   func() error
}

// Define makes a Type. It does no work, since a process serves few of the types that it holds.
func Define(definition Definition) *Type {
	t := &Type{
		definition: definition,
		identity:   definition.Identity,
		name:       sync.OnceValue(func() string { return schema.TypeName(definition.Schema) }),
		schema:     sync.OnceValues(func() (*schema.Schema, error) { return schema.Parse(definition.Schema) }),
	}
	t.verified = sync.OnceValue(t.verify)
	return t
}

// DefinitionOf returns what a type was made from.
func DefinitionOf(t *Type) Definition { return t.definition }

func (t *Type) validate(m properties) (problems schema.Problems) {
	if in := t.identity.StampIn; stampInText().MatchString(textOf(m, in)) {
		problems.Add(in, "holds the stamp that Outboard adds by itself; remove the [outboard_...] part")
	}
	if t.definition.Validate == nil {
		return problems
	}
	return append(problems, t.definition.Validate(m)...)
}

// Name returns the type's name under the default prefix, such as "Outboard::MySQL::User".
func (t *Type) Name() string { return t.name() }

// Service returns the middle of the name, which is also the name of the type's configuration section.
func (t *Type) Service() string { return strings.Split(t.Name(), "::")[1] }

// Resource returns the end of the name.
func (t *Type) Resource() string { return strings.Split(t.Name(), "::")[2] }

// Schema returns the parsed schema.
func (t *Type) Schema() *schema.Schema { return must(t.schema()) }

// Source returns schema.json as written.
func (t *Type) Source() []byte { return t.definition.Schema }

// Key names the properties that Id is made of.
func (t *Type) Key() []string { return t.identity.Key }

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

// Warnings returns a type's doubts about properties that may be only partly known.
func Warnings(t *Type, given map[string]any) schema.Problems {
	if t.definition.Warn == nil {
		return nil
	}
	decoded, problems := t.Schema().Root.Decode(given)
	if len(problems) > 0 {
		return nil
	}
	return t.definition.Warn(decoded)
}

// must is for what only a mistake in a type's own schema or model can break; Verify finds that.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("a resource type is defined wrongly: %v", err))
	}
	return value
}
