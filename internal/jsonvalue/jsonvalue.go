// Package jsonvalue works on JSON values as encoding/json has them, but with every number a
// json.Number, so that none loses a digit.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Object parses a JSON object. Nothing at all, and null, are an empty one.
func Object(text []byte) (map[string]any, error) {
	var value any
	if len(bytes.TrimSpace(text)) > 0 {
		if err := Unmarshal(text, &value); err != nil {
			return nil, err
		}
	}
	switch value := value.(type) {
	case nil:
		return map[string]any{}, nil
	case map[string]any:
		return value, nil
	default:
		return nil, fmt.Errorf("expected a JSON object, found %s", Kind(value))
	}
}

// Convert copies from into the pointer to by way of JSON: a map into a model, or a model into a map.
func Convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return Unmarshal(text, to)
}

// Unmarshal is json.Unmarshal with json.Number for untyped numbers.
func Unmarshal(text []byte, to any) error {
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

// Raw is Text for a member of a request or a document.
func Raw(value any) json.RawMessage { return json.RawMessage(Text(value)) }

// Without returns a shallow copy of an object that lacks the named members. It is never nil.
func Without(object map[string]any, names ...string) map[string]any {
	rest := make(map[string]any, len(object))
	maps.Copy(rest, object)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Only returns those of the named members that an object has. It is never nil.
func Only(object map[string]any, names ...string) map[string]any {
	chosen := make(map[string]any, len(names))
	for _, name := range names {
		if object[name] != nil {
			chosen[name] = object[name]
		}
	}
	return chosen
}

// Kind names a value's JSON type for a message, as in "a list".
func Kind(value any) string {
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
