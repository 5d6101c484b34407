package scenario

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// stack plays CloudFormation against a simulator, in virtual time.
type stack struct {
	*testing.T
	gremlin *gremlinsim.Server
	// front is what requests reach. A test may put its own before the simulator.
	front  http.Handler
	config typetest.Model
}

func withStack(t *testing.T, options gremlinsim.Options, test func(*stack)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		gremlin := newGremlin(options)
		test(&stack{T: t, gremlin: gremlin, front: gremlin, config: typetest.Model{"ApiKey": gremlinsim.APIKey, "TeamId": gremlinsim.TeamID}})
	})
}

// run returns the operation's last event, and how many callbacks led to it.
func (s *stack) run(op *registry.Operation) (last engine.Event, callbacks int) {
	s.Helper()
	network := new(memnet.Network)
	config := jsonvalue.Without(s.config)
	config["BaseUrl"] = network.Serve(s.front)
	client := registry.Client{
		Invoke: registry.Server{Handler: Type.Handle, Env: engine.Env{Transport: network}}.Invoke,
		Config: jsonvalue.Raw(typetest.Model{"Gremlin": config}),
	}
	op.TypeName = Type.Name()
	last, err := client.Run(s.Context(), op, func(event engine.Event) error {
		if event.OperationStatus == engine.InProgress {
			callbacks++
		}
		return nil
	})
	if err != nil {
		s.Errorf("%s: %v", op.Action, err)
	}
	return last, callbacks
}

// must returns the model of an operation that has to succeed.
func (s *stack) must(op *registry.Operation) typetest.Model {
	s.Helper()
	event, _ := s.run(op)
	if err := engine.ErrorOf(event); err != nil {
		s.Fatalf("%s: %v", op.Action, err)
	}
	return event.ResourceModel
}

func (s *stack) refused(op *registry.Operation, code fault.Code, words string) engine.Event {
	s.Helper()
	event, _ := s.run(op)
	if event.HandlerErrorCode != code || !strings.Contains(event.Message, words) {
		s.Errorf("%s: got %s %q, want %s with %q", op.Action, event.HandlerErrorCode, event.Message, code, words)
	}
	return event
}

func (s *stack) input(name string) typetest.Model {
	s.Helper()
	text, err := os.ReadFile("inputs/inputs_" + name + ".json")
	if err != nil {
		s.Fatal(err)
	}
	return s.parse(string(text))
}

func (s *stack) parse(text string) typetest.Model {
	s.Helper()
	model, err := jsonvalue.Object([]byte(text))
	if err != nil {
		s.Fatal(err)
	}
	return model
}

// stored returns Gremlin's side of a live model.
func (s *stack) stored(live typetest.Model) (scenario gremlinsim.Scenario) {
	s.edit(live, func(stored *gremlinsim.Scenario) { scenario = *stored })
	return scenario
}

func (s *stack) edit(live typetest.Model, edit func(*gremlinsim.Scenario)) {
	s.gremlin.Edit(live["ScenarioId"].(string), edit)
}

// drift returns the paths at which a live model is not as declared.
func (s *stack) drift(live, declared typetest.Model) (paths []string) {
	s.Helper()
	decoded, _ := Type.Schema().Root.Decode(declared)
	for _, d := range Type.Schema().Diff(decoded, s.must(read(live))) {
		paths = append(paths, d.Path)
	}
	return paths
}

func create(model typetest.Model) *registry.Operation {
	return &registry.Operation{Action: engine.Create, Properties: model}
}

func read(live typetest.Model) *registry.Operation {
	return &registry.Operation{Action: engine.Read, Properties: typetest.Model{"Id": live["Id"]}}
}

func update(live, previous, desired typetest.Model) *registry.Operation {
	desired = jsonvalue.Without(desired)
	desired["Id"] = live["Id"]
	return &registry.Operation{Action: engine.Update, Previous: previous, Properties: desired}
}

func remove(live typetest.Model) *registry.Operation {
	return &registry.Operation{Action: engine.Delete, Properties: typetest.Model{"Id": live["Id"]}}
}

func list() *registry.Operation { return &registry.Operation{Action: engine.List} }
