package database

import (
	"context"
	"fmt"

	"github.com/outboard-cfn/outboard/resource/postgresql"
)

// ownedQuery lists what the role $1 owns in this database, as ALTER names it, schemas first. REASSIGN OWNED
// would take the role's other databases too. Parts of an extension stay, and a column's sequence follows its table.
const ownedQuery = `
	SELECT CASE WHEN classid = 'pg_proc'::regclass THEN 'routine' WHEN classid = 'pg_type'::regclass THEN 'type'
		WHEN classid = 'pg_statistic_ext'::regclass THEN 'statistics' ELSE replace(type, '-', ' ') END || ' ' || identity AS object
	FROM pg_shdepend owned, pg_identify_object(classid, objid, 0)
	WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND deptype = 'o' AND refobjid = (SELECT oid FROM pg_roles WHERE rolname = $1)
		AND type NOT IN ('default acl', 'extension', 'user mapping') AND NOT coalesce(starts_with(schema, 'pg_temp_'), false)
		AND NOT EXISTS (SELECT FROM pg_depend part WHERE (part.classid, part.objid, part.objsubid) = (owned.classid, owned.objid, 0)
			AND (part.deptype = 'e' OR type = 'sequence' AND part.deptype IN ('a', 'i')))
	ORDER BY type <> 'schema', identity`

// alterWithObjects is alter from inside the database, where one transaction can hand over its objects too.
func alterWithObjects(ctx context.Context, client *postgresql.Client, live *database, want *Model) error {
	inside, err := client.ConnectTo(ctx, *want.Server, live.Name)
	if err != nil {
		return err
	}
	if err := inside.CheckVisible(live.Owner, *want.Owner); err != nil {
		return err
	}
	return inside.Transact(ctx, func() error {
		if err := alter(ctx, inside, live, want); err != nil {
			return err
		}
		owned, err := postgresql.Query[struct{ Object string }](ctx, inside, ownedQuery, live.Owner)
		if err != nil {
			return err
		}
		var statements []string
		for _, row := range owned {
			statements = append(statements, "ALTER "+row.Object+" OWNER TO "+postgresql.Ident(*want.Owner))
		}
		if err := inside.ExecAs(ctx, []string{live.Owner, *want.Owner}, statements...); err != nil {
			return fmt.Errorf("handing the objects of %q to %q, so nothing was changed: %w", live.Owner, *want.Owner, err)
		}
		return nil
	})
}
