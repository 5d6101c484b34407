package coderepositorytarget

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

type object = typetest.Model

const (
	enterprise = "github-enterprise"
	api        = "acme/api"
	apiID      = "snyk-coderepositorytarget:v1:" + snyksim.OrgID + ":" + enterprise + ":" + api
)

// apiWith returns the least model of acme/api, with more properties given as name, value, ...
func apiWith(properties ...any) object {
	return with(object{"IntegrationType": enterprise, "Repository": api, "Branches": list("main")}, properties...)
}

func with(model object, properties ...any) object {
	model = maps.Clone(model)
	for pair := range slices.Chunk(properties, 2) {
		model[pair[0].(string)] = pair[1]
	}
	return model
}

func list(items ...any) []any { return append([]any{}, items...) }

func tags(value string) []any { return list(object{"Key": "team", "Value": value}) }

func input(t testing.TB, name string) object {
	t.Helper()
	text, err := os.ReadFile("inputs/inputs_" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	model, err := jsonvalue.Object(text)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// stack plays CloudFormation for one test.
type stack struct {
	testing.TB
	client registry.Client
	// watch, if set, sees each event. An error from it cancels the operation.
	watch func(engine.Event) error

	// snyk is nil in front of the real one.
	snyk    *snyksim.Server
	network *memnet.Network
	url     string
}

// simulate runs a scenario in virtual time.
func simulate(t *testing.T, options snyksim.Options, scenario func(s *stack)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { scenario(newStack(t, options)) })
}

// scenario is simulate for the likeliest Snyk, as a subtest.
func scenario(t *testing.T, name string, run func(s *stack)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { simulate(t, snyksim.Options{}, run) })
}

func newStack(t testing.TB, options snyksim.Options) *stack {
	s := &stack{TB: t, snyk: newSnyk(options), network: new(memnet.Network)}
	s.client.Invoke = registry.Server{Handler: Type.Handle, Env: engine.Env{Transport: s.network}}.Invoke
	s.serve(s.snyk)
	return s
}

// serve sends later calls to handler, which stands in front of the simulator.
func (s *stack) serve(handler http.Handler) {
	s.url = s.network.Serve(handler)
	s.signIn("Token", snyksim.Token)
}

func (s *stack) signIn(credentials ...any) {
	s.client.Config = jsonvalue.Raw(object{"Snyk": with(object{"OrgId": snyksim.OrgID, "BaseUrl": s.url}, credentials...)})
}

// outcome is how an operation ended.
type outcome struct {
	id     string
	model  object
	err    error
	events []engine.Event
}

func (s *stack) run(op *registry.Operation) (o outcome) {
	op.TypeName = Type.Name()
	event, err := s.client.Run(s.Context(), op, func(event engine.Event) error {
		if o.events = append(o.events, event); s.watch != nil {
			return s.watch(event)
		}
		return nil
	})
	if err == nil {
		err = engine.ErrorOf(event)
	}
	o.id, o.model, o.err = op.ID, event.ResourceModel, err
	return o
}

func (s *stack) create(model object) outcome {
	return s.run(&registry.Operation{Action: engine.Create, Properties: model})
}

func (s *stack) read(id string) outcome {
	return s.run(&registry.Operation{Action: engine.Read, Properties: object{"Id": id}})
}

func (s *stack) update(id string, previous, desired object) outcome {
	return s.run(&registry.Operation{Action: engine.Update, Previous: with(previous, "Id", id), Properties: with(desired, "Id", id)})
}

func (s *stack) delete(id string, declared object) outcome {
	return s.run(&registry.Operation{Action: engine.Delete, Properties: with(declared, "Id", id)})
}

func (s *stack) list(filter object) (ids []string) {
	s.Helper()
	for token := ""; ; {
		page := s.must(s.run(&registry.Operation{Action: engine.List, Properties: filter, NextToken: token})).events[0]
		for _, model := range page.ResourceModels {
			ids = append(ids, engine.IDOf(model))
		}
		if token = page.NextToken; token == "" {
			return ids
		}
	}
}

func (s *stack) must(o outcome) outcome {
	s.Helper()
	if o.err != nil {
		s.Fatalf("%s: %v", fault.CodeOf(o.err), o.err)
	}
	return o
}

func (s *stack) fails(o outcome, code fault.Code, texts ...string) outcome {
	s.Helper()
	if !fault.Is(o.err, code) {
		s.Fatalf("got %q (%v), want %s", fault.CodeOf(o.err), o.err, code)
	}
	for _, text := range texts {
		if !strings.Contains(o.err.Error(), text) {
			s.Errorf("the message lacks %q: %v", text, o.err)
		}
	}
	return o
}

// failsCleanly expects a Create to fail, and its rollback to leave Snyk as it was for good.
func (s *stack) failsCleanly(model object, code fault.Code, texts ...string) {
	s.Helper()
	before := s.snyk.Inventory()
	s.rollsBack(s.fails(s.create(model), code, texts...).id, model, before)
}

func (s *stack) rollsBack(id string, model object, before []string) {
	s.Helper()
	if o := s.delete(id, model); !fault.Is(o.err, fault.NotFound) {
		s.must(o)
	}
	_ = retry.Sleep(s.Context(), 2*longImport)
	s.equal("Snyk after the rollback", s.snyk.Inventory(), before)
}

func (s *stack) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// drifts expects exactly the given paths to differ from the model.
func (s *stack) drifts(id string, model object, paths ...string) {
	s.Helper()
	declared, _ := Type.Schema().Root.Decode(model)
	var got []string
	for _, d := range Type.Schema().Diff(declared, s.must(s.read(id)).model) {
		got = append(got, d.Path)
	}
	s.equal("drift", got, paths)
}

// writes returns the requests since the last look at the log that were not reads.
func (s *stack) writes() []sim.Call {
	return slices.DeleteFunc(s.snyk.TakeCalls(), func(call sim.Call) bool { return !call.Writes() })
}

func (s *stack) imports() (bodies []string) {
	for _, call := range s.writes() {
		if strings.HasSuffix(call.Route, "/import") {
			bodies = append(bodies, call.Body)
		}
	}
	return bodies
}

// lifeCycle needs nothing but the API, so it runs against the real Snyk too.
func (s *stack) lifeCycle(create, update object) {
	s.Helper()
	created := s.create(create)
	// A failure on the way must leave nothing in a real organisation.
	defer s.delete(created.id, object{})
	id := s.must(created).id
	s.drifts(id, create)
	s.equal("the second Create's Id", s.fails(s.create(create), fault.AlreadyExists).id, "")
	if ids := s.list(object{"IntegrationType": create["IntegrationType"]}); !slices.Contains(ids, id) {
		s.Errorf("List gave %q, which lacks %s", ids, id)
	}
	s.must(s.update(id, create, update))
	s.drifts(id, update)

	bare := jsonvalue.Without(update, "ProjectTags", "BusinessCriticality", "Environment", "Lifecycle", "TestFrequency", "ProjectOwnerId", "Active", "PullRequests")
	live := s.must(s.update(id, update, bare)).model
	s.drifts(id, Type.Schema().WithDefaults(bare, update))
	s.equal("the owner once removed", live["ProjectOwnerId"], nil)

	s.must(s.delete(id, bare))
	s.fails(s.read(id), fault.NotFound)
	s.fails(s.delete(id, bare), fault.NotFound)
}
