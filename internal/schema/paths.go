package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Paths names properties at any depth, such as "Password", "Config.Secret" or "Headers.*.Value".
type Paths []string

// pathOf turns a schema's pointer to a property into one of Paths.
func pathOf(root *Node, pointer string) (string, error) {
	steps, node := strings.Split(strings.TrimPrefix(pointer, "/properties/"), "/"), root
	for _, step := range steps {
		if step == "*" {
			node = node.Items
		} else {
			node = node.Properties[step]
		}
		if node == nil {
			return "", fmt.Errorf("%s is not a property; write it like /properties/Name, or /properties/Headers/*/Value inside a list", pointer)
		}
	}
	return strings.Join(steps, "."), nil
}

// Cover reports whether a value's path, such as "Headers[0].Value", is one of p or lies inside one.
func (p Paths) Cover(path string) bool {
	steps := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' })
	return slices.ContainsFunc(p, func(own string) bool {
		wanted := strings.Split(own, ".")
		return len(wanted) <= len(steps) && slices.EqualFunc(wanted, steps[:len(wanted)], func(want, step string) bool {
			return want == step || want == "*" && strings.HasSuffix(step, "]")
		})
	})
}

// Omit returns a copy of an object without the values at p, and without any object that held nothing else.
func (p Paths) Omit(object map[string]any) map[string]any {
	rest := jsonvalue.Without(object)
	for _, path := range p {
		rest = omit(rest, strings.Split(path, ".")).(map[string]any)
	}
	return rest
}

func omit(value any, steps []string) any {
	switch value := value.(type) {
	case map[string]any:
		member, rest := value[steps[0]], jsonvalue.Without(value, steps[0])
		if member == nil || len(steps) == 1 {
			return rest
		}
		left := omit(member, steps[1:])
		if was, _ := member.(map[string]any); len(was) == 0 || len(left.(map[string]any)) > 0 {
			rest[steps[0]] = left
		}
		return rest
	case []any:
		items := slices.Clone(value)
		for i := range items {
			if len(steps) > 1 {
				items[i] = omit(items[i], steps[1:])
			}
		}
		return items
	default:
		return value
	}
}
