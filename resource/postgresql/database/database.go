// Package database is Outboard::PostgreSQL::Database.
package database

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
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
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	Needs:        []sdk.Need{postgresql.NeedsRole("Owner")},
	Consent:      "ForceDelete",
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

// database is a row of pg_database.
type database struct {
	Name, Encoding, Locale, Owner, Comment string
	IcuLocale                              *string
	Public, Settings                       []string
	ConnectionLimit                        int
	AllowsConnections, IsTemplate          bool
}

// find returns nil for a database that is absent.
func find(ctx context.Context, conn *postgresql.Conn, name string) (*database, error) {
	return postgresql.QueryRow[database](ctx, conn, `
		SELECT datname AS name, pg_encoding_to_char(encoding) AS encoding, datcollate AS locale,
			pg_get_userbyid(datdba) AS owner, datconnlimit AS connectionlimit,
			datallowconn AS allowsconnections, datistemplate AS istemplate,
			(SELECT coalesce(j ->> 'datlocale', j ->> 'daticulocale') FROM to_jsonb(d) j WHERE j ->> 'datlocprovider' = 'i') AS iculocale,
			ARRAY(SELECT DISTINCT privilege_type FROM aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE grantee = 0 ORDER BY 1) AS public,
			(SELECT setconfig FROM pg_db_role_setting WHERE setdatabase = d.oid AND setrole = 0) AS settings,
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
		IcuLocale: live.IcuLocale, PublicPrivileges: live.Public, Settings: postgresql.SettingsOf[Setting](live.Settings),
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
		// A rollback's properties may be from before ReassignObjects, and must take the objects back too.
		if reassigns := sdk.Value(cmp.Or(want.ReassignObjects, change.Previous.ReassignObjects)); reassigns && want.Owner != nil && *want.Owner != live.Owner {
			return alterWithObjects(ctx, client, live, want)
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
	settings := postgresql.SettingStatements("DATABASE "+name, live.Settings, want.Settings)
	statements = append(statements, settings...)
	if want.Owner != nil && *want.Owner != live.Owner {
		owners = append(owners, *want.Owner)
		statements = append(statements, "ALTER DATABASE "+name+" OWNER TO "+postgresql.Ident(*want.Owner))
	}
	var opened, closed []string
	if want.PublicPrivileges != nil {
		opened, closed = db.Without(want.PublicPrivileges, live.Public), db.Without(live.Public, want.PublicPrivileges)
	}
	if len(opened) > 0 {
		statements = append(statements, "GRANT "+strings.Join(opened, ", ")+" ON DATABASE "+name+" TO PUBLIC")
	}
	if len(closed) > 0 {
		statements = append(statements, "REVOKE "+strings.Join(closed, ", ")+" ON DATABASE "+name+" FROM PUBLIC")
	}
	if len(owners) > 1 || len(closed) > 0 {
		// Grants and Delete must still get in once PUBLIC cannot.
		statements = append(statements, "GRANT CONNECT ON DATABASE "+name+" TO CURRENT_USER")
	}
	if err := conn.ExecAs(ctx, owners, statements...); err != nil || len(settings) == 0 && want.IcuLocale == nil {
		return err
	}
	return checkSpelling(ctx, conn, live.Name, want)
}

// checkSpelling refuses values that the server has stored otherwise than they were written.
func checkSpelling(ctx context.Context, conn *postgresql.Conn, name string, want *Model) error {
	stored, err := get(ctx, conn, name)
	switch {
	case err != nil:
		return err
	case want.IcuLocale != nil && stored.IcuLocale != nil && *want.IcuLocale != *stored.IcuLocale:
		return fault.New(fault.InvalidRequest, "IcuLocale: %q would read back as %s: write that", *want.IcuLocale, *stored.IcuLocale)
	}
	return postgresql.CheckSpelling(stored.Settings, want.Settings)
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
