package schema

import (
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Difference is one path at which two models differ. A nil side is absent there.
type Difference struct {
	Path      string
	Want, Got any
}

// Property returns the top-level property that the difference is in.
func (d Difference) Property() string { return topOf(d.Path) }

// Diff is the drift check: it compares decoded properties with a live model as CloudFormation does.
// Only what is declared and readable counts. A list is compared whole, in order unless its
// insertionOrder is false.
func (s *Schema) Diff(declared, live map[string]any) []Difference {
	readable := s.WriteOnly.Omit(jsonvalue.Without(declared, s.ReadOnly...))
	return s.Root.diff("", readable, live, false)
}

// Changes compares two sets of decoded properties. Unlike Diff, it reports those that only before
// has, and write-only ones. Want is the value after, and Got the one before.
func (s *Schema) Changes(before, after map[string]any) []Difference {
	return s.Root.diff("", jsonvalue.Without(after, s.ReadOnly...), jsonvalue.Without(before, s.ReadOnly...), true)
}

// Replaces lists the create-only properties that differ between two sets of decoded properties.
// As in CloudFormation, writing out a default is a difference too.
func (s *Schema) Replaces(previous, desired map[string]any) []string {
	var causes []string
	for _, change := range s.Changes(previous, desired) {
		if slices.Contains(s.CreateOnly, change.Property()) {
			causes = append(causes, change.Property())
		}
	}
	return slices.Compact(causes)
}

// diff descends as far as it can name a place. With whole set, keys that only got has count too.
func (n *Node) diff(path string, want, got any, whole bool) []Difference {
	var found []Difference
	wantObject, wantsObject := want.(map[string]any)
	gotObject, gotsObject := got.(map[string]any)
	wantList, wantsList := want.([]any)
	gotList, gotsList := got.([]any)
	switch {
	case n != nil && wantsObject && (gotsObject || got == nil && len(wantObject) > 0):
		keys := maps.Clone(wantObject)
		if whole || n.PatternProperties != nil {
			maps.Copy(keys, gotObject)
		}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			found = append(found, n.Child(key).diff(jsonvalue.Join(path, key), wantObject[key], gotObject[key], whole)...)
		}
	case n != nil && n.Ordered() && wantsList && gotsList && len(wantList) == len(gotList):
		for i := range wantList {
			found = append(found, n.Items.diff(jsonvalue.Index(path, i), wantList[i], gotList[i], true)...)
		}
	case !n.Equal(want, got):
		found = append(found, Difference{Path: path, Want: want, Got: got})
	}
	return found
}

// Equal reports whether two decoded values are the same, order aside where it does not count.
func (n *Node) Equal(a, b any) bool {
	return Known(a) && Known(b) && jsonvalue.Text(n.canonical(a)) == jsonvalue.Text(n.canonical(b))
}

// canonical returns a form of value in which the items of unordered lists are sorted.
func (n *Node) canonical(value any) any {
	if n == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = n.Child(key).canonical(item)
		}
		return object
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = jsonvalue.Text(n.Items.canonical(item))
		}
		if !n.Ordered() {
			slices.Sort(items)
		}
		return items
	default:
		return value
	}
}
