// Package scenario is Outboard::Gremlin::Scenario.
package scenario

import (
	"cmp"
	"context"
	_ "embed"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/gremlin"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var schemaJSON []byte

// Type is the resource type.
var Type = rest.Define(gremlin.Service, scenarios, sdk.Definition[*gremlin.Client, Model]{
	Schema: schemaJSON,
	// A name is no identity in Gremlin, and a scenario has no field for metadata.
	Identity: sdk.Identity{Kind: sdk.Stamped, Key: []string{"TeamId", "ScenarioId"}, Name: "Name", StampIn: "Description", StampSeparator: "\n\n"},
	Validate: validate,
	Complete: func(client *gremlin.Client, m *Model) error {
		m.TeamId = cmp.Or(m.TeamId, &client.DefaultTeam)
		return nil
	},
	Warn:   warn,
	Create: post, Read: get, Update: put, List: listAll,
})

var scenarios = rest.Resource[Model, object]{
	Collection: "/v1/scenarios?teamId={TeamId}",
	Item:       "/v1/scenarios/{ScenarioId}?teamId={TeamId}",
	ToWire:     encode, FromWire: decode, Keep: keepSettings, Created: createdAt,
	// Gremlin may clear what a PUT leaves out.
	UpdateMethod: http.MethodPut, SendsAll: true,
}

// post differs from the usual one in its reply, which is the id as plain text.
func post(ctx context.Context, client *gremlin.Client, change *sdk.Change[Model]) error {
	request, err := rest.RequestFor(http.MethodPost, scenarios.Collection, change.Desired)
	if err != nil {
		return err
	}
	request.Body, request.Codes = encode(change.Desired), map[int]fault.Code{http.StatusConflict: fault.AlreadyExists}
	var reply string
	if _, err := client.Do(ctx, request, &reply); err != nil {
		return err
	}
	id := strings.Trim(reply, "\" \r\n")
	if id == "" || strings.Trim(strings.ToLower(id), "0123456789abcdefghijklmnopqrstuvwxyz_-") != "" {
		return fault.New(fault.ServiceInternalError, "Gremlin's reply to a new scenario is not an id")
	}
	change.Desired.ScenarioId = &id
	return nil
}

// get takes an archived scenario for absent. It stays readable, in a state that Gremlin does not
// document. The archive settles that, and by answering shows that a 404 was not about the team or the address.
func get(ctx context.Context, client *gremlin.Client, key *Model) (live sdk.Object[Model], _ error) {
	id := *key.ScenarioId
	live, err := scenarios.Read(ctx, client.Client, key)
	absent := rest.Status(err) == http.StatusNotFound
	if err != nil && !absent {
		return live, err
	}
	switch archived, err := listed(ctx, client, "/archived", key); {
	case err != nil:
		return live, err
	case absent:
		return live, fault.New(fault.NotFound, "the Gremlin team %s has no scenario %s", *key.TeamId, id)
	case slices.ContainsFunc(archived, func(other sdk.Object[Model]) bool { return *other.Model.ScenarioId == id }):
		return live, fault.New(fault.NotFound, "the scenario %s is archived in Gremlin; restore it there to manage it again", id)
	case *live.Model.ScenarioId != id:
		return live, fault.New(fault.ServiceInternalError, "Gremlin's reply is not the scenario %s", id)
	}
	return live, nil
}

// listAll has drafts first, so that one which is published meanwhile is seen twice and not missed.
func listAll(ctx context.Context, client *gremlin.Client, filter *Model, _ string) ([]sdk.Object[Model], string, error) {
	drafts, err := listed(ctx, client, "/drafts", filter)
	if err != nil {
		return nil, "", err
	}
	runnable, err := listed(ctx, client, "", filter)
	return append(drafts, runnable...), "", err
}

func listed(ctx context.Context, client *gremlin.Client, folder string, m *Model) ([]sdk.Object[Model], error) {
	some := scenarios
	some.Listing = "/v1/scenarios" + folder + "?teamId={TeamId}"
	objects, _, err := some.List(ctx, client.Client, m, "")
	if slices.ContainsFunc(objects, func(o sdk.Object[Model]) bool { return *o.Model.ScenarioId == "" }) {
		return nil, fault.New(fault.ServiceInternalError, "Gremlin listed a scenario without an id")
	}
	return objects, err
}
