package grant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// find is Create's first look, which also refuses a grant that could not do what it says.
func find(ctx context.Context, client *mysql.Client, m *Model) ([]sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return nil, err
	}
	scope, privileges := scopeOf(m), wanted(m, nil)
	h, err := existing(ctx, conn, scope)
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

// checkObject refuses privileges that the server would store although they open nothing, or would
// store under another name.
func checkObject(ctx context.Context, conn *mysql.Conn, scope grantScope, privileges []privilege) error {
	if !conn.MariaDB && slices.Contains(privileges, privilege{Name: deleteHistory}) {
		return fault.New(fault.InvalidRequest, "%s exists only on MariaDB: remove it from Privileges", deleteHistory)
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

// revise gives an existing grant the privileges that choose returns for its present ones. It
// grants before it revokes, so a privilege that is kept never lapses.
func revise(ctx context.Context, conn *mysql.Conn, scope grantScope, choose func(held []privilege) []privilege) error {
	if err := lock(ctx, conn, scope); err != nil {
		return err
	}
	h, err := existing(ctx, conn, scope)
	if err != nil {
		return err
	}
	wanted := choose(effective(conn, h))
	added, removed := without(wanted, h.exact), without(h.exact, wanted)
	if len(added)+len(removed)+len(h.stray) == 0 {
		return nil
	}
	if err := conn.Protect(scope.Account); err != nil {
		return err
	}
	if len(added) > 0 {
		if err := checkObject(ctx, conn, scope, added); err != nil {
			return err
		}
	}

	// Revoking a privilege from a table takes it from the columns too, so they must get it afterwards.
	narrowed := slices.DeleteFunc(slices.Clone(wanted), func(p privilege) bool {
		return p.Column == "" || !slices.Contains(removed, privilege{Name: p.Name})
	})
	var placeholder []privilege
	if len(narrowed) > 0 && len(narrowed) == len(wanted) {
		// Were the grant empty in between, a call that died there would leave its retry nothing to update.
		placeholder = []privilege{{Name: "SHOW VIEW"}}
	}
	for _, step := range []func() error{
		func() error { return give(ctx, conn, scope, append(without(added, narrowed), placeholder...)) },
		func() error { return revoke(ctx, conn, scope, stored(conn, scope), without(removed, placeholder)) },
		func() error { return give(ctx, conn, scope, narrowed) },
		func() error { return revoke(ctx, conn, scope, stored(conn, scope), placeholder) },
		func() error { return revoke(ctx, conn, scope, h.straySpelling, h.stray) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// lock keeps a call's twin away until the connection ends. Both would revoke the same privilege, and
// under partial_revokes the second REVOKE would restrict a user who also holds it on the whole server.
func lock(ctx context.Context, conn *mysql.Conn, scope grantScope) error {
	name := fmt.Sprintf("outboard_%.16x", sha256.Sum256([]byte(scope.String())))
	answer, err := conn.QueryOne(ctx, "lock the "+scope.String(), "SELECT GET_LOCK("+mysql.Literal(name)+", 1) locked")
	if err == nil && answer["locked"] != "1" {
		return fault.New(fault.ResourceConflict, "another call is changing the %s", scope)
	}
	return err
}

// give adds privileges. Repeating it changes nothing.
func give(ctx context.Context, conn *mysql.Conn, scope grantScope, privileges []privilege) error {
	send := func(privileges []privilege) error {
		if len(privileges) == 0 {
			return nil
		}
		what := spell(privileges) + " ON " + scope.on(stored(conn, scope)) + " TO " + scope.Account.String()
		return conn.Exec(ctx, "GRANT "+what, "GRANT "+what)
	}
	if err := send(privileges); err != nil || len(privileges) == 0 || !conn.PartialRevokes || !scope.isDatabase() {
		return err
	}
	// Where the user was partially revoked, that GRANT only lifted the restriction and stored nothing.
	h, err := readHoldings(ctx, conn, scope)
	if err != nil {
		return err
	}
	return send(without(privileges, h.exact))
}

func revoke(ctx context.Context, conn *mysql.Conn, scope grantScope, database string, privileges []privilege) error {
	if len(privileges) == 0 {
		return nil
	}
	what := spell(privileges) + " ON " + scope.on(database) + " FROM " + scope.Account.String()
	return conn.Exec(ctx, "REVOKE "+what, "REVOKE "+what)
}
