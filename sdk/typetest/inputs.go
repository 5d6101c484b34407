package typetest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// inputSet is one set of contract inputs.
type inputSet struct {
	name                    string
	create, update, invalid Model
}

// inputSets reads the contract inputs in the test's folder.
func inputSets(t *testing.T) []inputSet {
	t.Helper()
	files, _ := filepath.Glob("inputs/inputs_*_create.json") // the pattern is well formed
	if len(files) == 0 {
		t.Fatal("the type has no inputs/inputs_1_create.json")
	}
	var sets []inputSet
	for _, file := range files {
		stem := strings.TrimSuffix(file, "_create.json")
		read := func(kind string) Model {
			text, err := os.ReadFile(stem + "_" + kind + ".json")
			if err != nil {
				t.Fatal(err)
			}
			model, err := jsonvalue.Object(text)
			if err != nil {
				t.Fatalf("%s_%s.json: %v", stem, kind, err)
			}
			return model
		}
		sets = append(sets, inputSet{filepath.Base(stem), read("create"), read("update"), read("invalid")})
	}
	return sets
}

// removable lists the paths in a model that an update may leave out, nested ones included.
func (s Subject) removable(model Model) []string {
	root := s.Type.Schema().Root
	var paths []string
	for _, name := range root.Names() {
		if model[name] == nil || slices.Contains(s.Type.Schema().CreateOnly, name) {
			continue
		}
		if !slices.Contains(root.Required, name) {
			paths = append(paths, name)
		}
		if nested, _ := model[name].(Model); len(nested) > 1 {
			for _, key := range root.Child(name).Names() {
				if nested[key] != nil && !slices.Contains(root.Child(name).Required, key) {
					paths = append(paths, jsonvalue.Join(name, key))
				}
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return s.Required[path] != "" })
}

// without returns a copy of model that lacks the given paths.
func without(model Model, paths ...string) Model {
	model = jsonvalue.Without(model)
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, ".")
		if nested, ok := model[name].(Model); ok && rest != "" {
			model[name] = without(nested, rest)
		} else if rest == "" {
			delete(model, name)
			delete(model, name+"Version") // as PasswordVersion is nothing without its Password
		}
	}
	return model
}

// with returns a copy of model that has a value at path.
func with(model Model, path string, value any) Model {
	model = jsonvalue.Without(model)
	name, rest, nested := strings.Cut(path, ".")
	if inner, _ := model[name].(Model); nested {
		value = with(inner, rest, value)
	}
	model[name] = value
	return model
}

func valueAt(model Model, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if inner, _ := model[name].(Model); nested {
		return valueAt(inner, rest)
	}
	return model[name]
}
