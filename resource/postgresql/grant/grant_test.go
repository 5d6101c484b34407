package grant

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type props = dbstack.Model

// on is a grant to reader in the database shop, within its public schema where that applies.
func on(objectType, object string, privileges ...any) props {
	m := props{"Server": "main", "Role": "reader", "Database": "shop", "ObjectType": objectType, "Privileges": privileges}
	if objectType != onDatabase {
		m["Schema"] = "public"
	}
	if object != "" {
		m["Object"] = object
	}
	return m
}

func with(m props, property string, value any) props {
	m = jsonvalue.Without(m)
	m[property] = value
	return m
}

func TestBadInputNamesItsFix(t *testing.T) {
	orders := on(onTable, "orders", "SELECT")
	for want, m := range map[string]props{
		"would read back as SELECT":         on(onTable, "orders", "select"),
		"would read back as [ALL]":          on(onSchema, "", "USAGE", "CREATE"),
		"cannot be granted on a database":   on(onDatabase, "", "SELECT"),
		"choose from EXECUTE":               on(onFunction, "*", "ALL"),
		"needs the function's argument":     on(onFunction, "add", "EXECUTE"),
		"* for all present and future":      on(onTable, "", "SELECT"),
		"such as public":                    jsonvalue.Without(orders, "Schema"),
		"no meaning with ObjectType SCHEMA": on(onSchema, "orders", "USAGE"),
		"only where Object is *":            with(orders, "FutureObjectsOf", "migrator"),
		"is the Role itself":                with(on(onTable, "*", "SELECT"), "FutureObjectsOf", "reader"),
		"would read back as PUBLIC":         with(orders, "Role", "public"),
		"cannot be given to PUBLIC":         with(with(orders, "Role", "PUBLIC"), "GrantOption", true),
		"takes 64 bytes":                    on(onTable, strings.Repeat("t", 64), "SELECT"),
	} {
		if _, problems := Type.Check(m); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%v: got %v, want %q", m, problems, want)
		}
	}
}

func TestCosts(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		id := s.MustCreate(on(onTable, "*", "SELECT"))
		s.Costs("create", dbstack.Cost{Connections: 2, RoundTrips: 9, Callbacks: 1})
		s.Reads(id, "Privileges", `["SELECT"]`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.Allows(t, "owner", "shop", `DO $$ BEGIN FOR i IN 1..100 LOOP EXECUTE format('CREATE TABLE t%s ()', i); END LOOP; END $$`)
		s.Reads(id, "Privileges", `["SELECT"]`)
		s.Costs("read of 100 tables", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.Must(s.Update(id, on(onTable, "*", "SELECT"), on(onTable, "*", "INSERT")))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 8})
		s.MustNotWrite(id, on(onTable, "*", "INSERT"))
		s.Spent()
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 8})
	})
}

func TestEachGrantOpensWhatItNamesAndNoMore(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE app_t (id serial)", `CREATE TABLE "appXt" (id int)`, "CREATE PROCEDURE tidy(n int) BEGIN ATOMIC END",
			"CREATE PROCEDURE tidy() BEGIN ATOMIC END", "REVOKE ALL ON ALL ROUTINES IN SCHEMA public FROM PUBLIC")
		for _, test := range []struct {
			grant            props
			opens, stillShut string
		}{
			{on(onDatabase, "", "ALL"), "CREATE SCHEMA mine; DROP SCHEMA mine", "CREATE TABLE mine ()"},
			{on(onSchema, "", "ALL"), "CREATE TABLE mine (); DROP TABLE mine", "CREATE SCHEMA mine"},
			{on(onTable, "app_t", "SELECT"), "TABLE app_t", `TABLE "appXt"`},
			{on(onTable, "app_t", "ALL"), "INSERT INTO app_t VALUES (1); TRUNCATE app_t", "INSERT INTO app_t DEFAULT VALUES"},
			{on(onSequence, "*", "USAGE"), "SELECT nextval('app_t_id_seq')", "SELECT setval('app_t_id_seq', 9)"},
			{on(onFunction, "tidy(integer)", "EXECUTE"), "CALL tidy(1)", "CALL tidy()"},
			{on(onFunction, "*", "EXECUTE"), "CALL tidy()", "TABLE app_t"},
		} {
			id := s.MustCreate(test.grant)
			s.Allows(t, "reader", "shop", test.opens)
			s.Denies(t, "reader", "shop", test.stillShut)
			s.Denies(t, "Reader", "shop", test.opens)
			if got := s.List(props{"Role": "reader", "Database": "shop"}); !slices.Equal(got, []string{id}) {
				t.Errorf("listed %q, want only %s", got, id)
			}
			s.Must(s.Delete(id, nil))
			s.Denies(t, "reader", "shop", test.opens)
		}
	})
}

