package user

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// membership is a role that a user has. The server leaves it inactive at login unless it is also a default.
type membership struct {
	role   mysql.Account
	active bool
}

func membershipsOf(ctx context.Context, conn *mysql.Conn, account mysql.Account) (memberships []membership, _ error) {
	query := `SELECT FROM_USER name, FROM_HOST host, EXISTS (SELECT 1 FROM mysql.default_roles d
		WHERE (d.USER, d.HOST, d.DEFAULT_ROLE_USER, d.DEFAULT_ROLE_HOST) = (TO_USER, TO_HOST, FROM_USER, FROM_HOST)) active
		FROM mysql.role_edges WHERE TO_USER = ` + mysql.Literal(account.User) + " AND TO_HOST = " + mysql.Literal(account.Host)
	if conn.MariaDB {
		query = `SELECT Role name, '' host, CAST(JSON_VALUE(Priv, '$.default_role') AS BINARY) = CAST(Role AS BINARY) active
			FROM mysql.roles_mapping JOIN mysql.global_priv USING (User, Host) WHERE ` + account.Condition()
	}
	rows, err := conn.Query(ctx, "read the roles of "+account.String(), query+" ORDER BY 1, 2")
	for _, row := range rows {
		memberships = append(memberships, membership{mysql.Account{User: row["name"], Host: row["host"]}, row["active"] == "1"})
	}
	return memberships, err
}

// namesOf annotates what no template could have asked for, so that it shows as drift.
func namesOf(conn *mysql.Conn, memberships []membership) []string {
	names := []string{}
	for _, m := range memberships {
		name := m.role.User
		if m.role != conn.RoleAccount(name) {
			name = m.role.Unquoted()
		}
		if !m.active {
			name += " (not active)"
		}
		names = append(names, name)
	}
	return names
}

// checkRoles refuses to add what is no role. MySQL would grant any account, the admin's too.
func checkRoles(ctx context.Context, conn *mysql.Conn, wanted, added []string) error {
	if conn.MariaDB && len(wanted) > 1 {
		return fault.New(fault.InvalidRequest, "Roles: MariaDB activates only one role at login, and this has %d: name one role that has all their grants", len(wanted))
	}
	for _, name := range added {
		role := conn.RoleAccount(name)
		rows, err := conn.Query(ctx, "read the role "+role.String(), "SELECT 1 FROM mysql.user WHERE "+role.Condition()+" AND "+conn.IsRole())
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return fault.New(fault.InvalidRequest, "Roles: %s has no role %s. If this stack makes it, take the name from Fn::GetAtt of its RoleName, so that it is made first", conn.Server, role)
		}
	}
	return nil
}

func reviseRoles(ctx context.Context, conn *mysql.Conn, account mysql.Account, wanted []string) error {
	live, err := membershipsOf(ctx, conn, account)
	present := namesOf(conn, live)
	if err != nil || slices.Equal(db.Without(present, nil), db.Without(wanted, nil)) {
		return err
	}
	if err := cmp.Or(conn.Protect(account), checkRoles(ctx, conn, wanted, db.Without(wanted, present))); err != nil {
		return err
	}
	return setRoles(ctx, conn, account, live, wanted)
}

// setRoles grants and activates before it revokes, so a role that is kept never lapses.
func setRoles(ctx context.Context, conn *mysql.Conn, account mysql.Account, live []membership, wanted []string) error {
	if len(live)+len(wanted) == 0 {
		return nil
	}
	var statements, roles []string
	for _, name := range wanted {
		role := conn.RoleAccount(name)
		if roles = append(roles, role.String()); !slices.ContainsFunc(live, func(m membership) bool { return m.role == role }) {
			statements = append(statements, "GRANT "+role.String()+" TO "+account.String())
		}
	}
	preposition := " TO "
	if conn.MariaDB {
		preposition = " FOR "
	}
	statements = append(statements, "SET DEFAULT ROLE "+cmp.Or(strings.Join(roles, ", "), "NONE")+preposition+account.String())
	for _, m := range live {
		if !slices.Contains(roles, m.role.String()) {
			statements = append(statements, "REVOKE "+m.role.String()+" FROM "+account.String())
		}
	}
	for _, statement := range statements {
		if err := conn.Exec(ctx, statement, statement); mysql.Number(err) == mysql.ErrRoleNotRevoked {
			return fault.New(fault.ResourceConflict, "%w", err) // A twin was quicker.
		} else if err != nil {
			return err
		}
	}
	return nil
}
