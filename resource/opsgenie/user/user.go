// Package user is Outboard::Opsgenie::User.
package user

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"strings"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(opsgenie.Service, users, sdk.Definition[*opsgenie.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"UserId"}, Name: "Username", OwnStamp: true},
	Validate: validate, Permit: permit,
	Find: find, Create: create, Read: read, Delete: remove,
})

// stampDetail is the key, among a user's details, that holds the stamp.
const stampDetail = "outboard"

type user struct {
	ID                 *string             `json:"id,omitzero"`
	Username           *string             `json:"username,omitzero"`
	FullName           *string             `json:"fullName,omitzero"`
	Role               role                `json:"role,omitzero"`
	TimeZone           *string             `json:"timeZone,omitzero"`
	Locale             *string             `json:"locale,omitzero"`
	Tags               []string            `json:"tags,omitzero"`
	Details            map[string][]string `json:"details,omitzero"`
	InvitationDisabled *bool               `json:"invitationDisabled,omitzero"`
}

type role struct {
	Name *string `json:"name,omitzero"`
}

var users = rest.Resource[Model, user]{
	Listing: "/v2/users?limit=100", Item: "/v2/users/{UserId}", Paging: rest.ByOffset("offset", "totalCount"),
	ReplyEnvelope: "data", ListEnvelope: "data",
	ToWire: func(m *Model) user {
		return user{FullName: m.FullName, Role: role{m.Role}, TimeZone: m.TimeZone, Locale: m.Locale, Tags: m.Tags}
	},
	FromWire: func(u user) *Model {
		return &Model{
			UserId: u.ID, Username: new(strings.ToLower(sdk.Value(u.Username))), FullName: u.FullName, Role: u.Role.Name,
			TimeZone: u.TimeZone, Locale: u.Locale, Tags: append([]string{}, u.Tags...),
		}
	},
	// The account's defaults cannot be asked for, so these stay when they are removed.
	Keep: func(update *user, live user) {
		update.TimeZone, update.Locale = cmp.Or(update.TimeZone, live.TimeZone), cmp.Or(update.Locale, live.Locale)
	},
}

func validate(m *Model) (problems sdk.Problems) {
	for _, builtIn := range []string{"Admin", "Owner", "Stakeholder", "User"} {
		if role := sdk.Value(m.Role); role != builtIn && strings.EqualFold(role, builtIn) {
			problems.Add("Role", "%q would read back as %s: write that", role, builtIn)
		}
	}
	return problems
}

func permit(client *opsgenie.Client, _ *Model) error {
	if !client.Migrated() {
		return nil
	}
	return fault.New(fault.InvalidRequest, "users are Atlassian accounts on Opsgenie's successor, which this type cannot manage. "+
		"Give the resource DeletionPolicy: Retain, deploy, and then remove it from the template")
}

func read(ctx context.Context, client *opsgenie.Client, key *Model) (sdk.Object[Model], error) {
	live, err := users.Read(ctx, client.Client, key)
	if err == nil {
		live.Stamp = strings.Join(live.Document.(user).Details[stampDetail], "")
	}
	return live, err
}

// find relies on a username doing for an id.
func find(ctx context.Context, client *opsgenie.Client, m *Model) ([]sdk.Object[Model], error) {
	live, err := read(ctx, client, &Model{UserId: m.Username})
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []sdk.Object[Model]{live}, nil
}

func create(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	body := users.ToWire(change.Desired)
	body.Username, body.InvitationDisabled = change.Desired.Username, change.Desired.InvitationDisabled
	body.Details = map[string][]string{stampDetail: {change.Stamp}}
	var made user
	_, err := client.Do(ctx, rest.Request{Method: http.MethodPost, Path: []string{"v2", "users"}, Body: body, Envelope: "data"}, &made)
	change.Desired.UserId = made.ID
	return err
}

// remove names what holds the user, and takes them out of nothing.
func remove(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	err := users.Delete(ctx, client.Client, change)
	if rest.Status(err) != http.StatusPreconditionRequired {
		return err
	}
	var holders []string
	for _, kind := range []string{"teams", "schedules", "escalations"} {
		var found []struct{ Name string }
		_ = opsgenie.Call(ctx, client.Client, http.MethodGet, nil, "data", &found, "v2", "users", *change.Desired.UserId, kind) // the refusal stands without them
		for _, holder := range found {
			holders = append(holders, fmt.Sprintf("the %s %q", strings.TrimSuffix(kind, "s"), holder.Name))
		}
	}
	return change.Blocked(fmt.Errorf("%w. Take the user out of %s, and delete again", err, client.Quote(cmp.Or(strings.Join(holders, ", "), "their teams and rotations"))))
}
