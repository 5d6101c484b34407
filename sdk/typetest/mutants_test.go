//go:build mutants

package typetest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// The explorer is worth only what it can catch, so this builds the engine with a safeguard cut out
// and expects a violation. The cut is an overlay: the engine has no switch for it.
func TestTheExplorerCatchesAMissingSafeguard(t *testing.T) {
	for name, mutant := range map[string]struct{ file, sound, broken, story, violation string }{
		"look before create": {
			"create.go", "c.look(ctx)", "false, error(nil)",
			"create-second", "showed the Id of another stack's object",
		},
		"read back": {
			"actions.go", "c.Schema().Diff(c.desired, live)", "c.Schema().Diff(nil, live)",
			"update", "after SUCCESS: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkout := testenv.Checkout(t)
			original := checkout.Path("internal", "engine", mutant.file)
			source, err := os.ReadFile(original)
			if err != nil || strings.Count(string(source), mutant.sound) != 1 {
				t.Fatalf("%s must hold %q once (%v)", original, mutant.sound, err)
			}
			mutated, overlay := filepath.Join(t.TempDir(), mutant.file), filepath.Join(t.TempDir(), "overlay.json")
			for path, text := range map[string]string{
				mutated: strings.Replace(string(source), mutant.sound, mutant.broken, 1),
				overlay: jsonvalue.Text(map[string]any{"Replace": map[string]string{original: mutated}}),
			} {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}

			t.Setenv("OUTBOARD_FAULTS", "all")
			output, err := testenv.Command(t, "go", "test", "-overlay", overlay, "-vet=off", "-failfast",
				"-run", "TestSuites/^faults$/^registry$/^"+mutant.story+"$",
				checkout.Path("resource", "snyk", "coderepositorytarget")).CombinedOutput()
			if err == nil || !strings.Contains(string(output), mutant.violation) {
				t.Errorf("the explorer did not report %q:\n%s", mutant.violation, output)
			}
		})
	}
}
