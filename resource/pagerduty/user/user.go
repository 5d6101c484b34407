// Package user is Outboard::PagerDuty::User.
package user

import (
	"cmp"
	_ "embed"
	"net/http"
	"strings"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, users, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"UserId"}, Name: "Email", StampIn: "Description"},
	Validate: func(m *Model) (problems sdk.Problems) {
		pagerduty.CheckZone(&problems, "TimeZone", m.TimeZone)
		return problems
	},
	Delete: pagerduty.Deleter(users, "Take the user off schedules and policies, hand over their incidents, and delete again"),
})

type user struct {
	ID          *string              `json:"id,omitzero"`
	Type        string               `json:"type,omitzero"`
	URL         *string              `json:"html_url,omitzero"`
	Name        *string              `json:"name,omitzero"`
	Email       *string              `json:"email,omitzero"`
	TimeZone    *string              `json:"time_zone,omitzero"`
	Color       *string              `json:"color,omitzero"`
	Role        *string              `json:"role,omitzero"`
	Description *string              `json:"description,omitzero"`
	JobTitle    *string              `json:"job_title,omitzero"`
	License     *pagerduty.Reference `json:"license,omitzero"`
}

var users = rest.Resource[Model, user]{
	Collection: "/users", Item: "/users/{UserId}",
	Listing: "/users?limit=100", Search: "/users?limit=100&query={Email}", Paging: pagerduty.Paging,
	RequestEnvelope: "user", ReplyEnvelope: "user", ListEnvelope: "users",
	UpdateMethod: http.MethodPut, Always: []string{"type", "name", "email"},
	// PagerDuty has no default to go back to for these.
	Keep: func(update *user, live user) {
		update.TimeZone, update.Color = cmp.Or(update.TimeZone, live.TimeZone), cmp.Or(update.Color, live.Color)
	},
	ToWire: func(m *Model) user {
		return user{
			Type: "user", Name: m.Name, Email: m.Email, TimeZone: m.TimeZone, Color: m.Color, Role: m.Role,
			Description: m.Description, JobTitle: m.JobTitle, License: pagerduty.Refer("license", m.LicenseId),
		}
	},
	FromWire: func(u user) *Model {
		return &Model{
			UserId: u.ID, HtmlUrl: u.URL, Name: u.Name, Email: new(strings.ToLower(sdk.Value(u.Email))), TimeZone: u.TimeZone, Color: u.Color, Role: u.Role,
			Description: new(sdk.Value(u.Description)), JobTitle: new(sdk.Value(u.JobTitle)),
		}
	},
}
