package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Drop drops a user or a role with its grants, unless something still runs with its rights. MariaDB,
// and MySQL under an admin like that of RDS, would drop it anyway and break those objects.
func (c *Conn) Drop(ctx context.Context, kind string, account Account) error {
	if err := c.Protect(account); err != nil {
		return err
	}
	dependents, err := c.definedBy(ctx, account)
	if err != nil {
		return err
	}
	if len(dependents) > 0 {
		return fault.New(fault.InvalidRequest, "the %s %s was not deleted, because it is the definer of %s. Drop them or give them "+
			"another DEFINER; if their database goes too, make it depend on the %[1]s so that it is deleted first", kind, account, Some(dependents))
	}
	statement := "DROP USER IF EXISTS "
	if account.Host == "" {
		statement = "DROP ROLE IF EXISTS "
	}
	return c.Exec(ctx, "drop the "+kind+" "+account.String(), statement+account.String())
}

func (c *Conn) definedBy(ctx context.Context, account Account) ([]string, error) {
	var selects []string
	for _, source := range []struct{ kind, table, database, name string }{
		{"view", "views", "table_schema", "table_name"},
		{"routine", "routines", "routine_schema", "routine_name"},
		{"trigger", "triggers", "trigger_schema", "trigger_name"},
		{"event", "events", "event_schema", "event_name"},
	} {
		selects = append(selects, fmt.Sprintf(
			"SELECT '%s' kind, CAST(%s AS BINARY) db, CAST(%s AS BINARY) name FROM information_schema.%s WHERE CAST(definer AS BINARY) = %s",
			source.kind, source.database, source.name, source.table, Literal(account.Unquoted())))
	}
	rows, err := c.Query(ctx, "look for objects defined by "+account.String(), strings.Join(selects, " UNION ALL "))
	var objects []string
	for _, row := range rows {
		objects = append(objects, fmt.Sprintf("the %s %s.%s", row["kind"], Ident(row["db"]), Ident(row["name"])))
	}
	return objects, err
}
