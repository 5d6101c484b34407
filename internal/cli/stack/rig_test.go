package stack

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// rig is a stack in front of the toy vendor. Each command gets a new Runner, as a process would.
type rig struct {
	*testing.T
	vendor             *toys
	options            Options
	path               string
	parameters, values map[string]string
	events             []Event
}

func withRig(t *testing.T, scenario func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, vendor: &toys{objects: map[string]*toy{}}, path: filepath.Join(t.TempDir(), "state.json")}
		r.options = Options{
			Catalog: r.vendor.catalog(), Config: json.RawMessage(`{"Toy": {"Token": "the-token"}}`), Throwaway: true,
			Observe: func(event Event) { r.events = append(r.events, event) },
		}
		scenario(r)
	})
}

// thing is a line of a template's Resources. Attributes of the resource follow a semicolon.
func thing(name, properties string) string {
	properties, attributes, _ := strings.Cut(properties, ";")
	return "  " + name + ": {Type: Outboard::Toy::Thing, Properties: {" + properties + "}," + attributes + "}\n"
}

func ticket(name, properties string) string {
	return strings.Replace(thing(name, properties), "Thing", "Ticket", 1)
}

// source takes the Resources section, which other sections may follow.
func (r *rig) source(resources string) Source {
	r.Helper()
	parsed, err := template.Parse("t.yml", []byte("Resources:\n"+resources), r.options.Catalog)
	r.must(err)
	return Source{Template: parsed, Parameters: r.parameters, Values: r.values}
}

func (r *rig) runner() *Runner {
	r.vendor.writes, r.events = nil, nil
	return NewRunner(r.options)
}

func (r *rig) deploy(resources string) error {
	r.Helper()
	_, err := r.runner().Deploy(r.Context(), r.path, r.source(resources))
	return err
}

// converge deploys, and requires that nothing is then left to do.
func (r *rig) converge(resources string) {
	r.Helper()
	r.must(r.deploy(resources))
	writes, events := r.vendor.writes, r.events
	r.expectSettled(resources)
	r.vendor.writes, r.events = writes, events
}

func (r *rig) expectSettled(resources string) {
	r.Helper()
	if plan := r.plan(resources); plan.Pending() {
		r.Fatalf("the plan is not empty: %s", jsonvalue.Text(plan))
	}
	if report := r.drift(); slices.ContainsFunc(report, func(d Drift) bool { return d.Status != InSync }) {
		r.Fatalf("there is drift: %s", jsonvalue.Text(report))
	}
}

func (r *rig) plan(resources string) *Plan {
	r.Helper()
	before := r.stateText()
	plan, err := r.runner().Plan(r.Context(), r.path, r.source(resources))
	r.must(err)
	r.expectWrites("")
	r.expect("the state after a plan", r.stateText(), before)
	return plan
}

func (r *rig) drift() []Drift {
	r.Helper()
	report, err := r.runner().Drift(r.Context(), r.path)
	r.must(err)
	return report
}

func (r *rig) delete() error { return r.runner().Delete(r.Context(), r.path) }

func (r *rig) stateText() string {
	text, _ := os.ReadFile(r.path) // no file is no state
	return string(text)
}

func (r *rig) live(name, property string) any { return r.vendor.objects[name].properties[property] }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) expectError(err error, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			r.Fatalf("got the error %v, want one with %q", err, text)
		}
	}
}

// expect compares text with text, and anything else as JSON.
func (r *rig) expect(what string, got any, want string) {
	r.Helper()
	text, isText := got.(string)
	if !isText {
		text = jsonvalue.Text(got)
	}
	if text != want {
		r.Fatalf("%s:\n got %s\nwant %s", what, text, want)
	}
}

func (r *rig) expectWrites(want string) {
	r.Helper()
	r.expect("writes", strings.Join(r.vendor.writes, ", "), want)
}

func (r *rig) expectObjects(want string) {
	r.Helper()
	r.expect("objects", r.vendor.names(), want)
}

func (r *rig) expectEvent(resource, status, text string) {
	r.Helper()
	if !slices.ContainsFunc(r.events, func(e Event) bool {
		return e.Resource == resource && e.Status == status && strings.Contains(e.Message, text)
	}) {
		r.Fatalf("no %s of %s with %q in %s", status, resource, text, jsonvalue.Text(r.events))
	}
}
