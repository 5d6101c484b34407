package grant

import (
	"context"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/resource/postgresql"
)

// columnGrant is a privilege on one column. The server revokes it along with the same privilege on its
// table, which is another grant's, so it has to be given back.
type columnGrant struct {
	Table, Column string
	entry
}

// columnsAtRisk returns the role's column privileges, unless the goal revokes nothing from a table.
func columnsAtRisk(ctx context.Context, conn *postgresql.Conn, live *survey, want goal) ([]columnGrant, error) {
	loses := func(t target) bool { return slices.ContainsFunc(t.Held, want.revokes) }
	if live.objectType != onTable || !slices.ContainsFunc(live.present, loses) {
		return nil, nil
	}
	return columnGrants(ctx, conn, live.role)
}

func columnGrants(ctx context.Context, conn *postgresql.Conn, role string) ([]columnGrant, error) {
	return postgresql.Query[columnGrant](ctx, conn, `
		SELECT attrelid::regclass::text AS table, attname AS column, privilege_type AS privilege,
			pg_get_userbyid(grantor) AS grantor, is_grantable AS grantable
		FROM pg_attribute, aclexplode(attacl)
		WHERE attacl IS NOT NULL AND NOT attisdropped AND grantee = `+roleID+` ORDER BY attrelid, attnum`, role)
}

// restore returns the statements that give back what the goal's steps take from a target's columns.
func (g goal) restore(t target, columns []columnGrant, grantee string) (statements []string) {
	for _, c := range columns {
		takes := func(held entry) bool {
			return g.revokes(held) && held.Privilege == c.Privilege && held.Grantor == c.Grantor
		}
		if !slices.Contains(t.Objects, c.Table) || !slices.ContainsFunc(t.Held, takes) {
			continue
		}
		statement := fmt.Sprintf("GRANT %s (%s) ON TABLE %s TO %s", c.Privilege, postgresql.Ident(c.Column), c.Table, grantee)
		if c.Grantable {
			statement += " WITH GRANT OPTION"
		}
		statements = append(statements, statement)
	}
	return statements
}
