package team

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// original is Opsgenie itself.
type original struct{ *opsgenie.Client }

type team struct {
	ID          *string  `json:"id,omitzero"`
	Name        *string  `json:"name,omitzero"`
	Description *string  `json:"description,omitzero"`
	Members     []member `json:"members,omitzero"`
}

type member struct {
	User struct {
		ID string `json:"id"`
	} `json:"user"`
	Role string `json:"role"`
}

var teams = rest.Resource[Model, team]{
	Collection: "/v2/teams", Item: "/v2/teams/{TeamId}", ReplyEnvelope: "data", ListEnvelope: "data",
	ToWire: func(m *Model) team {
		// No members are sent as none at all: what Opsgenie makes of an empty list is not documented.
		t := team{Name: m.Name, Description: m.Description}
		for _, declared := range m.Members {
			wire := member{Role: sdk.Value(declared.Role)}
			wire.User.ID = *declared.UserId
			t.Members = append(t.Members, wire)
		}
		return t
	},
	FromWire: func(t team) *Model {
		m := &Model{TeamId: t.ID, Name: t.Name, Description: new(sdk.Value(t.Description)), Members: []Member{}}
		for _, wire := range t.Members {
			m.Members = append(m.Members, Member{UserId: &wire.User.ID, Role: new(cmp.Or(wire.Role, "user"))})
		}
		return m
	},
}

func (original) check(change *sdk.Change[Model]) error {
	if i := slices.IndexFunc(change.Desired.Members, func(m Member) bool { return m.Role == nil }); i >= 0 {
		return fault.New(fault.InvalidRequest, "Members[%d].Role: is required on Opsgenie: write admin or user", i)
	}
	return nil
}

func (o original) create(ctx context.Context, change *sdk.Change[Model]) error {
	return teams.Create(ctx, o.Client.Client, change)
}

func (o original) read(ctx context.Context, id string) (*Model, error) {
	live, err := teams.Read(ctx, o.Client.Client, &Model{TeamId: &id})
	return live.Model, err
}

// update adds before it removes, so that the team is never without anyone on the way.
func (o original) update(ctx context.Context, change *sdk.Change[Model]) error {
	live, err := change.Live(ctx)
	if err = cmp.Or(err, o.check(change)); err != nil {
		return err
	}
	before, after := change.Merge(live.Model)
	if body := teams.ToWire(after); !reflect.DeepEqual(before, after) {
		err = opsgenie.Call(ctx, o.Client.Client, http.MethodPatch, body, "", nil, "v2", "teams", *after.TeamId)
	}
	for _, id := range lacking(before.Members, after.Members) {
		if err != nil {
			break
		}
		if err = opsgenie.Call(ctx, o.Client.Client, http.MethodDelete, nil, "", nil, "v2", "teams", *after.TeamId, "members", id); fault.Is(err, fault.NotFound) {
			err = nil
		}
	}
	return err
}

func (o original) remove(ctx context.Context, id string) error {
	return opsgenie.Call(ctx, o.Client.Client, http.MethodDelete, nil, "", nil, "v2", "teams", id)
}

func (o original) list(ctx context.Context, token string) ([]sdk.Object[Model], string, error) {
	return teams.List(ctx, o.Client.Client, new(Model), token)
}
