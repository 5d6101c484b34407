package scenario

import (
	"os"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// The file is what the first release left when Gremlin went away just after it had saved a scenario.
func TestACreateResumesFromVersion1(t *testing.T) {
	var saved struct {
		Token, ID, StoredDescription string
		CallbackContext              map[string]any
	}
	if text, err := os.ReadFile("testdata/interrupted-v1.json"); err != nil || jsonvalue.Unmarshal(text, &saved) != nil {
		t.Fatal("the sample cannot be read:", err)
	}
	for name, callbackContext := range map[string]map[string]any{"by its context": saved.CallbackContext, "by its stamp alone": nil} {
		t.Run(name, func(t *testing.T) {
			withStack(t, gremlinsim.Options{}, func(s *stack) {
				s.gremlin.Add(gremlinsim.Scenario{Name: "Lose a host", Description: saved.StoredDescription})
				op := s.sameCreate()
				op.Token, op.CallbackContext, op.Properties["Description"] = saved.Token, callbackContext, "Every Friday."
				s.must(op)
				s.expectOnly(saved.ID, op.ID)
				if got := s.must(read(typetest.Model{"Id": saved.ID}))["Description"]; got != "Every Friday." {
					t.Errorf("read %q", got)
				}
				s.must(remove(typetest.Model{"Id": saved.ID}))
				s.expectOnly()
			})
		})
	}
}
