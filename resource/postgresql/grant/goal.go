package grant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/dbserver"
	"github.com/outboard-cfn/outboard/internal/fault"
	"github.com/outboard-cfn/outboard/internal/postgres"
)

// goal is what the role is to hold on each object. The zero value is nothing.
type goal struct {
	privileges []string
	option     bool
}

// step is a GRANT or REVOKE that lacks only its objects and its grantee.
type step struct {
	format     string
	privileges []string
}

// steps returns what takes a target to the goal. It never touches a privilege that is kept.
func (g goal) steps(t target) []step {
	held, grantable := t.privileges()
	steps := []step{
		{"GRANT %s ON %s TO %s", dbserver.Without(g.privileges, held)},
		{"REVOKE %s ON %s FROM %s", dbserver.Without(held, g.privileges)},
		{"REVOKE GRANT OPTION FOR %s ON %s FROM %s", dbserver.Without(grantable, dbserver.Without(held, g.privileges))},
	}
	if g.option {
		steps = []step{{"GRANT %s ON %s TO %s WITH GRANT OPTION", dbserver.Without(g.privileges, grantable)}, steps[1]}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return len(s.privileges) == 0 })
}

// reach takes everything in the survey to the goal. It needs a transaction.
func reach(ctx context.Context, conn *postgres.Conn, live *survey, want goal) error {
	if slices.Contains(want.privileges, "MAINTAIN") && conn.Version() < 17 {
		return fault.New(fault.InvalidRequest, "Privileges: MAINTAIN needs PostgreSQL 17, and this server runs %d", conn.Version())
	}
	var owners, statements []string
	plan := func(t target, want goal) {
		prefix, objects := "", live.keyword()+" "+strings.Join(t.Objects, ", ")
		if t.Objects == nil {
			prefix = "ALTER DEFAULT PRIVILEGES FOR ROLE " + postgres.Ident(t.Owner) + " IN SCHEMA " + postgres.Ident(live.schema) + " "
			objects = live.keyword() + "S"
		}
		for _, step := range want.steps(t) {
			owners = append(owners, live.actorFor(t))
			statements = append(statements, prefix+fmt.Sprintf(step.format, strings.Join(step.privileges, ", "), objects, live.grantee()))
		}
	}
	for _, t := range live.covered() {
		if err := want.checkRevocable(t, conn.Admin); err != nil {
			return err
		}
		plan(t, want)
	}
	if live.former != nil {
		plan(*live.former, goal{})
	}
	err := conn.ExecAs(ctx, owners, statements...)
	if postgres.Is(err, postgres.DependentObjects) {
		return fmt.Errorf("%w. %q has passed these privileges on, and Outboard does not revoke other roles' grants: revoke those first", err, live.role)
	}
	return err
}

// checkRevocable refuses what a REVOKE would pass over in silence: it undoes only its own grantor's work.
func (g goal) checkRevocable(t target, admin string) error {
	for _, held := range t.Held {
		unwanted := !slices.Contains(g.privileges, held.Privilege) || held.Grantable && !g.option
		if unwanted && held.Grantor != t.Owner && held.Grantor != admin {
			return fault.New(fault.AccessDenied, "%s on %s was granted by %q and not by the owner, so only that role can revoke it: do that first",
				held.Privilege, t.Objects[0], held.Grantor)
		}
	}
	return nil
}
