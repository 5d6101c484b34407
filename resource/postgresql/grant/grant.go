// Package grant is Outboard::PostgreSQL::Grant.
package grant

import (
	"cmp"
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
	Validate: validate, Permit: permit,
	Needs: []sdk.Need{postgresql.NeedsRole("Role"), postgresql.NeedsRole("FutureObjectsOf")},
	Find:  find, IsOwn: isOwn,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

// holdings is what a role holds in a scope: a survey of whole objects, or of one table's columns.
type holdings interface {
	// checkFree fails unless a new grant can have the scope to itself, and checkHeld unless there is one.
	checkFree() error
	checkHeld() error
	// shows reports whether the scope looks as a Create of m leaves it.
	shows(m *Model) bool
	model() *Model
	// hasOptionThroughout reports whether the role may pass on all that it holds.
	hasOptionThroughout() bool
	// reach gives the role what m declares, and nothing else. It needs a transaction.
	reach(ctx context.Context, conn *postgresql.Conn, m *Model) error
}

// locate returns a connection for a grant, and its scope with a function's name as the catalog has it.
func locate(ctx context.Context, client *postgresql.Client, m *Model) (conn *postgresql.Conn, s scope, err error) {
	if s = scopeOf(m); s.objectType == onDatabase {
		conn, err = client.Connect(ctx, s.server)
	} else if conn, err = client.ConnectTo(ctx, s.server, s.database); err == nil && s.objectType == onFunction && s.object != everyObject {
		s.object, err = resolveFunction(ctx, conn, s.schema, s.object)
	}
	return conn, s, err
}

func holdingsIn(ctx context.Context, conn *postgresql.Conn, s scope) (holdings, error) {
	if s.objectType == onColumn {
		return surveyColumns(ctx, conn, s)
	}
	return takeSurvey(ctx, conn, s)
}

func holdingsOf(ctx context.Context, client *postgresql.Client, m *Model) (holdings, error) {
	conn, s, err := locate(ctx, client, m)
	if err != nil {
		return nil, err
	}
	return holdingsIn(ctx, conn, s)
}

// revise surveys the scope and changes it in one transaction, so no session sees a state in between.
func revise(ctx context.Context, client *postgresql.Client, key *Model, decide func(holdings) (*Model, error)) error {
	conn, s, err := locate(ctx, client, key)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := holdingsIn(ctx, conn, s)
		if err != nil {
			return err
		}
		want, err := decide(live)
		if err != nil {
			return err
		}
		return live.reach(ctx, conn, want)
	})
}

// find is Create's first look. It must see the grants that overlap this one too.
func find(ctx context.Context, client *postgresql.Client, m *Model) ([]sdk.Object[Model], error) {
	live, err := holdingsOf(ctx, client, m)
	if err != nil {
		return nil, refuseMissing(err)
	}
	return nil, live.checkFree()
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return refuseMissing(revise(ctx, client, change.Desired, func(live holdings) (*Model, error) { return change.Desired, live.checkFree() }))
}

// isOwn knows that an earlier try did all or nothing. Anything else came from another grant.
func isOwn(ctx context.Context, client *postgresql.Client, m *Model) (bool, error) {
	live, err := holdingsOf(ctx, client, m)
	return err == nil && live.shows(m), err
}

// refuseMissing is for Create, where what is missing is not the grant but something that it names.
func refuseMissing(err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "cannot grant: %w", err)
	}
	return err
}

func read(ctx context.Context, client *postgresql.Client, key *Model) (sdk.Object[Model], error) {
	live, err := holdingsOf(ctx, client, key)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: live.model()}, live.checkHeld()
}

// update keeps an undeclared GrantOption only where it is throughout, or one stray option would spread
// to every object and privilege.
func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, change.Desired, func(live holdings) (*Model, error) {
		want := *change.Desired
		want.GrantOption = cmp.Or(want.GrantOption, new(live.hasOptionThroughout()))
		return &want, live.checkHeld()
	})
}

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, change.Desired, func(live holdings) (*Model, error) { return new(Model), live.checkHeld() })
}
