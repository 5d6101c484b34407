package grant

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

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
	held := effective(conn, h)
	for _, name := range h.dynamic.managed() {
		held = append(slices.Clip(held), privilege{Name: name})
	}
	all, shown := choose(held), h.dynamic.shownWith(h.exact)
	if len(without(all, shown))+len(without(shown, all))+len(h.stray) == 0 {
		return nil
	}
	wanted, dynamic := apart(all)
	added, removed, option := without(wanted, h.exact), without(h.exact, wanted), slices.Contains(all, privilege{Name: grantOption})
	if err := conn.Protect(scope.Account); err != nil {
		return err
	}
	if lacking := without(all, shown); len(lacking) > 0 {
		if err := checkObject(ctx, conn, scope, lacking); err != nil {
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
	var late []privilege // see revokeDynamic
	if h.dynamic.marked && slices.Contains(added, privilege{Name: grantOption}) {
		late = []privilege{{Name: grantOption}}
	}
	for _, step := range []func() error{
		func() error { return giveDynamic(ctx, conn, scope, h.dynamic, dynamic, option) },
		func() error {
			return give(ctx, conn, scope, append(without(added, slices.Concat(narrowed, late)), placeholder...))
		},
		func() error { return revokeDynamic(ctx, conn, scope, h.dynamic, dynamic, option) },
		func() error { return revoke(ctx, conn, scope, stored(conn, scope), without(removed, placeholder)) },
		func() error { return give(ctx, conn, scope, slices.Concat(narrowed, late)) },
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
