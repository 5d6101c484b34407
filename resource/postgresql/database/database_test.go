package database

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type props = dbstack.Model

var force = props{"ForceDelete": true}

func names(t *testing.T, s postgresqltest.Bench) []string {
	t.Helper()
	return s.Query(t, "", "SELECT datname FROM pg_database WHERE oid >= 16384 ORDER BY 1")
}

func TestWhatWouldReadBackDifferentlyIsRefused(t *testing.T) {
	for want, m := range map[string]props{
		"would read back as UTF8":       {"Encoding": "utf-8"},
		"would read back as ISO_8859_5": {"Encoding": "iso-8859-5"},
		"choose from UTF8":              {"Encoding": "UNICODE"},
		"would read back as C":          {"Locale": "POSIX"},
		"takes 64 bytes":                {"Name": strings.Repeat("é", 32)},
		"NUL":                           {"Name": "a\x00b"},
		"still being made":              {"Name": draftOf("shop")},
		"is a keyword":                  {"Owner": "public"},
	} {
		m["Server"] = "main"
		if m["Name"] == nil {
			m["Name"] = "shop"
		}
		if _, problems := Type.Check(m); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%q: got %v, want %q", m, problems, want)
		}
	}
}

func TestTheDraftsNameIsPinned(t *testing.T) {
	if got := draftOf("shop"); got != "outboard_draft_v1_8d9001d32c6a703d95921a77115050f3" {
		t.Errorf("got %s", got)
	}
}

