package schema

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Unknown stands for a value that a template does not fix, such as another resource's attribute.
// Decode accepts it anywhere and passes it on.
var Unknown any = unknown{}

type unknown struct{}

// MarshalJSON gives null, which leaves a model's field nil.
func (unknown) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// Known reports whether value is free of Unknown at every depth.
func Known(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if !Known(item) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !Known(item) })
	}
	return value != Unknown
}

// LeafFunc gives the value to put in a leaf's place. Its node is nil where the schema has none.
type LeafFunc func(node *Node, path string, leaf any) any

// Rewrite returns a deep copy of an object, valid or not, with each leaf replaced.
func (n *Node) Rewrite(object map[string]any, replace LeafFunc) map[string]any {
	return rewriteObject(n, "", object, replace)
}

func rewrite(n *Node, path string, value any, replace LeafFunc) any {
	switch value := value.(type) {
	case map[string]any:
		return rewriteObject(n, path, value, replace)
	case []any:
		if n != nil && !n.Secret() {
			n = n.Items
		}
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = rewrite(n, jsonvalue.Index(path, i), item, replace)
		}
		return list
	default:
		return replace(n, path, value)
	}
}

func rewriteObject(n *Node, path string, value map[string]any, replace LeafFunc) map[string]any {
	if value == nil {
		return nil
	}
	object := make(map[string]any, len(value))
	for key, item := range value {
		child := n
		if n != nil && !n.Secret() { // what is wrongly nested in a secret is secret too
			child = n.Child(key)
		}
		object[key] = rewrite(child, jsonvalue.Join(path, key), item, replace)
	}
	return object
}
