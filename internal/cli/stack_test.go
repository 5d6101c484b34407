package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

const (
	scanTemplate = `
Parameters: {Repository: {Type: String, Default: acme/api}}
Resources:
  Scan:
    Type: Outboard::Snyk::CodeRepositoryTarget
    Properties: {Branches: [main], IntegrationType: github, Repository: !Ref Repository, TestFrequency: weekly}
Outputs: {Name: {Value: !GetAtt Scan.DisplayName}}
`
	scanID     = "snyk-coderepositorytarget:v1:" + snyksim.OrgID + ":github:acme/api"
	scanObject = `"resource": "Scan", "type": "Outboard::Snyk::CodeRepositoryTarget", "id": "` + scanID + `"`
)

// desk is a user's folder and a simulator, in virtual time.
type desk struct {
	*testing.T
	dir    string
	system System
}

func atDesk(t *testing.T, simulator http.Handler, config func(url string) map[string]any, scenario func(desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		network := new(memnet.Network)
		environment := map[string]string{"OUTBOARD_CONFIG": jsonvalue.Text(config(network.Serve(simulator)))}
		scenario(desk{t, t.TempDir(), System{Env: engine.Env{Transport: network}, Getenv: func(name string) string { return environment[name] }}})
	})
}

func withSnyk(t *testing.T, scenario func(d desk, snyk *snyksim.Server, template string)) {
	t.Helper()
	snyk := snyksim.New(snyksim.Options{})
	config := func(url string) map[string]any { return map[string]any{"Snyk": snyk.Config(url)} }
	atDesk(t, snyk, config, func(d desk) { scenario(d, snyk, d.write("t.yml", scanTemplate)) })
}

