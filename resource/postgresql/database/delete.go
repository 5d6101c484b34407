package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// halfDropped is the connection limit of a database whose DROP was interrupted. Its data is gone.
const halfDropped = -2

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	server, name := *change.Desired.Server, *change.Desired.Name
	force := change.Desired.ForceDelete != nil && *change.Desired.ForceDelete
	conn, err := client.Connect(ctx, server)
	if err != nil {
		return err
	}
	if err := protect(conn, name); err != nil {
		return err
	}
	if err := conn.Lock(ctx, name); err != nil {
		return err
	}
	if err := dropDraft(ctx, conn, name); err != nil {
		return err
	}
	live, err := findToDrop(ctx, conn, name)
	if err != nil {
		return err
	}
	if live.IsTemplate {
		return fault.New(fault.InvalidRequest, "the database %q is a template, and is never dropped: %s", name, postgresql.RetainAdvice)
	}
	if force || live.ConnectionLimit == halfDropped {
		return drop(ctx, conn, live, live.Name, func() error { return nil }, " WITH (FORCE)")
	}
	if !live.AllowsConnections || live.ConnectionLimit == 0 {
		return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "the database %q accepts no connections, so it cannot be checked for tables until it does", name))
	}
	// These first looks spare a database in use the change of owner and name.
	if err := checkEmpty(ctx, client, server, name, name); err != nil {
		return err
	}
	if err := checkUnused(ctx, conn, name); err != nil {
		return err
	}
	// DROP waits for sessions to end, and drops what they made. Under another name, no new one comes.
	aside := asideOf(name) + strings.ToLower(rand.Text()[:8])
	return drop(ctx, conn, live, aside, func() error {
		return cmp.Or(checkEmpty(ctx, client, server, aside, name), conn.EndPooledSessions(ctx, aside))
	}, "")
}

// asideOf begins the name that a database has between its last check and its DROP.
func asideOf(name string) string { return draftOf(name) + "_" }

// findToDrop gives a database that a dead call had set aside its name back.
func findToDrop(ctx context.Context, conn *postgresql.Conn, name string) (*database, error) {
	if live, err := find(ctx, conn, name); live != nil || err != nil {
		return live, err
	}
	aside, err := postgresql.QueryRow[database](ctx, conn,
		`SELECT datname AS name, pg_get_userbyid(datdba) AS owner FROM pg_database WHERE starts_with(datname, $1) LIMIT 1`, asideOf(name))
	if aside == nil {
		return nil, cmp.Or(err, notFound(name))
	}
	if err := cmp.Or(conn.EndPooledSessions(ctx, aside.Name), move(ctx, conn, aside, name, aside.Owner)); err != nil {
		return nil, err
	}
	return get(ctx, conn, name)
}

// checkEmpty looks into the database that is called present, which its users know as name.
func checkEmpty(ctx context.Context, client *postgresql.Client, server, present, name string) error {
	inside, err := client.ConnectTo(ctx, server, present)
	if err != nil {
		return fmt.Errorf("checking %q for tables: %w", name, err)
	}
	defer inside.Close() // It would block the DROP.
	data, err := postgresql.Query[struct{ Name string }](ctx, inside, `
		SELECT oid::regclass::text AS name FROM pg_class
		WHERE relkind IN ('r', 'p', 'm') AND relpersistence <> 't'
			AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
		UNION ALL SELECT 'large objects' WHERE EXISTS (SELECT FROM pg_largeobject_metadata)
		ORDER BY name LIMIT 4`)
	if err != nil || len(data) == 0 {
		return err
	}
	var names []string
	for _, held := range data {
		names = append(names, held.Name)
	}
	if len(names) == 4 {
		names[3] = "and more"
	}
	return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "the database %q holds tables or other data (%s), so it was not dropped", name, strings.Join(names, ", ")))
}

func checkUnused(ctx context.Context, conn *postgresql.Conn, name string) error {
	if err := conn.EndPooledSessions(ctx, name); err != nil {
		return err
	}
	session, err := postgresql.QueryRow[struct{ Role string }](ctx, conn, `
		SELECT usename AS role FROM pg_stat_activity
		WHERE datname = $1 AND usename IS NOT NULL AND application_name <> $2 LIMIT 1`, name, postgresql.ApplicationName)
	if session != nil {
		return sdk.NeedsConsent(fault.New(fault.ResourceConflict, "%q is connected to the database %q, which cannot be dropped until its sessions end", session.Role, name))
	}
	return err
}

// drop takes the database over first, since DROP cannot run in the transaction that borrows its
// owner's rights. If the last check or the server then refuses, it gets its name and owner back.
func drop(ctx context.Context, conn *postgresql.Conn, live *database, as string, lastCheck func() error, options string) error {
	if err := move(ctx, conn, live, as, conn.Admin); err != nil {
		return err
	}
	err := lastCheck()
	if err == nil {
		err = conn.Exec(ctx, "DROP DATABASE "+postgresql.Ident(as)+options)
	}
	if err != nil {
		if undone := move(ctx, conn, &database{Name: as, Owner: conn.Admin}, live.Name, live.Owner); !fault.Is(err, fault.NetworkFailure) {
			return errors.Join(err, undone)
		}
	}
	return err
}

// move gives a database a name and an owner, both or neither.
func move(ctx context.Context, conn *postgresql.Conn, from *database, name, owner string) error {
	var statements []string
	if from.Name != name {
		statements = append(statements, renameStatement(from.Name, name))
	} else if from.Owner == owner {
		return nil
	}
	return conn.Transact(ctx, func() error {
		return alter(ctx, conn, &database{Name: name, Owner: from.Owner}, &Model{Owner: &owner}, statements...)
	})
}
