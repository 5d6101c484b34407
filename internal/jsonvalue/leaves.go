package jsonvalue

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Join extends a path, such as "ProjectTags[0]", by an object's key.
func Join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// Index extends a path by a list's index.
func Index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Rewrite returns a deep copy of an object with each leaf replaced. A nil object stays nil.
func Rewrite(object map[string]any, replace func(path string, leaf any) any) map[string]any {
	return rewrite("", object, replace).(map[string]any)
}

func rewrite(path string, value any, replace func(path string, leaf any) any) any {
	switch value := value.(type) {
	case map[string]any:
		if value == nil {
			return value
		}
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = rewrite(Join(path, key), item, replace)
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = rewrite(Index(path, i), item, replace)
		}
		return list
	default:
		return replace(path, value)
	}
}

// Stringify returns properties as a stack sends them, with every number and boolean a string.
func Stringify(properties map[string]any) map[string]any {
	return Rewrite(properties, func(_ string, leaf any) any {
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

// Strings returns every string in an object, by path.
func Strings(object map[string]any) map[string]string {
	found := map[string]string{}
	Rewrite(object, func(path string, leaf any) any {
		if text, ok := leaf.(string); ok {
			found[path] = text
		}
		return leaf
	})
	return found
}
