package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

const schemas = "FROM pg_namespace WHERE oid >= 16384"

func TestSuites(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.OpenShop(t, "migrator", "heir")
		s.Exec(t, "", postgresqltest.Role("filler")+" SUPERUSER")
		typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
			s.Exec(stage, "shop", append(s.Query(stage, "shop", "SELECT format('DROP SCHEMA %I CASCADE', nspname) "+schemas), `CREATE SCHEMA "Billing"`)...)
			return typetest.Vendor{
				Config: s.Config(),
				Inventory: func() []string {
					return append(s.Inventory(stage), s.Query(stage, "shop", "SELECT nspname, nspowner::regrole "+schemas)...)
				},
				Drift: map[string]func(typetest.Model){"Owner": func(typetest.Model) { s.Exec(stage, "shop", "ALTER SCHEMA billing OWNER TO heir") }},
				Fill: func(live typetest.Model) func() bool {
					table := postgresql.Ident(fmt.Sprint(live["Name"])) + ".invoices"
					if s.Try("filler", "shop", "CREATE TABLE "+table+" (id serial PRIMARY KEY, note text)") != nil {
						return nil
					}
					return func() bool { return s.Try("filler", "shop", "SELECT FROM "+table) == nil }
				},
				Random: func(r *rand.Rand, previous typetest.Model) typetest.Model {
					m := typetest.Model{"Server": "main", "Database": "shop", "Name": dbstack.AwkwardText(r)}
					if previous != nil {
						m["Name"] = previous["Name"]
					}
					dbstack.Maybe(r, m, "Owner", "migrator", "heir")
					dbstack.Maybe(r, m, "ForceDelete", true, false)
					return m
				},
			}
		}})
	})
}

var (
	billing = dbstack.Model{"Database": "shop", "Name": "Bill ing"}
	forced  = dbstack.Model{"ForceDelete": true}
)

// contents has something of most kinds, and depends on public, which is no reason to refuse.
const contents = `SET search_path = "Bill ing";
	CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN cents AS int CHECK (VALUE > 0); CREATE TYPE span AS RANGE (subtype = int);
	CREATE TABLE invoices (id serial PRIMARY KEY, customer int REFERENCES public.customers, note text, m mood DEFAULT 'ok', twice int GENERATED ALWAYS AS (id * 2) STORED);
	CREATE TABLE parts (id int GENERATED ALWAYS AS IDENTITY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parts DEFAULT; CREATE INDEX ON parts (id);
	CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
	CREATE TRIGGER touch BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION touch();
	CREATE POLICY own ON invoices USING (customer = 1); CREATE VIEW totals AS SELECT id FROM invoices; CREATE EXTENSION citext;
	ALTER DEFAULT PRIVILEGES IN SCHEMA "Bill ing" GRANT SELECT ON TABLES TO PUBLIC`

func TestDeleteTakesConsentAndNeverReachesAnotherSchema(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.OpenShop(t)
		id := s.MustCreate(billing)
		s.Reads(id, "Owner", `"owner"`)
		s.Allows(t, "owner", "shop", "CREATE TABLE customers (id int PRIMARY KEY)", contents)
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "invoices", "ForceDelete")

		for _, outside := range [][3]string{
			{`CREATE VIEW report AS SELECT id FROM "Bill ing".invoices`, "view public.report", "DROP VIEW report"},
			{`CREATE TABLE t (m "Bill ing".mood)`, "column m of table public.t", "DROP TABLE t"},
			{`CREATE TABLE t (m "Bill ing".citext[])`, "column m of table public.t", "DROP TABLE t"},
			{`CREATE TABLE t (i int REFERENCES "Bill ing".invoices)`, "constraint t_i_fkey", "DROP TABLE t"},
			{`CREATE TABLE t (i int DEFAULT nextval('"Bill ing".invoices_id_seq'))`, "default value for column i", "DROP TABLE t"},
			{`CREATE TABLE t PARTITION OF "Bill ing".parts FOR VALUES FROM (1) TO (2)`, "table public.t", "DROP TABLE t"},
			{`CREATE TABLE t () INHERITS ("Bill ing".invoices)`, "table public.t", "DROP TABLE t"},
			{`CREATE TRIGGER touch BEFORE INSERT ON customers FOR EACH ROW EXECUTE FUNCTION "Bill ing".touch()`, "trigger touch", "DROP TRIGGER touch ON customers"},
		} {
			s.Allows(t, "owner", "shop", outside[0])
			s.Refused(s.Delete(id, forced), fault.InvalidRequest, outside[1], "never reaches")
			s.Allows(t, "owner", "shop", outside[2])
		}

		// A view that comes between the look and the DROP.
		s.Before = func(sql string) error {
			if strings.Contains(sql, "DROP SCHEMA") {
				s.Before = nil
				s.Allows(t, "owner", "shop", `CREATE VIEW late AS SELECT id FROM "Bill ing".invoices`)
			}
			return nil
		}
		s.Refused(s.Delete(id, forced), fault.InvalidRequest, "view public.late")
		s.Allows(t, "owner", "shop", "DROP VIEW late")

		s.Spent()
		s.Must(s.Delete(id, forced))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 9})
		s.Allows(t, "owner", "shop", "SELECT FROM customers")
	})
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		_, err := s.Create(billing)
		s.Refused(err, fault.InvalidRequest, `the database "shop" does not exist`, "DatabaseName")
		s.OpenShop(t)
		_, err = s.Create(dbstack.Model{"Database": "shop", "Name": "billing", "Owner": "nobody"})
		s.Refused(err, fault.InvalidRequest, `the role "nobody" does not exist`)
		_, err = s.Create(dbstack.Model{"Database": "shop", "Name": "public"})
		s.Refused(err, fault.AlreadyExists, "postgresql-schema:v1:main:shop:public")
		s.Must(s.Update("postgresql-schema:v1:main:shop:public", dbstack.Model{}, dbstack.Model{"Database": "shop", "Name": "public", "Owner": "owner"}))
	})
}

func TestCosts(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.OpenShop(t)
		id := s.MustCreate(billing)
		s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 8})
		s.Reads(id, "SchemaName", `"Bill ing"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.MustNotWrite(id, billing)
		s.Costs("an update that changes nothing", dbstack.Cost{Connections: 1, RoundTrips: 5})
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 7})
	})
}
