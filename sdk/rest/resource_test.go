package rest_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/rest"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// hook is a model with all that the kinds of identity need between them.
type hook struct {
	Org, Team, HookId *int        `json:",omitzero"`
	Uuid, Name, Note  *string     `json:",omitzero"`
	Active            *bool       `json:",omitzero"`
	Events            []string    `json:",omitzero"`
	Config            *hookConfig `json:",omitzero"`
}

type hookConfig struct {
	Url, Secret *string `json:",omitzero"`
}

type wireHook struct {
	ID      any       `json:"id,omitzero"`
	Name    *string   `json:"name,omitzero"`
	Note    *string   `json:"note,omitzero"`
	Active  *bool     `json:"active,omitzero"`
	Events  []string  `json:"events,omitzero"`
	URL     *string   `json:"url,omitzero"`
	Secret  *string   `json:"secret,omitzero"`
	Created time.Time `json:"created,omitzero"`
}

func toWire(m *hook) wireHook {
	config := sdk.Value(m.Config)
	return wireHook{Name: m.Name, Note: m.Note, Active: m.Active, Events: m.Events, URL: config.Url, Secret: config.Secret}
}

func fromWire(w wireHook) *hook {
	m := &hook{Name: w.Name, Note: w.Note, Active: w.Active, Events: append([]string{}, w.Events...), Config: &hookConfig{Url: w.URL}}
	switch id := w.ID.(type) {
	case float64:
		m.HookId = new(int(id))
	case string:
		m.Uuid = &id
	}
	return m
}

// vendor is one way in which an API can keep hooks.
type vendor struct {
	identity   sdk.Identity
	resource   rest.Resource[hook, wireHook]
	collection sim.Collection
}

const hooksPath = "/orgs/{Org}/teams/{Team}/hooks"

func key(last string) []string { return []string{"Org", "Team", last} }

func createdAt(w wireHook) time.Time { return w.Created }

var vendors = map[string]vendor{
	"named, by page, in envelopes": {
		sdk.Identity{Kind: sdk.Named, Key: key("Name")},
		rest.Resource[hook, wireHook]{Paging: rest.ByPage("page", "pages"), RequestEnvelope: "hook", ReplyEnvelope: "result", ListEnvelope: "hooks"},
		sim.Collection{IDs: sim.Names, IDField: "name", Paging: sim.ByPage(2, "page", "pages"), RequestEnvelope: "hook", ReplyEnvelope: "result", ListEnvelope: "hooks"},
	},
	"named and stamped, in forms": {
		sdk.Identity{Kind: sdk.Named, Key: key("Name"), StampIn: "Note"},
		rest.Resource[hook, wireHook]{Form: true, RequestEnvelope: "hook"},
		sim.Collection{IDs: sim.Names, IDField: "name", RequestEnvelope: "hook"},
	},
	"stamped with ages, by link": {
		sdk.Identity{Kind: sdk.Stamped, Key: key("HookId"), Name: "Name", StampIn: "Note"},
		rest.Resource[hook, wireHook]{Paging: rest.ByLink("page"), Created: createdAt},
		sim.Collection{IDs: sim.Integers, CreatedField: "created", Paging: sim.ByLink(2, "page")},
	},
	"stamped without ages, sent whole": {
		sdk.Identity{Kind: sdk.Stamped, Key: key("Uuid"), StampIn: "Note"},
		rest.Resource[hook, wireHook]{UpdateMethod: http.MethodPut, SendsAll: true},
		sim.Collection{},
	},
	"unique and stamped, by offset": {
		sdk.Identity{Kind: sdk.UniqueName, Key: key("Uuid"), Name: "Name", StampIn: "Note"},
		rest.Resource[hook, wireHook]{Paging: rest.ByOffset("offset", "more"), ListEnvelope: "hooks"},
		sim.Collection{Unique: []string{"name"}, Paging: sim.ByOffset(2, "offset", "more"), ListEnvelope: "hooks"},
	},
	"unique with no room for a stamp, searched": {
		sdk.Identity{Kind: sdk.UniqueName, Key: key("HookId"), Name: "Name"},
		rest.Resource[hook, wireHook]{Search: hooksPath + "?q={Name}", Paging: rest.ByCursor("after", "next"), ListEnvelope: "hooks"},
		sim.Collection{IDs: sim.Integers, Unique: []string{"name"}, Filters: map[string]string{"q": "name"}, Paging: sim.ByCursor(2, "after", "next"), ListEnvelope: "hooks"},
	},
	"upsert": {
		sdk.Identity{Kind: sdk.Upsert, Key: key("Name")},
		rest.Resource[hook, wireHook]{SendsAll: true},
		sim.Collection{IDs: sim.Upserts, IDField: "name"},
	},
}

