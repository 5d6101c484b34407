package typetest

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

const (
	convergeSeeds   = 8
	convergeUpdates = 3
)

// convergeSuite deploys random models and updates as a user would. After each, there must be nothing
// left to do: a change that is proposed for ever is one that was dropped in silence.
func convergeSuite(t *testing.T, subject Subject) {
	subject.inVirtualTime(t, func(w *world) {
		before := w.inventory()
		for seed := range uint64(convergeSeeds) {
			random, s := rand.New(rand.NewPCG(seed, 0)), w.newStack()
			var model Model
			for round := range 1 + convergeUpdates {
				model = w.vendor.Random(random, model)
				w.Logf("seed %d, round %d: %s", seed, round, jsonvalue.Text(model))
				s.converge(model)
			}
			s.delete()
			w.expectInventory("after deleting the stack", before)
		}
	})
}

// driftSuite changes each property at the vendor. Drift must name it, and a deployment repair it.
func driftSuite(t *testing.T, subject Subject) {
	sets := inputSets(t)
	var cases []string
	subject.inVirtualTime(t, func(w *world) { cases = slices.Sorted(maps.Keys(w.vendor.Drift)) })
	for _, gap := range subject.driftGaps(cases) {
		t.Error(gap)
	}
	for _, path := range cases {
		t.Run(path, func(t *testing.T) {
			subject.inVirtualTime(t, func(w *world) { w.repairDrift(path, sets) })
		})
	}
}

// driftGaps holds the drift cases and their exceptions against the schema.
func (s Subject) driftGaps(cases []string) (gaps []string) {
	var paths []string
	var descend func(path string, node *schema.Node)
	descend = func(path string, node *schema.Node) {
		if len(node.Properties) == 0 {
			paths = append(paths, path)
		}
		for _, name := range node.Names() {
			descend(jsonvalue.Join(path, name), node.Child(name))
		}
	}
	for _, name := range s.Type.Schema().Updatable() {
		descend(name, s.Type.Schema().Root.Child(name))
	}
	for _, path := range paths {
		if slices.Contains(cases, path) == (s.NoDrift[path] != "") {
			gaps = append(gaps, path+" needs either a Vendor.Drift case or a reason in Subject.NoDrift")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.NoDrift)) {
		if !slices.Contains(paths, path) {
			gaps = append(gaps, "Subject.NoDrift names "+path+", which is no updatable, readable property")
		}
	}
	return gaps
}

func (w *world) repairDrift(path string, sets []inputSet) {
	s := w.newStack()
	model := s.deployInputWith(path, sets)
	live, err := w.read(s.drift().ID)
	if err != nil {
		w.Fatal(err)
	}
	w.vendor.Drift[path](live)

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

// localStack is a stack of one resource, run as `outboard` runs it.
type localStack struct {
	*world
	runner *stack.Runner
	state  string
}

func (w *world) newStack() localStack {
	options := stack.Options{Catalog: engine.Catalog{w.Type}, Env: w.env, Config: w.config, Throwaway: true}
	return localStack{w, stack.NewRunner(options), filepath.Join(w.TempDir(), "state.json")}
}

func (s localStack) source(model Model) stack.Source {
	s.Helper()
	text := jsonvalue.Text(Model{"Resources": Model{"Subject": Model{"Type": s.Type.Name(), "Properties": model}}})
	parsed, err := template.Parse("template.json", []byte(text), engine.Catalog{s.Type})
	if err != nil {
		s.Fatal(err)
	}
	return stack.Source{Template: parsed}
}

// deployInputWith deploys the first contract input that declares path, and returns it.
func (s localStack) deployInputWith(path string, sets []inputSet) Model {
	s.Helper()
	declares := func(model Model) bool { return jsonvalue.Text(model) != jsonvalue.Text(without(model, path)) }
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
	s.Fatalf("no contract input declares %s", path)
	return nil
}

// converge deploys a model, and fails unless plan and drift are then empty.
func (s localStack) converge(model Model) {
	s.Helper()
	if _, err := s.runner.Deploy(s.Context(), s.state, s.source(model)); err != nil {
		s.Fatalf("deploy: %v", err)
	}
	if plan := s.plan(model); plan.Pending() {
		s.Fatalf("after a deployment, the plan is not empty: %s", jsonvalue.Text(plan))
	}
	if drift := s.drift(); drift.Status != stack.InSync {
		s.Fatalf("after a deployment, there is drift: %s", jsonvalue.Text(drift))
	}
}

func (s localStack) plan(model Model) *stack.Plan {
	s.Helper()
	plan, err := s.runner.Plan(s.Context(), s.state, s.source(model))
	if err != nil {
		s.Fatalf("plan: %v", err)
	}
	return plan
}

func (s localStack) drift() stack.Drift {
	s.Helper()
	report, err := s.runner.Drift(s.Context(), s.state)
	if err != nil {
		s.Fatalf("drift: %v", err)
	}
	return report[0]
}

func (s localStack) delete() {
	s.Helper()
	if err := s.runner.Delete(s.Context(), s.state); err != nil {
		s.Fatalf("delete: %v", err)
	}
}
