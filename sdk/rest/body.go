package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// encode returns a request's body and its media type.
func encode(body any) ([]byte, string, error) {
	switch body := body.(type) {
	case nil:
		return nil, "", nil
	case url.Values:
		return []byte(body.Encode()), "application/x-www-form-urlencoded", nil
	default:
		text, err := json.Marshal(body)
		return text, "application/json", err
	}
}

// decode refuses null, which would leave into empty, and a caller would take that for absence.
func decode(text []byte, into any) bool { return !isNull(text) && json.Unmarshal(text, into) == nil }

func isNull(text []byte) bool { return string(bytes.TrimSpace(text)) == "null" }

// member returns the part of a JSON document at a path such as "links.next", or nil. The path "" is
// the whole document.
func member(document []byte, path string) []byte {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(document, &members) // what is no object has no members
		document = members[name]
	}
	return document
}

// wrap is the reverse of member.
func wrap(body map[string]any, path string) map[string]any {
	for _, name := range slices.Backward(strings.FieldsFunc(path, func(r rune) bool { return r == '.' })) {
		body = map[string]any{name: body}
	}
	return body
}

// addToForm spells a JSON value as web frameworks read forms: a[b]=1 for a member, a[]=1 for an item,
// and a= for null or an empty list.
func addToForm(form url.Values, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if name != "" {
				key = name + "[" + key + "]"
			}
			addToForm(form, key, member)
		}
	case []any:
		if len(value) == 0 {
			form.Add(name, "")
		}
		for _, item := range value {
			addToForm(form, name+"[]", item)
		}
	case nil:
		form.Add(name, "")
	default:
		form.Add(name, fmt.Sprint(value))
	}
}
