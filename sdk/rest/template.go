package rest

import (
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(\w+)\}`) })

// RequestFor returns a request for a path such as "/spaces/{SpaceId}/pages?team={TeamId}", with the
// model's properties in place of their names. Whatever a value holds, it stays one segment or parameter.
func RequestFor[Model any](method, path string, m *Model) (Request, error) {
	values, err := members(m)
	if err != nil {
		return Request{}, err
	}
	fill := func(text string) string {
		return placeholder().ReplaceAllStringFunc(text, func(found string) string {
			name := strings.Trim(found, "{}")
			if model := reflect.TypeFor[Model](); model.Kind() == reflect.Struct && !hasField(model, name) {
				err = fault.New(fault.InternalFailure, "the path %s names %s, which is not a property; spell it as the schema does", path, name)
			} else if values[name] == nil && err == nil {
				err = fault.New(fault.InvalidRequest, "%s: is needed to say where to look; give it among the properties", name)
			}
			return fmt.Sprint(values[name])
		})
	}
	r := Request{Method: method, Query: url.Values{}}
	segments, query, _ := strings.Cut(path, "?")
	for segment := range strings.SplitSeq(strings.Trim(segments, "/"), "/") {
		r.Path = append(r.Path, fill(segment))
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		r.Query.Add(name, fill(value))
	}
	return r, err
}

func hasField(model reflect.Type, name string) bool {
	_, found := model.FieldByName(name)
	return found
}

// members returns a value's JSON form as an object.
func members(value any) (map[string]any, error) {
	object := map[string]any{}
	if err := jsonvalue.Convert(value, &object); err != nil {
		return nil, fault.New(fault.InternalFailure, "%T must encode as a JSON object: %w", value, err)
	}
	return object, nil
}
