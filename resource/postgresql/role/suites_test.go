package role

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

var beyondTheAdmin = map[string]string{"BypassRls": "only a superuser can repair it; see TestWhatOnlyASuperuserCanChange", "Superuser": "likewise"}

func TestSuites(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.OfferIAM(t)
		fixtures := []string{"readers", "writers", "auditors", "intruders", "Shop_App", replicationRole}
		for _, name := range fixtures {
			s.AsAdmin(t, "", "CREATE ROLE "+postgresql.Ident(name))
		}
		typetest.Run(t, typetest.Subject{Type: Type, NoDrift: beyondTheAdmin, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Keep(stage, append(fixtures, iamRole)...)
			// flip runs one statement where the property is true, and the other where it is not.
			flip := func(property, ifTrue, otherwise string) func(typetest.Model) {
				return func(live typetest.Model) {
					statement := otherwise
					if live[property] == true {
						statement = ifTrue
					}
					s.AsAdmin(stage, "", fmt.Sprintf(statement, postgresql.Ident(fmt.Sprint(live["Name"]))))
				}
			}
			return typetest.Vendor{
				Config:    s.Config(),
				Inventory: func() []string { return s.Inventory(stage) },
				Drift: map[string]func(typetest.Model){
					"Login":             flip("Login", "ALTER ROLE %s NOLOGIN", "ALTER ROLE %s LOGIN"),
					"CreateDb":          flip("CreateDb", "ALTER ROLE %s NOCREATEDB", "ALTER ROLE %s CREATEDB"),
					"CreateRole":        flip("CreateRole", "ALTER ROLE %s NOCREATEROLE", "ALTER ROLE %s CREATEROLE"),
					"IamAuthentication": flip("IamAuthentication", "REVOKE rds_iam FROM %s", "GRANT rds_iam TO %s"),
					"ConnectionLimit":   flip("", "", "ALTER ROLE %s CONNECTION LIMIT 777"),
					"Replication":       flip("Replication", "REVOKE rds_replication FROM %s", "GRANT rds_replication TO %s"),
					"ValidUntil":        flip("", "", "ALTER ROLE %s VALID UNTIL '2001-02-03 04:05:06+07'"),
					"Settings":          flip("", "", "ALTER ROLE %s SET work_mem = '7MB'"),
					"MemberOf":          flip("", "", "GRANT intruders TO %s"),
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
	for _, flag := range []string{"Login", "IamAuthentication", "CreateDb", "CreateRole"} {
		dbstack.Maybe(r, m, flag, true, false)
	}
	if m["IamAuthentication"] != true {
		dbstack.Maybe(r, m, "Password", "password "+dbstack.AwkwardText(r))
	}
	dbstack.Maybe(r, m, "ConnectionLimit", -1, 0, 20)
	dbstack.Maybe(r, m, "MemberOf", []any{}, []any{"readers"}, []any{"writers", "auditors", "readers"})
	dbstack.Maybe(r, m, "Replication", true, false)
	dbstack.Maybe(r, m, "ValidUntil", forever, "1999-12-31T23:59:59Z")
	dbstack.Maybe(r, m, "Settings", []any{}, []any{typetest.Model{"Name": "application_name", "Value": "a=b, 'c' \\"}},
		[]any{typetest.Model{"Name": "search_path", "Value": postgresql.Ident("X"+dbstack.AwkwardText(r)[1:]) + ", public"}})
	dbstack.Maybe(r, m, "ReassignOwnedTo", "readers")
	return m
}
