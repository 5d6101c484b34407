// Package grant is Outboard::PostgreSQL::Grant.
package grant

import (
	"context"
	_ "embed"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(postgresql.Service, sdk.Definition[*postgresql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Role", "Database", "ObjectType", "Schema", "Object", "FutureObjectsOf"}},
	Validate: validate,
	Find:     find, IsOwn: isOwn,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func connect(ctx context.Context, client *postgresql.Client, s scope) (*postgresql.Conn, error) {
	if s.objectType == onDatabase {
		return client.Connect(ctx, s.server)
	}
	return client.ConnectTo(ctx, s.server, s.database)
}

func surveyOf(ctx context.Context, client *postgresql.Client, s scope) (*survey, error) {
	conn, err := connect(ctx, client, s)
	if err != nil {
		return nil, err
	}
	return takeSurvey(ctx, conn, s)
}

// revise surveys the scope and changes it in one transaction, so no session sees a state in between.
func revise(ctx context.Context, client *postgresql.Client, s scope, decide func(*survey) (goal, error)) error {
	conn, err := connect(ctx, client, s)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := takeSurvey(ctx, conn, s)
		if err != nil {
			return err
		}
		goal, err := decide(live)
		if err != nil {
			return err
		}
		return reach(ctx, conn, live, goal)
	})
}

// find is Create's first look. It must see the grants that overlap this one too.
func find(ctx context.Context, client *postgresql.Client, m *Model) ([]sdk.Object[Model], error) {
	live, err := surveyOf(ctx, client, scopeOf(m))
	if err != nil {
		return nil, refuseMissing(err)
	}
	return nil, live.checkFree()
}

func goalOf(m *Model) goal {
	return goal{scopeOf(m).level().Expand(m.Privileges), sdk.Value(m.GrantOption)}
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return refuseMissing(revise(ctx, client, scopeOf(change.Desired), func(live *survey) (goal, error) {
		return goalOf(change.Desired), live.checkFree()
	}))
}

// isOwn knows that an earlier try did all or nothing. Anything else came from another grant.
func isOwn(ctx context.Context, client *postgresql.Client, m *Model) (bool, error) {
	live, err := surveyOf(ctx, client, scopeOf(m))
	return err == nil && live.shows(goalOf(m)), err
}

// refuseMissing is for Create, where what is missing is not the grant but something that it names.
func refuseMissing(err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "cannot grant: %w", err)
	}
	return err
}

func read(ctx context.Context, client *postgresql.Client, key *Model) (sdk.Object[Model], error) {
	live, err := surveyOf(ctx, client, scopeOf(key))
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	if err := live.checkHeld(); err != nil {
		return sdk.Object[Model]{}, err
	}
	privileges, option := live.summary()
	return sdk.Object[Model]{Model: &Model{Privileges: privileges, GrantOption: &option}}, nil
}

func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	s := scopeOf(change.Desired)
	return revise(ctx, client, s, func(live *survey) (goal, error) {
		option := live.hasOptionThroughout()
		if change.Desired.GrantOption != nil {
			option = *change.Desired.GrantOption
		}
		return goal{s.level().Expand(change.Desired.Privileges), option}, live.checkHeld()
	})
}

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, scopeOf(change.Desired), func(live *survey) (goal, error) {
		return goal{}, live.checkHeld()
	})
}
