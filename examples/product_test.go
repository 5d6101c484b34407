package examples_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// product has a life of its own, since it leaves its data behind.
const product = "postgresql-product.yml"

// The manual's recipes for rotating a password and for ending a product. It is not parallel, since the
// rehearsals compare all that the same server holds.
func TestAProductIsRotatedAndEndsWithItsDataKept(t *testing.T) {
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		common := []string{product, "--config", writeConfig(t, server.Config()), "--state", filepath.Join(t.TempDir(), "state.json")}
		with := func(password string, args ...string) {
			outboard(t, slices.Concat(args, common, []string{"--resolve", "{{resolve:secretsmanager:ledger/db:SecretString:password}}=" + password})...)
		}
		expect := func(role, password, statement, want string) {
			t.Helper()
			got := "done"
			db, err := server.LoginTLS(dbtest.Account{Name: role, Password: password}, "ledger")
			if err == nil {
				defer db.Close()
				_, err = db.ExecContext(t.Context(), statement)
			}
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s as %s: got %s, want %s", statement, role, got, want)
			}
		}
		admin, err := server.LoginTLS(server.Admin, "")
		if err != nil {
			t.Fatal(err)
		}
		defer admin.Close()
		if _, err := admin.ExecContext(t.Context(), "CREATE ROLE archive LOGIN PASSWORD 'keeper'"); err != nil {
			t.Fatal(err)
		}

		with("first", "deploy")
		expect("archive", "keeper", "SELECT 1", "permission denied for database")
		expect("ledger_owner", "first", "CREATE TABLE books.entries (who books.citext)", "done")
		expect("ledger_app", "first", "INSERT INTO entries VALUES ('Ada')", "done")
		expect("ledger_app", "first", "DELETE FROM entries", "permission denied")

		with("second", "deploy", "--parameter", "Rotation=second")
		expect("ledger_app", "first", "SELECT 1", "password authentication failed")
		expect("ledger_app", "second", "SELECT 1", "done")
		with("second", "drift")

		with("second", "delete", "--yes")
		expect("archive", "keeper", "ALTER TABLE books.entries ADD note text", "done")
		if rows := server.Query(t, "ledger", "SELECT who FROM books.entries"); !slices.Equal(rows, []string{"Ada"}) {
			t.Errorf("the table holds %q", rows)
		}
		if roles := server.Query(t, "", "SELECT rolname FROM pg_roles WHERE rolname LIKE 'ledger%'"); len(roles) > 0 {
			t.Errorf("%q can still log in", roles)
		}
	})
}

func TestCheckWarnsOfAnEndingThatIsBoundToFail(t *testing.T) {
	text, err := os.ReadFile(product)
	if err != nil {
		t.Fatal(err)
	}
	const retained = "\n    DeletionPolicy: RetainExceptOnCreate\n    UpdateReplacePolicy: Retain"
	for _, c := range []struct{ old, replacement, want string }{
		{"      ReassignOwnedTo: !Ref Keeper\n", "", "retain Owner too, or give it ReassignOwnedTo"},
		{"::Database" + retained, "::Database", "Database is deleted with the stack while Books is retained"},
		{"::Schema" + retained, "::Schema", "Books is deleted with the stack while CaseInsensitiveText is retained"},
	} {
		file := filepath.Join(t.TempDir(), product)
		if err := os.WriteFile(file, []byte(strings.Replace(string(text), c.old, c.replacement, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if report := outboard(t, "check", file, "--output", "json"); !strings.Contains(report, c.want) || !strings.Contains(report, "retained-dependency") {
			t.Errorf("without %q the report lacks %q:\n%s", c.old, c.want, report)
		}
	}
}
