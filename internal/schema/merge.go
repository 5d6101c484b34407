package schema

import "github.com/outboard-cfn/outboard/internal/jsonvalue"

// Merge returns a live model before and after an update from previous to desired. A value that is
// the same but for its order keeps the live one, and so does one that was never declared. One that
// was removed is absent afterwards. Write-only values count as last declared, and stay if left out.
func (s *Schema) Merge(live, previous, desired map[string]any) (before, after map[string]any) {
	return s.merge(s.Root, "", live, previous, desired)
}

func (s *Schema) merge(n *Node, path string, live, previous, desired map[string]any) (before, after map[string]any) {
	before, after = jsonvalue.Without(live), jsonvalue.Without(live)
	for name, child := range n.Properties {
		at := jsonvalue.Join(path, name)
		hidden := s.WriteOnly.Cover(at)
		if hidden && live[name] == nil && previous[name] != nil {
			before[name], after[name] = previous[name], previous[name]
		}
		switch {
		case desired[name] == nil && (previous[name] == nil || hidden):
		case len(child.Properties) > 0 && child.PatternProperties == nil && !hidden:
			was, now := s.merge(child, at, member(live, name), member(previous, name), member(desired, name))
			if len(was) > 0 {
				before[name] = was
			}
			if after[name] = now; len(now) == 0 && desired[name] == nil {
				delete(after, name)
			}
		case desired[name] == nil:
			delete(after, name)
		case !child.Equal(before[name], desired[name]):
			after[name] = desired[name]
		}
	}
	return before, after
}

func member(object map[string]any, name string) map[string]any {
	nested, _ := object[name].(map[string]any)
	return nested
}
