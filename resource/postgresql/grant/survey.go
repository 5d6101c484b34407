package grant

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// survey is what the role holds in a scope. It counts direct grants only: has_table_privilege and
// its kin would count PUBLIC's and those of other roles, which no Delete of ours could take away.
type survey struct {
	scope
	databaseOwner string
	// present are the objects in the scope that the role does not own.
	present []target
	// future is the default privileges of a scope of every object, and otherwise nil.
	future *target
	// former is the default privileges left with a former owner of the database, if any.
	former *target
	// defaults are the role's default privileges for this type and schema, whoever's objects they are for.
	defaults []target
}

// target is a set of objects with one owner on which the role holds the same. Without Objects, it
// is the owner's future objects.
type target struct {
	Owner   string
	Objects []string
	Held    []entry
	// ShutOut means that the owner may not use the schema, and so cannot name its own objects.
	ShutOut bool
}

type entry struct {
	Privilege, Grantor string
	Grantable          bool
}

func (t target) privileges() (all, grantable []string) {
	for _, held := range t.Held {
		all = append(all, held.Privilege)
		if held.Grantable {
			grantable = append(grantable, held.Privilege)
		}
	}
	return all, grantable
}

func takeSurvey(ctx context.Context, conn *postgresql.Conn, s scope) (*survey, error) {
	database := s.database
	if s.objectType != onDatabase {
		if err := conn.CheckVisible(s.role, s.creator); err != nil {
			return nil, err
		}
		database = "" // The session's own, whose name its encoding may read differently.
	}
	found, err := postgresql.QueryRow[struct {
		DatabaseOwner                 string
		HasRole, HasSchema, HasFuture bool
		Present, Defaults             []target
	}](ctx, conn, surveyQuery(s), s.role, database, s.schema, s.object, s.creator)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, fault.New(fault.NotFound, "the database %q does not exist", s.database)
	case !found.HasRole:
		return nil, fault.New(fault.NotFound, "%w", postgresql.NoRole(s.role))
	case s.schema != "" && !found.HasSchema:
		return nil, fault.New(fault.NotFound, "the database %q has no schema %q", s.database, s.schema)
	}

	live := &survey{scope: s, databaseOwner: found.DatabaseOwner}
	live.defaults = slices.DeleteFunc(found.Defaults, func(t target) bool { return !holdsAny(t) })
	// An owner's own rights are in the entry that a grant would use, and a revoke would lock it out.
	live.present = slices.DeleteFunc(slices.Clone(found.Present), func(t target) bool { return t.Owner == s.role })
	switch {
	case s.object == everyObject:
		live.chooseFuture(cmp.Or(s.creator, found.DatabaseOwner), found.HasFuture)
	case len(found.Present) == 0 && s.objectType == onFunction:
		return nil, fault.New(fault.NotFound, "%s does not exist: check its argument types, and put the schema before one that is neither there nor in public", s)
	case len(found.Present) == 0:
		return nil, fault.New(fault.NotFound, "%s does not exist", s)
	case len(live.present) == 0:
		return nil, fault.New(fault.NotFound, "%q owns %s, so it has every privilege there and needs no grant", s.role, s)
	}
	return live, nil
}

func (s *survey) chooseFuture(creator string, exists bool) {
	if i := slices.IndexFunc(s.defaults, func(t target) bool { return t.Owner == creator }); i >= 0 {
		s.future = &s.defaults[i]
		return
	}
	if exists && creator != s.role {
		s.future = &target{Owner: creator}
	}
	// No other grant may share the scope, so a lone entry is this one's from before the owner changed.
	if s.creator == "" && len(s.defaults) == 1 {
		s.former = &s.defaults[0]
	}
}

// actorFor returns the role to join for an owner's rights. From 15 the public schema
// belongs to pg_database_owner, which takes no members.
func (s *survey) actorFor(owner string) string {
	if owner == "pg_database_owner" {
		return s.databaseOwner
	}
	return owner
}

// covered returns everything on which the role should hold the grant's privileges.
func (s *survey) covered() []target {
	if s.future == nil {
		return s.present
	}
	return append(slices.Clone(s.present), *s.future)
}

func holdsAny(t target) bool { return len(t.Held) > 0 }

func (s *survey) checkHeld() error {
	if s.former == nil && !slices.ContainsFunc(s.covered(), holdsAny) {
		return fault.New(fault.NotFound, "%q holds no privileges on %s", s.role, s.scope)
	}
	return nil
}

