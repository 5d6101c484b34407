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

// The explorer is worth only what it can catch, so this builds a type with a safeguard cut out
// and expects a violation. The cut is an overlay: the product has no switch for it.
func TestTheExplorerCatchesAMissingSafeguard(t *testing.T) {
	for name, mutant := range map[string]struct{ file, sound, broken, subject, story, violation string }{
		"look before create": {
			"internal/engine/create.go", "c.look(ctx)", "false, error(nil)",
			"snyk/coderepositorytarget", "create-second", "showed the Id of another stack's object",
		},
		"read back": {
			"internal/engine/actions.go", "c.Schema().Diff(c.desired, live)", "c.Schema().Diff(nil, live)",
			"snyk/coderepositorytarget", "update", "after SUCCESS: ",
		},
		"respect another stack's mark": {
			"internal/engine/ownership.go", `c.stack() != "" && MarkedByAnother`, "false && MarkedByAnother",
			"postgresql/role", "delete-taken", "another stack's object is gone",
		},
		"adopt no data": {
			"resource/mysql/database/database.go", "return len(held) == 0, err", "return len(held) >= 0, err",
			"mysql/database", "create-taken", "another stack's object is gone",
		},
		"look again while the drop waits": {
			"resource/mysql/database/delete.go", "dropIfEmpty(ctx, client, conn, name), true", "drop(ctx, conn, name), true",
			"mysql/database", "delete-filled", "destroyed without consent",
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkout := testenv.Checkout(t)
			original := checkout.Path(mutant.file)
			source, err := os.ReadFile(original)
			if err != nil || strings.Count(string(source), mutant.sound) != 1 {
				t.Fatalf("%s must hold %q once (%v)", original, mutant.sound, err)
			}
			mutated, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
			for path, text := range map[string]string{
				mutated: strings.Replace(string(source), mutant.sound, mutant.broken, 1),
				overlay: jsonvalue.Text(map[string]any{"Replace": map[string]string{original: mutated}}),
			} {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}

			t.Setenv("OUTBOARD_FAULTS", "all")
			story := "^faults$/^registry$/^" + mutant.story + "$"
			output, err := testenv.Command(t, "go", "test", "-overlay", overlay, "-vet=off", "-failfast",
				"-run", "TestSuites/"+story+"|TestSuites/-[0-9]/"+story, checkout.Path("resource", mutant.subject)).CombinedOutput()
			if err == nil || !strings.Contains(string(output), mutant.violation) {
				t.Errorf("the explorer did not report %q:\n%s", mutant.violation, output)
			}
		})
	}
}
