package typetest

import (
	"path/filepath"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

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
