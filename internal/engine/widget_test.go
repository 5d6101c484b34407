package engine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const widgetSchema = `{
  "typeName": "Outboard::Shop::Widget",
  "typeConfiguration": {"properties": {"Shop": {"type": "object", "properties": {
    "Token": {"type": "string", "format": "password"}, "Shelf": {"type": "string"}}}}},
  "properties": {
    "Id": {"type": "string"},
    "Serial": {"type": "string"},
    "Shelf": {"type": "string", "minLength": 1},
    "Name": {"type": "string", "minLength": 1},
    "Metal": {"type": "string"},
    "Size": {"type": "integer", "default": 1},
    "Colour": {"type": "string"},
    "Password": {"type": "string", "format": "password"},
    "PasswordVersion": {"type": "string"},
    "Force": {"type": "boolean"}
  },
  "required": ["Name"],
  "readOnlyProperties": ["/properties/Id", "/properties/Serial"],
  "createOnlyProperties": ["/properties/Shelf", "/properties/Name", "/properties/Metal"],
  "writeOnlyProperties": ["/properties/Password", "/properties/PasswordVersion", "/properties/Force"],
  "handlers": {"create": {"timeoutInMinutes": 60}}
}`

const (
	widgetID = "shop-widget:v1:top:bolt"
	bolt     = `{"Name": "bolt", "Size": "3", "Password": "hunter2!"}`
	boltByID = `{"Id": "` + widgetID + `"}`
)

type widget struct {
	Serial, Shelf, Name, Metal, Colour, Password, PasswordVersion *string `json:",omitzero"`
	Size                                                          *int    `json:",omitzero"`
	Force                                                         *bool   `json:",omitzero"`
	stamp                                                         string
}

type shopConfig struct{ Token, Shelf string }

// shop is a vendor in memory, and the handlers in front of it.
type shop struct {
	*testing.T
	widgets map[string]widget
	calls   []string
	log     strings.Builder
	closed  int
	// before runs ahead of each handler, whose answer is its error if it gives one.
	before  func(ctx context.Context, handler string, change *sdk.Change[widget]) error
	ignores bool
	stamps  bool
	key     []string
	config  string
	shelf   string
	stack   string
	defined *engine.Type
}

func inShop(t *testing.T, test func(*shop)) {
	synctest.Test(t, func(t *testing.T) {
		test(&shop{T: t, widgets: map[string]widget{}, key: []string{"Shelf", "Name"},
			config: `{"Shop": {"Token": "shop-token", "Shelf": "top"}, "Other": 1}`})
	})
}

func (s *shop) Type() *engine.Type {
	s.defined = cmp.Or(s.defined, s.define())
	return s.defined
}

func (s *shop) define() *engine.Type {
	service := &sdk.Service[shopConfig, any]{
		Name:  "Shop",
		Open:  func(_ sdk.Env, config shopConfig) (any, error) { s.shelf = config.Shelf; return s, nil },
		Close: func(any) error { s.closed++; return nil },
	}
	identity := sdk.Identity{Kind: sdk.Named, Key: s.key, OwnStamp: s.stamps}
	if slices.Contains(s.key, "Serial") {
		identity.Kind = sdk.Stamped
	}
	return sdk.Define(service, sdk.Definition[any, widget]{
		Schema:   []byte(widgetSchema),
		Identity: identity,
		Validate: func(w *widget) (problems schema.Problems) {
			if w.Name != nil && *w.Name == "reserved" {
				problems.Add("Name", "is reserved")
			}
			if w.Metal != nil && w.Size == nil {
				problems.Missing("Size", "is needed with Metal")
			}
			return problems
		},
		Consent: "Force", Restamp: s.Restamp,
		Complete: s.Complete, Create: s.Create, Read: s.Read, Update: s.Update, Delete: s.Delete, List: s.List,
	})
}

func (s *shop) enter(ctx context.Context, handler string, change *sdk.Change[widget]) error {
	s.calls = append(s.calls, handler)
	if s.before == nil {
		return nil
	}
	return s.before(ctx, handler, change)
}

// fails makes the next calls of one handler fail.
func (s *shop) fails(failing string, times int, err error) {
	s.before = func(_ context.Context, handler string, _ *sdk.Change[widget]) error {
		if handler != failing || times == 0 {
			return nil
		}
		times--
		return err
	}
}

func (s *shop) object(w widget) sdk.Object[widget] {
	return sdk.Object[widget]{Model: &w, Stamp: w.stamp}
}

func (s *shop) place(w *widget) string {
	if w.Serial != nil {
		return *w.Serial
	}
	return *w.Shelf + "/" + *w.Name
}