func TestAllTablesCoversPresentAndFutureOnes(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		m := on(onTable, "*", "SELECT")
		id := s.MustCreate(m)
		s.Reads(id, "Privileges", `["SELECT"]`)
		s.Allows(t, "owner", "shop", "CREATE TABLE later ()")
		s.Allows(t, "reader", "shop", "TABLE later")

		// Another creator's objects are drift until the next update.
		s.Allows(t, "migrator", "shop", "CREATE VIEW v AS SELECT 1", "CREATE MATERIALIZED VIEW mv AS SELECT 1", "CREATE TABLE parts (n int) PARTITION BY LIST (n)")
		s.Reads(id, "Privileges", `["SELECT (on some objects)"]`)
		s.Must(s.Update(id, m, m))
		s.Allows(t, "reader", "shop", "TABLE v", "TABLE mv", "TABLE parts")

		// Neither the role's own tables nor an extension's are in the scope.
		s.Exec(t, "shop", "CREATE TABLE own ()", "ALTER TABLE own OWNER TO reader", "CREATE TABLE brought ()", "ALTER EXTENSION plpgsql ADD TABLE brought")
		s.Reads(id, "Privileges", `["SELECT"]`)
		s.Must(s.Delete(id, nil))
		s.Allows(t, "reader", "shop", "TABLE own")
		if left := privilegesIn(t, s.Server); len(left) != 1 {
			t.Errorf("besides migrator's CREATE, there is %q", left)
		}
	})
}

func TestFutureObjectsFollowTheDatabasesOwner(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		m := on(onTable, "*", "SELECT")
		id := s.MustCreate(m)
		s.Exec(t, "", "ALTER DATABASE shop OWNER TO migrator")
		s.Reads(id, "Privileges", `["SELECT (on some objects)"]`)
		s.Must(s.Update(id, m, m))
		s.Allows(t, "migrator", "shop", "CREATE TABLE later ()")
		s.Allows(t, "reader", "shop", "TABLE later")
		s.Exec(t, "", "ALTER DATABASE shop OWNER TO owner")
		s.Must(s.Delete(id, nil))
		s.AsAdmin(t, "", "DROP ROLE reader")
	})
}

func TestOverlappingGrantsAreRefused(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		one, every := on(onTable, "orders", "INSERT"), on(onTable, "*", "SELECT")
		for _, pair := range [][2]props{{one, every}, {every, one}, {every, with(every, "FutureObjectsOf", "migrator")}} {
			id := s.MustCreate(pair[0])
			shown, err := s.Create(pair[1])
			s.Refused(err, fault.AlreadyExists, "may not overlap")
			s.Refused(s.Delete(shown, pair[1]), fault.NotFound)
			s.Must(s.Delete(id, nil))
		}

		// In one stack, both pass their first look before either acts.
		var failures [2]error
		var both sync.WaitGroup
		for i, m := range []props{one, every} {
			both.Go(func() { _, failures[i] = s.Create(m) })
		}
		both.Wait()
		if fault.Is(failures[0], fault.AlreadyExists) == fault.Is(failures[1], fault.AlreadyExists) {
			t.Errorf("got %v, want one AlreadyExists", failures)
		}
	})
}

