package sdk_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const cardSchema = `{
	"typeName": "Acme::Board::Card",
	"properties": {
		"Id": {"type": "string"}, "CardId": {"type": "integer"}, "Board": {"type": "string"}, "Done": {"type": "boolean"},
		"Title": {"type": "string", "pattern": "^[A-Z]"}, "Note": {"type": "string", "default": ""}, "Remark": {"type": "string"}
	},
	"required": ["Title"],
	"readOnlyProperties": ["/properties/Id", "/properties/CardId"],
	"createOnlyProperties": ["/properties/Board"],
	"typeConfiguration": {"properties": {"Board": {"type": "object"}}}
}`

type card struct {
	CardId                     *int    `json:",omitzero"`
	Board, Title, Note, Remark *string `json:",omitzero"`
	Done                       *bool   `json:",omitzero"`
}

type (
	cardService    = sdk.Service[any, any]
	cardDefinition = sdk.Definition[any, card]
)

// defineCard returns a sound type, as edit leaves it.
func defineCard(edit func(*cardService, *cardDefinition)) *sdk.Type {
	nothing := func(context.Context, any, *sdk.Change[card]) error { return nil }
	service := &cardService{Name: "Board", Open: func(sdk.Env, any) (any, error) { return nil, nil }}
	definition := cardDefinition{
		Schema:   []byte(cardSchema),
		Identity: sdk.Identity{Kind: sdk.Stamped, Key: []string{"Board", "CardId"}, StampIn: "Note"},
		Create:   nothing, Update: nothing, Delete: nothing,
		Read: func(_ context.Context, _ any, key *card) (sdk.Object[card], error) {
			return sdk.Object[card]{Model: key}, nil
		},
		List: func(context.Context, any, *card, string) ([]sdk.Object[card], string, error) { return nil, "", nil },
	}
	edit(service, &definition)
	return sdk.Define(service, definition)
}

func readCard(t *testing.T, edit func(*cardService, *cardDefinition)) (event engine.Event) {
	synctest.Test(t, func(t *testing.T) {
		event = defineCard(edit).Handle(t.Context(), engine.Env{}, engine.Request{
			Action: engine.Read, Properties: []byte(`{"Id": "board-card:v1:b:7"}`), Config: []byte(`{"Board": {}}`),
		})
	})
	return event
}

