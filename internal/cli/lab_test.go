package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// lab is a user at the command line in front of a real database server, in virtual time.
type lab struct {
	*testing.T
	server *dbtest.Server
	dir    string
	// flags go with every command.
	flags []string
	// before, if set, sees what is sent to the server. Its error breaks the connection instead.
	before func(sql string) error
}

var (
	mysqlKinds = []dbtest.Kind{dbtest.MySQL, dbtest.MariaDB}
	postgresql = []dbtest.Kind{dbtest.PostgreSQL}
	allKinds   = []dbtest.Kind{dbtest.MySQL, dbtest.MariaDB, dbtest.PostgreSQL}
	labs       atomic.Int64
)

func inLab(t *testing.T, kinds []dbtest.Kind, test func(*lab)) {
	t.Helper()
	dbtest.Each(t, kinds, func(t *testing.T, server *dbtest.Server) { labOn(t, server, test) })
}

func labOn(t *testing.T, server *dbtest.Server, test func(*lab)) {
	t.Helper()
	labs.Add(1)
	synctest.Test(t, func(t *testing.T) {
		test(&lab{T: t, server: server, dir: t.TempDir(), flags: []string{"--resolve", passwordReference + "=first-password"}})
	})
}

const passwordReference = "{{resolve:secretsmanager:app:SecretString:password}}"

func (l *lab) isPostgreSQL() bool { return l.server.Spec.Kind() == dbtest.PostgreSQL }

// text puts the lab's own names in place of words such as ~a, since labs share a server.
func (l *lab) text(text string) string {
	return strings.ReplaceAll(text, "~", fmt.Sprintf("lab%d", labs.Load()))
}

// write saves a stack's template, from lines such as "Db Database Name: ~a; DependsOn: App".
func (l *lab) write(stack string, resources ...string) {
	l.Helper()
	service, text := "MySQL", "Resources:\n"
	if l.isPostgreSQL() {
		service = "PostgreSQL"
	}
	for _, line := range resources {
		words := strings.SplitN(l.text(line), " ", 3)
		if l.isPostgreSQL() && words[1] == "User" {
			words[1] = "Role"
		}
		properties, attributes, _ := strings.Cut(words[2], ";")
		text += fmt.Sprintf("  %s: {Type: Outboard::%s::%s, Properties: {Server: main, %s},%s}\n", words[0], service, words[1], properties, attributes)
	}
	if err := os.WriteFile(filepath.Join(l.dir, stack), []byte(text), 0o600); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) start(ctx context.Context, command, stack string, more ...string) outcome {
	entry := l.server.Entry("main")
	entry["Tls"] = "disable"
	section := map[string]any{"Servers": []any{entry}}
	environment := map[string]string{"OUTBOARD_CONFIG": jsonvalue.Text(map[string]any{"MySQL": section, "PostgreSQL": section})}
	args := append([]string{command, filepath.Join(l.dir, stack)}, l.flags...)
	if command == "deploy" || command == "delete" {
		args = append(args, "--yes")
	}
	return runOn(ctx, System{Env: engine.Env{Dial: l.dial}, Getenv: func(name string) string { return environment[name] }}, append(args, more...)...)
}

func (l *lab) run(code int, command, stack string, more ...string) outcome {
	l.Helper()
	return l.start(l.Context(), command, stack, more...).expect(l.T, code)
}

// deploy also requires that nothing is then left to do.
func (l *lab) deploy(stack string, resources ...string) {
	l.Helper()
	l.write(stack, resources...)
	l.run(exitOK, "deploy", stack)
	l.run(exitOK, "plan", stack)
}

// kill deploys the stack a, and ends the process as kill -9 would, just before it sends a statement.
func (l *lab) kill(statement string) {
	l.Helper()
	ctx, cancel := context.WithCancel(l.Context())
	defer cancel()
	path := filepath.Join(l.dir, ".outboard", "a.json")
	var onDisk []byte
	l.before = func(sql string) error {
		if strings.Contains(sql, statement) && !strings.Contains(sql, "SHOW ") && ctx.Err() == nil {
			onDisk, _ = os.ReadFile(path) // checked below
			cancel()
		}
		return ctx.Err()
	}
	l.start(ctx, "deploy", "a").expect(l.T, exitError, "interrupted")
	if l.before = nil; onDisk == nil || os.WriteFile(path, onDisk, 0o600) != nil {
		l.Fatal("there is no state to go on from")
	}
}

func (l *lab) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return tap{conn, l}, nil
}

type tap struct {
	net.Conn
	lab *lab
}

func (t tap) Write(request []byte) (int, error) {
	if t.lab.before != nil {
		if err := t.lab.before(string(request)); err != nil {
			_ = t.Close()
			return 0, err
		}
	}
	return t.Conn.Write(request)
}

// byHand runs statements as the admin.
func (l *lab) byHand(statements ...string) {
	l.Helper()
	if err := l.try(l.server.Admin, "", statements...); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) try(account dbtest.Account, database string, statements ...string) error {
	db, err := l.server.Login(dbtest.Account{Name: l.text(account.Name), Password: account.Password}, l.text(database))
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(context.Background(), l.text(statement)); err != nil {
			return err
		}
	}
	return nil
}

// fill puts a table into the database ~a, and expectData looks for it.
func (l *lab) fill() {
	l.Helper()
	l.server.Exec(l, l.text("~a"), "CREATE TABLE orders (id INT)")
}

func (l *lab) expectData() {
	l.Helper()
	if err := l.try(l.server.Superuser, "~a", "SELECT * FROM orders"); err != nil {
		l.Fatalf("the data is lost: %v", err)
	}
}

// expectOnServer compares the lab's databases and users, and any draft, with a list such as "~a ~app".
func (l *lab) expectOnServer(want string) {
	l.Helper()
	query := "SELECT CAST(schema_name AS BINARY) name FROM information_schema.schemata UNION ALL SELECT CAST(User AS BINARY) FROM mysql.user"
	if l.isPostgreSQL() {
		query = "SELECT datname AS name FROM pg_database UNION ALL SELECT rolname FROM pg_roles"
	}
	names := l.server.Query(l, "", l.text("SELECT name FROM ("+query+") n WHERE name BETWEEN '~a' AND '~z' OR name LIKE 'outboard%' ORDER BY 1"))
	if got := strings.Join(names, " "); got != l.text(want) {
		l.Fatalf("the server holds %q, want %q", got, l.text(want))
	}
}

// advised returns the flag, with its value, that a failure's message tells the user to add.
func (o outcome) advised(t *testing.T, flag string) []string {
	t.Helper()
	_, rest, found := strings.Cut(o.err, "with "+flag+" ")
	if !found {
		t.Fatalf("%s is not advised:\n%s", flag, o.err)
	}
	return []string{flag, strings.TrimRight(strings.Fields(rest)[0], ".,")}
}
