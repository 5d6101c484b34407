// Package mysqltest is the test bench of the MySQL types: a clean server, and a stack in front of it.
package mysqltest

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-sql-driver/mysql"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// Password is that of every user that User makes.
const Password = "test-user-password"

// Server is a real server whose admin is shaped like an RDS master user.
type Server struct{ *dbtest.Server }

// Each runs test on every server of this run, each cleared of what earlier tests left.
func Each(t *testing.T, test func(t *testing.T, s Server)) {
	t.Helper()
	dbtest.Each(t, []dbtest.Kind{dbtest.MySQL, dbtest.MariaDB}, func(t *testing.T, server *dbtest.Server) {
		s := Server{server}
		s.Keep(t)
		test(t, s)
	})
}

// On returns a cleared server with settings of its own.
func On(t testing.TB, spec dbtest.Spec) Server {
	t.Helper()
	s := Server{dbtest.Shared(t, spec)}
	s.Keep(t)
	return s
}

// Bench is a server with a stack in front of it.
type Bench struct {
	Server
	*dbstack.Stack
}

// Run runs test in virtual time on every server of this run.
func Run(t *testing.T, subject *engine.Type, test func(t *testing.T, s Bench)) {
	t.Helper()
	Each(t, func(t *testing.T, s Server) { s.Run(t, subject, test) })
}

// Run runs test in virtual time.
func (s Server) Run(t *testing.T, subject *engine.Type, test func(t *testing.T, s Bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, Bench{s, dbstack.New(t, s.Server, subject)}) })
}

// IsMariaDB tells the two products apart.
func (s Server) IsMariaDB() bool { return s.Spec.Kind() == dbtest.MariaDB }

// HasPartialRevokes reports whether the server takes the names in grants literally.
func (s Server) HasPartialRevokes() bool {
	return strings.Contains(string(s.Spec), "partial_revokes=ON")
}

// HarnessConfig verifies TLS on MySQL and does without on MariaDB. That covers both ways, and spares
// the harness half of its handshakes.
func (s Server) HarnessConfig() map[string]any {
	entry := s.Entry("main")
	if s.IsMariaDB() {
		entry["Tls"] = "disable"
	}
	return map[string]any{"MySQL": map[string]any{"Servers": []any{entry}}}
}

// Do runs statements as the superuser.
func (s Server) Do(t testing.TB, statements ...string) {
	t.Helper()
	s.Exec(t, "", statements...)
}

const (
	ownDatabases = "('information_schema', 'mysql', 'performance_schema', 'sys')"
	ownUsers     = "('admin', 'superuser', 'root', 'mysql.sys', 'mysql.session', 'mysql.infoschema', 'mariadb.sys', 'PUBLIC')"
)

// Keep drops every database and user but the server's own and the named ones.
func (s Server) Keep(t testing.TB, names ...string) {
	t.Helper()
	var statements []string
	for _, line := range s.Query(t, "", `
		SELECT 'DATABASE', CAST(schema_name AS BINARY), '' FROM information_schema.schemata WHERE schema_name NOT IN `+ownDatabases+`
		UNION ALL SELECT 'USER', CAST(User AS BINARY), Host FROM mysql.user WHERE User NOT IN `+ownUsers+` ORDER BY 1`) {
		switch cells := strings.Split(line, "\t"); {
		case slices.Contains(names, cells[1]):
		case cells[0] == "USER" && cells[2] == "" && s.IsMariaDB():
			statements = append(statements, "DROP ROLE "+Quote(cells[1]))
		case cells[0] == "USER":
			statements = append(statements, "DROP USER "+Quote(cells[1])+"@"+Quote(cells[2]))
		default:
			statements = append(statements, "DROP DATABASE "+Quote(cells[1]))
		}
	}
	if len(statements) > 0 {
		s.Do(t, statements...)
	}
}

// Quote quotes a name.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// User is the statement that makes a user that Try can log in as.
func User(name string) string {
	return "CREATE USER " + Quote(name) + " IDENTIFIED BY '" + Password + "'"
}

