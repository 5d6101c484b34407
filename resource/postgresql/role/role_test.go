package role

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type props = dbstack.Model

func TestBadInputNamesItsFix(t *testing.T) {
	for want, m := range map[string]props{
		"takes 64 bytes":                {"Name": strings.Repeat("é", 32)},
		"PostgreSQL reserves":           {"Name": "pg_app"},
		`"PUBLIC" is a keyword`:         {"Name": "PUBLIC"},
		`"none" is a keyword`:           {"MemberOf": []any{"none"}},
		"as IamAuthentication: true":    {"MemberOf": []any{"rds_iam"}},
		"is the role itself: remove":    {"MemberOf": []any{"app"}},
		"is the role itself: name":      {"ReassignOwnedTo": "app"},
		"keep one of the two":           {"Password": "p", "IamAuthentication": true},
		"which no client can send":      {"Password": "a\x00b"},
		"which PostgreSQL cannot store": {"Name": "a\x00b"},
	} {
		m["Server"] = "main"
		if m["Name"] == nil {
			m["Name"] = "app"
		}
		if _, problems := Type.Check(m); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%q: got %v, want %q", m, problems, want)
		}
	}
}

func TestCosts(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE ROLE readers")
		m := props{"Name": "app", "Password": postgresqltest.Password, "MemberOf": []any{"readers"}}
		id := s.MustCreate(m)
		s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 6})
		s.Reads(id, "RoleName", `"app"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.Exec(t, "", `DO $$ BEGIN FOR i IN 1..100 LOOP EXECUTE format('CREATE ROLE r%s IN ROLE readers', i); END LOOP; END $$`)
		s.Reads(id, "MemberOf", `["readers"]`)
		s.Costs("read among 100 roles", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.Must(s.Update(id, m, props{"Name": "app", "Password": "another-password", "CreateDb": true}))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 6})
		s.MustNotWrite(id, props{"Name": "app", "Login": true, "CreateDb": true, "Settings": []any{}, "MemberOf": []any{}})
		s.Spent()
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 6})
	})
}

func TestAwkwardNamesAndPasswordsWorkAndAreNeverShown(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		r := rand.New(rand.NewPCG(7, 8))
		passwords := []string{"md5" + strings.Repeat("0a", 16), "SCRAM-SHA-256$4096:c2FsdA==$a2V5:a2V5", "ﬁne\u00a0cafe\u0301²", strings.Repeat("long", 256)}
		for range 12 {
			passwords = append(passwords, "secret"+dbstack.AwkwardText(r))
		}
		for _, password := range passwords {
			name := dbstack.AwkwardText(r)
			// The first try fails on the server, which then logs the statement.
			_, err := s.Create(props{"Name": name, "Password": password, "MemberOf": []any{"absent"}})
			s.Refused(err, fault.InvalidRequest, "MemberOf", `"absent"`)
			id := s.MustCreate(props{"Name": name, "Password": password})
			if err := s.Psql(name, password); err != nil {
				t.Errorf("%q cannot log in with %q: %v", name, password, err)
			}
			if strings.Contains(s.Said()+s.Log(), password[:min(len(password), 24)]) {
				t.Errorf("%q is in a message, a log or a statement", password)
			}
			s.Must(s.Delete(id, nil))
		}
		if !strings.Contains(s.Log(), "PASSWORD E'SCRAM") {
			t.Error("the server logged no failed statement, so its log proves nothing")
		}
	})
}

func TestThePasswordChangesOnlyWhenTheTemplatesDoes(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		first := props{"Name": "app", "Password": "first-password"}
		id := s.MustCreate(first)
		s.AsAdmin(t, "", "ALTER ROLE app PASSWORD 'rotated-password'")
		s.Must(s.Update(id, first, props{"Name": "app", "Password": "first-password", "CreateDb": true}))
		s.Must(s.Update(id, first, props{"Name": "app"}))
		s.Must(s.Psql("app", "rotated-password"))
		// This is how an edit of the dynamic reference arrives.
		s.Must(s.Update(id, first, first))
		s.Must(s.Psql("app", "first-password"))
		s.Must(s.Update(id, first, props{"Name": "app", "Password": "second-password"}))
		s.Must(s.Psql("app", "second-password"))
		if s.Psql("app", "rotated-password") == nil {
			t.Error("the old password still works")
		}
	})
}

func TestLoginFollowsTheCredentialUnlessDeclared(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		group, user, locked := props{"Name": "app"}, props{"Name": "app", "Password": postgresqltest.Password}, props{"Name": "app", "Password": postgresqltest.Password, "Login": false}
		id := s.MustCreate(group)
		s.Reads(id, "Login", "false")
		s.Must(s.Update(id, group, user))
		s.Allows(t, "app", "")
		s.Denies(t, "app", "", "CREATE DATABASE mine")
		s.Must(s.Update(id, user, locked))
		if s.Try("app", "") == nil {
			t.Error("the role logs in without Login")
		}
		s.Must(s.Update(id, locked, user))
		s.Allows(t, "app", "")
	})
}

func TestMemberships(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE ROLE readers", "CREATE DATABASE shop", "REVOKE ALL ON DATABASE shop FROM PUBLIC", "GRANT CONNECT ON DATABASE shop TO readers")
		member := props{"Name": "app", "Password": postgresqltest.Password, "CreateRole": true, "MemberOf": []any{"readers"}}
		id := s.MustCreate(member)
		s.Allows(t, "app", "shop", "CREATE ROLE made_by_app")
		s.Reads(id, "MemberOf", `["readers"]`)
		s.Must(s.Update(id, member, props{"Name": "app"}))
		s.Denies(t, "app", "shop")
		if s.Major() < 16 {
			return
		}
		s.Refused(s.Update(id, props{"Name": "app"}, props{"Name": "app", "MemberOf": []any{"pg_read_all_data"}}), fault.AccessDenied, "ADMIN option")
		s.Exec(t, "", "GRANT readers TO app")
		s.Refused(s.Update(id, member, props{"Name": "app", "CreateDb": true}), fault.AccessDenied, "only memberships that it granted")
		s.Reads(id, "CreateDb", "false")
	})
}

func TestIAM(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		byToken, byPassword := props{"Name": "app", "IamAuthentication": true}, props{"Name": "app", "Password": postgresqltest.Password}
		_, err := s.Create(byToken)
		s.Refused(err, fault.InvalidRequest, "only RDS and Aurora")

		s.OfferIAM(t)
		id := s.MustCreate(byPassword)
		s.AsAdmin(t, "", "GRANT app TO CURRENT_USER")
		s.Refused(s.Update(id, byPassword, byToken), fault.InvalidRequest, "stop taking the admin's password")
		s.AsAdmin(t, "", "REVOKE app FROM CURRENT_USER")

		s.Must(s.Update(id, byPassword, byToken))
		if want := `ALTER ROLE "app" PASSWORD NULL; GRANT "rds_iam" TO "app"`; !strings.Contains(s.Said(), want) || s.Try("app", "") == nil {
			t.Errorf("the password still works, or %s was not sent", want)
		}
		s.Reads(id, "MemberOf", "[]")
		// The template's password did not change, but the role lost it.
		s.Must(s.Update(id, byPassword, byPassword))
		s.Reads(id, "IamAuthentication", "false")
		s.Allows(t, "app", "")
	})
}

func TestTheAdminDoesNotGainIAMThroughAGroup(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.OfferIAM(t)
		s.MustCreate(props{"Name": "by_token", "IamAuthentication": true})
		alone, member := props{"Name": "app"}, props{"Name": "app", "MemberOf": []any{"by_token"}}
		id := s.MustCreate(alone)
		s.AsAdmin(t, "", "GRANT app TO CURRENT_USER")
		s.Refused(s.Update(id, alone, member), fault.InvalidRequest, "stop taking the admin's password")
		s.AsAdmin(t, "", "REVOKE app FROM CURRENT_USER")
		s.Must(s.Update(id, alone, member))
	})
}

func TestAnEarlierRoleIsLeftAloneAndCanBeImported(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("app"))
		const id = "postgresql-role:v1:main:app"
		shown, err := s.Create(props{"Name": "app", "Password": "takeover-password"})
		s.Refused(err, fault.AlreadyExists, id)
		s.Refused(s.Delete(shown, props{"Name": "app"}), fault.NotFound)
		s.Must(s.Update(id, props{"Name": "app"}, props{"Name": "app", "CreateDb": true}))
		s.Allows(t, "app", "", "CREATE DATABASE mine")

		admin := props{"Name": s.Admin.Name, "Login": false}
		s.Refused(s.Update("postgresql-role:v1:main:"+s.Admin.Name, admin, admin), fault.InvalidRequest, "never changed or dropped")
	})
}

// furnish gives app a database, tables in two databases, default privileges and others' grants.
func furnish(t *testing.T, s postgresqltest.Bench) (id string) {
	t.Helper()
	id = s.MustCreate(props{"Name": "app", "Password": postgresqltest.Password})
	s.AsAdmin(t, "", postgresqltest.Role("heir"), postgresqltest.Role("landlord"))
	s.Exec(t, "", "CREATE DATABASE own OWNER app", "CREATE DATABASE rented OWNER landlord")
	s.Allows(t, "landlord", "rented", "GRANT CREATE ON SCHEMA public TO app", "GRANT CREATE ON DATABASE rented TO app", "CREATE TABLE rent ()", "GRANT SELECT ON rent TO app")
	for _, database := range []string{"own", "rented"} {
		s.Allows(t, "app", database, "CREATE TABLE orders AS SELECT 1", "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO landlord")
	}
	return id
}

func TestDeleteNeverDropsData(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		id := furnish(t, s)
		before := s.Inventory(t)
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "owner of database own", "objects in database rented", "ReassignOwnedTo")
		s.Refused(s.Delete(id, props{"ReassignOwnedTo": "absent"}), fault.InvalidRequest, `the role "absent" does not exist`)
		if after := s.Inventory(t); !slices.Equal(before, after) {
			t.Errorf("went from %q to %q", before, after)
		}

		s.Must(s.Delete(id, props{"ReassignOwnedTo": "heir"}))
		s.Allows(t, "heir", "own", "DELETE FROM orders", "CREATE TABLE more ()")
		s.Allows(t, "heir", "rented", "DELETE FROM orders")
		s.Denies(t, "heir", "rented", "TABLE rent")
	})
}

func TestATableMadeDuringTheHandOverSurvives(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		id := s.MustCreate(props{"Name": "app", "Password": postgresqltest.Password})
		s.AsAdmin(t, "", postgresqltest.Role("heir"), "CREATE DATABASE shop")
		s.AsAdmin(t, "shop", "GRANT CREATE ON SCHEMA public TO app")
		s.Before = func(sql string) error {
			if strings.Contains(sql, "DROP OWNED") {
				s.Before = nil
				s.Allows(t, "app", "shop", "CREATE TABLE late AS SELECT 1")
			}
			return nil
		}
		s.Must(s.Delete(id, props{"ReassignOwnedTo": "heir"}))
		s.Allows(t, "heir", "shop", "TABLE late")
	})
}

func TestAMembershipWithoutRightsIsGivenThem(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		if s.Major() < 16 {
			return // Every membership has them.
		}
		s.AsAdmin(t, "", "CREATE ROLE readers", "CREATE DATABASE shop", "REVOKE ALL ON DATABASE shop FROM PUBLIC", "GRANT CONNECT ON DATABASE shop TO readers")
		m := props{"Name": "app", "Password": postgresqltest.Password, "MemberOf": []any{"readers"}}
		id := s.MustCreate(m)
		for options, reads := range map[string]string{"INHERIT FALSE, SET FALSE": `[]`, "INHERIT FALSE": `["readers (not inherited)"]`} {
			s.AsAdmin(t, "", "GRANT readers TO app WITH "+options)
			s.Reads(id, "MemberOf", reads)
			s.Must(s.Update(id, props{"Name": "app"}, props{"Name": "app", "CreateDb": true}))
			s.Denies(t, "app", "shop")
			s.Must(s.Update(id, m, m))
			s.Allows(t, "app", "shop")
		}
	})
}

func TestTheServersOwnRolesAreNeitherListedNorChanged(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.OfferIAM(t)
		s.AsAdmin(t, "", "CREATE ROLE rds_superuser", "CREATE ROLE rds_reports")
		if got := s.List(nil); !slices.Equal(got, []string{"postgresql-role:v1:main:rds_reports"}) {
			t.Errorf("listed %q", got)
		}
		for _, name := range []string{"rds_iam", "rds_superuser", s.Superuser.Name, s.Admin.Name} {
			id, m := "postgresql-role:v1:main:"+name, props{"Name": name, "ConnectionLimit": 0}
			s.Refused(s.Update(id, m, m), fault.InvalidRequest, "never changed or dropped")
			s.Refused(s.Delete(id, props{"ReassignOwnedTo": "rds_reports"}), fault.InvalidRequest, "never changed or dropped")
		}
	})
}

func TestPreviousPropertiesThatAreTheLiveRoleResetNothing(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		id := s.MustCreate(dbstack.Model{"Name": "app", "ConnectionLimit": 5})
		s.AsAdmin(t, "", "CREATE ROLE readers", "GRANT readers TO app", "ALTER ROLE app LOGIN CREATEDB")
		live, err := s.Read(id)
		s.Must(err)

		// As a drift-aware change set may send it, with a fault that brings a callback.
		s.Before = func(sql string) error {
			if strings.Contains(sql, "ALTER ROLE") {
				s.Before = nil
				return errors.New("the connection broke")
			}
			return nil
		}
		s.Must(s.Update(id, live, dbstack.Model{"Name": "app", "ConnectionLimit": 6}))
		for property, want := range map[string]string{"ConnectionLimit": "6", "Login": "true", "CreateDb": "true", "MemberOf": `["readers"]`} {
			s.Reads(id, property, want)
		}

		// Cloud Control patches Read's output, so there a missing property was removed.
		s.Must(s.Update(id, live, jsonvalue.Without(live, "CreateDb")))
		s.Reads(id, "CreateDb", "false")
	})
}
