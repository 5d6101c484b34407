package resource

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	target "github.com/outboard-cfn/outboard/resource/snyk/coderepositorytarget"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// The plugin's starter returns strings, so the inputs are strings too, as a stack sends them.
func TestContractThroughTheGeneratedEntryPoint(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "bootstrap")
	testenv.Run(t, testenv.Checkout(t).Path(), []string{"CGO_ENABLED=0"},
		"go", "build", "-trimpath", "-ldflags=-s -w", "-tags=lambda.norpc", "-o", binary, "cmd/main.go")

	dir := testenv.Project(t, project.RootType)
	// The first set is the one whose repository the simulator knows unprepared.
	inputs := project.Files{}
	for _, kind := range []string{"create", "update", "invalid"} {
		name := "inputs/inputs_1_" + kind + ".json"
		inputs[name] = []byte(jsonvalue.Text(jsonvalue.Stringify(readModel(t, filepath.Join(dir, name)))))
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, "inputs")), inputs.Write(dir)); err != nil {
		t.Fatal(err)
	}

	snyk := snyksim.New(snyksim.Options{})
	snyk.SetImportTime(time.Second)
	server := httptest.NewServer(snyk)
	defer server.Close()
	testenv.ContractTest(t, dir, binary, map[string]any{"Snyk": snyk.Config(server.URL)})
}

func TestExampleInputsFitTheSchema(t *testing.T) {
	for kind, valid := range map[string]bool{"create": true, "update": true, "invalid": false} {
		_, problems := target.Type.Check(readModel(t, testenv.Checkout(t).Path("example_inputs", "inputs_1_"+kind+".json")))
		if (len(problems) == 0) != valid {
			t.Errorf("the %s input has the problems %v", kind, problems)
		}
	}
}

func readModel(t *testing.T, path string) map[string]any {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	model, err := jsonvalue.Object(text)
	if err != nil {
		t.Fatal(err)
	}
	return model
}
