// Package reststack plays CloudFormation in front of the types of a vendor with an HTTP API, in virtual time.
package reststack

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/secretsim"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// Model is a resource's properties.
type Model = map[string]any

// Simulator is a vendor's.
type Simulator interface {
	engine.Simulator
	TakeCalls() []sim.Call
}

// Stack has a vendor, and a Secrets Manager with every secret.
type Stack struct {
	*testing.T
	// Settings add to the simulator's own section of the configuration, or with nil take from it.
	Settings Model
	Secrets  *secretsim.Server
	// Front, if set, sees each request to the vendor, and passes it on or not.
	Front func(w http.ResponseWriter, r *http.Request, vendor http.Handler)

	vendor                Simulator
	network               *memnet.Network
	vendorURL, secretsURL string
	callbacks             int
}

// Run runs a test in virtual time.
func Run[V Simulator](t *testing.T, start func() V, test func(*Stack, V)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		vendor := start()
		s := &Stack{T: t, Settings: Model{}, Secrets: secretsim.New(), vendor: vendor, network: new(memnet.Network)}
		s.Secrets.AnyARN, s.secretsURL = true, s.network.Serve(s.Secrets)
		s.vendorURL = s.network.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.Front == nil {
				vendor.ServeHTTP(w, r)
			} else {
				s.Front(w, r, vendor)
			}
		}))
		test(s, vendor)
	})
}

// Object is a resource of the stack.
type Object struct {
	*Stack
	Type *engine.Type
	// ID is the one that CloudFormation holds, and Live the model of the last operation that succeeded.
	ID               string
	Properties, Live Model
}

// VendorID returns the last part of the Id.
func (o *Object) VendorID() string { return o.ID[strings.LastIndex(o.ID, ":")+1:] }

func (o *Object) operate(action engine.Action, previous, properties Model) error {
	section := o.vendor.Config(o.vendorURL)
	secretsim.Connect(engine.DefinitionOf(o.Type).Service, section, o.secretsURL)
	client := registry.Client{
		Invoke: registry.Server{Handler: o.Type.Handle, Env: engine.Env{Transport: o.network}}.Invoke,
		Config: jsonvalue.Raw(Model{o.Type.Service(): With(section, o.Settings)}),
	}
	op := &registry.Operation{TypeName: o.Type.Name(), Action: action, Properties: properties, Previous: previous}
	if action != engine.Create {
		op.Properties = With(properties, Model{engine.IDProperty: o.ID})
	}
	event, err := client.Run(o.Context(), op, func(event engine.Event) error {
		if event.OperationStatus == engine.InProgress {
			o.callbacks++
		}
		return nil
	})
	o.Must(err)
	if action == engine.Create {
		o.ID = op.ID
	}
	if event.OperationStatus == engine.Success {
		o.Live = event.ResourceModel
	}
	return engine.ErrorOf(event)
}

// With returns a copy of m with some changes, in which nil removes a property.
func With(m, changes Model) Model {
	m = jsonvalue.Without(m)
	for name, value := range changes {
		if m[name] = value; value == nil {
			delete(m, name)
		}
	}
	return m
}

// Input reads a contract input, such as "team/inputs/inputs_1_create.json".
func (s *Stack) Input(path string) Model {
	s.Helper()
	text, err := os.ReadFile(path)
	s.Must(err)
	m, err := jsonvalue.Object(text)
	s.Must(err)
	return m
}

// Try creates an object.
func (s *Stack) Try(t *engine.Type, m Model) (*Object, error) {
	o := &Object{Stack: s, Type: t, Properties: m}
	return o, o.operate(engine.Create, nil, m)
}

// Create ends the test if it fails.
func (s *Stack) Create(t *engine.Type, m Model) *Object {
	s.Helper()
	o, err := s.Try(t, m)
	s.Must(err)
	return o
}

// Update makes changes, as With does.
func (o *Object) Update(changes Model) error {
	desired := With(o.Properties, changes)
	err := o.operate(engine.Update, With(o.Properties, Model{engine.IDProperty: o.ID}), desired)
	if err == nil {
		o.Properties = desired
	}
	return err
}

// Read asks by Id alone, and sets Live.
func (o *Object) Read() error { return o.operate(engine.Read, nil, nil) }

// Delete sends the object's properties.
func (o *Object) Delete() error { return o.operate(engine.Delete, nil, o.Properties) }

// Secret returns a secret's JSON.
func (s *Stack) Secret(arn string) Model {
	s.Helper()
	config, err := awsapi.StandIn(s.secretsURL, s.network)
	s.Must(err)
	text, err := awsapi.SecretValue(s.Context(), config, arn)
	s.Must(err)
	m, err := jsonvalue.Object([]byte(text))
	s.Must(err)
	return m
}

// SetSecret gives a secret a text by hand.
func (s *Stack) SetSecret(arn, text string) {
	s.Helper()
	config, err := awsapi.StandIn(s.secretsURL, s.network)
	s.Must(err)
	s.Must(awsapi.PutSecretValue(s.Context(), config, arn, text))
}

// Spent returns the vendor's reads and writes, and the callbacks, since it was last asked.
func (s *Stack) Spent() (cost [3]int) {
	for _, call := range s.vendor.TakeCalls() {
		cost[map[bool]int{true: 1}[call.Writes()]]++
	}
	cost[2], s.callbacks = s.callbacks, 0
	return cost
}

// Life takes a type through its first contract inputs. It returns what a Create, a Read, an Update that
// changes nothing, one that does and a Delete each spent.
func (s *Stack) Life(t *engine.Type) (costs [][3]int) {
	s.Helper()
	stem := strings.ToLower(t.Resource()) + "/inputs/inputs_1_"
	s.Spent()
	o := s.Create(t, s.Input(stem+"create.json"))
	costs = append(costs, s.Spent())
	for _, step := range []func() error{o.Read, func() error { return o.Update(nil) }, func() error { return o.Update(s.Input(stem + "update.json")) }, o.Delete} {
		s.Must(step())
		costs = append(costs, s.Spent())
	}
	return costs
}

// Must ends the test on an error.
func (s *Stack) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%s: %v", fault.CodeOf(err), err)
	}
}

// Refused fails the test unless err has the code and the text.
func (s *Stack) Refused(err error, code fault.Code, text string) {
	s.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		s.Errorf("got %s (%v), want %s with %q", fault.CodeOf(err), err, code, text)
	}
}

// Equal compares values as JSON.
func (s *Stack) Equal(what string, got, want any) {
	s.Helper()
	if jsonvalue.Text(got) != jsonvalue.Text(want) {
		s.Errorf("%s: got %s, want %s", what, jsonvalue.Text(got), jsonvalue.Text(want))
	}
}
