package coderepositorytarget

import (
	"fmt"
	"path/filepath"
	"testing"

	command "github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// A first look and a Read have no callback, so in CloudFormation they fail while the key is throttled.
func TestTheCommandSitsOutTheRateLimits(t *testing.T) {
	simulate(t, snyksim.Options{SeparateJobs: true}, func(s *stack) {
		text := "Resources:\n  T0: {Type: AWS::SNS::Topic}\n"
		for i := 1; i <= 40; i++ {
			s.snyk.AddRepository(snyksim.Repository{Name: fmt.Sprint("acme/s", i), Files: snyksim.ManyFiles(2)})
			// Half of them start only once the others have used the limit up.
			text += fmt.Sprintf("  T%d: {Type: %s, DependsOn: T%d, Properties: {IntegrationType: %s, Repository: acme/s%[1]d, Branches: [main], Lifecycle: [sandbox]}}\n",
				i, Type.Name(), max(0, i-20), enterprise)
		}
		s.snyk.SetRateLimits(60, 200)
		options := command.Options{Catalog: engine.Catalog{Type}, Env: engine.Env{Transport: s.network}, Config: s.client.Config, Throwaway: true}
		parsed, err := template.Parse("t.yml", []byte(text), options.Catalog)
		if err != nil {
			t.Fatal(err)
		}
		state, source := filepath.Join(t.TempDir(), "state.json"), command.Source{Template: parsed}
		if _, err := command.NewRunner(options).Deploy(s.Context(), state, source); err != nil {
			t.Fatal(err)
		}
		if plan, err := command.NewRunner(options).Plan(s.Context(), state, source); err != nil || plan.Pending() {
			t.Fatalf("the plan is %v, %v", plan, err)
		}
		if err := command.NewRunner(options).Delete(s.Context(), state); err != nil {
			t.Fatal(err)
		}
	})
}
