// Package database is Outboard::PostgreSQL::Database.
package database

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(postgresql.Service, sdk.Definition[*postgresql.Client, Model]{
	Schema:       source,
	Identity:     sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate:     validate,
	Consent:      "ForceDelete",
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

// database is a row of pg_database.
type database struct {
	Name, Encoding, Locale, Owner, Comment string
	ConnectionLimit                        int
	AllowsConnections, IsTemplate          bool
}

// find returns nil for a database that is absent.
func find(ctx context.Context, conn *postgresql.Conn, name string) (*database, error) {
	return postgresql.QueryRow[database](ctx, conn, `
		SELECT datname AS name, pg_encoding_to_char(encoding) AS encoding, datcollate AS locale,
			pg_get_userbyid(datdba) AS owner, datconnlimit AS connectionlimit,
			datallowconn AS allowsconnections, datistemplate AS istemplate,
			(SELECT description FROM pg_shdescription WHERE objoid = d.oid AND classoid = d.tableoid) AS comment
		FROM pg_database d WHERE datname = $1`, name)
}

func get(ctx context.Context, conn *postgresql.Conn, name string) (*database, error) {
	live, err := find(ctx, conn, name)
	if err == nil && live == nil {
		return nil, notFound(name)
	}
	return live, err
}

func notFound(name string) error {
	return fault.New(fault.NotFound, "the database %q does not exist", name)
}

// protect keeps a template from locking Outboard out, or from breaking the server.
func protect(conn *postgresql.Conn, name string) error {
	if conn.ReservesDatabase(name) {
		return fault.New(fault.InvalidRequest,
			"the database %q is the server's or the admin's own, and is never dropped or changed: %s", name, postgresql.RetainAdvice)
	}
	return nil
}

func read(ctx context.Context, client *postgresql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	live, err := get(ctx, conn, *key.Name)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: &Model{
		DatabaseName: &live.Name, Encoding: &live.Encoding, Locale: &live.Locale,
		Owner: &live.Owner, ConnectionLimit: &live.ConnectionLimit,
	}, Stamp: live.Comment}, nil
}

func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	want := change.Desired
	conn, err := client.Connect(ctx, *want.Server)
	if err != nil {
		return err
	}
	if err := protect(conn, *want.Name); err != nil {
		return err
	}
	if want.Owner == nil && change.Previous.Owner != nil {
		want.Owner = &conn.Admin
	}
	return conn.Transact(ctx, func() error {
		live, err := get(ctx, conn, *want.Name)
		if err != nil {
			return err
		}
		return alter(ctx, conn, live, want)
	})
}

func restamp(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := get(ctx, conn, *change.Desired.Name)
		if err != nil {
			return err
		}
		return alter(ctx, conn, live, new(Model), stampStatement(live.Name, change.Stamp))
	})
}

func stampStatement(name, stamp string) string {
	return "COMMENT ON DATABASE " + postgresql.Ident(name) + " IS " + postgresql.Literal(stamp)
}

// alter runs the given statements, then those that make live match want. It needs a transaction.
func alter(ctx context.Context, conn *postgresql.Conn, live *database, want *Model, statements ...string) error {
	name, owners := postgresql.Ident(live.Name), []string{live.Owner}
	if want.ConnectionLimit != nil && *want.ConnectionLimit != live.ConnectionLimit {
		statements = append(statements, fmt.Sprintf("ALTER DATABASE %s CONNECTION LIMIT %d", name, *want.ConnectionLimit))
	}
	if want.Owner != nil && *want.Owner != live.Owner {
		owners = append(owners, *want.Owner)
		statements = append(statements,
			"ALTER DATABASE "+name+" OWNER TO "+postgresql.Ident(*want.Owner),
			// Grants and Delete must still get in once someone takes CONNECT from PUBLIC.
			"GRANT CONNECT ON DATABASE "+name+" TO CURRENT_USER")
	}
	return conn.ExecAs(ctx, owners, statements...)
}

func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) ([]*Model, error) {
		conn, err := client.Connect(ctx, server)
		if err != nil {
			return nil, err
		}
		keys, err := postgresql.Query[*Model](ctx, conn, `
			SELECT $1 AS server, datname AS name FROM pg_database
			WHERE NOT datistemplate AND NOT starts_with(datname, $2) ORDER BY datname`, server, draftMark)
		return slices.DeleteFunc(keys, func(key *Model) bool { return conn.ReservesDatabase(*key.Name) }), err
	})
}
