// Package postgresqltest is the test bench of the PostgreSQL types: a clean server, and a stack in front of it.
package postgresqltest

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/postgresql"
)

// Password is that of every role that Role makes.
const Password = "test-role-password"

// Server is a real server whose admin is shaped like an RDS master user.
type Server struct{ *dbtest.Server }

// Each runs test on every server of this run, each cleared of what earlier tests left.
func Each(t *testing.T, test func(t *testing.T, s Server)) {
	t.Helper()
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		s := Server{server}
		s.Keep(t)
		s.cheapenLogins(t)
		test(t, s)
	})
}

// Bench is a server with a stack in front of it.
type Bench struct {
	Server
	*dbstack.Stack
}

// Run is Each in virtual time, with a stack for one type.
func Run(t *testing.T, subject *engine.Type, test func(t *testing.T, s Bench)) {
	t.Helper()
	Each(t, func(t *testing.T, s Server) {
		synctest.Test(t, func(t *testing.T) { test(t, Bench{s, dbstack.New(t, s.Server, subject)}) })
	})
}

// cheapenLogins saves the hashing that is otherwise half of what these tests cost under the race detector.
func (s Server) cheapenLogins(t testing.TB) {
	t.Helper()
	if s.Major() >= 16 {
		s.Exec(t, "", "SET scram_iterations = 1",
			"ALTER ROLE "+s.Admin.Name+" PASSWORD "+postgresql.Literal(s.Admin.Password),
			"ALTER ROLE "+s.Superuser.Name+" PASSWORD "+postgresql.Literal(s.Superuser.Password))
	}
}

// Keep drops every database and role but the server's own and the named ones.
func (s Server) Keep(t testing.TB, names ...string) {
	t.Helper()
	s.Exec(t, "", s.Query(t, "", `
		SELECT format('DROP DATABASE %I WITH (FORCE)', datname) FROM pg_database WHERE oid >= 16384 AND datname::text <> ALL ($1::text[])
		UNION ALL
		SELECT format('DROP OWNED BY %I; DROP ROLE %1$I', rolname) FROM pg_roles WHERE oid >= 16384 AND rolname::text <> ALL ($1::text[])`,
		append(names, s.Admin.Name, s.Superuser.Name))...)
}

// Role is the statement that makes a role that Try can log in as.
func Role(name string) string {
	return "CREATE ROLE " + postgresql.Ident(name) + " LOGIN PASSWORD " + postgresql.Literal(Password)
}

// OfferIAM adds a stand-in for the rds_iam role, which here changes nothing about logins.
func (s Server) OfferIAM(t testing.TB) {
	t.Helper()
	s.AsAdmin(t, "", "CREATE ROLE rds_iam")
}

// AsAdmin runs statements as a person with the admin's password would.
func (s Server) AsAdmin(t testing.TB, database string, statements ...string) {
	t.Helper()
	if err := s.run(s.Admin, database, statements); err != nil {
		t.Fatalf("%q: %v", statements, err)
	}
}

// Try logs in as a role that has Password, and runs statements.
func (s Server) Try(role, database string, statements ...string) error {
	return s.run(dbtest.Account{Name: role, Password: Password}, database, statements)
}

func (s Server) run(account dbtest.Account, database string, statements []string) error {
	db, err := s.Login(account, database)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			return err
		}
	}
	return nil
}

// Allows fails the test unless the role can log in and run the statements.
func (s Server) Allows(t testing.TB, role, database string, statements ...string) {
	t.Helper()
	if err := s.Try(role, database, statements...); err != nil {
		t.Errorf("%q in %q cannot run %q: %v", role, database, statements, err)
	}
}

// Denies fails the test unless the server refuses the role for want of a privilege.
func (s Server) Denies(t testing.TB, role, database string, statements ...string) {
	t.Helper()
	if err := s.Try(role, database, statements...); err == nil || !strings.Contains(err.Error(), "SQLSTATE 42501") {
		t.Errorf("%q in %q ran %q: got %v, want permission denied", role, database, statements, err)
	}
}

// Psql logs in through libpq, which prepares passwords by the server's rules and not by the driver's.
func (s Server) Psql(role, password string) error {
	psql := s.Command("psql", "--no-psqlrc", "--no-password", "--command", "SELECT")
	psql.Env = []string{
		"PATH=" + os.Getenv("PATH"), "PGHOST=" + s.Host, "PGPORT=" + strconv.Itoa(s.Port), "PGSSLMODE=disable", "PGGSSENCMODE=disable",
		"PGDATABASE=postgres", "PGUSER=" + role, "PGPASSWORD=" + password,
	}
	return psql.Run()
}

// Inventory describes every role, membership and database, and every privilege on a database.
func (s Server) Inventory(t testing.TB) []string {
	t.Helper()
	return s.Query(t, "", `
		SELECT concat_ws(' ', 'role', rolname, rolcanlogin, rolcreatedb, rolcreaterole, rolconnlimit, rolpassword IS NOT NULL,
			rolreplication, rolbypassrls, nullif(rolvaliduntil, 'infinity')) FROM pg_authid WHERE oid >= 16384
		UNION ALL SELECT concat_ws(' ', member::regrole, 'in', roleid::regrole, to_jsonb(m) - '{oid, roleid, member, grantor}'::text[])
			FROM pg_auth_members m WHERE member >= 16384
		UNION ALL SELECT concat_ws(' ', 'database', datname, datdba::regrole, pg_encoding_to_char(encoding), datcollate, datconnlimit) FROM pg_database
		UNION ALL SELECT concat_ws(' ', 'setting', setrole::regrole, datname, setting)
			FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) setting
		UNION ALL SELECT concat_ws(' ', 'on', datname, grantee::regrole, privilege_type, is_grantable)
			FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE grantee <> datdba AND grantee <> $1::regrole
		ORDER BY 1`, s.Admin.Name)
}

// OpenShop makes the database shop, closed to all but the admin and its owner, and more roles. The admin
// made them all, and is a member of none.
func (s Server) OpenShop(t testing.TB, roles ...string) {
	t.Helper()
	for _, role := range append(roles, "owner") {
		s.AsAdmin(t, "", Role(role))
	}
	s.Exec(t, "", "CREATE DATABASE shop OWNER owner", "REVOKE ALL ON DATABASE shop FROM PUBLIC", "GRANT CONNECT ON DATABASE shop TO "+s.Admin.Name)
}
