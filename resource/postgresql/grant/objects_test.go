package grant

import (
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func toReader(objectType, schema, object string, privileges ...string) dbstack.Model {
	m := dbstack.Model{"Role": "reader", "Database": "shop", "ObjectType": objectType, "Schema": schema, "Object": object}
	if len(privileges) > 0 {
		m["Privileges"] = privileges
	}
	return m
}

func TestAFunctionMayBeSpeltAsGrantTakesIt(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		// The admin may not use the schema billing.
		openShop(t, s.Server, "CREATE TYPE item AS (n int)", "CREATE SCHEMA billing", `CREATE DOMAIN billing."Cents, net" AS int`, "GRANT USAGE ON SCHEMA billing TO reader",
			"CREATE FUNCTION billing.look(needle text, c char) RETURNS int RETURN 1", "CREATE FUNCTION billing.look(text) RETURNS int RETURN 2",
			"CREATE FUNCTION billing.bulk(VARIADIC item[]) RETURNS int RETURN 3",
			`CREATE FUNCTION billing."Tax"(billing."Cents, net", numeric, double precision, timestamptz, OUT int) RETURN 4`,
			"REVOKE ALL ON ALL FUNCTIONS IN SCHEMA billing FROM PUBLIC")
		for call, spellings := range map[string][]string{
			"look('a', 'b')":     {"look(text, character)", "look(text, char)", "LOOK ( TEXT,bpchar )", "billing.look(needle text, IN c character(3))", `"look"(pg_catalog.text, char)`},
			"bulk(ROW(1)::item)": {"bulk(public.item[])", "bulk(item[])", "bulk(VARIADIC items Item ARRAY)", "bulk(_item)"},
			`"Tax"(1, 1, 1, now())`: {
				`Tax("Cents, net", decimal(9, 2), float8, timestamp with time zone)`,
				`"Tax"(billing."Cents, net", numeric, rate double precision, timestamptz, OUT total int)`,
			},
		} {
			for i, spelling := range spellings {
				id := s.MustCreate(toReader(onFunction, "billing", spelling, "EXECUTE"))
				s.Allows(t, "reader", "shop", "SELECT billing."+call)
				s.Reads(id, "Object", jsonvalue.Text(spelling))
				_, err := s.Create(toReader(onFunction, "billing", spellings[(i+1)%len(spellings)], "EXECUTE"))
				s.Refused(err, fault.AlreadyExists)
				s.Must(s.Delete(id, nil))
				s.Denies(t, "reader", "shop", "SELECT billing."+call)
			}
		}
		for _, absent := range []string{"look(int)", "look(text, nothing)", "public.look(text)", "look(text); DROP TABLE t; (1)", "look(,)", "look(\")"} {
			_, err := s.Create(toReader(onFunction, "billing", absent, "EXECUTE"))
			s.Refused(err, fault.InvalidRequest, "does not exist")
		}
	})
}

func TestColumnsAndTheirTableHaveAGrantEach(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, `CREATE TABLE people (id int, "Full name" text, salary int)`)
		columns := toReader(onColumn, "public", "people")
		columns["ColumnPrivileges"] = []any{dbstack.Model{"Privilege": "SELECT", "Columns": []string{"id", "Full name"}}}
		id := s.MustCreate(columns)
		whole := s.MustCreate(toReader(onTable, "public", "people", "SELECT"))
		if listed := s.List(dbstack.Model{"Database": "shop", "Role": "reader"}); !slices.Equal(listed, []string{id, whole}) {
			t.Errorf("listed %q", listed)
		}
		s.Must(s.Delete(whole, nil))
		s.Allows(t, "reader", "shop", `SELECT id, "Full name" FROM people`)
		s.Denies(t, "reader", "shop", "SELECT salary FROM people")

		misspelt := toReader(onColumn, "public", "people")
		misspelt["ColumnPrivileges"] = []any{dbstack.Model{"Privilege": "SELECT", "Columns": []string{"ID"}}}
		s.Refused(s.Update(id, columns, misspelt), fault.InvalidRequest, `column "ID"`)
		s.Must(s.Delete(id, nil))
		s.Denies(t, "reader", "shop", "SELECT id FROM people")
	})
}

func TestTypes(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC", "CREATE TYPE mood AS ENUM ('ok')", "CREATE TABLE people ()", "CREATE TYPE span AS RANGE (subtype = int)")
		s.Denies(t, "reader", "shop", "CREATE TEMPORARY TABLE t (m mood)")
		id := s.MustCreate(toReader(onType, "public", "*", "USAGE"))
		s.Allows(t, "owner", "shop", "CREATE DOMAIN cents AS int")
		s.Allows(t, "reader", "shop", "CREATE TEMPORARY TABLE t (m mood, c cents)")
		s.Reads(id, "Privileges", `["USAGE"]`)
		s.Must(s.Delete(id, nil))
		s.Denies(t, "reader", "shop", "CREATE TEMPORARY TABLE t (c cents)")
	})
}

func TestListWarnsOfWhatItCannotReturn(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader")
		s.Exec(t, "", "CREATE DATABASE closed", "REVOKE ALL ON DATABASE closed FROM PUBLIC")
		s.List(nil)
		for _, warning := range []string{`every schema, which no grant can hold" database=shop role=reader`, `cannot connect to" database=closed`} {
			if !strings.Contains(s.Shown(), warning) {
				t.Errorf("List did not warn of %s:\n%s", warning, s.Shown())
			}
		}
	})
}
