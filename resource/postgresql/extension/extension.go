// Package extension is Outboard::PostgreSQL::Extension.
package extension

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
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
	Needs:        []sdk.Need{postgresql.NeedsDatabase, {Property: "Schema", Resource: "Schema"}},
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func validate(m *Model) (problems sdk.Problems) {
	postgresql.CheckName(&problems, "Database", m.Database)
	postgresql.CheckName(&problems, "Name", m.Name)
	postgresql.CheckName(&problems, "Schema", m.Schema)
	postgresql.CheckName(&problems, "Version", m.Version)
	return problems
}

func permit(client *postgresql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"Database": m.Database})
}

// extension is a row of pg_extension.
type extension struct{ Owner, Schema, Version, Comment string }

// An extension's comment describes it, so the stamp follows that as the last word.
func (e *extension) parts() (description, stamp string) {
	space := strings.LastIndexByte(e.Comment, ' ')
	if last := e.Comment[space+1:]; engine.IsStamp(last) {
		return e.Comment[:max(space, 0)], last
	}
	return e.Comment, ""
}

func get(ctx context.Context, conn *postgresql.Conn, name string) (*extension, error) {
	live, err := postgresql.QueryRow[extension](ctx, conn, `
		SELECT pg_get_userbyid(extowner) AS owner, nspname AS schema, extversion AS version, obj_description(e.oid, 'pg_extension') AS comment
		FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = $1`, name)
	if err == nil && live == nil {
		return nil, fault.New(fault.NotFound, "the database %q has no extension %q", conn.Database, name)
	}
	return live, err
}

func revise(ctx context.Context, client *postgresql.Client, m *Model, change func(*postgresql.Conn, *extension) error) error {
	return postgresql.Revise(ctx, client, *m.Server, *m.Database, *m.Name, get, change)
}

func stamp(ctx context.Context, conn *postgresql.Conn, live *extension, change *sdk.Change[Model]) error {
	description, _ := live.parts()
	return conn.ExecAs(ctx, []string{live.Owner},
		"COMMENT ON EXTENSION "+postgresql.Ident(*change.Desired.Name)+" IS "+postgresql.Literal(strings.TrimSpace(description+" "+change.Stamp)))
}

func restamp(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, change.Desired, func(conn *postgresql.Conn, live *extension) error { return stamp(ctx, conn, live, change) })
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
	_, stamp := live.parts()
	return sdk.Object[Model]{Model: &Model{ExtensionName: key.Name, Schema: &live.Schema, Version: &live.Version}, Stamp: stamp}, nil
}

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	name := *change.Desired.Name
	return revise(ctx, client, change.Desired, func(conn *postgresql.Conn, live *extension) error {
		err := conn.ExecAs(ctx, []string{live.Owner}, "DROP EXTENSION "+postgresql.Ident(name)+" RESTRICT")
		if postgresql.Is(err, postgresql.DependentObjects) {
			return fmt.Errorf("the extension %q is in use, and Outboard never cascades (%w). Drop or change what uses it and delete again, or %s", name, err, postgresql.RetainAdvice)
		}
		return err
	})
}

// list leaves out what every database has from the start, such as plpgsql.
func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) (keys []*Model, _ error) {
		err := client.EachDatabase(ctx, server, sdk.Value(filter.Database), func(inside *postgresql.Conn) error {
			found, err := postgresql.Query[*Model](ctx, inside, `SELECT extname AS name FROM pg_extension WHERE oid >= 16384 ORDER BY 1`)
			for _, key := range found {
				keys = append(keys, &Model{Server: &server, Database: &inside.Database, Name: key.Name})
			}
			return err
		})
		return keys, err
	})
}
