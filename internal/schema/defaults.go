package schema

import "github.com/outboard-cfn/outboard/internal/jsonvalue"

// WithDefaults returns the properties that an operation must bring about. They are the declared
// ones, plus the schema's default for each absent create-only property, and for each that previous
// has and desired lacks. A property that was never declared stays absent, and so is left alone.
func (s *Schema) WithDefaults(desired, previous map[string]any) map[string]any {
	filled := s.Root.restore(desired, previous)
	for _, name := range s.CreateOnly {
		if value := s.Root.Properties[name].Default; value != nil && filled[name] == nil {
			filled[name] = value
		}
	}
	return filled
}

func (n *Node) restore(desired, previous map[string]any) map[string]any {
	filled := jsonvalue.Without(desired)
	for name, child := range n.Properties {
		was, wasObject := previous[name].(map[string]any)
		now, isObject := desired[name].(map[string]any)
		switch removed := previous[name] != nil && desired[name] == nil; {
		case removed && child.Default != nil:
			filled[name] = child.Default
		case wasObject && (isObject || removed):
			if nested := child.restore(now, was); len(nested) > 0 {
				filled[name] = nested
			}
		}
	}
	return filled
}

// StillDeclared returns previous without the readable properties that desired lacks, at any depth, so
// that none of them counts as removed.
func (s *Schema) StillDeclared(previous, desired map[string]any) map[string]any {
	return s.stillDeclared(s.Root, "", previous, desired)
}

func (s *Schema) stillDeclared(n *Node, path string, previous, desired map[string]any) map[string]any {
	kept := jsonvalue.Without(previous)
	for name, child := range n.Properties {
		switch at, nested := jsonvalue.Join(path, name), member(previous, name); {
		case s.WriteOnly.Cover(at):
		case desired[name] == nil:
			delete(kept, name)
		case nested != nil:
			kept[name] = s.stillDeclared(child, at, nested, member(desired, name))
		}
	}
	return kept
}
