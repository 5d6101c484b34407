// Package team is Outboard::Opsgenie::Team.
package team

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(opsgenie.Service, sdk.Definition[*opsgenie.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"TeamId"}, Name: "Name", StampIn: "Description"},
	Validate: validate,
	BeforeCreate: func(_ context.Context, c *opsgenie.Client, change *sdk.Change[Model]) error {
		return backEndOf(c).check(change)
	},
	Create: func(ctx context.Context, c *opsgenie.Client, change *sdk.Change[Model]) error {
		return backEndOf(c).create(ctx, change)
	},
	Update: func(ctx context.Context, c *opsgenie.Client, change *sdk.Change[Model]) error {
		return backEndOf(c).update(ctx, change)
	},
	Read: func(ctx context.Context, c *opsgenie.Client, key *Model) (sdk.Object[Model], error) {
		m, err := backEndOf(c).read(ctx, *key.TeamId)
		return sdk.Object[Model]{Model: m}, err
	},
	List: func(ctx context.Context, c *opsgenie.Client, _ *Model, token string) ([]sdk.Object[Model], string, error) {
		return backEndOf(c).list(ctx, token)
	},
	Delete: remove,
})

// backEnd is Opsgenie, or its successor.
type backEnd interface {
	// check refuses what this back end cannot do, before anything is written.
	check(change *sdk.Change[Model]) error
	create(ctx context.Context, change *sdk.Change[Model]) error
	read(ctx context.Context, id string) (*Model, error)
	update(ctx context.Context, change *sdk.Change[Model]) error
	remove(ctx context.Context, id string) error
	list(ctx context.Context, token string) ([]sdk.Object[Model], string, error)
}

func backEndOf(client *opsgenie.Client) backEnd {
	if client.Migrated() {
		return successor{client}
	}
	return original{client}
}

func validate(m *Model) (problems sdk.Problems) {
	for i, member := range m.Members {
		if member.UserId != nil && slices.Contains(idsOf(m.Members[:i]), *member.UserId) {
			problems.Add(fmt.Sprintf("Members[%d].UserId", i), "is given twice: keep one")
		}
	}
	return problems
}

func idsOf(members []Member) (ids []string) {
	for _, member := range members {
		ids = append(ids, sdk.Value(member.UserId))
	}
	return ids
}

// lacking returns the ids of those members that others does not have.
func lacking(members, others []Member) []string {
	return slices.DeleteFunc(idsOf(members), func(id string) bool { return slices.Contains(idsOf(others), id) })
}

// remove refuses while the team owns integrations, since what would become of them is not documented.
func remove(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	integrations, err := client.Integrations(ctx)
	if err != nil {
		return err
	}
	var owned []string
	for _, integration := range integrations {
		if integration.TeamID == *change.Desired.TeamId {
			owned = append(owned, integration.Name)
		}
	}
	if len(owned) > 0 {
		return change.Blocked(fault.New(fault.InvalidRequest, "the team owns integrations (%s), so it was not deleted: delete those first", client.Quote(strings.Join(owned, ", "))))
	}
	return backEndOf(client).remove(ctx, *change.Desired.TeamId)
}