func (s *shop) Complete(_ any, w *widget) error {
	if w.Shelf == nil {
		w.Shelf = &s.shelf
	}
	return nil
}

func (s *shop) Create(ctx context.Context, _ any, change *sdk.Change[widget]) error {
	if err := s.enter(ctx, "create", change); err != nil {
		return err
	}
	made := *change.Desired
	if s.stamps {
		made.stamp = change.Stamp
	}
	if s.ignores {
		made.Size = new(1)
	}
	s.widgets[s.place(&made)] = made
	return nil
}

func (s *shop) Read(ctx context.Context, _ any, key *widget) (none sdk.Object[widget], _ error) {
	if err := s.enter(ctx, "read", nil); err != nil {
		return none, err
	}
	if w, ok := s.widgets[s.place(key)]; ok {
		return s.object(w), nil
	}
	return none, fault.New(fault.NotFound, "no such widget")
}

func (s *shop) Update(ctx context.Context, _ any, change *sdk.Change[widget]) error {
	if err := s.enter(ctx, "update", change); err != nil {
		return err
	}
	w, ok := s.widgets[s.place(change.Desired)]
	if !ok {
		return fault.New(fault.NotFound, "no such widget")
	}
	err := jsonvalue.Convert(change.Desired, &w)
	s.widgets[s.place(&w)] = w
	return err
}

func (s *shop) Restamp(ctx context.Context, _ any, change *sdk.Change[widget]) error {
	if err := s.enter(ctx, "restamp", change); err != nil {
		return err
	}
	w := s.widgets[s.place(change.Desired)]
	w.stamp = change.Stamp
	s.widgets[s.place(&w)] = w
	return nil
}

func (s *shop) Delete(ctx context.Context, _ any, change *sdk.Change[widget]) error {
	if err := s.enter(ctx, "delete", change); err != nil {
		return err
	}
	if _, ok := s.widgets[s.place(change.Desired)]; !ok {
		return fault.New(fault.NotFound, "no such widget")
	}
	if !s.ignores {
		delete(s.widgets, s.place(change.Desired))
	}
	return nil
}

func (s *shop) List(context.Context, any, *widget, string) (keys []sdk.Object[widget], next string, err error) {
	for _, place := range slices.Sorted(maps.Keys(s.widgets)) {
		keys = append(keys, s.object(s.widgets[place]))
	}
	return keys, "", nil
}

func (s *shop) call(ctx context.Context, request engine.Request) engine.Event {
	request.TypeName, request.Token, request.Config = "MyOrg::Shop::Widget", "token", json.RawMessage(s.config)
	request.Stack = s.stack
	return engine.Catalog{s.Type()}.Handle(ctx, engine.Env{Log: slog.New(slog.NewJSONHandler(&s.log, nil))}, request)
}

// run calls back until the end and returns every event.
func (s *shop) run(action engine.Action, properties string, previous ...string) (events trace) {
	request := engine.Request{Action: action, Properties: json.RawMessage(properties), Previous: json.RawMessage(strings.Join(previous, ""))}
	for {
		event := s.call(s.Context(), request)
		if events = append(events, event); event.OperationStatus != engine.InProgress {
			return events
		}
		request.Properties, request.CallbackContext = jsonvalue.Raw(event.ResourceModel), event.CallbackContext
		time.Sleep(time.Duration(event.CallbackDelaySeconds) * time.Second)
	}
}

type trace []engine.Event

func (events trace) last() engine.Event { return events[len(events)-1] }

// String gives each event's status or code, with "+" if it shows an Id. Repeats are folded.
func (events trace) String() string {
	var words []string
	for _, event := range events {
		word := string(event.HandlerErrorCode)
		if word == "" {
			word = string(event.OperationStatus)
		}
		if engine.IDOf(event.ResourceModel) != "" {
			word += "+"
		}
		words = append(words, word)
	}
	return strings.Join(slices.Compact(words), " ")
}

func (s *shop) expect(events trace, want string, inMessage ...string) {
	s.Helper()
	message := events.last().Message
	if events.String() != want {
		s.Errorf("got %s (%s), want %s", events, message, want)
	}
	for _, text := range inMessage {
		if !strings.Contains(message, text) {
			s.Errorf("the message %q lacks %q", message, text)
		}
	}
}

func (s *shop) same(got any, want string) {
	s.Helper()
	if text, ok := got.(fmt.Stringer); ok && text.String() == want || jsonvalue.Text(got) == want {
		return
	}
	s.Errorf("got %s, want %s", jsonvalue.Text(got), want)
}
