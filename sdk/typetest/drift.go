package typetest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// driftSuite changes each property at the vendor. Drift must name it, and a deployment repair it.
func driftSuite(t *testing.T, subject Subject) {
	var byHand []string
	subject.inVirtualTime(t, func(w *world) { byHand = slices.Collect(maps.Keys(w.vendor.Drift)) })
	paths, strays := subject.driftCases(byHand)
	for _, stray := range strays {
		t.Errorf("Subject.NoDrift or Vendor.Drift names %s, which is no updatable, readable property", stray)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			subject.inVirtualTime(t, func(w *world) { w.repairDrift(path, inputSets(t)) })
		})
	}
}

// driftCases returns the paths to test, and those among the subject's own that lead nowhere.
func (s Subject) driftCases(byHand []string) (paths, strays []string) {
	paths = s.updatablePaths()
	named := slices.Sorted(slices.Values(slices.AppendSeq(byHand, maps.Keys(s.NoDrift))))
	strays = slices.DeleteFunc(named, func(path string) bool { return slices.Contains(paths, path) })
	return slices.DeleteFunc(paths, func(path string) bool { return s.NoDrift[path] != "" }), strays
}

func (w *world) repairDrift(path string, sets []inputSet) {
	s := w.newStack()
	model := s.deployInputWith(path, sets)
	id := s.drift().ID
	if byHand := w.vendor.Drift[path]; byHand != nil {
		byHand(w.expectLive("before the drift", id, nil, model))
	} else if changed := w.changedAt(model, path, sets); changed != nil {
		w.stackID = "" // Another stack would take the mark over.
		w.mustUpdate(viaRegistry{w}, "changing it behind the stack's back", id, model, changed)
	} else {
		w.Fatalf("no second value of %s is known: give it one in the inputs, a Vendor.Drift case or a reason in Subject.NoDrift", path)
	}

	found := s.drift()
	atPath := func(d stack.Difference) bool {
		return strings.HasPrefix(d.Path+".", path+".") || strings.HasPrefix(d.Path, path+"[")
	}
	if !slices.ContainsFunc(found.Differences, atPath) {
		w.Fatalf("drift does not show %s: %s", path, jsonvalue.Text(found))
	}
	if plan := s.plan(model); plan.Changes[0].Action != stack.Update {
		w.Fatalf("the plan does not repair it: %s", jsonvalue.Text(plan))
	}
	s.converge(model)
	s.delete()
}

// deployInputWith deploys the first contract input that declares path, and returns it.
func (s localStack) deployInputWith(path string, sets []inputSet) Model {
	s.Helper()
	declares := func(model Model) bool { return valueAt(model, path) != nil }
	for _, set := range sets {
		if declares(set.create) {
			s.converge(set.create)
			return set.create
		} else if declares(set.update) {
			s.converge(set.create)
			s.converge(set.update)
			return set.update
		}
	}
	s.Fatalf("no contract input declares %s: add it to one in inputs/", path)
	return nil
}
