package grant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// find is Create's first look, which also refuses a grant that could not do what it says.
func find(ctx context.Context, client *mysql.Client, m *Model) ([]sdk.Object[Model], error) {
	conn, scope, err := locate(ctx, client, m)
	if err != nil {
		return nil, err
	}
	privileges := wanted(m, nil)
	h, err := existing(ctx, conn, scope)
	if _, dynamic := apart(privileges); len(dynamic) > 0 && len(h.dynamic.options) > 0 && err != nil {
		return nil, fault.New(fault.InvalidRequest, "%s already holds %s, which this grant would take over and revoke at its deletion: revoke that first",
			scope.Account, strings.Join(slices.Sorted(maps.Keys(h.dynamic.options)), ", "))
	}
	if err == nil {
		return nil, fault.New(fault.AlreadyExists, "%s already has a %s", conn.Server, scope)
	} else if !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	if err := cmp.Or(conn.Protect(scope.Account), checkPatterns(conn, scope, h, privileges)); err != nil {
		return nil, err
	}
	if err := conn.FindAccount(ctx, scope.Account); err != nil {
		return nil, needed(err, "User")
	}
	return nil, checkObject(ctx, conn, scope, privileges)
}

// checkPatterns refuses a grant that would take privileges away. The server applies one row of
// mysql.db to a database, so a grant on its own name hides those on patterns.
func checkPatterns(conn *mysql.Conn, scope grantScope, h holdings, wanted []privilege) error {
	for _, pattern := range slices.Sorted(maps.Keys(h.patterns)) {
		if lost := without(h.patterns[pattern], wanted); len(lost) > 0 && !conn.PartialRevokes {
			return fault.New(fault.InvalidRequest, "%s has %s on %s through a grant on the pattern %s, and would lose that, because a grant "+
				"on the database's own name hides the pattern: add these privileges to this grant, or revoke them there",
				scope.Account, spell(lost), mysql.Ident(scope.Database), mysql.Ident(pattern))
		}
	}
	return nil
}

// needed keeps the absence of what a grant depends on from passing for that of the grant.
func needed(err error, kind string) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "%w. If this stack makes it, take the name from Fn::GetAtt of its %sName, so that it is made first", err, kind)
	}
	return err
}

// checkRevocable refuses privileges on the whole server that the admin lacks in some database, as Aurora's
// does in mysql. The server would grant them with that exception, and then not let the admin revoke them.
func checkRevocable(ctx context.Context, conn *mysql.Conn, privileges []privilege) error {
	if !conn.PartialRevokes {
		return nil
	}
	rows, err := conn.Query(ctx, "read the admin's restrictions", `
		SELECT r.db, r.privilege FROM mysql.user u, JSON_TABLE(u.User_attributes, '$.Restrictions[*]' COLUMNS (
			db VARCHAR(64) PATH '$.Database', NESTED PATH '$.Privileges[*]' COLUMNS (privilege VARCHAR(64) PATH '$'))) r
		WHERE CAST(CONCAT(u.User, '@', u.Host) AS BINARY) IN (SELECT CAST(CURRENT_USER() AS BINARY)
			UNION SELECT CAST(CONCAT(role_name, '@', role_host) AS BINARY) FROM information_schema.enabled_roles) ORDER BY 1, 2`)
	for _, row := range rows {
		if slices.Contains(privileges, privilege{Name: row["privilege"]}) {
			return fault.New(fault.InvalidRequest, "the admin lacks %s on %s, as on Aurora, so it could grant that on the whole server but never revoke it: "+
				"grant it on each database instead", row["privilege"], mysql.Ident(row["db"]))
		}
	}
	return err
}

func checkRoutine(ctx context.Context, conn *mysql.Conn, scope grantScope) error {
	rows, err := conn.Query(ctx, "read the "+scope.on(scope.Database), fmt.Sprintf(
		"SELECT 1 FROM information_schema.routines WHERE routine_schema = %s AND routine_name = %s AND routine_type = %s",
		mysql.Literal(scope.Database), mysql.Literal(scope.Routine), mysql.Literal(scope.RoutineType)))
	if err == nil && len(rows) == 0 {
		return fault.New(fault.InvalidRequest, "%s has no %s that the admin can see: create it first", conn.Server, scope.on(scope.Database))
	}
	return err
}

// checkObject refuses privileges that the server would store although they open nothing, or would
// store under another name.
func checkObject(ctx context.Context, conn *mysql.Conn, scope grantScope, privileges []privilege) error {
	if !conn.MariaDB && slices.Contains(privileges, privilege{Name: deleteHistory}) {
		return fault.New(fault.InvalidRequest, "%s exists only on MariaDB: remove it from Privileges", deleteHistory)
	}
	if _, dynamic := apart(privileges); conn.MariaDB && len(dynamic) > 0 {
		return fault.New(fault.InvalidRequest, "%s is a dynamic privilege, which only MySQL has: remove it from Privileges", dynamic[0])
	}
	if scope.Database == mysql.Every {
		return checkRevocable(ctx, conn, privileges)
	}
	for _, name := range []string{scope.Database, scope.Table} {
		if err := conn.CheckCase(name); err != nil {
			return err
		}
	}
	if length := utf8.RuneCountInString(stored(conn, scope)); length > 64 {
		return fault.New(fault.InvalidRequest, `a grant must escape each _, %% and \ in %s, which makes it %d characters long, and the server allows 64: `+
			"give the database a shorter name", mysql.Ident(scope.Database), length)
	}
	if scope.isDatabase() {
		return needed(conn.FindDatabase(ctx, scope.Database), "Database")
	}
	if scope.Routine != "" {
		return checkRoutine(ctx, conn, scope)
	}

	columns, err := columnsOf(ctx, conn, scope)
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		return fault.New(fault.InvalidRequest, "%s has no table %s that the admin can see: create it first", conn.Server, scope.on(scope.Database))
	}
	for _, p := range privileges {
		switch actual, found := spelling(p.Column, columns); {
		case p.Column != "" && !found:
			return fault.New(fault.InvalidRequest, "the table %s has no column %s: it has %s", scope.on(scope.Database), mysql.Ident(p.Column), mysql.Some(columns))
		case actual != p.Column:
			return fault.New(fault.InvalidRequest, "the column %q would read back as %s: write that", p.Column, actual)
		}
	}
	return nil
}
