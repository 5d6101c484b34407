package user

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
		typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Keep(stage)
			s.Do(stage, "CREATE USER Shop_App, shopXapp, shop_app@'10.%' ACCOUNT LOCK")
			s.AsAdmin(stage, "CREATE ROLE readers", "CREATE ROLE writers")
			alter := func(clause string) func(typetest.Model) {
				return func(live typetest.Model) {
					s.Do(stage, fmt.Sprintf("ALTER USER '%s'@'%s' %s", live["Name"], live["Host"], clause))
				}
			}
			return typetest.Vendor{
				Config:    s.HarnessConfig(),
				Inventory: func() []string { return s.Inventory(stage) },
				Drift: map[string]func(typetest.Model){
					"RequireTls":        alter("REQUIRE SSL"),
					"MaxConnections":    alter("WITH MAX_USER_CONNECTIONS 777"),
					"Roles":             func(live typetest.Model) { s.AsAdmin(stage, fmt.Sprintf("GRANT writers TO '%s'@'%%'", live["Name"])) },
					"Locked":            alter("ACCOUNT LOCK"),
					"IamAuthentication": func(live typetest.Model) { pretendIAM(stage, s, fmt.Sprint(live["Name"])) },
				},
				Random: random,
			}
		}})
	})
}

// pretendIAM stores what RDS does for an IAM user. No other server has the plugin.
func pretendIAM(t testing.TB, s mysqltest.Server, name string) {
	t.Helper()
	update := "UPDATE mysql.user SET plugin = 'AWSAuthenticationPlugin', authentication_string = 'RDS'"
	if s.IsMariaDB() {
		update = "UPDATE mysql.global_priv SET Priv = JSON_SET(Priv, '$.plugin', 'AWSAuthenticationPlugin', '$.authentication_string', 'RDS')"
	}
	s.Do(t, update+" WHERE Host = '%' AND User = '"+name+"'", "FLUSH PRIVILEGES")
}

func random(r *rand.Rand, previous typetest.Model) typetest.Model {
	m := typetest.Model{"Server": "main", "Name": mysqltest.AwkwardName(r), "Password": "password " + dbstack.AwkwardText(r)}
	m["Host"] = []string{"%", "localhost", "10.0.%", "10.0.0.0/255.0.0.0", "::1"}[r.IntN(5)]
	if previous != nil {
		m["Name"], m["Host"] = previous["Name"], previous["Host"]
	}
	dbstack.Maybe(r, m, "IamAuthentication", false)
	dbstack.Maybe(r, m, "RequireTls", true, false)
	dbstack.Maybe(r, m, "Roles", []any{}, []any{"readers"}, []any{"writers"})
	dbstack.Maybe(r, m, "Locked", true, false)
	dbstack.Maybe(r, m, "MaxConnections", 0, 1, 2147483647)
	return m
}
