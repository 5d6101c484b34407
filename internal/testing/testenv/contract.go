package testenv

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

//go:embed cfn_offline.py
var offlineCFN string

// ContractTest runs the real `cfn test` in the cfn project at dir, against a binary under the
// emulator. It fails unless, for each set of inputs, cfn passed and tested each of the type's handlers.
func ContractTest(t testing.TB, dir, binary string, config any) {
	t.Helper()
	configJSON, err := json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	if err := (project.Files{"typeconfig.json": configJSON}).Write(dir); err != nil {
		t.Fatal(err)
	}
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account></GetCallerIdentityResult></GetCallerIdentityResponse>", Account)
	}))
	defer sts.Close()
	lambda := StartLambda(t, binary)

	Tool(t, "cfn")
	cfn := Command(t, checkout.Path(".tools", "cfn", "bin", "python"), "-c", offlineCFN,
		"test", "--endpoint", lambda.URL, "--function-name", FunctionName, "--typeconfig", "typeconfig.json",
		"--enforce-timeout", "30", // CloudFormation's own limit; cfn's default allows for Docker.
		"--", "-p", "no:cacheprovider", "--tb=line", "-rp", "--disable-warnings")
	cfn.Dir = dir
	// The suite uses none of the installed pytest plugins, which are slow to load.
	cfn.Env = append(AWSEnv(sts.URL), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	output, err := cfn.CombinedOutput()
	if err != nil {
		t.Fatalf("cfn test: %v\n%s\nThe handler's failures, expected ones included:\n%s", err, output, failures(dir))
	}

	sets, _ := filepath.Glob(filepath.Join(dir, "inputs", "inputs_*_create.json")) // The pattern is well formed.
	runs := regexp.MustCompile(`(?m)^=+ short test summary info =+$`).Split(string(output), -1)[1:]
	if len(sets) == 0 || len(runs) != len(sets) {
		t.Fatalf("%d sets of inputs, but %d runs; sets are numbered from 1 without a gap\n%s", len(sets), len(runs), output)
	}
	for i, run := range runs {
		for _, action := range handlersOf(t, dir) {
			if !regexp.MustCompile(`(?m)^PASSED \S*::contract\w*_` + action).MatchString(run) {
				t.Errorf("no test of the %s handler passed on set %d of the inputs:%s", action, i+1, run)
			}
		}
		t.Logf("cfn test, set %d of the inputs: %s", i+1, regexp.MustCompile(`\d+ passed(, \d+ skipped)?`).FindString(run))
	}
}

// handlersOf lists the handlers in the schema of the cfn project at dir.
func handlersOf(t testing.TB, dir string) []string {
	t.Helper()
	var file struct {
		TypeName string
		Handlers map[string]any
	}
	read := func(name string) {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err = cmp.Or(err, json.Unmarshal(text, &file)); err != nil {
			t.Fatal(err)
		}
	}
	read(".rpdk-config")
	read(strings.ToLower(strings.ReplaceAll(file.TypeName, "::", "-")) + ".json")
	return slices.Sorted(maps.Keys(file.Handlers))
}

// failures picks the FAILED events out of cfn's log, since its report leaves out their messages.
func failures(dir string) string {
	log, _ := os.ReadFile(filepath.Join(dir, "rpdk.log")) // Without it there is nothing to add.
	events := regexp.MustCompile(`(?m)^\{.*'status': 'FAILED'.*$`).FindAllString(string(log), -1)
	return strings.Join(slices.Compact(events), "\n")
}

// Project returns a temporary cfn project of the named type.
func Project(t testing.TB, typeName string) string {
	t.Helper()
	types, err := Checkout(t).Types(typeName)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := checkout.Assemble(dir, types[0], types[0].Name); err != nil {
		t.Fatal(err)
	}
	return dir
}