func TestCosts(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE ROLE owner")
		m := props{"Name": "shop", "Owner": "owner"}
		id := s.MustCreate(m)
		s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 11})
		s.Reads(id, "DatabaseName", `"shop"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.Must(s.Update(id, m, props{"Name": "shop", "Owner": "owner", "ConnectionLimit": 9}))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 7})
		s.MustNotWrite(id, props{"Name": "shop", "Owner": "owner", "ConnectionLimit": 9, "PublicPrivileges": []any{"CONNECT", "TEMPORARY"}})
		s.Spent()
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 3, RoundTrips: 15})
	})
}

func TestTheOwnerCanUseItAndTheAdminGainsNoMembership(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("owner"), postgresqltest.Role("other"))
		before := s.Inventory(t)
		// A session in template1 would block a copy of that.
		blocker, err := s.Login(s.Superuser, "template1")
		s.Must(err)
		defer blocker.Close()

		id := s.MustCreate(props{"Name": "shop", "Owner": "owner"})
		s.Allows(t, "owner", "shop", "CREATE TABLE t ()", "DROP TABLE t", "REVOKE ALL ON DATABASE shop FROM PUBLIC")
		s.Denies(t, "other", "shop")
		s.Must(s.Delete(id, nil))
		if after := s.Inventory(t); !slices.Equal(before, after) {
			t.Errorf("went from %q to %q", before, after)
		}
	})
}

func TestDataIsDroppedOnlyByForce(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("owner"))
		id := s.MustCreate(props{"Name": "shop", "Owner": "owner"})
		s.Allows(t, "owner", "shop", "SELECT lo_create(7)")
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "(large objects)", "ForceDelete")
		s.Allows(t, "owner", "shop", "SELECT lo_unlink(7)", "CREATE SCHEMA private", "CREATE TABLE private.orders AS SELECT 1")
		s.Refused(s.Delete(id, props{"ForceDelete": false}), fault.InvalidRequest, "(private.orders)", "ForceDelete")
		s.Allows(t, "owner", "shop", "TABLE private.orders", "ALTER DATABASE shop CONNECTION LIMIT 0")
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "cannot be checked for tables")
		s.Must(s.Delete(id, force))
		s.Refused(s.Delete("postgresql-database:v1:main:postgres", force), fault.InvalidRequest, "never dropped")
	})
}

func TestOpenSessionsAreEndedOnlyByForce(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("owner"))
		id := s.MustCreate(props{"Name": "shop", "Owner": "owner"})
		session, err := s.Login(dbtest.Account{Name: "owner", Password: postgresqltest.Password}, "shop")
		s.Must(err)
		defer session.Close()
		s.Refused(s.Delete(id, nil), fault.ResourceConflict, `"owner" is connected`, "ForceDelete")
		s.Reads(id, "Owner", `"owner"`)
		s.Must(s.Delete(id, force))
	})
}

func TestADropThatFailsGivesTheDatabaseBack(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE ROLE owner")
		id := s.MustCreate(props{"Name": "shop", "Owner": "owner"})
		unkillable, err := s.Login(s.Superuser, "shop")
		s.Must(err)
		defer unkillable.Close()
		s.Refused(s.Delete(id, force), fault.AccessDenied, "terminate")
		s.Reads(id, "Owner", `"owner"`)
	})
}

func TestAHalfDroppedDatabaseIsDropped(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		id := s.MustCreate(props{"Name": "shop"})
		s.Exec(t, "", "UPDATE pg_database SET datconnlimit = -2 WHERE datname = 'shop'")
		s.Must(s.Delete(id, nil))
	})
}

func TestAnEarlierDatabaseIsLeftAloneAndCanBeImported(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE DATABASE shop CONNECTION LIMIT 5")
		const id = "postgresql-database:v1:main:shop"
		shown, err := s.Create(props{"Name": "shop", "ConnectionLimit": 9})
		s.Refused(err, fault.AlreadyExists, id)
		s.Refused(s.Delete(shown, props{"Name": "shop", "ForceDelete": true}), fault.NotFound)
		s.Reads(id, "ConnectionLimit", "5")
		s.Must(s.Update(id, props{"Name": "shop"}, props{"Name": "shop", "ConnectionLimit": 9}))
	})
}

func TestAFailedCreateLeavesNoDraft(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		_, err := s.Create(props{"Name": "shop", "Owner": "absent"})
		s.Refused(err, fault.InvalidRequest, `the role "absent" does not exist`)
		_, err = s.Create(props{"Name": "shop", "Encoding": "LATIN1", "Locale": "C.UTF-8"})
		s.Refused(err, fault.InvalidRequest, "does not match locale")

		s.Before = func(sql string) error {
			if strings.Contains(sql, "RENAME") {
				s.AsAdmin(t, "", "CREATE DATABASE shop")
			}
			return nil
		}
		_, err = s.Create(props{"Name": "shop"})
		s.Refused(err, fault.AlreadyExists)
		if got := names(t, s); !slices.Equal(got, []string{"shop"}) {
			t.Errorf("the server has %q", got)
		}
	})
}

func TestDeleteClearsTheDraftOfADeadCreate(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		var broken bool
		s.Before = func(sql string) error {
			if broken = broken || strings.Contains(sql, "RENAME"); broken {
				return errors.New("the network is down")
			}
			return nil
		}
		id, err := s.Create(props{"Name": "shop"})
		s.Refused(err, fault.NetworkFailure)
		s.Before = nil
		if got, listed := names(t, s), s.List(nil); !slices.Equal(got, []string{draftOf("shop")}) || len(listed) != 0 {
			t.Fatalf("the server has %q, and lists %q", got, listed)
		}
		s.Refused(s.Delete(id, nil), fault.NotFound)
		if got := names(t, s); len(got) > 0 {
			t.Errorf("the server still has %q", got)
		}
	})
}

func TestAwkwardNamesAreKeptExactly(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		r := rand.New(rand.NewPCG(5, 6))
		for range 5 {
			name, owner := dbstack.AwkwardText(r), dbstack.AwkwardText(r)
			s.AsAdmin(t, "", postgresqltest.Role(owner))
			id := s.MustCreate(props{"Name": name, "Owner": owner})
			s.Allows(t, owner, name, "CREATE TABLE t ()", "DROP TABLE t")
			if !slices.Contains(s.List(nil), id) {
				t.Errorf("%s is not listed", id)
			}
			s.Must(s.Delete(id, nil))
		}
	})
}

func TestTheServersOwnDatabasesAreNeitherListedNorChanged(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE DATABASE rdsadmin")
		if got := s.List(nil); len(got) > 0 {
			t.Errorf("listed %q", got)
		}
		for _, name := range []string{"rdsadmin", "postgres", "template1"} {
			id, m := "postgresql-database:v1:main:"+name, props{"Name": name, "ConnectionLimit": 0}
			s.Refused(s.Update(id, m, m), fault.InvalidRequest, "never dropped or changed")
			s.Refused(s.Delete(id, force), fault.InvalidRequest, "never dropped or changed")
		}
	})
}
