package testenv

import (
	"encoding/json"
	"fmt"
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

// Of cfn's 15 contract tests, two need a writable identifier and two need tags. The harness's own
// life cycle covers the first two.
const contractOutcome = "11 passed, 4 skipped"

// ContractTest runs the real `cfn test` in the cfn project at dir, against a binary under the
// emulator. It fails unless, for each set of inputs, every test that applies ran and passed.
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
	cfn := Command(t, checkout.Path(".tools", "cfn", "bin", "python"), checkout.Path("internal", "testing", "testenv", "cfn_offline.py"),
		"test", "--endpoint", lambda.URL, "--function-name", FunctionName, "--typeconfig", "typeconfig.json",
		"--enforce-timeout", "30", // CloudFormation's own limit; cfn's default allows for Docker.
		"--", "-p", "no:cacheprovider", "--tb=line", "--disable-warnings")
	cfn.Dir = dir
	// The suite uses none of the installed pytest plugins, which are slow to load.
	cfn.Env = append(AWSEnv(sts.URL), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	output, err := cfn.CombinedOutput()
	if err != nil {
		t.Fatalf("cfn test: %v\n%s\nThe handler's failures, expected ones included:\n%s", err, output, failures(dir))
	}

	sets, _ := filepath.Glob(filepath.Join(dir, "inputs", "inputs_*_create.json")) // The pattern is well formed.
	passed := regexp.MustCompile(`(?m)^=+ `+contractOutcome+`\b`).FindAll(output, -1)
	if len(sets) == 0 || len(passed) != len(sets) {
		t.Fatalf("%d sets of inputs, but %d runs ended with %q; sets are numbered from 1 without a gap\n%s", len(sets), len(passed), contractOutcome, output)
	}
	t.Logf("cfn test: %s, for each of %d sets of inputs", contractOutcome, len(sets))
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
