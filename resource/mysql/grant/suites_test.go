package grant

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// shop makes what the grants of these tests depend on, and look-alikes.
func shop(t testing.TB, s mysqltest.Server) {
	t.Helper()
	s.Do(t, mysqltest.User("shop_app"), mysqltest.User("shopXapp"), "CREATE DATABASE shop_db", "CREATE DATABASE shopXdb",
		"CREATE TABLE shop_db.orders (id INT, total INT, Note TEXT)", "CREATE TABLE shop_db.cards (id INT)", "CREATE TABLE shopXdb.orders (id INT)",
		"CREATE PROCEDURE shop_db.refund() DO 1", "CREATE FUNCTION shop_db.refund() RETURNS INT DETERMINISTIC RETURN 1")
}

// shopPattern is the spelling that opens shop_db alone.
func shopPattern(s mysqltest.Server) string {
	if s.HasPartialRevokes() {
		return "`shop_db`"
	}
	return "`shop\\_db`"
}

func TestSuites(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		shop(t, s)
		s.Do(t, "GRANT SELECT ON "+shopPattern(s)+".* TO shopXapp")
		typetest.Run(t, typetest.Subject{
			Type:     Type,
			Required: map[string]string{"Privileges": "a grant needs it or ColumnPrivileges"},
			Start: func(stage *typetest.Stage) typetest.Vendor {
				s.Do(stage, "REVOKE ALL, GRANT OPTION FROM shop_app", "GRANT SELECT ON shopXdb.* TO shop_app", "GRANT SELECT ON shop_db.cards TO shop_app")
				grant := func(privilege string) func(typetest.Model) {
					return func(live typetest.Model) {
						object := shopPattern(s) + ".*"
						if live["Table"] != "*" {
							object = fmt.Sprint("shop_db.", live["Table"])
						}
						s.Do(stage, "GRANT "+privilege+" ON "+object+" TO shop_app")
					}
				}
				return typetest.Vendor{
					Config:    s.HarnessConfig(),
					Inventory: func() []string { return s.Inventory(stage) },
					Drift: map[string]func(typetest.Model){
						"Privileges":       grant("DROP"),
						"ColumnPrivileges": grant("SELECT (note)"),
						"GrantOption":      grant("GRANT OPTION"),
					},
					Random: random,
				}
			},
		})
	})
}

func random(r *rand.Rand, previous typetest.Model) typetest.Model {
	object := [][2]any{{"*", "*"}, {"shop_db", "*"}, {"shop_db", "orders"}, {"shop_db", "orders"}}[r.IntN(4)]
	if previous != nil {
		object = [2]any{previous["Database"], previous["Table"]}
	}
	m := typetest.Model{"Server": "main", "User": "shop_app", "Database": object[0], "Table": object[1]}
	dbstack.Maybe(r, m, "GrantOption", true, false)
	choices := [][]any{{"SELECT"}, {"UPDATE", "SHOW VIEW", "DELETE"}, {"ALL"}}
	if object[0] == "*" {
		choices[2] = []any{"PROCESS", "REPLICATION CLIENT", "REPLICATION SLAVE", "SHOW DATABASES", "CREATE TEMPORARY TABLES"}
	}
	if object[1] == "*" || r.IntN(2) == 0 {
		m["Privileges"] = choices[r.IntN(len(choices))]
		return m
	}
	dbstack.Maybe(r, m, "Privileges", []any{}, []any{"DELETE"})
	m["ColumnPrivileges"] = []any{
		typetest.Model{"Privilege": "UPDATE", "Columns": []any{"total", "id"}[:1+r.IntN(2)]},
		typetest.Model{"Privilege": "SELECT", "Columns": []any{"id", "Note"}[:1+r.IntN(2)]},
	}[:1+r.IntN(2)]
	return m
}
