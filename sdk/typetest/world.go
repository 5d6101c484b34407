package typetest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// world is one scenario's running vendor, and a stack's way to the type in front of it.
type world struct {
	*testing.T
	Subject
	vendor Vendor
	config json.RawMessage
	// env reaches the vendor from this process.
	env engine.Env
	// client calls the type in this process. A suite may put another in its place.
	client registry.Client
	// stackID goes with each of the client's operations.
	stackID string
}

// inVirtualTime runs a scenario in which waiting is free and simulators are in memory.
func (s Subject) inVirtualTime(t *testing.T, scenario func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		network := new(memnet.Network)
		scenario(s.start(t, network.Serve, engine.Env{Transport: network}))
	})
}

// onLoopback starts a vendor that other processes can reach.
func (s Subject) onLoopback(t *testing.T) *world {
	t.Helper()
	return s.start(t, func(simulator http.Handler) string {
		server := httptest.NewServer(simulator)
		t.Cleanup(server.Close)
		return server.URL
	}, engine.Env{})
}

func (s Subject) start(t *testing.T, serve func(http.Handler) string, env engine.Env) *world {
	t.Helper()
	w := &world{T: t, Subject: s, env: env, stackID: customtest.StackID, vendor: s.Start(&Stage{T: t, service: engine.DefinitionOf(s.Type).Service, serve: serve})}
	w.config = jsonvalue.Raw(w.vendor.Config)
	w.client = registry.Client{Invoke: registry.Server{Handler: s.Type.Handle, Env: env}.Invoke, Config: w.config}
	if w.vendor.Inventory == nil {
		direct := *w
		w.vendor.Inventory = direct.listedObjects
	}
	if w.vendor.Random == nil {
		w.vendor.Random = s.mixer(inputSets(t))
	}
	return w
}

// operate runs an operation through the registry protocol, holding each event to the contract.
func (w *world) operate(op *registry.Operation) engine.Event {
	w.Helper()
	op.TypeName, op.Stack = w.Type.Name(), w.stackID
	secrets := w.secrets(op.Properties, op.Previous)
	event, err := w.client.Run(w.Context(), op, func(event engine.Event) error {
		for _, breach := range w.breaches(op.Action, event, secrets) {
			w.Errorf("%s: %s, in %s", op.Action, breach, registry.Encode(event))
		}
		return nil
	})
	if err != nil {
		w.Fatalf("%s: %v", op.Action, err)
	}
	return event
}

// secrets lists those of the configuration and of the given models.
func (w *world) secrets(models ...Model) []string {
	config, _ := jsonvalue.Object(w.config) // it was just encoded
	var secrets []string
	for _, secret := range w.Type.Schema().Config.Secrets(config) {
		secrets = append(secrets, secret)
	}
	for _, model := range models {
		for _, secret := range w.Type.Schema().Root.Secrets(model) {
			secrets = append(secrets, secret)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 8 }) // could be any word
}

// read asks for an object by its Id alone.
func (w *world) read(id string) (Model, error) {
	w.Helper()
	event := w.operate(&registry.Operation{Action: engine.Read, Properties: Model{engine.IDProperty: id}})
	return event.ResourceModel, engine.ErrorOf(event)
}

// list returns the Ids on all pages, for the parents that model's key names.
func (w *world) list(model Model) []string {
	w.Helper()
	key := w.Type.Key()
	filter := jsonvalue.Only(model, key[:len(key)-1]...)
	var ids []string
	for token := ""; ; {
		event := w.operate(&registry.Operation{Action: engine.List, Properties: filter, NextToken: token})
		if err := engine.ErrorOf(event); err != nil {
			w.Fatalf("list: %v", err)
		}
		for _, listed := range event.ResourceModels {
			ids = append(ids, engine.IDOf(listed))
		}
		if token = event.NextToken; token == "" {
			return ids
		}
	}
}

// decode returns a valid model with the schema's types.
func (w *world) decode(model Model) Model {
	w.Helper()
	decoded, problems := w.Type.Schema().Root.Decode(model)
	if err := problems.Err(fault.InvalidRequest); err != nil {
		w.Fatalf("%s is not a valid model: %v", jsonvalue.Text(model), err)
	}
	return decoded
}

// expectLive fails unless the object has what an operation from previous to desired promises.
func (w *world) expectLive(when, id string, previous, desired Model) Model {
	w.Helper()
	live, err := w.read(id)
	if err != nil {
		w.Fatalf("%s: read: %v", when, err)
	}
	s := w.Type.Schema()
	for _, d := range s.Diff(s.WithDefaults(w.decode(desired), previous), live) {
		w.Errorf("%s: %s is %s, want %s", when, d.Path, jsonvalue.Text(d.Got), jsonvalue.Text(d.Want))
	}
	return live
}

var stampForm = regexp.MustCompile(`outboard[_-]v\d[_-][0-9a-f_]{16,}`)

func (w *world) inventory() []string {
	lines := []string{}
	for _, line := range w.vendor.Inventory() {
		lines = append(lines, stampForm.ReplaceAllString(line, "STAMP"))
	}
	slices.Sort(lines)
	return lines
}

func (w *world) expectInventory(when string, want []string) {
	w.Helper()
	if diff := cmp.Diff(want, w.inventory()); diff != "" {
		w.Errorf("%s: the vendor holds something else (-want +got):\n%s", when, diff)
	}
}

func leaks(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		quoted := jsonvalue.Text(secret)
		return strings.Contains(text, secret) || strings.Contains(text, quoted[1:len(quoted)-1])
	})
}
