// Package schema is Outboard::PostgreSQL::Schema.
package schema

import (
	"cmp"
	"context"
	_ "embed"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(postgresql.Service, sdk.Definition[*postgresql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Database", "Name"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	Needs:        []sdk.Need{postgresql.NeedsDatabase, postgresql.NeedsRole("Owner")},
	Consent:      "ForceDelete",
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func validate(m *Model) (problems sdk.Problems) {
	postgresql.CheckName(&problems, "Database", m.Database)
	postgresql.CheckName(&problems, "Name", m.Name)
	postgresql.CheckRole(&problems, "Owner", m.Owner)
	if name := sdk.Value(m.Name); strings.HasPrefix(name, "pg_") || name == "information_schema" {
		problems.Add("Name", "%q is a name that PostgreSQL reserves: choose another", name)
	}
	return problems
}

func permit(client *postgresql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"Database": m.Database, "Owner": m.Owner})
}

// schema is a row of pg_namespace.
type schema struct{ Owner, DatabaseOwner, Comment string }

// actors are those whose rights it takes to change the schema.
func (s *schema) actors() []string { return []string{s.Owner, s.DatabaseOwner} }

func get(ctx context.Context, conn *postgresql.Conn, name string) (*schema, error) {
	live, err := postgresql.QueryRow[schema](ctx, conn, `
		SELECT pg_get_userbyid(nspowner) AS owner, pg_get_userbyid(datdba) AS databaseowner, obj_description(n.oid, 'pg_namespace') AS comment
		FROM pg_namespace n, pg_database WHERE nspname = $1 AND datname = current_database()`, name)
	if err == nil && live == nil {
		return nil, fault.New(fault.NotFound, "the database %q has no schema %q", conn.Database, name)
	}
	return live, err
}

func revise(ctx context.Context, client *postgresql.Client, m *Model, change func(*postgresql.Conn, *schema) error) error {
	return postgresql.Revise(ctx, client, *m.Server, *m.Database, *m.Name, get, change)
}

func beforeCreate(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	_, err := client.ConnectTo(ctx, *change.Desired.Server, *change.Desired.Database)
	return postgresql.RefuseAbsent(err)
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	want := change.Desired
	conn, err := client.ConnectTo(ctx, *want.Server, *want.Database)
	if err != nil {
		return postgresql.RefuseAbsent(err)
	}
	return conn.Transact(ctx, func() error {
		databaseOwner, err := conn.DatabaseOwner(ctx)
		owner := cmp.Or(sdk.Value(want.Owner), databaseOwner)
		if err := cmp.Or(err, conn.CheckVisible(sdk.Value(want.Owner))); err != nil {
			return err
		}
		return conn.ExecAs(ctx, []string{owner, databaseOwner},
			"CREATE SCHEMA "+postgresql.Ident(*want.Name)+" AUTHORIZATION "+postgresql.Ident(owner), stampStatement(change))
	})
}

func stampStatement(change *sdk.Change[Model]) string {
	return "COMMENT ON SCHEMA " + postgresql.Ident(*change.Desired.Name) + " IS " + postgresql.Literal(change.Stamp)
}

func restamp(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, change.Desired, func(conn *postgresql.Conn, live *schema) error {
		return conn.ExecAs(ctx, live.actors(), stampStatement(change))
	})
}

func read(ctx context.Context, client *postgresql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.ConnectTo(ctx, *key.Server, *key.Database)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	live, err := get(ctx, conn, *key.Name)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: &Model{SchemaName: key.Name, Owner: &live.Owner}, Stamp: live.Comment}, nil
}

func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	want := change.Desired
	return revise(ctx, client, want, func(conn *postgresql.Conn, live *schema) error {
		owner := cmp.Or(sdk.Value(want.Owner), live.Owner)
		if want.Owner == nil && change.Previous.Owner != nil {
			owner = live.DatabaseOwner
		}
		if err := conn.CheckVisible(sdk.Value(want.Owner)); err != nil || owner == live.Owner {
			return err
		}
		return conn.ExecAs(ctx, append(live.actors(), owner), "ALTER SCHEMA "+postgresql.Ident(*want.Name)+" OWNER TO "+postgresql.Ident(owner))
	})
}

func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) (keys []*Model, _ error) {
		err := client.EachDatabase(ctx, server, sdk.Value(filter.Database), func(inside *postgresql.Conn) error {
			found, err := postgresql.Query[*Model](ctx, inside, `
				SELECT nspname AS name FROM pg_namespace WHERE NOT starts_with(nspname, 'pg_') AND nspname <> 'information_schema' ORDER BY 1`)
			for _, key := range found {
				keys = append(keys, &Model{Server: &server, Database: &inside.Database, Name: key.Name})
			}
			return err
		})
		return keys, err
	})
}
