package cli

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/mysql/customdb"
)

// outcome is what a run left on its streams.
type outcome struct {
	code     int
	out, err string
}

// run carries out a command line in process, with no terminal and an empty environment.
func run(t *testing.T, args ...string) outcome {
	t.Helper()
	return runOn(t.Context(), System{}, args...)
}

// runOn is run with some of the system given.
func runOn(ctx context.Context, system System, args ...string) outcome {
	var out, err strings.Builder
	system.Out, system.Err = &out, &err
	if system.In == nil {
		system.In = strings.NewReader("")
	}
	if system.Getenv == nil {
		system.Getenv = func(string) string { return "" }
	}
	if system.Catalog == nil {
		system.Catalog = resource.Catalog
		system.CustomOnly = engine.Catalog{customdb.Shape}
	}
	code := Run(ctx, system, args)
	return outcome{code, out.String(), err.String()}
}

// expect checks the exit code, and that each text appears on one of the streams.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", o.code, code, o.out, o.err)
	}
	for _, text := range texts {
		if !strings.Contains(o.out+o.err, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.out, o.err)
		}
	}
	return o
}

func TestMistakesInTheCommandLinePointToHelp(t *testing.T) {
	run(t, "versio").expect(t, exitError, "Did you mean", "version", "Run 'outboard --help'")
	run(t, "version", "extra").expect(t, exitError, "unexpected argument", "Run 'outboard version --help'")
	run(t, "version", "--output", "xml").expect(t, exitError, "use text or json")
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range new(app).root().Commands() {
		if !strings.Contains(command.Example, "outboard "+command.Name()) {
			t.Errorf("%s has no example", command.Name())
		}
	}
}

func TestCompletion(t *testing.T) {
	run(t, "completion", "bash").expect(t, exitOK, "__start_outboard")
	run(t, "__complete", "version", "--output", "").expect(t, exitOK, "text\njson\n")
}

func TestVersionAsJSON(t *testing.T) {
	var report map[string]any
	if err := json.Unmarshal([]byte(run(t, "version", "-o", "json").expect(t, exitOK).out), &report); err != nil {
		t.Fatal(err)
	}
	if report["version"] != 1.0 || report["release"] == nil || report["go"] == nil || report["platform"] == nil {
		t.Errorf("got %v", report)
	}
}

func TestTheConfigurationVariableIsReadLikeAFile(t *testing.T) {
	environment := map[string]string{"OUTBOARD_CONFIG": `{"MySQL": {}, "MySQL": {}}`}
	runOn(t.Context(), System{Getenv: func(name string) string { return environment[name] }}, "list", "MySQL::User").
		expect(t, exitError, "OUTBOARD_CONFIG:1: MySQL: duplicate key")
}
