package grant

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// openShop makes the database shop, whose owner and other roles the admin made but is no member of.
func openShop(t testing.TB, s postgresqltest.Server, contents ...string) {
	t.Helper()
	s.AsAdmin(t, "", postgresqltest.Role("owner"), postgresqltest.Role("migrator"), postgresqltest.Role("reader"), postgresqltest.Role("Reader"))
	s.Exec(t, "", "CREATE DATABASE shop OWNER owner")
	s.Exec(t, "shop", slices.Concat([]string{"SET ROLE owner", "GRANT CREATE ON SCHEMA public TO migrator"}, contents)...)
}

func privilegesIn(t testing.TB, s postgresqltest.Server) []string {
	t.Helper()
	return s.Query(t, "shop", `
		SELECT name, grantee::regrole, privilege_type, is_grantable FROM (
			SELECT relname::text AS name, relacl AS acl, relowner AS owner FROM pg_class WHERE oid >= 16384
			UNION ALL SELECT attname, attacl, 0 FROM pg_attribute WHERE attrelid >= 16384
			UNION ALL SELECT typname, typacl, typowner FROM pg_type WHERE oid >= 16384
			UNION ALL SELECT proname, proacl, proowner FROM pg_proc WHERE oid >= 16384
			UNION ALL SELECT nspname, nspacl, nspowner FROM pg_namespace WHERE nspname = 'public' OR oid >= 16384
			UNION ALL SELECT concat_ws(' ', 'future', defaclrole::regrole, defaclobjtype), defaclacl, 0 FROM pg_default_acl
		) objects, aclexplode(acl) WHERE grantee NOT IN (0, owner) ORDER BY 1, 2, 3`)
}

var required = map[string]string{"Privileges": "all but a COLUMN grant need it", "ColumnPrivileges": "a COLUMN grant needs it"}

func TestSuites(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		openShop(t, s, "CREATE TABLE orders (id serial, total int)", "CREATE DOMAIN cents AS int", "CREATE VIEW totals AS SELECT 1", "SET ROLE migrator", "CREATE TABLE items ()",
			`GRANT SELECT ON items TO "Reader"`, "CREATE FUNCTION add(a int, b int) RETURNS int RETURN a + b")
		typetest.Run(t, typetest.Subject{Type: Type, Required: required, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Exec(stage, "shop", "DROP OWNED BY reader")
			// Both drifts hit one object, which is the hardest for a grant on all tables to notice.
			byHand := func(live typetest.Model, onTable, onDatabase string) {
				if live["ObjectType"] == "DATABASE" {
					s.Exec(stage, "", onDatabase)
				} else {
					s.Exec(stage, "shop", onTable)
				}
			}
			return typetest.Vendor{
				Config:    s.Config(),
				Inventory: func() []string { return append(s.Inventory(stage), privilegesIn(stage, s)...) },
				Drift: map[string]func(typetest.Model){
					"Privileges": func(live typetest.Model) {
						if jsonvalue.Text(live["Privileges"]) == `["ALL"]` {
							byHand(live, "REVOKE TRUNCATE ON orders FROM reader", "REVOKE CREATE ON DATABASE shop FROM reader")
						} else {
							byHand(live, "GRANT TRUNCATE ON orders TO reader", "GRANT CREATE ON DATABASE shop TO reader")
						}
					},
					"ColumnPrivileges": func(typetest.Model) { s.Exec(stage, "shop", "GRANT INSERT (total) ON orders TO reader") },
					"GrantOption": func(live typetest.Model) {
						if live["GrantOption"] == true {
							byHand(live, `REVOKE GRANT OPTION FOR ALL ON ALL TABLES IN SCHEMA public FROM reader;
								ALTER DEFAULT PRIVILEGES FOR ROLE migrator IN SCHEMA public REVOKE GRANT OPTION FOR ALL ON TABLES FROM reader`,
								"REVOKE GRANT OPTION FOR ALL ON DATABASE shop FROM reader")
						} else {
							byHand(live, "GRANT SELECT ON orders TO reader WITH GRANT OPTION", "GRANT CONNECT ON DATABASE shop TO reader WITH GRANT OPTION")
						}
					},
				},
				Random: random,
			}
		}})
	})
}

func random(r *rand.Rand, previous typetest.Model) typetest.Model {
	scopes := []typetest.Model{
		{"ObjectType": onDatabase},
		{"ObjectType": onSchema, "Schema": "public"},
		{"ObjectType": onTable, "Schema": "public", "Object": "orders"},
		{"ObjectType": onTable, "Schema": "public", "Object": "*"},
		{"ObjectType": onSequence, "Schema": "public", "Object": "orders_id_seq"},
		{"ObjectType": onSequence, "Schema": "public", "Object": "*", "FutureObjectsOf": "migrator"},
		{"ObjectType": onFunction, "Schema": "public", "Object": "add(integer, integer)"},
		{"ObjectType": onFunction, "Schema": "public", "Object": "*"},
		{"ObjectType": onType, "Schema": "public", "Object": "cents"},
		{"ObjectType": onType, "Schema": "public", "Object": "*"},
	}
	m := scopes[r.IntN(len(scopes))]
	if previous != nil {
		m = jsonvalue.Without(previous, "GrantOption")
	}
	m["Server"], m["Role"], m["Database"] = "main", "reader", "shop"
	level := scope{objectType: m["ObjectType"].(string)}.level()
	choices := level.All
	if len(choices) == 0 {
		choices = level.Others
	}
	r.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	var privileges []any
	for _, privilege := range level.Fold(choices[:1+r.IntN(len(choices))]) {
		privileges = append(privileges, privilege)
	}
	m["Privileges"] = privileges
	dbstack.Maybe(r, m, "GrantOption", true, false)
	return m
}
