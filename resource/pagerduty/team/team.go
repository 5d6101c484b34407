// Package team is Outboard::PagerDuty::Team.
package team

import (
	_ "embed"
	"net/http"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, teams, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"TeamId"}, Name: "Name", StampIn: "Description"},
	Delete:   pagerduty.Deleter(teams, "Take the team off its policies and schedules, and delete again"),
})

type team struct {
	ID          *string `json:"id,omitzero"`
	Type        string  `json:"type,omitzero"`
	URL         *string `json:"html_url,omitzero"`
	Name        *string `json:"name,omitzero"`
	Description *string `json:"description,omitzero"`
	DefaultRole *string `json:"default_role,omitzero"`
}

var teams = rest.Resource[Model, team]{
	Collection: "/teams", Item: "/teams/{TeamId}",
	Listing: "/teams?limit=100", Search: "/teams?limit=100&query={Name}", Paging: pagerduty.Paging,
	RequestEnvelope: "team", ReplyEnvelope: "team", ListEnvelope: "teams",
	UpdateMethod: http.MethodPut, Always: []string{"type", "name"},
	ToWire: func(m *Model) team {
		return team{Type: "team", Name: m.Name, Description: m.Description, DefaultRole: m.DefaultRole}
	},
	FromWire: func(t team) *Model {
		return &Model{TeamId: t.ID, HtmlUrl: t.URL, Name: t.Name, Description: new(sdk.Value(t.Description)), DefaultRole: t.DefaultRole}
	},
}
