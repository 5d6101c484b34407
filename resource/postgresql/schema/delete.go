package schema

import (
	"context"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func remove(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	name := *change.Desired.Name
	return revise(ctx, client, change.Desired, func(conn *postgresql.Conn, live *schema) error {
		if sdk.Value(change.Desired.ForceDelete) {
			return dropWithContents(ctx, conn, name, live)
		}
		err := conn.ExecAs(ctx, live.actors(), "DROP SCHEMA "+postgresql.Ident(name)+" RESTRICT")
		if postgresql.Is(err, postgresql.DependentObjects) {
			return sdk.NeedsConsent(fmt.Errorf("the schema %q holds objects, so it was not dropped (%w)", name, err))
		}
		return err
	})
}

// reachQuery follows pg_depend from the schema $1 to its objects and their parts, and names what else a
// CASCADE would take: a view or a foreign key elsewhere, a column of one of its types, a partition.
const reachQuery = `
	WITH RECURSIVE inside (classid, objid) AS (
		SELECT tableoid, oid FROM pg_namespace WHERE nspname = $1
		UNION
		SELECT d.classid, d.objid FROM pg_depend d JOIN inside i ON (d.refclassid, d.refobjid) = (i.classid, i.objid)
		WHERE (d.deptype <> 'n' OR i.classid = 'pg_namespace'::regclass) AND d.objsubid = 0
			AND coalesce((pg_identify_object(d.classid, d.objid, 0)).schema, 'pg_toast') IN (quote_ident($1), 'pg_toast')
	)
	SELECT ARRAY(
			SELECT DISTINCT pg_describe_object(classid, objid, objsubid) FROM pg_depend
			WHERE (refclassid, refobjid) IN (TABLE inside) AND (classid, objid) NOT IN (TABLE inside) ORDER BY 1 LIMIT 5) AS outside,
		(SELECT count(*) FROM pg_depend WHERE (classid, objid) IN (TABLE inside)) + pg_stat_get_xact_tuples_deleted('pg_depend'::regclass) AS deleted`

// dropWithContents needs a transaction. Nothing can lock every object first, so it checks afterwards, by
// the count of dependencies removed, that the CASCADE took no more than was seen.
func dropWithContents(ctx context.Context, conn *postgresql.Conn, name string, live *schema) error {
	type reach struct {
		Outside []string
		Deleted int
	}
	expected, err := postgresql.QueryRow[reach](ctx, conn, reachQuery, name)
	if err != nil {
		return err
	}
	if len(expected.Outside) > 0 {
		return fault.New(fault.InvalidRequest, "the schema %q was not dropped, since objects outside it depend on its own: %s. ForceDelete never reaches those: drop or change them, and delete again",
			name, strings.Join(expected.Outside, "; "))
	}
	if err := conn.ExecAs(ctx, live.actors(), "DROP SCHEMA "+postgresql.Ident(name)+" CASCADE"); err != nil {
		return err
	}
	got, err := postgresql.QueryRow[reach](ctx, conn, "SELECT pg_stat_get_xact_tuples_deleted('pg_depend'::regclass) AS deleted")
	if err == nil && got.Deleted > expected.Deleted {
		return fault.New(fault.ResourceConflict, "something new came to depend on the schema %q while it was being dropped, so it was kept", name)
	}
	return err
}
