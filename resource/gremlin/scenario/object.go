package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// object is a JSON object of Gremlin's. Its document spells keys in camelCase, while recorded
// replies and its own Python client use snake_case, so both are read and both are written. Keys
// are named in camelCase here. Reading from a missing or ill-typed part gives the zero value.
type object map[string]any

func snakeCase(key string) string {
	var snake strings.Builder
	for _, r := range key {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// inBothSpellings returns o with each of its own keys in snake_case as well.
func (o object) inBothSpellings() object {
	both := maps.Clone(o)
	for key, value := range o {
		both[snakeCase(key)] = value
	}
	return both
}

func (o object) get(key string) any {
	if value := o[key]; value != nil {
		return value
	}
	return o[snakeCase(key)]
}

func (o object) child(key string) object { return asObject(o.get(key)) }
func (o object) text(key string) string  { return asText(o.get(key)) }

func (o object) texts(key string) []string { return asTexts(o.get(key)) }

func (o object) number(key string) int {
	n, _ := strconv.Atoi(o.text(key))
	return n
}

// has reports whether key holds a list or an object with something in it.
func (o object) has(key string) bool { return len(o.texts(key)) > 0 || len(o.child(key)) > 0 }

func (o object) keys() []string { return slices.Sorted(maps.Keys(o)) }

func asObject(value any) object {
	o, _ := value.(map[string]any)
	return o
}

func asText(value any) string {
	if n, ok := value.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	text, _ := value.(string)
	return text
}

func asTexts(value any) (texts []string) {
	items, _ := value.([]any)
	for _, item := range items {
		texts = append(texts, asText(item))
	}
	return texts
}