func (s *survey) checkFree() error {
	const why = "Two grants may not overlap, since deleting one would strip the other"
	switch i := slices.IndexFunc(s.present, holdsAny); {
	case s.object == everyObject && s.future == nil && s.creator != "":
		return postgresql.NoRole(s.creator)
	case s.object == everyObject && s.future == nil:
		return fault.New(fault.InvalidRequest,
			"%q owns the database, and has every privilege on what it creates: remove this grant, or set FutureObjectsOf to the role that runs your migrations", s.role)
	case len(s.defaults) > 0:
		every := s.scope
		every.object = everyObject
		return fault.New(fault.AlreadyExists, "%q already has a grant on all %s, through default privileges for what %q creates. %s",
			s.role, every, s.defaults[0].Owner, why)
	case i >= 0 && s.object == everyObject:
		return fault.New(fault.AlreadyExists, "%q already holds privileges on %s in the database %q. %s", s.role, s.present[i].Objects[0], s.database, why)
	case i >= 0:
		return fault.New(fault.AlreadyExists, "%q already holds privileges on %s", s.role, s.scope)
	}
	return nil
}

// shows overlooks the objects that others have made since.
func (s *survey) shows(m *Model) bool {
	want := s.goalOf(m)
	if s.object == everyObject {
		return s.future != nil && len(want.steps(*s.future)) == 0
	}
	return len(s.defaults) == 0 && len(want.steps(s.present[0])) == 0
}

func (s *survey) hasOptionThroughout() bool {
	return slices.ContainsFunc(s.covered(), holdsAny) && !slices.ContainsFunc(s.covered(), func(t target) bool {
		held, grantable := t.privileges()
		return len(db.Without(held, grantable)) > 0
	})
}

// model is the grant as Read reports it. Where the objects disagree, no plain list could be
// trusted to differ from the template's, so such a privilege is annotated, and always shows as drift.
func (s *survey) model() *Model {
	var anywhere, privileges []string
	option := false
	for _, t := range s.covered() {
		held, grantable := t.privileges()
		anywhere, option = append(anywhere, held...), option || len(grantable) > 0
	}
	if s.former != nil {
		held, _ := s.former.privileges()
		anywhere = append(anywhere, held...)
	}
	for _, privilege := range db.Without(anywhere, nil) {
		everywhere, optionEverywhere := s.former == nil, true
		for _, t := range s.covered() {
			held, grantable := t.privileges()
			everywhere = everywhere && slices.Contains(held, privilege)
			optionEverywhere = optionEverywhere && slices.Contains(grantable, privilege)
		}
		if !everywhere {
			privilege += " (on some objects)"
		} else if option && !optionEverywhere {
			privilege += " (grant option missing)"
		}
		privileges = append(privileges, privilege)
	}
	return &Model{Privileges: s.level().Fold(privileges), GrantOption: &option}
}

// surveyQuery takes the role, database, schema, object and creator. Objects with equal ACLs are
// grouped before any ACL is taken apart, so a large schema costs little more than a small one.
// Names are looked up by function, because a new session pays for each catalog that it plans over.
func surveyQuery(s scope) string {
	const (
		schemaID = `to_regnamespace(quote_ident(nullif($3, '')))::oid`
		held     = `(SELECT json_agg(json_build_object('privilege', privilege_type, 'grantor', pg_get_userbyid(grantor), 'grantable', is_grantable))
			FROM aclexplode(acl) WHERE grantee = role)`
	)
	filter := `namespace = schema AND name = $4`
	switch {
	case s.object == everyObject:
		filter = `namespace = schema AND NOT ` + inExtension
	case s.objectType == onDatabase:
		filter = `name = $2`
	case s.objectType == onSchema:
		filter = `id = schema`
	}
	return fmt.Sprintf(`
		SELECT pg_get_userbyid(datdba) AS databaseowner, role IS NOT NULL AS hasrole, schema IS NOT NULL AS hasschema,
			$5 = '' OR to_regrole(quote_ident(nullif($5, ''))) IS NOT NULL AS hasfuture,
			(SELECT json_agg(json_build_object('owner', pg_get_userbyid(owner), 'objects', objects, 'held', %[1]s,
					'shutout', NOT has_schema_privilege(owner, schema, 'USAGE')))
				FROM (SELECT owner, acl, array_agg(quoted) AS objects FROM (%[2]s) object WHERE %[3]s GROUP BY owner, acl) alike) AS present,
			(SELECT json_agg(json_build_object('owner', pg_get_userbyid(owner), 'held', %[1]s))
				FROM (%[4]s) future WHERE namespace = schema AND type = '%[5]s') AS defaults
		FROM pg_database, (SELECT %[6]s AS role, %[7]s AS schema OFFSET 0) once
		WHERE datname = coalesce(nullif($2, ''), current_database())`, held, objectsQuery(s.objectType), filter, defaultsQuery, s.objectType, roleID, schemaID)
}
