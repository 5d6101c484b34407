package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/template"
)

// evaluated is a resource that is sure to exist, with its properties.
type evaluated struct {
	*template.Resource
	properties template.Value
}

// spelling returns text that is equal for two properties only if their values must be.
func (r evaluated) spelling(property string) (text string, known bool) {
	s := r.Type.Schema()
	if v, declared := r.properties.Get(property); declared {
		return cmp.Or(v.Text, v.Formula), v.Kind == template.Text || v.Formula != ""
	}
	if fallback := s.Root.Child(property).Default; fallback != nil {
		return fmt.Sprint(fallback), true
	}
	// A read-only part is the vendor's to choose, and a required one is reported as missing.
	return "", !slices.Contains(s.ReadOnly, property) && !slices.Contains(s.Root.Required, property)
}

// object names what r would own, as far as the template tells.
func (r evaluated) object() (name string, known bool) {
	parts := []string{r.Type.Name()}
	for _, property := range r.Type.Key() {
		part, known := r.spelling(property)
		if !known {
			return "", false
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%q", parts), len(parts) > 1
}

// sameObjects reports each resource that has the type and key of an earlier one.
func sameObjects(resources []evaluated) (findings []Finding) {
	owners := map[string]evaluated{}
	for _, r := range resources {
		object, known := r.object()
		first, taken := owners[object]
		switch {
		case known && taken:
			findings = append(findings, Finding{
				File: r.File, Line: r.Line, Resource: r.Name, Severity: Error, Rule: RuleSameObject,
				Message: fmt.Sprintf("would own the same object as %s on line %d, since both have the same %s; merge the two, or change one",
					first.Name, first.Line, strings.Join(r.Type.Key(), ", ")),
			})
		case known:
			owners[object] = r
		}
	}
	return findings
}

// missingDependencies reports a property such as User that spells out the Name of a resource with
// the attribute UserName, and so lets CloudFormation create the two in any order.
func missingDependencies(s *template.Stack, resources []evaluated) (findings []Finding) {
	type offer struct{ service, attribute, name string }
	offers := map[offer][]evaluated{}
	for _, r := range resources {
		if name, declared := r.properties.Get("Name"); declared && name.Text+name.Formula != "" {
			for _, attribute := range r.Type.Schema().ReadOnly {
				key := offer{r.Type.Service(), attribute, name.Text + name.Formula}
				offers[key] = append(offers[key], r)
			}
		}
	}
	for _, r := range resources {
		for _, field := range r.properties.Fields {
			attribute := field.Key + "Name"
			for _, source := range offers[offer{r.Type.Service(), attribute, field.Value.Text + field.Value.Formula}] {
				if samePlace(r, source) && !dependsOn(s, r.Resource, source.Resource, map[*template.Resource]bool{}) {
					findings = append(findings, Finding{
						File: r.File, Line: field.Value.Line, Resource: r.Name, Path: field.Key, Severity: Warning, Rule: RuleOrder,
						Message: fmt.Sprintf("names what %s makes, but does not wait for it; write !GetAtt %s.%s", source.Name, source.Name, attribute),
					})
					break
				}
			}
		}
	}
	return findings
}

// samePlace reports whether two resources agree on the key properties that both types have, Name aside.
func samePlace(a, b evaluated) bool {
	for _, property := range a.Type.Key() {
		if property != "Name" && slices.Contains(b.Type.Key(), property) {
			one, known := a.spelling(property)
			if other, _ := b.spelling(property); !known || one != other {
				return false
			}
		}
	}
	return true
}

func dependsOn(s *template.Stack, r, on *template.Resource, seen map[*template.Resource]bool) bool {
	if seen[r] {
		return false
	}
	seen[r] = true
	return r == on || slices.ContainsFunc(s.Dependencies(r), func(next *template.Resource) bool { return dependsOn(s, next, on, seen) })
}
