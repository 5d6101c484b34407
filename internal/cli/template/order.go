package template

import (
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// sort puts the resources in dependency order, otherwise as in the file, and reports cycles.
func (e *evaluator) sort() {
	done := map[*Resource]bool{}
	var trail []*Resource
	var place func(r *Resource)
	place = func(r *Resource) {
		if done[r] {
			return
		}
		if start := slices.Index(trail, r); start >= 0 {
			e.reportCycle(trail[start:])
			return
		}
		trail = append(trail, r)
		e.dependencies[r] = e.dependenciesOf(r)
		for _, dependency := range e.dependencies[r] {
			place(dependency)
		}
		trail = trail[:len(trail)-1]
		done[r], e.order = true, append(e.order, r)
	}
	for _, r := range e.resources {
		if !e.absent(r.node) {
			place(r)
		}
	}
}

func (e *evaluator) reportCycle(cycle []*Resource) {
	undecided := map[string]bool{}
	for _, r := range cycle {
		if len(e.Macros) > 0 && r.Type == nil {
			return // A macro may split this resource in several, and so open the cycle.
		}
		if !e.Certain(r) {
			undecided[conditionOf(r.node).Text] = true
		}
	}
	if len(undecided) > 1 && e.partial {
		return // These resources may never exist together.
	}
	// Densely tangled resources have thousands of cycles, and one of them is enough to act on.
	if slices.ContainsFunc(e.errs, func(err *document.Error) bool { return err.Path == cycle[0].node.Path() }) {
		return
	}
	names := make([]string, len(cycle))
	for i, r := range cycle {
		names[i] = r.Name
	}
	e.errorf(cycle[0].node, "dependency cycle: %s -> %s; remove one of these references", strings.Join(names, " -> "), names[0])
}

// dependenciesOf follows only the side of an Fn::If that is known to be taken.
func (s *Stack) dependenciesOf(r *Resource) []*Resource {
	var found []*Resource
	add := func(name string) {
		if other := s.byName[name]; other != nil && !s.absent(other.node) && !slices.Contains(found, other) {
			found = append(found, other)
		}
	}
	for _, dependency := range oneOrMany(r.node.Get("DependsOn")) {
		add(textOf(dependency))
	}
	visitor{
		reference: func(_ *document.Node, to reference) { add(to.name) },
		branch: func(condition *document.Node) (bool, bool) {
			verdict := s.verdicts[textOf(condition)]
			return verdict.isTrue, verdict.isFalse
		},
	}.visit(r.node.Get("Properties"))
	return found
}