func TestWhatCannotBeGrantedOnIsRefusedAndShowsNoId(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		for want, m := range map[string]props{
			`the database "absent" does not exist`:  with(on(onDatabase, "", "CONNECT"), "Database", "absent"),
			`the database "missing" does not exist`: with(on(onSchema, "", "USAGE"), "Database", "missing"),
			`has no schema "absent"`:                with(on(onTable, "*", "SELECT"), "Schema", "absent"),
			`the table "Orders" in`:                 on(onTable, "Orders", "SELECT"),
			`the sequence "orders" in`:              on(onSequence, "orders", "USAGE"),
			"check its argument types":              on(onFunction, "add(int)", "EXECUTE"),
			`the role "absent" does not exist`:      with(on(onTable, "orders", "SELECT"), "Role", "absent"),
			`the role "nobody" does not exist`:      with(on(onTable, "*", "SELECT"), "FutureObjectsOf", "nobody"),
			`"owner" owns the table`:                with(on(onTable, "orders", "SELECT"), "Role", "owner"),
			`"owner" owns the database "shop"`:      with(on(onDatabase, "", "CONNECT"), "Role", "owner"),
			"or set FutureObjectsOf":                with(on(onTable, "*", "SELECT"), "Role", "owner"),
		} {
			id, err := s.Create(m)
			if s.Refused(err, fault.InvalidRequest, want); id != "" {
				t.Errorf("%s was shown", id)
			}
		}
	})
}

func TestAGranteeThatBecameTheOwnerIsNotLockedOut(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		id := s.MustCreate(on(onTable, "orders", "SELECT"))
		s.Exec(t, "shop", "ALTER TABLE orders OWNER TO reader")
		s.Refused(s.Delete(id, nil), fault.NotFound)
		s.Allows(t, "reader", "shop", "TABLE orders")
	})
}

func TestEarlierPrivilegesAreLeftAloneAndCanBeImported(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		// These are in no ACL yet: they are what a NULL one stands for.
		const id = "postgresql-grant:v1:main:PUBLIC:shop:DATABASE:::"
		m := with(on(onDatabase, "", "CONNECT"), "Role", "PUBLIC")
		shown, err := s.Create(m)
		s.Refused(err, fault.AlreadyExists, id)
		s.Refused(s.Delete(shown, m), fault.NotFound)
		s.Reads(id, "Privileges", `["CONNECT","TEMPORARY"]`)
		s.Must(s.Update(id, m, m))
		s.Denies(t, "reader", "shop", "CREATE TEMPORARY TABLE t ()")

		// What a role has through PUBLIC is not its own grant.
		s.MustCreate(on(onDatabase, "", "CONNECT"))
		s.Must(s.Delete(id, nil))
		s.Allows(t, "reader", "shop")
		s.Denies(t, "Reader", "shop")
	})
}

func TestAKeptPrivilegeIsNeverMissing(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		before := with(on(onTable, "*", "SELECT", "INSERT"), "GrantOption", true)
		id := s.MustCreate(before)
		s.Before = func(string) error {
			s.Allows(t, "reader", "shop", "TABLE orders")
			return nil
		}
		s.Must(s.Update(id, before, on(onTable, "*", "DELETE", "SELECT")))
		if strings.Contains(s.Said(), "REVOKE SELECT") || strings.Contains(s.Said(), "REVOKE INSERT, SELECT") {
			t.Error("SELECT was revoked")
		}
		s.Denies(t, "reader", "shop", "INSERT INTO orders DEFAULT VALUES")
	})
}

func TestGrantsBetweenOtherRolesAreNeverUndone(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()", "GRANT INSERT ON orders TO migrator WITH GRANT OPTION")
		id := s.MustCreate(with(on(onTable, "orders", "SELECT"), "GrantOption", true))
		s.Allows(t, "reader", "shop", `GRANT SELECT ON orders TO "Reader"`)
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "has passed these privileges on")
		s.Allows(t, "Reader", "shop", "TABLE orders")

		s.Allows(t, "migrator", "shop", "GRANT INSERT ON orders TO reader")
		s.Reads(id, "Privileges", `["INSERT (grant option missing)","SELECT"]`)
		s.Refused(s.Delete(id, nil), fault.AccessDenied, `INSERT on public.orders was granted by "migrator"`)
	})
}