func TestAFaultyDefinitionSaysWhatToChange(t *testing.T) {
	if event := readCard(t, func(*cardService, *cardDefinition) {}); event.OperationStatus != engine.Success {
		t.Fatalf("the sound definition is refused: %s", event.Message)
	}
	identity := func(i sdk.Identity) func(*cardService, *cardDefinition) {
		return func(_ *cardService, d *cardDefinition) { d.Identity = i }
	}
	schema := func(old, replacement string) func(*cardService, *cardDefinition) {
		return func(_ *cardService, d *cardDefinition) {
			d.Schema = []byte(strings.Replace(cardSchema, old, replacement, 1))
		}
	}
	byID := []string{"CardId"}
	for want, edit := range map[string]func(*cardService, *cardDefinition){
		"choose Named, Stamped, UniqueName or Upsert": identity(sdk.Identity{Key: byID}),
		"Identity.Key is empty":                       identity(sdk.Identity{Kind: sdk.Named}),
		"did you mean CardId?":                        identity(sdk.Identity{Kind: sdk.Stamped, Key: []string{"CardID"}}),
		"a read-only property of its own":             identity(sdk.Identity{Kind: sdk.Stamped, Key: []string{"Id"}}),
		"the type string or integer":                  identity(sdk.Identity{Kind: sdk.Named, Key: []string{"Done"}}),
		"list it in createOnlyProperties":             identity(sdk.Identity{Kind: sdk.Named, Key: []string{"Title"}}),
		"set Identity.Kind to Stamped or UniqueName":  identity(sdk.Identity{Kind: sdk.Named, Key: byID}),
		"add that id to Identity.Key":                 identity(sdk.Identity{Kind: sdk.Stamped, Key: []string{"Board"}, StampIn: "Note"}),
		"set Identity.StampIn to a text property":     identity(sdk.Identity{Kind: sdk.Stamped, Key: byID}),
		"choose a string property":                    identity(sdk.Identity{Kind: sdk.Stamped, Key: byID, StampIn: "Done"}),
		`give it "default": ""`:                       identity(sdk.Identity{Kind: sdk.Stamped, Key: byID, StampIn: "Remark"}),
		"property that holds the object's name":       identity(sdk.Identity{Kind: sdk.UniqueName, Key: byID}),
		"set Identity.DraftName or Identity.StampIn":  identity(sdk.Identity{Kind: sdk.UniqueName, Key: byID, Name: "Title"}),
		"no field Colour; run `make generate`":        schema(`"Done"`, `"Colour": {"type": "string"}, "Done"`),
		"listed in readOnlyProperties":                schema(`"/properties/Id", `, ""),
		"write Org::Service::Resource":                schema("Acme::Board::Card", "Card"),
		`Done: "type" is missing`:                     schema(`{"type": "boolean"}`, "{}"),
		"it has no Update":                            func(_ *cardService, d *cardDefinition) { d.Update = nil },
		"its Service has no Open":                     func(s *cardService, _ *cardDefinition) { s.Open = nil },
		"the middle of typeName the same":             func(s *cardService, _ *cardDefinition) { s.Name = "Boards" },
		"present configuration; run `make generate`":  func(s *cardService, _ *cardDefinition) { s.Configuration = []byte(`{"type": "string"}`) },
	} {
		if event := readCard(t, edit); event.HandlerErrorCode != fault.InternalFailure || !strings.Contains(event.Message, want) {
			t.Errorf("got %s %q, want %q", event.HandlerErrorCode, event.Message, want)
		}
	}
}

func TestWhateverReadReturnsIsAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		errs []error
		want string
	}{
		"a short wait":       {[]error{sdk.Wait(3*time.Second, "indexing")}, ""},
		"an endless wait":    {[]error{sdk.Wait(time.Minute, "indexing")}, "ResourceConflict still waiting: indexing"},
		"only a code":        {[]error{&fault.Error{Code: fault.NotFound}}, "NotFound NotFound"},
		"not even a code":    {[]error{&fault.Error{}}, "GeneralServiceException GeneralServiceException"},
		"no model, no error": {[]error{nil}, "InternalFailure Acme::Board::Card: Read returned neither a model nor an error; for an absent object, return fault.NotFound"},
	} {
		event := readCard(t, func(_ *cardService, d *cardDefinition) {
			d.Read = func(_ context.Context, _ any, key *card) (none sdk.Object[card], err error) {
				if len(c.errs) == 0 {
					return sdk.Object[card]{Model: key}, nil
				}
				err, c.errs = c.errs[0], c.errs[1:]
				return none, err
			}
		})
		if got := strings.TrimSpace(string(event.HandlerErrorCode) + " " + event.Message); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACatalogPrefersTheExactName(t *testing.T) {
	under := func(org string) *sdk.Type {
		return defineCard(func(_ *cardService, d *cardDefinition) {
			d.Schema = []byte(strings.Replace(cardSchema, "Acme", org, 1))
		})
	}
	ours, theirs := under("Outboard"), under("Acme")
	both := sdk.Catalog{ours, theirs}
	if both.Find("Acme::Board::Card") != theirs || both.Find("Outboard::Board::Card") != ours {
		t.Error("an exact name found the other type")
	}
	if both.Find("MyOrg::Board::Card") != nil || (sdk.Catalog{ours}).Find("MyOrg::Board::Card") != ours {
		t.Error("another prefix must find a type that is alone, and guess at no other")
	}
}
