package database

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// halfDropped is the connection limit of a database whose DROP was interrupted. Its data is gone.
const halfDropped = -2

const forceAdvice = "set ForceDelete to true, deploy that, and delete again"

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
	live, err := get(ctx, conn, name)
	if err != nil {
		return err
	}
	if live.IsTemplate {
		return fault.New(fault.InvalidRequest, "the database %q is a template, and is never dropped: use DeletionPolicy: Retain", name)
	}
	if !force && live.ConnectionLimit != halfDropped {
		if err := checkEmpty(ctx, client, server, live); err != nil {
			return err
		}
		if err := checkUnused(ctx, conn, name); err != nil {
			return err
		}
	}
	return drop(ctx, conn, live, force)
}

func checkEmpty(ctx context.Context, client *postgresql.Client, server string, live *database) error {
	if !live.AllowsConnections || live.ConnectionLimit == 0 {
		return fault.New(fault.InvalidRequest,
			"the database %q accepts no connections, so it cannot be checked for tables. Let it accept them, or %s", live.Name, forceAdvice)
	}
	inside, err := client.ConnectTo(ctx, server, live.Name)
	if err != nil {
		return fmt.Errorf("checking %q for tables: %w", live.Name, err)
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
	return fault.New(fault.InvalidRequest, "the database %q holds tables or other data (%s), so it was not dropped. To drop it with its data, %s",
		live.Name, strings.Join(names, ", "), forceAdvice)
}

// checkUnused spares a database in use the change of owner that comes before a DROP.
func checkUnused(ctx context.Context, conn *postgresql.Conn, name string) error {
	session, err := postgresql.QueryRow[struct{ Role string }](ctx, conn, `
		SELECT usename AS role FROM pg_stat_activity
		WHERE datname = $1 AND usename IS NOT NULL AND application_name <> $2 LIMIT 1`, name, postgresql.ApplicationName)
	if session != nil {
		return fault.New(fault.ResourceConflict, "%q is connected to the database %q. End its sessions, or %s", session.Role, name, forceAdvice)
	}
	return err
}

// drop takes the database over first, since DROP cannot run in the transaction that borrows its owner's rights.
func drop(ctx context.Context, conn *postgresql.Conn, live *database, force bool) error {
	handOver := func(from, to string) error {
		if from == to {
			return nil
		}
		return conn.Transact(ctx, func() error {
			return alter(ctx, conn, &database{Name: live.Name, Owner: from}, &Model{Owner: &to})
		})
	}
	if err := handOver(live.Owner, conn.Admin); err != nil {
		return err
	}
	statement := "DROP DATABASE " + postgresql.Ident(live.Name)
	if force {
		statement += " WITH (FORCE)"
	}
	if err := conn.Exec(ctx, statement); err != nil {
		if fault.Is(err, fault.NetworkFailure) {
			return err
		}
		return errors.Join(err, handOver(conn.Admin, live.Owner))
	}
	return nil
}