// Try logs in and runs statements.
func (s Server) Try(user, password string, statements ...string) error {
	db, err := s.Login(dbtest.Account{Name: user, Password: password}, "")
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// AsAdmin runs statements as a person with the admin's password would.
func (s Server) AsAdmin(t testing.TB, statements ...string) {
	t.Helper()
	if err := s.Try(s.Admin.Name, s.Admin.Password, statements...); err != nil {
		t.Fatalf("%q: %v", statements, err)
	}
}

// Allows fails the test unless a user that has Password can run the statements.
func (s Server) Allows(t testing.TB, user string, statements ...string) {
	t.Helper()
	if err := s.Try(user, Password, statements...); err != nil {
		t.Errorf("%q cannot run %q: %v", user, statements, err)
	}
}

// Denies fails the test unless the server refuses each statement for want of a privilege.
func (s Server) Denies(t testing.TB, user string, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if err := s.Try(user, Password, statement); !slices.Contains([]int{1044, 1142, 1143, 1227, 1370}, Number(err)) {
			t.Errorf("%q ran %q: got %v, want access denied", user, statement, err)
		}
	}
}

// Number returns the server's error number, or 0.
func Number(err error) int {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(refusal.Number)
	}
	return 0
}

// Inventory describes every database, table, user and privilege, but no stamp or salted hash.
func (s Server) Inventory(t testing.TB) []string {
	t.Helper()
	locked, roles := "account_locked", [2]string{"'member', TO_USER, TO_HOST, FROM_USER", "mysql.role_edges"}
	if s.IsMariaDB() {
		roles = [2]string{"'member', User, Host, Role", "mysql.roles_mapping"}
		locked = "(SELECT JSON_CONTAINS(Priv, 'true', '$.account_locked') FROM mysql.global_priv g WHERE g.User = u.User AND g.Host = u.Host) IS TRUE"
	}
	var selects []string
	for _, source := range [][2]string{
		{"'database', schema_name, default_collation_name", "information_schema.schemata WHERE schema_name NOT IN " + ownDatabases},
		{"'table', table_schema, table_name", "information_schema.tables WHERE table_schema NOT IN " + ownDatabases},
		{"'user', User, Host, plugin, ssl_type, max_user_connections, " + locked, "mysql.user u WHERE User NOT IN " + ownUsers},
		{"'grant', grantee, privilege_type, is_grantable", "information_schema.user_privileges WHERE SUBSTRING_INDEX(SUBSTRING(grantee, 2), '''@', 1) NOT IN " + ownUsers},
		roles,
		{"'grant', User, Host, Db, Routine_name, Proc_priv", "mysql.procs_priv WHERE User NOT IN " + ownUsers},
		{"'grant', User, Host, Db, Grant_priv", "mysql.db WHERE User NOT IN " + ownUsers},
		{"'grant', grantee, table_schema, privilege_type", "information_schema.schema_privileges WHERE table_schema NOT IN " + ownDatabases},
		{"'grant', User, Host, Db, Table_name, Table_priv", "mysql.tables_priv WHERE User NOT IN " + ownUsers},
		{"'grant', User, Host, Db, Table_name, Column_name, Column_priv", "mysql.columns_priv WHERE User NOT IN " + ownUsers},
	} {
		selects = append(selects, "SELECT CONCAT_WS(_binary ' ', "+source[0]+") FROM "+source[1])
	}
	return s.Query(t, "", strings.Join(selects, " UNION ALL ")+" ORDER BY 1")
}

// Unchanged fails the test unless the server holds what an earlier Inventory found.
func (s Server) Unchanged(t testing.TB, before []string) {
	t.Helper()
	if now := s.Inventory(t); !slices.Equal(now, before) {
		t.Errorf("the server holds\n%s\nwant\n%s", strings.Join(now, "\n"), strings.Join(before, "\n"))
	}
}
