package grant

import (
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestPrivilegesOnColumnsOutliveThoseOnTheirTable(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, `CREATE TABLE orders ("Id" int, note text, card text)`,
			`GRANT SELECT ("Id") ON orders TO reader WITH GRANT OPTION`, "GRANT SELECT (note), UPDATE (note) ON orders TO reader")
		columns := func() []string {
			return s.Query(t, "shop", "SELECT attname, attacl::text FROM pg_attribute WHERE attrelid = 'orders'::regclass AND attnum > 0 ORDER BY 1")
		}
		before := columns()
		for _, object := range []string{"orders", "*"} {
			wide, narrow := with(on(onTable, object, "SELECT", "UPDATE"), "GrantOption", true), on(onTable, object, "SELECT")
			id := s.MustCreate(wide)
			s.Must(s.Update(id, wide, narrow))
			s.Allows(t, "reader", "shop", "UPDATE orders SET note = ''")
			s.Must(s.Delete(id, nil))
			s.Denies(t, "reader", "shop", "SELECT card FROM orders")
			if after := columns(); !slices.Equal(before, after) {
				t.Fatalf("the columns went from %q to %q", before, after)
			}
		}
	})
}

func TestAnUpdateNeverSpreadsAStrayGrantOption(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()", "CREATE TABLE cards ()")
		for _, test := range []struct{ object, byHand, option string }{
			{"*", "SELECT", "false"},
			{"orders", "INSERT", "false"},
			{"orders", "SELECT", "true"}, // It holds throughout, and the template does not mention it.
		} {
			m := on(onTable, test.object, "SELECT")
			id := s.MustCreate(m)
			s.Allows(t, "owner", "shop", "GRANT "+test.byHand+" ON orders TO reader WITH GRANT OPTION")
			s.Must(s.Update(id, m, m))
			s.Reads(id, "GrantOption", test.option)
			s.Must(s.Delete(id, nil))
		}
	})
}

func TestEachObjectIsGrantedByItsOwnOwner(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()", "GRANT SELECT ON orders TO migrator WITH GRANT OPTION",
			"SET ROLE migrator", "CREATE TABLE items ()", "GRANT SELECT ON items TO owner WITH GRANT OPTION")
		s.Must(s.Delete(s.MustCreate(on(onTable, "*", "SELECT")), nil))
	})
}

func TestAFormerOwnersTablesCanBeGrantedOn(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()", "REVOKE ALL ON SCHEMA public FROM PUBLIC", "GRANT USAGE ON SCHEMA public TO reader")
		s.Exec(t, "", "ALTER DATABASE shop OWNER TO migrator")
		for _, object := range []string{"orders", "*"} {
			id := s.MustCreate(on(onTable, object, "SELECT"))
			s.Allows(t, "reader", "shop", "TABLE orders")
			s.Must(s.Delete(id, nil))
		}
	})
}

func TestADatabasesDefaultRoleDoesNotReplaceTheAdmin(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "SET ROLE migrator", "CREATE TABLE items ()")
		s.AsAdmin(t, "", "GRANT owner TO CURRENT_USER", "ALTER DATABASE shop SET role = owner")
		s.Must(s.Delete(s.MustCreate(on(onTable, "items", "SELECT")), nil))
	})
}

func TestNonASCIINamesInADatabaseThatIsNotUTF8(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		s.AsAdmin(t, "", postgresqltest.Role("reader"), postgresqltest.Role("gérant"), postgresqltest.Role("rené"))
		s.Exec(t, "", `CREATE DATABASE "café" OWNER "gérant" TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'`)
		s.Allows(t, "gérant", "café", "SET client_encoding = UTF8", `CREATE TABLE "thé" ()`, "SET client_encoding = LATIN1", `GRANT USAGE ON SCHEMA public TO "rené"`)
		inCafe := func(m props) props { return with(m, "Database", "café") }
		for _, object := range []string{"thé", "*"} {
			id := s.MustCreate(inCafe(on(onTable, object, "SELECT")))
			s.Allows(t, "reader", "café", "SET client_encoding = UTF8", `TABLE "thé"`)
			if got := s.List(props{"Database": "café"}); !slices.Equal(got, []string{id}) {
				t.Errorf("listed %q, want only %s", got, id)
			}
			s.Must(s.Delete(id, nil))
		}

		for _, property := range []string{"Role", "FutureObjectsOf"} {
			_, err := s.Create(with(inCafe(on(onTable, "*", "SELECT")), property, "rené"))
			s.Refused(err, fault.InvalidRequest, "LATIN1", `"rené"`)
		}
		_, err := s.Read("postgresql-grant:v1:main:rené:café:SCHEMA:public::")
		s.Refused(err, fault.InvalidRequest, "LATIN1")
		s.MustCreate(with(inCafe(on(onDatabase, "", "CREATE")), "Role", "rené"))
		if got := s.List(props{"Role": "rené"}); !slices.Equal(got, []string{"postgresql-grant:v1:main:rené:café:DATABASE:::"}) {
			t.Errorf("listed %q", got)
		}
	})
}