func (v vendor) simulator() (*sim.Server, *sim.Store) {
	server := sim.New(sim.Vendor{
		Admit:  sim.Token("Authorization", "Bearer the-vendor's-token"),
		Config: func(baseURL string) sim.Object { return sim.Object{"BaseUrl": baseURL, "Token": "the-vendor's-token"} },
	})
	c := v.collection
	c.Path, c.WriteOnly = hooksPath, []string{"secret"}
	c.Fields = sim.Object{"name": "", "note": "", "active": true, "events": []string{}, "url": "", "secret": ""}
	store := server.Collect(c)
	for _, name := range []string{"dep", "deploy-2", "deploy-old"} {
		store.Add("/orgs/7/teams/8/hooks", sim.Object{"name": name, "note": "Not ours"})
	}
	store.Add("/orgs/8/teams/7/hooks", sim.Object{"name": "deploy"})
	return server, store
}

func (v vendor) define() *sdk.Type {
	type config struct{ BaseUrl, Token string }
	service := &sdk.Service[config, *rest.Client]{
		Name: "Forge",
		Open: func(env sdk.Env, c config) (*rest.Client, error) {
			return rest.New(env, rest.API{Name: "Forge", BaseURL: c.BaseUrl, Header: http.Header{"Authorization": {"Bearer " + c.Token}}})
		},
		Simulator: func() sdk.Simulator { server, _ := v.simulator(); return server },
	}
	last, createOnly := v.identity.Key[2], ""
	if last == "Name" {
		createOnly = `, "/properties/Name"`
	}
	r := v.resource
	r.Collection, r.Item, r.ToWire, r.FromWire = hooksPath, hooksPath+"/{"+last+"}", toWire, fromWire
	return rest.Define(service, r, sdk.Definition[*rest.Client, hook]{Schema: fmt.Appendf(nil, hookSchema, createOnly), Identity: v.identity})
}

const hookSchema = `{
	"typeName": "Acme::Forge::Hook",
	"properties": {
		"Id": {"type": "string"}, "HookId": {"type": "integer"}, "Uuid": {"type": "string"},
		"Org": {"type": "integer"}, "Team": {"type": "integer"},
		"Name": {"type": "string", "minLength": 1}, "Note": {"type": "string", "default": ""}, "Active": {"type": "boolean", "default": true},
		"Events": {"type": "array", "insertionOrder": false, "items": {"type": "string"}, "default": []},
		"Config": {"type": "object", "properties": {"Url": {"type": "string"}, "Secret": {"type": "string", "format": "password"}}}
	},
	"required": ["Org", "Team", "Name"],
	"readOnlyProperties": ["/properties/Id", "/properties/HookId", "/properties/Uuid"],
	"createOnlyProperties": ["/properties/Org", "/properties/Team"%s],
	"writeOnlyProperties": ["/properties/Config/Secret"],
	"typeConfiguration": {"properties": {"Forge": {"type": "object", "properties": {
		"BaseUrl": {"type": "string"}, "Token": {"type": "string", "format": "password"}}}}}
}`

// Every kind of identity is a declaration, and passes every suite with nothing but its inputs.
func TestSuites(t *testing.T) {
	t.Setenv("OUTBOARD_CONTRACT", "") // These types are in no binary.
	for name, v := range vendors {
		t.Run(name, func(t *testing.T) {
			if t.Chdir("testdata/renamed"); v.identity.Key[2] == "Name" {
				t.Chdir("../named")
			}
			typetest.Run(t, typetest.Subject{Type: v.define()})
		})
	}
}

func TestTheSuitesCanDoWithoutAnInventory(t *testing.T) {
	t.Setenv("OUTBOARD_CONTRACT", "")
	t.Chdir("testdata/named")
	v := vendors["upsert"]
	typetest.Run(t, typetest.Subject{Type: v.define(), Start: func(stage *typetest.Stage) typetest.Vendor {
		server, _ := v.simulator()
		return typetest.Vendor{Config: stage.Simulate(server).Config}
	}})
}
