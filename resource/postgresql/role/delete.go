package role

import (
	"context"
	"fmt"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	key := change.Desired
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return err
	}
	if key.ReassignOwnedTo != nil {
		if err := reassign(ctx, client, conn, key); err != nil {
			return err
		}
	}
	err = conn.Transact(ctx, func() error {
		if _, err := getToChange(ctx, conn, *key.Name); err != nil {
			return err
		}
		return conn.Exec(ctx, "DROP ROLE "+postgresql.Ident(*key.Name))
	})
	if postgresql.Is(err, postgresql.DependentObjects) && key.ReassignOwnedTo == nil {
		return fmt.Errorf("%w. Nothing was dropped. Hand these over or remove them by hand (REASSIGN OWNED, then DROP OWNED, in each database), and try again. "+
			"A role that is deployed with ReassignOwnedTo hands them over by itself", err)
	}
	return err
}

// holding is what a role owns or was granted in one database, or among the databases themselves.
type holding struct {
	// Database is empty for the latter.
	Database string
	// Owners are those whose rights it takes to revoke the grants.
	Owners []string
}

func reassign(ctx context.Context, client *postgresql.Client, conn *postgresql.Conn, key *Model) error {
	if _, err := getToChange(ctx, conn, *key.Name); err != nil {
		return err
	}
	// The databases themselves come first, because DROP OWNED acts on them wherever it runs.
	holdings, err := postgresql.Query[holding](ctx, conn, `
		SELECT d.datname AS database,
			array_remove(array_agg(DISTINCT pg_get_userbyid(owned.refobjid)) || pg_get_userbyid(d.datdba), NULL) AS owners
		FROM pg_shdepend held
		LEFT JOIN pg_shdepend owned ON (owned.dbid, owned.classid, owned.objid, owned.deptype) = (held.dbid, held.classid, held.objid, 'o')
		LEFT JOIN pg_database d ON d.oid = held.dbid
		WHERE held.refclassid = 'pg_authid'::regclass AND held.refobjid = (SELECT oid FROM pg_roles WHERE rolname = $1)
		GROUP BY d.datname, d.datdba ORDER BY d.datname NULLS FIRST`, *key.Name)
	if err != nil {
		return err
	}
	for _, held := range holdings {
		inside, err := client.ConnectTo(ctx, *key.Server, held.Database)
		if fault.Is(err, fault.NotFound) {
			continue // dropped since
		} else if err != nil {
			return err
		}
		err = inside.Transact(ctx, func() error { return handOver(ctx, inside, *key.Name, *key.ReassignOwnedTo, held.Owners) })
		if inside != conn {
			inside.Close()
		}
		if err != nil {
			return fmt.Errorf("handing over what %q has in the database %q: %w", *key.Name, inside.Database, err)
		}
	}
	return nil
}

// handOver needs a transaction. After REASSIGN OWNED, DROP OWNED finds only privileges to drop,
// unless a session of the role made something in between. Then the transaction must not commit.
func handOver(ctx context.Context, conn *postgresql.Conn, name, heir string, owners []string) error {
	if err := conn.CheckVisible(name, heir); err != nil {
		return err
	}
	role := postgresql.Ident(name)
	if err := conn.ExecAs(ctx, []string{name, heir}, "REASSIGN OWNED BY "+role+" TO "+postgresql.Ident(heir)); err != nil {
		return err
	}
	if err := conn.ExecAs(ctx, append(owners, name, heir), "DROP OWNED BY "+role); err != nil {
		return err
	}
	dropped, err := postgresql.QueryRow[struct{}](ctx, conn, `
		SELECT FROM unnest('{pg_class, pg_largeobject_metadata, pg_namespace, pg_proc, pg_type}'::regclass[]) catalog
		WHERE pg_stat_get_xact_tuples_deleted(catalog) > 0`)
	if dropped != nil {
		return fault.New(fault.ResourceConflict, "the role is still creating objects, so nothing was changed: end its sessions")
	}
	return err
}
