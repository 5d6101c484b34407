package database

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		s.Do(t, "CREATE DATABASE shopXdb", "CREATE DATABASE shop_db2", "CREATE TABLE shop_db2.orders (id INT)")
		typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Keep(stage, "shopXdb", "shop_db2")
			alter := func(clause string) func(typetest.Model) {
				return func(live typetest.Model) {
					s.Do(stage, "ALTER DATABASE "+mysqltest.Quote(fmt.Sprint(live["Name"]))+clause)
				}
			}
			return typetest.Vendor{
				Config:    s.HarnessConfig(),
				Inventory: func() []string { return s.Inventory(stage) },
				Drift: map[string]func(typetest.Model){
					"CharacterSet": alter(" CHARACTER SET ascii"),
					"Collation":    alter(" COLLATE utf8mb4_swedish_ci"),
				},
				Fill: func(live typetest.Model) func() bool {
					table := mysqltest.Quote(fmt.Sprint(live["Name"])) + ".orders"
					works := func(statement string) bool { return s.Try(s.Superuser.Name, s.Superuser.Password, statement) == nil }
					if !works("CREATE TABLE " + table + " (id INT)") {
						return nil
					}
					return func() bool { return works("SELECT * FROM " + table) }
				},
				Random: random,
			}
		}})
	})
}

func random(r *rand.Rand, previous typetest.Model) typetest.Model {
	m := typetest.Model{"Server": "main", "Name": mysqltest.AwkwardName(r)}
	if previous != nil {
		m["Name"] = previous["Name"]
	}
	set := []string{"utf8mb4", "utf8mb3", "latin1"}[r.IntN(3)]
	dbstack.Maybe(r, m, "CharacterSet", set)
	dbstack.Maybe(r, m, "Collation", set+"_bin", set+"_general_ci")
	dbstack.Maybe(r, m, "ForceDelete", true, false)
	return m
}
