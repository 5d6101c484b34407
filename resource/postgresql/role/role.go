// Package role is Outboard::PostgreSQL::Role.
package role

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(postgresql.Service, sdk.Definition[*postgresql.Client, Model]{
	Schema:       source,
	Identity:     sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate:     validate,
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

// iamRole is the role whose members RDS logs in by token, and no longer by password.
const iamRole = "rds_iam"

func validate(m *Model) (problems sdk.Problems) {
	problems = db.CheckPasswordVersion(m.Password, m.PasswordVersion)
	postgresql.CheckRole(&problems, "Name", m.Name)
	postgresql.CheckRole(&problems, "ReassignOwnedTo", m.ReassignOwnedTo)
	if m.Name != nil && strings.HasPrefix(*m.Name, "pg_") {
		problems.Add("Name", "begins with pg_, which PostgreSQL reserves: choose another name")
	}
	if m.Password != nil && strings.ContainsRune(*m.Password, 0) {
		problems.Add("Password", "holds a NUL character, which no client can send: remove it")
	}
	if m.Password != nil && isSet(m.IamAuthentication) {
		problems.Add("Password", "is never asked for once IamAuthentication is true: keep one of the two")
	}
	itself := func(name *string) bool { return name != nil && m.Name != nil && *name == *m.Name }
	if itself(m.ReassignOwnedTo) {
		problems.Add("ReassignOwnedTo", "is the role itself: name another")
	}
	for i, group := range m.MemberOf {
		path := jsonvalue.Index("MemberOf", i)
		postgresql.CheckRole(&problems, path, &group)
		if group == iamRole {
			problems.Add(path, "%s would read back as IamAuthentication: true, so write that", iamRole)
		} else if itself(&group) {
			problems.Add(path, "is the role itself: remove it")
		}
	}
	return problems
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// role is a row of pg_roles. Its password is in pg_authid, which only a superuser may read.
type role struct {
	Comment                                     string
	Login, CreateDb, CreateRole, Super, Inherit bool
	ConnectionLimit                             int
	MemberOf                                    []string
	// Uninherited are those of MemberOf whose privileges the role lacks, though it inherits as a rule.
	Uninherited []string
}

// find returns nil for a role that is absent. From 16 a role is made a member of each role that it
// creates, with none of that role's rights; such rows are no drift, and are left out.
func find(ctx context.Context, conn *postgresql.Conn, name string) (*role, error) {
	return postgresql.QueryRow[role](ctx, conn, `
		SELECT rolcanlogin AS login, rolcreatedb AS createdb, rolcreaterole AS createrole, rolconnlimit AS connectionlimit,
			rolsuper AS super, rolinherit AS inherit,
			(SELECT description FROM pg_shdescription WHERE objoid = r.oid AND classoid = 'pg_authid'::regclass) AS comment,
			ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members m
				WHERE member = r.oid AND NOT to_jsonb(m) @> '{"inherit_option": false, "set_option": false}') AS memberof,
			ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members m WHERE member = r.oid AND r.rolinherit
				GROUP BY roleid HAVING every(to_jsonb(m) @> '{"inherit_option": false}')) AS uninherited
		FROM pg_roles r WHERE rolname = $1`, name)
}

func get(ctx context.Context, conn *postgresql.Conn, name string) (*role, error) {
	live, err := find(ctx, conn, name)
	if err == nil && live == nil {
		return nil, fault.New(fault.NotFound, "the role %q does not exist", name)
	}
	return live, err
}

func read(ctx context.Context, client *postgresql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	live, err := get(ctx, conn, *key.Name)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	groups := db.Without(live.MemberOf, []string{iamRole})
	for i, group := range groups {
		if slices.Contains(live.Uninherited, group) {
			groups[i] += " (not inherited)" // so that it shows as drift
		}
	}
	return sdk.Object[Model]{Model: &Model{
		RoleName: key.Name, Login: &live.Login, CreateDb: &live.CreateDb, CreateRole: &live.CreateRole,
		ConnectionLimit:   &live.ConnectionLimit,
		IamAuthentication: new(slices.Contains(live.MemberOf, iamRole)),
		MemberOf:          groups,
	}, Stamp: live.Comment}, nil
}

func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) ([]*Model, error) {
		conn, err := client.Connect(ctx, server)
		if err != nil {
			return nil, err
		}
		keys, err := postgresql.Query[*Model](ctx, conn, `
			SELECT $1 AS server, rolname AS name FROM pg_roles
			WHERE NOT starts_with(rolname, 'pg_') AND NOT rolsuper ORDER BY rolname`, server)
		return slices.DeleteFunc(keys, func(key *Model) bool { return conn.ReservesRole(*key.Name) }), err
	})
}
