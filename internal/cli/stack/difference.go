package stack

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Unknown is shown for a value that waits for another resource.
const Unknown = "(known after deploy)"

// Difference is one property path in the template, the last deployment and the live object. A nil
// side has no value there. Secrets are masked.
type Difference struct {
	Path     string `json:"path"`
	Template any    `json:"template,omitempty"`
	Deployed any    `json:"deployed,omitempty"`
	Live     any    `json:"live,omitempty"`
	// Drifted says that the live object no longer has what was deployed.
	Drifted bool `json:"drifted,omitempty"`
	// Replaces says that this difference forces a replacement.
	Replaces bool `json:"replaces,omitempty"`
	// WriteOnly says that the live value cannot be read.
	WriteOnly bool `json:"writeOnly,omitempty"`
}

// drifted is the drift check. Like CloudFormation's, it passes over dynamic references.
func drifted(s *schema.Schema, declared, live model) []schema.Difference {
	return slices.DeleteFunc(s.Diff(declared, live), func(d schema.Difference) bool {
		return holds(d.Want, hasReference) || holds(d.Want, func(leaf any) bool { return leaf == uncertain })
	})
}

// threeWay lists where the template differs from the last deployment or from the live object.
func threeWay(s *schema.Schema, w wish, was record, deployed, live model) []Difference {
	replaces := s.Replaces(deployed, w.plain)
	drift := drifted(s, deployed, live)
	mask := masker(s.Root, w.Properties, was.Properties)
	sides := [...]model{mask(w.plain), mask(deployed), mask(live)}

	var differences []Difference
	for _, d := range slices.Concat(s.Changes(deployed, w.plain), drifted(s, w.plain, live)) {
		if slices.ContainsFunc(differences, func(listed Difference) bool { return within(d.Path, listed.Path) }) {
			continue
		}
		differences = append(differences, Difference{
			Path: d.Path, Template: at(sides[0], d.Path), Deployed: at(sides[1], d.Path), Live: at(sides[2], d.Path),
			Drifted:   slices.ContainsFunc(drift, func(o schema.Difference) bool { return within(o.Path, d.Path) || within(d.Path, o.Path) }),
			Replaces:  slices.Contains(replaces, d.Property()),
			WriteOnly: s.WriteOnly.Cover(d.Path),
		})
	}
	return differences
}

// within reports whether path is outer or lies inside it.
func within(path, outer string) bool {
	n := len(outer)
	return path == outer || len(path) > n && path[:n] == outer && (path[n] == '.' || path[n] == '[')
}

// at returns the value at a path, or nil.
func at(properties model, path string) any {
	var descend func(here string, value any) any
	descend = func(here string, value any) any {
		if here == path {
			return value
		}
		children := map[string]any{}
		switch value := value.(type) {
		case model:
			for key, child := range value {
				children[jsonvalue.Join(here, key)] = child
			}
		case []any:
			for i, child := range value {
				children[jsonvalue.Index(here, i)] = child
			}
		}
		for place, child := range children {
			if within(path, place) {
				if found := descend(place, child); found != nil {
					return found
				}
			}
		}
		return nil
	}
	return descend("", properties)
}
