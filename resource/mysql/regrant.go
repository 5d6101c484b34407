package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// ClaimGrant is the first look of a Create. No server has a place for a grant's stamp.
func (s *Session) ClaimGrant(ctx context.Context, scope Scope, wanted []Privilege) (engine.Claim, error) {
	h, err := s.existing(ctx, scope)
	if _, err := s.claim("a "+scope.String(), false, false, err); err != nil {
		return engine.ByAbsence, err
	}
	if err := s.protect(scope.Account); err != nil {
		return engine.ByAbsence, err
	}
	if err := s.checkPatterns(scope, h, wanted); err != nil {
		return engine.ByAbsence, err
	}
	if _, err := s.User(ctx, scope.Account); err != nil {
		return engine.ByAbsence, needed(err, "User")
	}
	return engine.ByAbsence, s.checkObject(ctx, scope, wanted)
}

// checkPatterns refuses a grant that would take privileges away. The server applies one row of
// mysql.db to a database, so a grant on its own name hides those on patterns.
func (s *Session) checkPatterns(scope Scope, h holdings, wanted []Privilege) error {
	for _, pattern := range slices.Sorted(maps.Keys(h.patterns)) {
		if lost := without(h.patterns[pattern], wanted); len(lost) > 0 && !s.partialRevokes {
			return fault.New(fault.InvalidRequest, "%s has %s on %s through a grant on the pattern %s, and would lose that, because a grant "+
				"on the database's own name hides the pattern: add these privileges to this grant, or revoke them there",
				scope.Account, spell(lost), identifier(scope.Database), identifier(pattern))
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

// checkObject refuses privileges that the server would store although they open nothing, or would
// store under another name.
func (s *Session) checkObject(ctx context.Context, scope Scope, privileges []Privilege) error {
	if !s.mariaDB && slices.Contains(privileges, Privilege{Name: deleteHistory}) {
		return fault.New(fault.InvalidRequest, "%s exists only on MariaDB: remove it from Privileges", deleteHistory)
	}
	if scope.Database == Every {
		return nil
	}
	for _, name := range []string{scope.Database, scope.Table} {
		if err := s.checkCase(name); err != nil {
			return err
		}
	}
	if length := utf8.RuneCountInString(s.stored(scope)); length > 64 {
		return fault.New(fault.InvalidRequest, `a grant must escape each _, %% and \ in %s, which makes it %d characters long, and the server allows 64: `+
			"give the database a shorter name", identifier(scope.Database), length)
	}
	if scope.isDatabase() {
		return needed(s.findDatabase(ctx, scope.Database), "Database")
	}

	columns, err := s.columns(ctx, scope)
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		return fault.New(fault.InvalidRequest, "%s has no table %s that the admin can see: create it first", s.server, scope.on(scope.Database))
	}
	for _, p := range privileges {
		switch actual, found := spelling(p.Column, columns); {
		case p.Column != "" && !found:
			return fault.New(fault.InvalidRequest, "the table %s has no column %s: it has %s", scope.on(scope.Database), identifier(p.Column), some(columns))
		case actual != p.Column:
			return fault.New(fault.InvalidRequest, "the column %q would read back as %s: write that", p.Column, actual)
		}
	}
	return nil
}

// ChangeGrant gives an existing grant the privileges that choose returns for its present ones. It
// grants before it revokes, so a privilege that is kept never lapses.
func (s *Session) ChangeGrant(ctx context.Context, scope Scope, choose func(held []Privilege) []Privilege) error {
	if err := s.lock(ctx, scope); err != nil {
		return err
	}
	h, err := s.existing(ctx, scope)
	if err != nil {
		return err
	}
	wanted := choose(s.effective(h))
	added, removed := without(wanted, h.exact), without(h.exact, wanted)
	if len(added)+len(removed)+len(h.stray) == 0 {
		return nil
	}
	if err := s.protect(scope.Account); err != nil {
		return err
	}
	if len(added) > 0 {
		if err := s.checkObject(ctx, scope, added); err != nil {
			return err
		}
	}

	// Revoking a privilege from a table takes it from the columns too, so they must get it afterwards.
	narrowed := slices.DeleteFunc(slices.Clone(wanted), func(p Privilege) bool {
		return p.Column == "" || !slices.Contains(removed, Privilege{Name: p.Name})
	})
	var placeholder []Privilege
	if len(narrowed) > 0 && len(narrowed) == len(wanted) {
		// Were the grant empty in between, a call that died there would leave its retry nothing to update.
		placeholder = []Privilege{{Name: "SHOW VIEW"}}
	}
	for _, step := range []func() error{
		func() error { return s.Grant(ctx, scope, append(without(added, narrowed), placeholder...)) },
		func() error { return s.revoke(ctx, scope, s.stored(scope), without(removed, placeholder)) },
		func() error { return s.Grant(ctx, scope, narrowed) },
		func() error { return s.revoke(ctx, scope, s.stored(scope), placeholder) },
		func() error { return s.revoke(ctx, scope, h.straySpelling, h.stray) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// lock keeps a call's twin away until the connection ends. Both would revoke the same privilege, and
// under partial_revokes the second REVOKE would restrict a user who also holds it on the whole server.
func (s *Session) lock(ctx context.Context, scope Scope) error {
	name := fmt.Sprintf("outboard_%.16x", sha256.Sum256([]byte(scope.String())))
	answer, err := s.queryOne(ctx, "lock the "+scope.String(), "SELECT GET_LOCK("+literal(name)+", 1) locked")
	if err == nil && answer["locked"] != "1" {
		return fault.New(fault.ResourceConflict, "another call is changing the %s", scope)
	}
	return err
}

// Grant adds privileges. Repeating it changes nothing.
func (s *Session) Grant(ctx context.Context, scope Scope, privileges []Privilege) error {
	send := func(privileges []Privilege) error {
		if len(privileges) == 0 {
			return nil
		}
		what := spell(privileges) + " ON " + scope.on(s.stored(scope)) + " TO " + scope.Account.String()
		return s.exec(ctx, "GRANT "+what, "GRANT "+what)
	}
	if err := send(privileges); err != nil || len(privileges) == 0 || !s.partialRevokes || !scope.isDatabase() {
		return err
	}
	// Where the user was partially revoked, that GRANT only lifted the restriction and stored nothing.
	h, err := s.holdings(ctx, scope)
	if err != nil {
		return err
	}
	return send(without(privileges, h.exact))
}

func (s *Session) revoke(ctx context.Context, scope Scope, database string, privileges []Privilege) error {
	if len(privileges) == 0 {
		return nil
	}
	what := spell(privileges) + " ON " + scope.on(database) + " FROM " + scope.Account.String()
	return s.exec(ctx, "REVOKE "+what, "REVOKE "+what)
}
