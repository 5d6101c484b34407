package role

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func appWith(property string, value any) dbstack.Model {
	return dbstack.Model{"Name": "app", "Password": postgresqltest.Password, property: value}
}

func appSetting(pairs ...string) dbstack.Model {
	settings := []any{}
	for i := 0; i < len(pairs); i += 2 {
		settings = append(settings, dbstack.Model{"Name": pairs[i], "Value": pairs[i+1]})
	}
	return appWith("Settings", settings)
}

func TestSettingsHoldAtLogin(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.Exec(t, "", "CREATE DATABASE shop")
		s.Exec(t, "shop", "CREATE SCHEMA billing", "CREATE TABLE billing.invoices ()", "GRANT USAGE ON SCHEMA billing TO PUBLIC", "GRANT SELECT ON billing.invoices TO PUBLIC")
		both := appSetting("search_path", "billing, public", "statement_timeout", "500ms")
		id := s.MustCreate(both)
		s.Allows(t, "app", "shop", "SELECT FROM invoices")
		if err := s.Try("app", "shop", "SELECT pg_sleep(30)"); !strings.Contains(fmt.Sprint(err), "statement timeout") {
			t.Errorf("a long query gave %v", err)
		}

		before := s.Inventory(t)
		for setting, spelling := range map[[2]string]string{
			{"search_path", "billing,public"}: "as billing, public:", {"search_path", "$user, Billing"}: `as "$user", billing:`,
			{"search_path", "user"}: `as "user":`, {"search_path", ""}: `as "":`, {"timezone", "UTC"}: "as TimeZone:",
			{"work_mem", "much"}: "invalid value", {"work_memory", "1MB"}: "unrecognized",
		} {
			s.Refused(s.Update(id, both, appSetting(setting[0], setting[1])), fault.InvalidRequest, "Settings", spelling)
		}
		if after := s.Inventory(t); !slices.Equal(before, after) {
			t.Errorf("a refused update went from %q to %q", before, after)
		}
		s.Must(s.Update(id, both, appSetting("statement_timeout", "60000", "search_path", `""`, "enable_seqscan", "OFF")))
	})
}

func TestAnExpiredPasswordIsRefused(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		expired := appWith("ValidUntil", "2001-01-01T00:00:00Z")
		id := s.MustCreate(expired)
		if s.Try("app", "") == nil {
			t.Error("the role could log in")
		}
		s.Refused(s.Update(id, expired, appWith("ValidUntil", "2099-01-01")), fault.InvalidRequest, "as 2099-01-01T00:00:00Z")
		s.Refused(s.Update(id, expired, appWith("ValidUntil", "2099-01-01T02:00:00+02:00")), fault.InvalidRequest, "as 2099-01-01T00:00:00Z")
		s.Must(s.Update(id, expired, jsonvalue.Without(expired, "ValidUntil")))
		s.Allows(t, "app", "")
	})
}

func TestWhatOnlyASuperuserCanChange(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		plain := appWith("Superuser", false)
		id := s.MustCreate(plain)
		s.Refused(s.Update(id, plain, appWith("Superuser", true)), fault.InvalidRequest, "may only be false")
		for _, property := range []string{"Replication", "BypassRls"} {
			s.Refused(s.Update(id, plain, appWith(property, true)), fault.AccessDenied, property)
		}
		s.Exec(t, "", "ALTER ROLE app SUPERUSER")
		s.Reads(id, "Superuser", "true")
		s.Refused(s.Update(id, plain, plain), fault.AccessDenied, `ALTER ROLE "app" NOSUPERUSER`)

		s.Exec(t, "", "ALTER ROLE admin SUPERUSER")
		defer s.Exec(t, "", "ALTER ROLE admin NOSUPERUSER")
		s.Must(s.Update(id, plain, plain))
		for _, property := range []string{"Replication", "BypassRls"} {
			s.Must(s.Update(id, plain, appWith(property, true)))
			s.Must(s.Update(id, appWith(property, true), plain))
			s.Reads(id, property, "false")
		}
	})
}

func TestReplicationOnRDSReadsBackWhereItWasDeclared(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", "CREATE ROLE rds_replication")
		listed, flagged := appWith("MemberOf", []string{replicationRole}), appWith("Replication", true)
		flagged["MemberOf"] = []string{}
		id := s.MustCreate(listed)
		for _, step := range [][2]dbstack.Model{{listed, flagged}, {flagged, listed}, {listed, flagged}} {
			s.Must(s.Update(id, step[0], step[1]))
			s.Allows(t, "app", "", "SET ROLE rds_replication")
		}
		s.Must(s.Update(id, flagged, appWith("MemberOf", []string{})))
		s.Denies(t, "app", "", "SET ROLE rds_replication")
	})
}
