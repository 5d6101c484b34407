package grant

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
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
		{"GRANT %s ON %s TO %s", db.Without(g.privileges, held)},
		{"REVOKE %s ON %s FROM %s", db.Without(held, g.privileges)},
		{"REVOKE GRANT OPTION FOR %s ON %s FROM %s", db.Without(grantable, db.Without(held, g.privileges))},
	}
	if g.option {
		steps = []step{{"GRANT %s ON %s TO %s WITH GRANT OPTION", db.Without(g.privileges, grantable)}, steps[1]}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return len(s.privileges) == 0 })
}

func (s scope) goalOf(m *Model) goal {
	return goal{s.level().Expand(m.Privileges), sdk.Value(m.GrantOption)}
}

func (s *survey) reach(ctx context.Context, conn *postgresql.Conn, m *Model) error {
	want := s.goalOf(m)
	if slices.Contains(want.privileges, "MAINTAIN") && conn.Version() < 17 {
		return fault.New(fault.InvalidRequest, "Privileges: MAINTAIN needs PostgreSQL 17, and this server runs %d", conn.Version())
	}
	columns, err := columnsAtRisk(ctx, conn, s, want)
	if err != nil {
		return err
	}
	byActor := map[string][]string{}
	plan := func(t target, want goal) {
		prefix, objects := "", s.keyword()+" "+strings.Join(t.Objects, ", ")
		if t.Objects == nil {
			prefix = "ALTER DEFAULT PRIVILEGES FOR ROLE " + postgresql.Ident(t.Owner) + " IN SCHEMA " + postgresql.Ident(s.schema) + " "
			objects = s.keyword() + "S"
		}
		actor := s.actorFor(t.Owner)
		for _, step := range want.steps(t) {
			byActor[actor] = append(byActor[actor], prefix+fmt.Sprintf(step.format, strings.Join(step.privileges, ", "), objects, s.grantee()))
		}
		byActor[actor] = append(byActor[actor], want.restore(t, columns, s.grantee())...)
	}
	for _, t := range s.covered() {
		if err := want.checkRevocable(t, conn.Admin); err != nil {
			return err
		}
		plan(t, want)
	}
	if s.former != nil {
		plan(*s.former, goal{})
	}
	// One owner at a time, or the server could record another one, who has the grant option, as the grantor.
	for _, actor := range slices.Sorted(maps.Keys(byActor)) {
		if err := s.execAs(ctx, conn, actor, byActor[actor]); err != nil {
			return err
		}
	}
	return nil
}

// execAs runs statements with the rights of an owner.
func (s *survey) execAs(ctx context.Context, conn *postgresql.Conn, actor string, statements []string) error {
	roles, err := rolesFor(ctx, conn, s, actor)
	if err != nil {
		return err
	}
	if err = conn.ExecAs(ctx, roles, statements...); postgresql.Is(err, postgresql.DependentObjects) {
		return fmt.Errorf("%w. %q has passed these privileges on, and Outboard does not revoke other roles' grants: revoke those first", err, s.role)
	}
	return err
}

// rolesFor adds the schema's owner to an actor that cannot use the schema.
func rolesFor(ctx context.Context, conn *postgresql.Conn, live *survey, actor string) ([]string, error) {
	if !slices.ContainsFunc(live.present, func(t target) bool { return t.Owner == actor && t.ShutOut }) {
		return []string{actor}, nil
	}
	schema, err := postgresql.QueryRow[struct{ Owner string }](ctx, conn,
		`SELECT pg_get_userbyid(nspowner) AS owner FROM pg_namespace WHERE nspname = $1`, live.schema)
	if schema == nil {
		return []string{actor}, err
	}
	return []string{actor, live.actorFor(schema.Owner)}, nil
}

// revokes reports whether reaching the goal takes a privilege, or its grant option, away.
func (g goal) revokes(held entry) bool {
	return !slices.Contains(g.privileges, held.Privilege) || held.Grantable && !g.option
}

// checkRevocable refuses what a REVOKE would pass over in silence: it undoes only its own grantor's work.
func (g goal) checkRevocable(t target, admin string) error {
	for _, held := range t.Held {
		if g.revokes(held) && held.Grantor != t.Owner && held.Grantor != admin {
			return fault.New(fault.AccessDenied, "%s on %s was granted by %q and not by the owner, so only that role can revoke it: do that first",
				held.Privilege, t.Objects[0], held.Grantor)
		}
	}
	return nil
}
