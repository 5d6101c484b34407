// Package teammembership is Outboard::PagerDuty::TeamMembership.
package teammembership

import (
	"cmp"
	"context"
	_ "embed"
	"net/http"
	"net/url"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, memberships, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Upsert, Key: []string{"TeamId", "UserId"}},
	Read:     read, List: list,
	Delete: pagerduty.Deleter(memberships, "Take the user off the team's escalation policies, and delete again. In a template, give those policies DependsOn this membership"),
})

type member struct {
	User *pagerduty.Reference `json:"user,omitzero"`
	Role *string              `json:"role,omitzero"`
}

var memberships = rest.Resource[Model, member]{
	Listing: "/teams/{TeamId}/members", Item: "/teams/{TeamId}/users/{UserId}",
	// PagerDuty's own default depends on the user.
	ToWire:   func(m *Model) member { return member{Role: cmp.Or(m.Role, new("responder"))} },
	FromWire: func(m member) *Model { return &Model{UserId: new(sdk.Value(m.User).ID), Role: m.Role} },
}

// members reads every page, since no call gives one member.
func members(ctx context.Context, client *pagerduty.Client, team string) (all []sdk.Object[Model], _ error) {
	request := rest.Request{
		Path: []string{"teams", team, "members"}, Query: url.Values{"limit": {"100"}}, Envelope: "members",
		Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound},
	}
	for m, err := range rest.All[member](ctx, client.Client, request, pagerduty.Paging, "") {
		if err != nil {
			return nil, err
		}
		object := memberships.Object(m)
		object.Model.TeamId = &team
		all = append(all, object)
	}
	return all, nil
}

func read(ctx context.Context, client *pagerduty.Client, key *Model) (sdk.Object[Model], error) {
	all, err := members(ctx, client, *key.TeamId)
	for _, object := range all {
		if *object.Model.UserId == *key.UserId {
			return object, nil
		}
	}
	return sdk.Object[Model]{}, cmp.Or[error](err, fault.New(fault.NotFound, "%s is not a member of the PagerDuty team %s", *key.UserId, *key.TeamId))
}

func list(ctx context.Context, client *pagerduty.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return pagerduty.ListBelow(ctx, client, "teams", filter.TeamId, token, func(team string) ([]sdk.Object[Model], error) {
		return members(ctx, client, team)
	})
}
