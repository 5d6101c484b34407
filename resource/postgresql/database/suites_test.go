package database

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.AsAdmin(t, "", "CREATE ROLE shop_owner", "CREATE ROLE shop_heir", "CREATE ROLE intruder", `CREATE DATABASE "Shop"`)
		s.Exec(t, "", postgresqltest.Role("filler")+" SUPERUSER")
		typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Keep(stage, "shop_owner", "shop_heir", "intruder", "filler", "Shop")
			alter := func(live typetest.Model, change string) {
				s.Exec(stage, "", "ALTER DATABASE "+postgresql.Ident(fmt.Sprint(live["Name"]))+" "+change)
			}
			return typetest.Vendor{
				Config:    s.Config(),
				Inventory: func() []string { return s.Inventory(stage) },
				Drift: map[string]func(typetest.Model){
					"Owner":    func(live typetest.Model) { alter(live, "OWNER TO intruder") },
					"Settings": func(live typetest.Model) { alter(live, "SET work_mem = '7MB'") },
					"PublicPrivileges": func(live typetest.Model) {
						s.Exec(stage, "", "GRANT CREATE ON DATABASE "+postgresql.Ident(fmt.Sprint(live["Name"]))+" TO PUBLIC")
					},
					"ConnectionLimit": func(live typetest.Model) { alter(live, "CONNECTION LIMIT 777") },
				},
				Fill: func(live typetest.Model) func() bool {
					works := func(statement string) bool { return s.Try("filler", fmt.Sprint(live["Name"]), statement) == nil }
					if !works("CREATE TABLE orders (id int)") {
						return nil
					}
					return func() bool { return works("SELECT FROM orders") }
				},
				Random: random,
			}
		}})
	})
}

func random(r *rand.Rand, previous typetest.Model) typetest.Model {
	m := typetest.Model{"Server": "main", "Name": dbstack.AwkwardText(r)}
	if previous != nil {
		m["Name"] = previous["Name"]
	}
	dbstack.Maybe(r, m, "Owner", "shop_owner", "shop_heir")
	dbstack.Maybe(r, m, "ConnectionLimit", -1, 20, 2147483647)
	dbstack.Maybe(r, m, "ReassignObjects", true, false)
	dbstack.Maybe(r, m, "PublicPrivileges", []any{}, []any{"TEMPORARY", "CREATE"}, []any{"CONNECT"})
	dbstack.Maybe(r, m, "Settings", []any{}, []any{typetest.Model{"Name": "DateStyle", "Value": "ISO, DMY"}})
	dbstack.Maybe(r, m, "ForceDelete", true, false)
	return m
}
