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
