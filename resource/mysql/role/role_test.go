package role

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/mysql/grant"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

type model = dbstack.Model

func TestSuites(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Keep(stage)
			s.Do(stage, "CREATE ROLE Shop_Readers", "CREATE USER shop_readers@'10.%'")
			return typetest.Vendor{
				Config:    s.HarnessConfig(),
				Inventory: func() []string { return s.Inventory(stage) },
				Random: func(r *rand.Rand, previous typetest.Model) typetest.Model {
					if previous != nil {
						return previous
					}
					return typetest.Model{"Server": "main", "Name": mysqltest.AwkwardName(r)}
				},
			}
		}})
	})
}

func TestAMemberHasTheRolesGrantsAtLogin(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		users, grants := dbstack.New(t, s.Server.Server, user.Type), dbstack.New(t, s.Server.Server, grant.Type)
		s.Do(t, "CREATE DATABASE shop", "CREATE TABLE shop.orders (id INT)")
		before := s.Inventory(t)
		readers, writers := s.MustCreate(model{"Name": "readers"}), s.MustCreate(model{"Name": "writers"})
		reading := grants.MustCreate(model{"User": "readers", "Database": "shop", "Privileges": []string{"SELECT"}})
		writing := grants.MustCreate(model{"User": "writers", "Database": "shop", "Table": "orders", "Privileges": []string{"INSERT"}})
		analyst := func(roles ...string) model {
			return model{"Name": "analyst", "Password": mysqltest.Password, "Roles": append([]string{}, roles...)}
		}
		id := users.MustCreate(analyst("readers"))
		s.Allows(t, "analyst", "SELECT * FROM shop.orders")
		s.Denies(t, "analyst", "INSERT INTO shop.orders VALUES (1)")

		for got, want := range map[string][]string{
			strings.Join(s.List(nil), " "): {readers, writers}, strings.Join(users.List(nil), " "): {"mysql-user:v1:main:analyst:%25", "mysql-user:v1:main:superuser:%25"},
		} {
			if got != strings.Join(want, " ") {
				t.Errorf("listed %s, want %s", got, want)
			}
		}
		if listed := grants.List(nil); !slices.Contains(listed, reading) || !slices.Contains(listed, writing) {
			t.Errorf("listed the grants %q", listed)
		}

		if both := users.Update(id, analyst("readers"), analyst("readers", "writers")); s.IsMariaDB() {
			users.Refused(both, fault.InvalidRequest, "only one role")
			s.Do(t, "SET DEFAULT ROLE NONE FOR analyst")
		} else {
			s.Allows(t, "analyst", "INSERT INTO shop.orders SELECT 1 FROM shop.orders")
			s.Do(t, "REVOKE writers FROM analyst", "SET DEFAULT ROLE NONE TO analyst")
		}
		users.Reads(id, "Roles", `["readers (not active)"]`)
		users.Must(users.Update(id, analyst("readers"), analyst("writers")))
		s.Allows(t, "analyst", "INSERT INTO shop.orders VALUES (1)")
		s.Denies(t, "analyst", "SELECT * FROM shop.orders")

		grants.Must(grants.Delete(writing, nil))
		s.Denies(t, "analyst", "INSERT INTO shop.orders VALUES (1)")
		users.Must(users.Delete(id, nil))
		s.Must(s.Delete(readers, nil))
		s.Must(s.Delete(writers, nil))
		s.Unchanged(t, before)
	})
}

func TestAUserIsNeverTakenForARole(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, mysqltest.User("app"), "CREATE ROLE inner_role", "CREATE ROLE outer_role", "GRANT inner_role TO outer_role")
		before := s.Inventory(t)
		_, err := s.Create(model{"Name": "app"})
		s.Refused(err, fault.InvalidRequest, "has a user")
		s.Refused(s.Delete("mysql-role:v1:main:app", nil), fault.NotFound)

		_, err = dbstack.New(t, s.Server.Server, user.Type).Create(model{"Name": "thief", "Password": "a-password", "Roles": []string{s.Admin.Name}})
		s.Refused(err, fault.InvalidRequest, "has no role")
		if s.List(nil); !strings.Contains(s.Shown(), "membership in other roles") {
			t.Errorf("List warned of nothing:\n%s", s.Shown())
		}
		s.Unchanged(t, before)
	})
}

func TestListNamesNothingBeyondTheFence(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		ours := s.MustCreate(model{"Name": "pay_readers"})
		s.MustCreate(model{"Name": "hr_readers"})
		s.Fence("pay_*")
		if listed := s.List(nil); !slices.Equal(listed, []string{ours}) || !strings.Contains(s.Shown(), "count=1") {
			t.Errorf("listed %q, and said:\n%s", listed, s.Shown())
		}
	})
}

func TestCosts(t *testing.T) {
	mysqltest.Run(t, Type, func(_ *testing.T, s mysqltest.Bench) {
		id := s.MustCreate(model{"Name": "readers"})
		if s.IsMariaDB() {
			s.Costs("create", dbstack.Cost{Connections: 2, RoundTrips: 8, Callbacks: 1})
		} else {
			s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 6})
		}
		s.Reads(id, "RoleName", `"readers"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 3})
		s.MustNotWrite(id, model{"Name": "readers"})
		s.Costs("an update that changes nothing", dbstack.Cost{Connections: 1, RoundTrips: 3})
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 6})
	})
}