func TestASuperusersTableNeedsTheGrantOption(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "RESET ROLE", "CREATE TABLE orders ()", "GRANT SELECT ON orders TO "+s.Admin.Name)
		_, err := s.Create(on(onTable, "orders", "SELECT"))
		s.Refused(err, fault.AccessDenied, "no privileges were granted", "none may be a superuser")
		s.Exec(t, "shop", "GRANT SELECT ON orders TO "+s.Admin.Name+" WITH GRANT OPTION")
		s.Must(s.Delete(s.MustCreate(on(onTable, "orders", "SELECT")), nil))
	})
}

func TestAllNeverGrowsToIncludeMaintain(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		all, more := on(onTable, "orders", "ALL"), on(onTable, "orders", "ALL", "MAINTAIN")
		id := s.MustCreate(all)
		s.Denies(t, "reader", "shop", "REINDEX TABLE orders")
		if s.Major() < 17 {
			s.Refused(s.Update(id, all, more), fault.InvalidRequest, "MAINTAIN needs PostgreSQL 17")
			return
		}
		s.Must(s.Update(id, all, more))
		s.Allows(t, "reader", "shop", "REINDEX TABLE orders")
	})
}

func TestFiftyGrantsAtOnce(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server, "CREATE TABLE orders ()")
		// Borrowing an owner's rights makes grants take turns by itself, so only the table keeps its owner.
		s.Exec(t, "", "ALTER DATABASE shop OWNER TO "+s.Admin.Name)
		s.AsAdmin(t, "", `DO $$ BEGIN FOR i IN 0..49 LOOP EXECUTE format('CREATE ROLE r%s', i); END LOOP; END $$`)
		kinds := []props{on(onDatabase, "", "CONNECT"), on(onSchema, "", "USAGE"), on(onTable, "orders", "SELECT"), on(onTable, "*", "SELECT")}
		var all sync.WaitGroup
		for i := range 50 {
			all.Go(func() {
				if _, err := s.Create(with(kinds[i%len(kinds)], "Role", fmt.Sprint("r", i))); err != nil {
					t.Errorf("grant %d: %v", i, err)
				}
			})
		}
		all.Wait()
		if got := len(s.List(props{"Database": "shop"})); got != 51 {
			t.Errorf("%d grants are listed, want these and migrator's", got)
		}
		if strings.Contains(s.Said(), "tuple concurrently") {
			t.Error("two of the grants collided")
		}
	})
}

func TestAwkwardNamesAreKeptExactly(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		r := rand.New(rand.NewPCG(9, 10))
		database := dbstack.AwkwardText(r)
		s.AsAdmin(t, "", "CREATE DATABASE "+postgresql.Ident(database))
		for range 6 {
			role, creator, space, table := dbstack.AwkwardText(r), dbstack.AwkwardText(r), dbstack.AwkwardText(r), dbstack.AwkwardText(r)
			quoted := postgresql.Ident(space) + "." + postgresql.Ident(table)
			s.AsAdmin(t, database, postgresqltest.Role(role), postgresqltest.Role(creator), "CREATE SCHEMA "+postgresql.Ident(space), "CREATE TABLE "+quoted+" ()")
			place := func(m props) props { return with(with(m, "Role", role), "Database", database) }
			s.MustCreate(place(on(onDatabase, "", "CONNECT")))
			s.MustCreate(with(place(on(onSchema, "", "USAGE")), "Schema", space))
			for _, m := range []props{on(onTable, table, "SELECT"), with(on(onTable, "*", "SELECT"), "FutureObjectsOf", creator)} {
				id := s.MustCreate(with(place(m), "Schema", space))
				s.Allows(t, role, database, "TABLE "+quoted)
				if !slices.Contains(s.List(props{"Role": role}), id) {
					t.Errorf("%s is not listed", id)
				}
				s.Must(s.Delete(id, nil))
				s.Denies(t, role, database, "TABLE "+quoted)
			}
		}
	})
}
