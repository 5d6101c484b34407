package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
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

// Object parses a JSON object. Nothing at all, and null, are an empty one.
func Object(text []byte) (map[string]any, error) {
	var value any
	if len(bytes.TrimSpace(text)) > 0 {
		if err := unmarshal(text, &value); err != nil {
			return nil, err
		}
	}
	switch value := value.(type) {
	case nil:
		return map[string]any{}, nil
	case map[string]any:
		return value, nil
	default:
		return nil, fmt.Errorf("expected a JSON object, found %s", kindOf(value))
	}
}

// Convert copies from into the pointer to by way of JSON: a map into a model, or a model into a map.
func Convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return unmarshal(text, to)
}

func unmarshal(text []byte, to any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(to); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// Text prints a value as compact JSON, with keys in order.
func Text(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// JSON is Text for a member of a request or a document.
func JSON(value any) json.RawMessage { return json.RawMessage(Text(value)) }

// Stringify returns properties as a stack sends them, with every number and boolean a string.
func Stringify(properties map[string]any) map[string]any {
	return rewriteObject(nil, "", properties, func(_ *Node, _ string, leaf any) any {
		switch leaf := leaf.(type) {
		case bool:
			return strconv.FormatBool(leaf)
		case json.Number, int, int64, float64:
			return Text(leaf)
		default:
			return leaf
		}
	})
}

// Without returns a shallow copy of properties that lacks the named ones.
func Without(properties map[string]any, names ...string) map[string]any {
	rest := make(map[string]any, len(properties))
	maps.Copy(rest, properties)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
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
			list[i] = rewrite(n, Index(path, i), item, replace)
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
		object[key] = rewrite(child, Join(path, key), item, replace)
	}
	return object
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "text"
	case bool:
		return "a boolean"
	default:
		return "a number"
	}
}