func (d desk) write(name, text string) string {
	d.Helper()
	path := filepath.Join(d.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
	return path
}

func (d desk) run(code int, args ...string) outcome {
	d.Helper()
	return runOn(d.Context(), d.system, args...).expect(d.T, code)
}

// expectJSON pins a report. The time and wording of events are no part of the format.
func (o outcome) expectJSON(t *testing.T, want string) {
	t.Helper()
	got, err := jsonvalue.Object([]byte(o.out))
	wanted, wantErr := jsonvalue.Object([]byte(want))
	if err != nil || wantErr != nil {
		t.Fatal(err, wantErr, o.out)
	}
	if events, _ := got["events"].([]any); len(events) > 0 {
		last := events[len(events)-1].(map[string]any)
		if _, err := time.Parse(time.RFC3339, last["time"].(string)); err != nil {
			t.Error(err)
		}
		got["events"] = []any{jsonvalue.Without(last, "time")}
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReportsAsJSON(t *testing.T) {
	withSnyk(t, func(d desk, snyk *snyksim.Server, template string) {
		d.run(exitOK, "deploy", template, "-o", "json").expectJSON(d.T, `{"version": 1, "succeeded": true, "outputs": {"Name": "acme/api"},
			"events": [{"resource": "Scan", "status": "CREATE_COMPLETE", "message": "`+scanID+`"}]}`)
		d.run(exitOK, "drift", template, "-o", "json").expectJSON(d.T, `{"version": 1, "drifted": false, "resources": [{`+scanObject+`, "status": "IN_SYNC"}]}`)
		d.run(exitOK, "list", "Acme::Snyk::CodeRepositoryTarget", "-o", "json").expectJSON(d.T, `{"version": 1, "objects": [{
			"type": "Outboard::Snyk::CodeRepositoryTarget", "id": "`+scanID+`",
			"properties": {"OrgId": "`+snyksim.OrgID+`", "IntegrationType": "github", "Repository": "acme/api"}}]}`)

		snyk.EditProjects("acme/api", func(p *snyksim.Project) { p.Frequency = "never" })
		d.run(exitChanges, "drift", template, "-o", "json").expectJSON(d.T, `{"version": 1, "drifted": true, "resources": [{`+scanObject+`,
			"status": "MODIFIED", "differences": [{"path": "TestFrequency", "deployed": "weekly", "live": "never", "drifted": true}]}]}`)
		d.run(exitChanges, "plan", template, "-o", "json").expectJSON(d.T, `{"version": 1, "pending": true, "resources": [{`+scanObject+`,
			"action": "update", "properties": {"Branches": ["main"], "IntegrationType": "github", "Repository": "acme/api", "TestFrequency": "weekly"},
			"differences": [{"path": "TestFrequency", "template": "weekly", "deployed": "weekly", "live": "never", "drifted": true}]}]}`)

		d.run(exitError, "delete", template, "-o", "json").expectJSON(d.T, `{"version": 1, "succeeded": false, "events": [],
			"error": "\"Delete 1 object?\" needs an answer, and the input is not a terminal: pass --yes to go ahead"}`)
		d.run(exitOK, "delete", template, "-o", "json", "-y").expectJSON(d.T, `{"version": 1, "succeeded": true,
			"events": [{"resource": "Scan", "status": "DELETE_COMPLETE"}]}`)
		d.run(exitOK, "list", "Snyk::CodeRepositoryTarget", "-o", "json").expectJSON(d.T, `{"version": 1, "objects": []}`)
	})
}

func TestAReplacementIsShownAndNeedsConsent(t *testing.T) {
	withSnyk(t, func(d desk, snyk *snyksim.Server, template string) {
		d.run(exitChanges, "plan", template).expect(d.T, exitChanges, "+ create  Scan", `TestFrequency: "weekly"`)
		d.run(exitOK, "deploy", template)
		d.run(exitOK, "plan", template).expect(d.T, exitOK, "No changes.")
		d.run(exitChanges, "plan", template, "-p", "Repository=acme/web").expect(d.T, exitChanges, "Repository  forces replacement", "deletes "+scanID)

		d.system.In = strings.NewReader("y\n")
		d.run(exitError, "deploy", template, "-p", "Repository=acme/web").expect(d.T, exitError, "pass --yes")
		if len(snyk.TargetIDs("acme/web")) > 0 {
			d.Fatal("a deployment that was not confirmed made a target")
		}
		d.run(exitOK, "deploy", template, "-p", "Repository=acme/web", "--yes")
		if len(snyk.TargetIDs("acme/api")) != 0 || len(snyk.TargetIDs("acme/web")) != 1 {
			d.Errorf("Snyk holds %q", snyk.Inventory())
		}
	})
}

func TestAnInterruptionSaysHowToGoOn(t *testing.T) {
	withSnyk(t, func(d desk, _ *snyksim.Server, template string) {
		ctx, cancel := context.WithCancel(d.Context())
		time.AfterFunc(1500*time.Millisecond, cancel)
		runOn(ctx, d.system, "deploy", template).expect(d.T, exitError, "importing", "interrupted; run the same command")
		d.run(exitChanges, "plan", template).expect(d.T, exitChanges, "Deploy resumes it")
		d.run(exitOK, "deploy", template).expect(d.T, exitOK, "resuming")
	})
}

func TestAListedTemplateImportsWithNothingToChange(t *testing.T) {
	box := sandbox.New(resource.Catalog)
	atDesk(t, box, box.Config, func(d desk) {
		d.run(exitOK, "deploy", d.write("gremlin.yml", d.run(exitOK, "example", "gremlin").out))
		d.run(exitOK, "deploy", d.write("snyk.yml", `
Resources:
  A: {Type: Outboard::Snyk::CodeRepositoryTarget, Properties: {Branches: [main], IntegrationType: github, Repository: acme/a-b, ProjectTags: [{Key: "no", Value: "1.10"}]}}
  B: {Type: Outboard::Snyk::CodeRepositoryTarget, Properties: {Branches: [main], IntegrationType: github, Repository: acme/a.b}}
  C: {Type: Outboard::Snyk::CodeRepositoryTarget, Properties: {Branches: [main], IntegrationType: github, Repository: acme/empty, AllowEmpty: true}}
`))
		before := box.Inventory()
		for _, name := range []string{"Snyk::CodeRepositoryTarget", "Gremlin::Scenario"} {
			listed := d.run(exitOK, "list", name, "--template").out
			template := d.write(name[:4]+"-listed.yml", listed)
			args := []string{"import", template}
			for line := range strings.Lines(listed) {
				if pair, found := strings.CutPrefix(strings.TrimSpace(line), "# Import as "); found {
					args = append(args, pair)
				}
			}
			d.run(exitOK, args...).expect(d.T, exitOK, "IMPORT_COMPLETE")
			d.run(exitOK, "plan", template)
			d.run(exitOK, "delete", template).expect(d.T, exitOK, "DELETE_SKIPPED")
		}
		if diff := cmp.Diff(before, box.Inventory()); diff != "" {
			d.Error(diff)
		}
	})
}

func TestMistakesAreNamed(t *testing.T) {
	withSnyk(t, func(d desk, _ *snyksim.Server, template string) {
		for want, args := range map[string][]string{
			"TEMPLATE is missing":               {"deploy"},
			"name the template":                 {"drift"},
			"deploy or import first":            {"drift", template},
			"no such file":                      {"delete", template + "x"},
			"joined by =":                       {"plan", template, "-p", "hush"},
			"gives Repository twice":            {"plan", template, "-p", "Repository=a/b", "-p", "Repository=hush"},
			"one whole reference":               {"plan", template, "--resolve", "db=hush"},
			"did you mean TestFrequency?":       {"plan", d.write("bad.yml", strings.Replace(scanTemplate, "TestF", "testf", 1))},
			"configuration has no Snyk section": {"deploy", template, "-c", d.write("empty.json", "{}")},
			"is not one of":                     {"list", "Snyk"},
			"--filter cannot use Active":        {"list", "Snyk::CodeRepositoryTarget", "--filter", "Active=true"},
		} {
			if got := d.run(exitError, args...).expect(d.T, exitError, want); got.out != "" || strings.Contains(got.err, "hush") {
				d.Errorf("%s printed %+v", args, got)
			}
		}
		d.run(exitOK, "delete", template).expect(d.T, exitOK, "Nothing is deployed")
		run(d.T, "plan", template).expect(d.T, exitError, "pass --config FILE")
	})
}

func TestSandboxWritesAConfigurationThatWorksAndTakesItAway(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sandbox.json")
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan outcome, 1)
	go func() { ended <- runOn(ctx, System{}, "sandbox", "--write-config", path) }()
	for text := []byte(nil); !json.Valid(text) && len(ended) == 0; text, _ = os.ReadFile(path) {
		time.Sleep(10 * time.Millisecond)
	}
	run(t, "list", "Snyk::CodeRepositoryTarget", "-c", path).expect(t, exitOK, "There is no")
	run(t, "sandbox", "--write-config", path).expect(t, exitError, "exists and is left as it is")
	run(t, "list", "Gremlin::Scenario", "-c", path).expect(t, exitOK)
	stop()
	(<-ended).expect(t, exitOK, "http://127.0.0.1:")
	if _, err := os.Stat(path); err == nil {
		t.Error("the configuration outlived the sandbox")
	}
}
