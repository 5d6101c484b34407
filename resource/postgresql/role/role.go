// Package role is Outboard::PostgreSQL::Role.
package role

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"time"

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
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	BeforeCreate: beforeCreate, Restamp: restamp,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

// iamRole is the role whose members RDS logs in by token, and no longer by password.
const iamRole = "rds_iam"

// forever is the ValidUntil of a password that does not expire.
const forever = "infinity"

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
	if isSet(m.Superuser) {
		problems.Add("Superuser", "may only be false, since a superuser could undo all that a template says: give the role what it needs with MemberOf and grants")
	}
	if m.Replication != nil && !*m.Replication && slices.Contains(m.MemberOf, replicationRole) {
		problems.Add("Replication", "is false, but MemberOf has %s: remove one of the two", replicationRole)
	}
	checkValidUntil(&problems, m.ValidUntil)
	postgresql.CheckSettings(&problems, m.Settings)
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

func checkValidUntil(problems *sdk.Problems, text *string) {
	if text == nil || *text == forever {
		return
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if moment, err := time.Parse(layout, *text); err == nil && moment.UTC().Year() > 0 {
			if spelling := moment.UTC().Format(time.RFC3339); spelling != *text {
				problems.Add("ValidUntil", "%q would read back as %s: write that", *text, spelling)
			}
			return
		}
	}
	problems.Add("ValidUntil", "%q is not a time: write one in UTC, such as 2030-01-01T00:00:00Z, or %s", *text, forever)
}

func permit(client *postgresql.Client, m *Model) error {
	names := db.Names{"Name": m.Name, "ReassignOwnedTo": m.ReassignOwnedTo}.With("MemberOf", m.MemberOf)
	return client.Permit(m.Server, postgresql.WithRolesIn(names, m.Settings))
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// role is a row of pg_roles. Its password is in pg_authid, which only a superuser may read.
type role struct {
	Comment, ValidUntil                                                 string
	Login, CreateDb, CreateRole, Super, Inherit, Replication, BypassRls bool
	ConnectionLimit                                                     int
	MemberOf, Settings                                                  []string
	// Uninherited are those of MemberOf whose privileges the role lacks, though it inherits as a rule.
	Uninherited []string
}

// find returns nil for a role that is absent. From 16 a role is made a member of each role that it
// creates, with none of that role's rights; such rows are no drift, and are left out.
func find(ctx context.Context, conn *postgresql.Conn, name string) (*role, error) {
	return postgresql.QueryRow[role](ctx, conn, `
		SELECT rolcanlogin AS login, rolcreatedb AS createdb, rolcreaterole AS createrole, rolconnlimit AS connectionlimit,
			rolsuper AS super, rolinherit AS inherit, rolreplication AS replication, rolbypassrls AS bypassrls,
			coalesce(to_char(rolvaliduntil AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), rolvaliduntil::text, 'infinity') AS validuntil,
			(SELECT setconfig FROM pg_db_role_setting WHERE setrole = r.oid AND setdatabase = 0) AS settings,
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
	groups := live.listedGroups()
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
		Replication:       new(live.Replication || slices.Contains(live.MemberOf, replicationRole)),
		BypassRls:         &live.BypassRls, Superuser: &live.Super, ValidUntil: &live.ValidUntil, Settings: postgresql.SettingsOf[Setting](live.Settings),
	}, Stamp: live.stamp()}, nil
}

func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) ([]*Model, error) {
		conn, err := client.Connect(ctx, server)
		if err != nil {
			return nil, err
		}
		roles, err := postgresql.Query[struct {
			Name  string
			Super bool
		}](ctx, conn, `SELECT rolname AS name, rolsuper AS super FROM pg_roles WHERE oid >= 16384 ORDER BY rolname`)
		var keys []*Model
		for _, role := range roles {
			switch key := (&Model{Server: &server, Name: &role.Name}); {
			case conn.ReservesRole(role.Name):
			case !role.Super:
				keys = append(keys, key)
			case permit(client, key) == nil:
				client.LeaveOut("a superuser, which no template may manage", "role", role.Name)
			}
		}
		return keys, err
	})
}
