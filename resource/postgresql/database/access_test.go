package database

import (
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestAClosedDatabaseIsNeverOpen(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("owner"), postgresqltest.Role("stranger"))
		s.Before = func(string) error {
			// A login would wait for the Create's lock.
			if open := s.Query(t, "", "SELECT datname FROM pg_database WHERE oid >= 16384 AND datallowconn AND has_database_privilege('stranger', oid, 'CONNECT')"); open != nil {
				t.Errorf("a stranger could get into %s", open)
			}
			return nil
		}
		closed := dbstack.Model{"Name": "shop", "Owner": "owner", "PublicPrivileges": []string{}, "Settings": []any{dbstack.Model{"Name": "work_mem", "Value": "7MB"}}}
		id := s.MustCreate(closed)
		s.Before = nil
		s.Denies(t, "stranger", "shop")
		s.Allows(t, "owner", "shop", "SELECT 1 / (current_setting('work_mem') = '7MB')::int")

		open := dbstack.Model{"Name": "shop", "Owner": "owner"}
		s.Must(s.Update(id, closed, open))
		s.Allows(t, "stranger", "shop", "CREATE TEMPORARY TABLE t ()")
		s.Must(s.Update(id, open, closed))
		s.Must(s.Delete(id, nil))
	})
}

func TestAnICULocaleDecidesTheOrder(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		id, err := s.Create(dbstack.Model{"Name": "shop", "IcuLocale": "sv-SE"})
		if len(s.Query(t, "", "SELECT 1 FROM pg_collation WHERE collprovider = 'i' AND collname <> 'unicode'")) == 0 {
			s.Refused(err, fault.InvalidRequest, "ICU is not supported") // by some builds
			return
		}
		s.Must(err)
		s.Reads(id, "IcuLocale", `"sv-SE"`)
		if got := s.Query(t, "shop", "SELECT string_agg(letter, '' ORDER BY letter) FROM unnest('{ä,Z,a}'::text[]) letter"); got[0] != "aZä" {
			t.Errorf("the order is %s", got)
		}
		s.Must(s.Update(id, dbstack.Model{"Name": "shop", "IcuLocale": "sv-SE"}, dbstack.Model{"Name": "shop", "IcuLocale": "sv-SE", "ConnectionLimit": 5}))
		if before := s.Inventory(t); s.Major() >= 16 {
			_, err := s.Create(dbstack.Model{"Name": "other", "IcuLocale": "sv_SE"})
			if s.Refused(err, fault.InvalidRequest, "would read back as sv-SE"); !slices.Equal(before, s.Inventory(t)) {
				t.Error("the refusal left something")
			}
		}
	})
}

func TestObjectsFollowANewOwnerWhenAsked(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("first"), postgresqltest.Role("second"), postgresqltest.Role("reader"))
		first, second := dbstack.Model{"Name": "shop", "Owner": "first"}, dbstack.Model{"Name": "shop", "Owner": "second", "ReassignObjects": true}
		id := s.MustCreate(first)
		other := s.MustCreate(dbstack.Model{"Name": "other", "Owner": "first"})
		s.Allows(t, "first", "shop", `CREATE SCHEMA "Bill ing"; SET search_path = "Bill ing";
			CREATE TABLE invoices (id serial, n int GENERATED ALWAYS AS IDENTITY); CREATE SEQUENCE numbers; CREATE VIEW totals AS SELECT 1;
			CREATE MATERIALIZED VIEW sums AS SELECT 1; CREATE TYPE pair AS (a int); CREATE DOMAIN cents AS int; CREATE TYPE span AS RANGE (subtype = int);
			CREATE PROCEDURE refund() LANGUAGE sql AS ''; CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int); CREATE STATISTICS spread ON id, n FROM invoices;
			CREATE COLLATION plain FROM "C"; CREATE TEXT SEARCH CONFIGURATION words (COPY = simple); CREATE PUBLICATION feed; SELECT lo_create(0);
			CREATE TABLE public.parts (id int) PARTITION BY RANGE (id); CREATE TABLE public.part PARTITION OF public.parts DEFAULT;
			GRANT SELECT ON public.parts TO reader`)
		owned := func(role string) string {
			return strings.Join(s.Query(t, "shop", `SELECT pg_describe_object(classid, objid, 0) FROM pg_shdepend
				WHERE deptype = 'o' AND dbid <> 0 AND refobjid = $1::regrole ORDER BY 1`, role), ", ")
		}
		all := owned("first")

		s.Must(s.Update(id, first, second))
		s.Allows(t, "second", "shop", `INSERT INTO "Bill ing".invoices DEFAULT VALUES`)
		s.Denies(t, "first", "shop", "SELECT FROM parts")
		s.Allows(t, "reader", "shop", "SELECT FROM parts")
		s.Reads(other, "Owner", `"first"`)
		if got := owned("second"); got != all {
			t.Errorf("the new owner has %s, want %s", got, all)
		}
		s.Must(s.Update(id, second, first)) // a rollback
		if got := owned("first"); got != all {
			t.Errorf("the old owner has %s, want %s", got, all)
		}
	})
}
