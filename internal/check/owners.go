package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/template"
)

// owners maps each object, as far as a template names it, to the first resource that would own it.
type owners map[string]*template.Resource

// claim reports r if an earlier resource has the same type and must come out with the same key.
func (o owners) claim(r *template.Resource, properties template.Value) []Finding {
	object, named := objectOf(r, properties)
	if !named {
		return nil
	}
	first := o[object]
	if first == nil {
		o[object] = r
		return nil
	}
	return []Finding{{
		File: r.File, Line: r.Line, Resource: r.Name, Severity: Error, Rule: RuleSameObject,
		Message: fmt.Sprintf("would own the same object as %s on line %d, since both have the same %s; merge the two, or change one",
			first.Name, first.Line, strings.Join(r.Type.Key(), ", ")),
	}}
}

func objectOf(r *template.Resource, properties template.Value) (object string, named bool) {
	if properties.Kind != template.Map {
		return "", false
	}
	s := r.Type.Schema()
	parts := []string{r.Type.Name()}
	for _, name := range r.Type.Key() {
		v, declared := properties.Get(name)
		switch fallback := s.Root.Child(name).Default; {
		case slices.Contains(s.ReadOnly, name): // The vendor gives each a new id.
			return "", false
		case v.Kind == template.Text:
			parts = append(parts, v.Text)
		case v.Formula != "":
			parts = append(parts, v.Formula)
		case declared, slices.Contains(s.Root.Required, name):
			return "", false
		case fallback != nil:
			parts = append(parts, fmt.Sprint(fallback))
		default:
			parts = append(parts, "")
		}
	}
	return fmt.Sprintf("%q", parts), true
}
