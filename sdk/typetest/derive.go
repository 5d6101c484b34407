package typetest

import (
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// listedObjects is the inventory of a vendor that gives none.
func (w *world) listedObjects() (lines []string) {
	var ids []string
	for _, set := range inputSets(w.T) {
		ids = append(ids, w.list(set.create)...)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		live, err := w.read(id)
		if err != nil {
			w.Fatalf("list gave %s, but read says: %v", id, err)
		}
		lines = append(lines, jsonvalue.Text(jsonvalue.Without(live, w.Type.Schema().ReadOnly...)))
	}
	return lines
}

// awkwardTexts are what quoting, trimming and guessing at types get wrong.
var awkwardTexts = []any{"", "010", "true", `"Quoted" & <naïve> a/b?c=%20`}

// choices lists values to try at a path: the models' own, and those that the schema spells out.
// Only text that may be empty is taken for free text, since other text may name something.
func (s Subject) choices(path string, models ...Model) (values []any) {
	for _, model := range models {
		if value := valueAt(model, path); value != nil {
			values = append(values, value)
		}
	}
	node := s.Type.Schema().Root.At(path)
	if node.Default != nil {
		values = append(values, node.Default)
	}
	for _, bound := range []*float64{node.Minimum, node.Maximum} {
		if bound != nil {
			values = append(values, json.Number(jsonvalue.Text(*bound)))
		}
	}
	switch {
	case node.Type() == "boolean":
		return append(values, true, false)
	case node.Default == "" && node.Enum == nil:
		return append(values, awkwardTexts...)
	default:
		return append(values, node.Enum...)
	}
}

func (s Subject) valid(model Model) bool {
	_, problems := s.Type.Check(model)
	return len(problems) == 0
}

// mixer is the Random of a vendor that gives none. It starts from an input, and changes or removes
// one property after another, as long as the model stays valid.
func (s Subject) mixer(sets []inputSet) func(*rand.Rand, Model) Model {
	var set inputSet
	return func(r *rand.Rand, previous Model) Model {
		if previous == nil {
			set = sets[r.IntN(len(sets))]
		}
		model := []Model{set.create, set.update}[r.IntN(2)]
		try := func(changed Model) {
			if s.valid(changed) {
				model = changed
			}
		}
		for _, path := range s.updatablePaths() {
			if values := s.choices(path, set.create, set.update); len(values) > 0 && r.IntN(2) == 0 {
				try(with(model, path, values[r.IntN(len(values))]))
			}
		}
		for _, path := range s.removable(model) {
			if r.IntN(3) == 0 {
				try(without(model, path))
			}
		}
		return model
	}
}

// updatablePaths lists the properties that can drift. Objects are followed to their members.
func (s Subject) updatablePaths() (paths []string) {
	definition := s.Type.Schema()
	var descend func(path string, node *schema.Node)
	descend = func(path string, node *schema.Node) {
		if len(node.Properties) == 0 && !definition.WriteOnly.Cover(path) {
			paths = append(paths, path)
		}
		for _, name := range node.Names() {
			descend(jsonvalue.Join(path, name), node.Child(name))
		}
	}
	for _, name := range definition.Updatable() {
		descend(name, definition.Root.Child(name))
	}
	return paths
}

// changedAt returns a valid update of model that differs at path alone, or nil.
func (s Subject) changedAt(model Model, path string, sets []inputSet) Model {
	var inputs []Model
	for _, set := range sets {
		inputs = append(inputs, set.create, set.update)
	}
	for _, value := range s.choices(path, inputs...) {
		if changed := with(model, path, value); s.valid(changed) && len(s.Type.Schema().Changes(model, changed)) > 0 {
			return changed
		}
	}
	return nil
}
