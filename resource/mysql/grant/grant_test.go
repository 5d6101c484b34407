package grant

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type model = dbstack.Model

const (
	databaseID = "mysql-grant:v1:main:shop_app:%25:shop_db:*"
	tableID    = "mysql-grant:v1:main:shop_app:%25:shop_db:orders"
)

func on(database, table string, privileges ...any) model {
	return model{"User": "shop_app", "Database": database, "Table": table, "Privileges": append([]any{}, privileges...)}
}

func with(m model, property string, value any) model {
	m[property] = value
	return m
}

func onColumns(privilege string, columns ...any) model {
	return with(on("shop_db", "orders"), "ColumnPrivileges", []any{model{"Privilege": privilege, "Columns": columns}})
}

func inShop(t *testing.T, test func(t *testing.T, s mysqltest.Bench)) {
	t.Helper()
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		test(t, s)
	})
}

func TestCosts(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		check := 0 // of what a GRANT stored
		if s.HasPartialRevokes() {
			check = 1
		}
		role := 0 // MariaDB spells a role unlike a user, so each connection asks which the grantee is
		if s.IsMariaDB() {
			role = 1
		}
		first, second := on("shop_db", "*", "SELECT", "DELETE"), on("shop_db", "*", "SELECT", "INSERT")
		if id := s.MustCreate(first); id != databaseID {
			t.Fatalf("the Id is %s", id)
		}
		s.Costs("create", dbstack.Cost{Connections: 2, RoundTrips: 9 + check + 2*role, Callbacks: 1})
		s.Must(s.Update(databaseID, first, second))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 8 + check + role})
		s.MustNotWrite(databaseID, second)
		s.Spent()
		s.MustCreate(onColumns("UPDATE", "id", "total"))
		s.Costs("create on columns", dbstack.Cost{Connections: 2, RoundTrips: 10 + 2*role, Callbacks: 1})
		for i := range 2 {
			s.Reads(databaseID, "Privileges", `["INSERT","SELECT"]`)
			s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 3 + role})
			s.Reads(tableID, "ColumnPrivileges", `[{"Columns":["id","total"],"Privilege":"UPDATE"}]`)
			s.Costs("read of columns", dbstack.Cost{Connections: 1, RoundTrips: 4 + role})
			s.Do(t, fmt.Sprintf("CREATE USER u%d; CREATE TABLE shop_db.t%[1]d (id INT); GRANT SELECT ON shop_db.t%[1]d TO u%[1]d, shop_app", i))
		}
		s.Must(s.Delete(databaseID, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 6 + role})
	})
}

func TestAGrantOpensWhatItNamesAndNothingElse(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		for _, c := range []struct {
			grant           model
			allowed, denied []string
		}{
			{on("shop_db", "*", "SELECT"), []string{"SELECT * FROM shop_db.cards"}, []string{"SELECT * FROM shopXdb.orders", "DELETE FROM shop_db.orders"}},
			{on("shop_db", "*", "ALL"), []string{"CREATE TABLE shop_db.t (id INT); DROP TABLE shop_db.t"}, []string{"CREATE DATABASE shopYdb", "GRANT SELECT ON shop_db.cards TO shopXapp"}},
			{on("shop_db", "orders", "ALL"), []string{"DELETE FROM shop_db.orders"}, []string{"SELECT * FROM shop_db.cards", "SELECT * FROM shopXdb.orders"}},
			{onColumns("SELECT", "id"), []string{"SELECT id FROM shop_db.orders"}, []string{"SELECT total FROM shop_db.orders"}},
			{on("*", "*", "PROCESS", "REPLICATION CLIENT"), []string{"SHOW ENGINE INNODB STATUS"}, []string{"SELECT * FROM shop_db.orders"}},
			{with(on("shop_db", "cards", "INSERT"), "GrantOption", true), []string{"GRANT INSERT ON shop_db.cards TO shopXapp"}, []string{"SELECT * FROM shop_db.cards"}},
		} {
			id := s.MustCreate(c.grant)
			s.Allows(t, "shop_app", c.allowed...)
			s.Denies(t, "shop_app", c.denied...)
			s.Must(s.Delete(id, nil))
			s.Denies(t, "shop_app", c.allowed...)
		}
		if said := s.Said(); strings.Contains(said, "GRANT ALL") || strings.Contains(said, "REVOKE ALL") || strings.Contains(said, "SHOW GRANTS") {
			t.Errorf("ALL or SHOW GRANTS is in %s", said)
		}
	})
}

func TestAllIsWhatMySQLMeansByIt(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, "GRANT ALL ON "+shopPattern(s.Server)+".* TO shop_app", "GRANT ALL ON shop_db.orders TO shop_app")
		want := `["ALL"]`
		if s.IsMariaDB() {
			want = `["ALL","DELETE HISTORY"]`
			s.Refused(s.Delete(databaseID, nil), fault.AccessDenied, "DELETE HISTORY")
		}
		s.Reads(databaseID, "Privileges", want)
		s.Reads(tableID, "Privileges", want)
	})
}

func TestSpellingsThatWouldReadBackDifferentlyAreRefusedOffline(t *testing.T) {
	var everything []any
	for _, name := range tableLevel().All {
		everything = append(everything, name)
	}
	twice := []any{model{"Privilege": "SELECT", "Columns": []any{"a"}}, model{"Privilege": "SELECT", "Columns": []any{"b"}}}
	for want, m := range map[string]model{
		"would read back as SELECT":             on("shop_db", "*", "select"),
		"would read back as [ALL]":              on("shop_db", "orders", everything...),
		"would read back as REPLICATION CLIENT": on("*", "*", "BINLOG MONITOR"),
		"ALL on the whole server":               on("*", "*", "ALL"),
		"USAGE means no privilege":              on("shop_db", "*", "USAGE"),
		"write GrantOption: true":               on("shop_db", "*", "GRANT OPTION"),
		"at least one privilege":                on("shop_db", "*"),
		"cannot be granted on a database":       on("shop_db", "*", "PROCESS"),
		"cannot be granted on a table":          on("shop_db", "orders", "SELECT ON *.* TO x -- "),
		"needs the name of its database":        on("*", "orders", "SELECT"),
		"needs the name of a table":             with(onColumns("SELECT", "id"), "Table", "*"),
		"adds nothing":                          with(onColumns("SELECT", "id"), "Privileges", []any{"ALL"}),
		"join their Columns":                    with(on("shop_db", "orders"), "ColumnPrivileges", twice),
	} {
		if _, problems := Type.Check(with(m, "Server", "main")); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%v: got %v, want %q", m, problems, want)
		}
	}
}

func TestWhatIsMissingIsNamedBeforeAnIdIsShown(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		long := strings.Repeat("a_", 25)
		s.Do(t, "CREATE DATABASE "+long)
		before := s.Inventory(t)
		refusals := map[string]model{
			"has no database `ghost`":           on("ghost", "*", "SELECT"),
			"has no table `shop_db`.`ghost`":    on("shop_db", "ghost", "CREATE"),
			"has no column `ghost`":             onColumns("SELECT", "ghost"),
			"would read back as Note":           onColumns("SELECT", "note"),
			"has no user `shop_app`@`10.0.0.1`": with(on("shop_db", "*", "SELECT"), "Host", "10.0.0.1"),
		}
		if !s.HasPartialRevokes() {
			refusals["makes it 75 characters long"] = on(long, "*", "SELECT")
		}
		if !s.IsMariaDB() {
			refusals["only on MariaDB"] = on("shop_db", "*", "DELETE HISTORY")
		}
		for want, m := range refusals {
			id, err := s.Create(m)
			if s.Refused(err, fault.InvalidRequest, want); id != "" {
				t.Errorf("%v showed %s", m, id)
			}
		}
		s.Unchanged(t, before)
	})
}

func TestAGrantNeverMakesItsUser(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.Before = func(sql string) error {
			if strings.HasPrefix(sql, "GRANT") {
				s.Do(t, "DROP USER shop_app")
			}
			return nil
		}
		_, err := s.Create(on("shop_db", "*", "SELECT"))
		s.Refused(err, fault.InvalidRequest, "the user does not exist")
		if users := s.Query(t, "", "SELECT Host FROM mysql.user WHERE User = 'shop_app'"); len(users) > 0 {
			t.Error("GRANT made a user without a password")
		}
	})
}

func TestAKeptPrivilegeNeverLapses(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		for _, steps := range [][]model{
			{on("shop_db", "*", "SELECT", "DELETE"), on("shop_db", "*", "SELECT", "INSERT"), on("shop_db", "*", "ALL"), on("shop_db", "*", "SELECT")},
			{onColumns("SELECT", "id", "total"), onColumns("SELECT", "id", "Note"), on("shop_db", "orders", "SELECT"), on("shop_db", "orders", "ALL")},
		} {
			id := s.MustCreate(steps[0])
			s.Before = func(string) error {
				s.Allows(t, "shop_app", "SELECT id FROM shop_db.orders")
				return nil
			}
			for i := 1; i < len(steps); i++ {
				s.Must(s.Update(id, steps[i-1], steps[i]))
			}
			s.Before = nil
			s.Must(s.Delete(id, nil))
		}
	})
}

func TestNarrowingToColumnsSurvivesABreakAtAnyStatement(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		wide, narrow := on("shop_db", "orders", "SELECT"), onColumns("SELECT", "id")
		s.MustCreate(wide)
		for breakAt := 1; breakAt <= 4; breakAt++ {
			writes := 0
			s.Before = func(sql string) error {
				if strings.HasPrefix(sql, "GRANT") || strings.HasPrefix(sql, "REVOKE") {
					if writes++; writes == breakAt {
						return errors.New("cut")
					}
				}
				return nil
			}
			s.Must(s.Update(tableID, wide, narrow))
			s.Before = nil
			s.Reads(tableID, "Privileges", "[]")
			s.Allows(t, "shop_app", "SELECT id FROM shop_db.orders")
			s.Denies(t, "shop_app", "SELECT total FROM shop_db.orders")
			s.Must(s.Update(tableID, narrow, wide))
		}
	})
}

func TestAGrantMadeByHandIsLeftAloneAndCanBeImported(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		empty := s.Inventory(t)
		s.Do(t, "GRANT SELECT, DROP ON shop_db.* TO shop_app WITH GRANT OPTION", "GRANT SELECT (NOTE, ID) ON shop_db.orders TO shop_app")
		before := s.Inventory(t)
		for _, m := range []model{on("shop_db", "*", "INSERT"), on("shop_db", "orders", "INSERT")} {
			id, err := s.Create(m)
			s.Refused(err, fault.AlreadyExists, "import it")
			s.Refused(s.Delete(id, m), fault.NotFound)
		}
		s.Unchanged(t, before)
		if listed := s.List(nil); !slices.Contains(listed, databaseID) || !slices.Contains(listed, tableID) {
			t.Errorf("the list is %q", listed)
		}
		s.Reads(databaseID, "Privileges", `["DROP","SELECT"]`)
		s.Reads(tableID, "ColumnPrivileges", `[{"Columns":["Note","id"],"Privilege":"SELECT"}]`)

		// The first update closes the wildcard, and keeps what the template does not mention.
		s.Must(s.Update(databaseID, nil, on("shop_db", "*", "SELECT")))
		s.Reads(databaseID, "GrantOption", "true")
		s.Denies(t, "shop_app", "SELECT * FROM shopXdb.orders")
		s.Must(s.Update(tableID, nil, onColumns("SELECT", "Note", "total")))

		s.Do(t, "GRANT INSERT ON shop_db.* TO shop_app")
		s.Must(s.Delete(databaseID, nil))
		s.Must(s.Delete(tableID, nil))
		s.Unchanged(t, empty)
	})
}

func TestAGrantOutlivesItsObjectAndCanStillBeDeleted(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(with(on("shop_db", "*", "SELECT"), "GrantOption", true))
		s.MustCreate(with(onColumns("SELECT", "id"), "Privileges", []any{"INSERT"}))
		s.Do(t, "DROP DATABASE shop_db", "REVOKE SELECT ON "+shopPattern(s.Server)+".* FROM shop_app")
		s.Reads(databaseID, "Privileges", "[]")
		s.Reads(databaseID, "GrantOption", "true")
		s.Must(s.Delete(databaseID, nil))
		s.Must(s.Delete(tableID, nil))
		if grants := s.Query(t, "", "SHOW GRANTS FOR shop_app"); len(grants) != 1 {
			t.Errorf("left behind: %q", grants)
		}
	})
}

func TestAGrantNeverHidesWhatAPatternGives(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, "GRANT SELECT, DELETE ON `shop\\_%`.* TO shop_app", "GRANT DROP ON `other%`.* TO shop_app")
		before := s.Inventory(t)
		if !s.HasPartialRevokes() { // There a pattern gives nothing.
			_, err := s.Create(on("shop_db", "*", "SELECT"))
			s.Refused(err, fault.InvalidRequest, "has DELETE on `shop_db`", "`shop\\_%`")
			s.Allows(t, "shop_app", "DELETE FROM shop_db.orders")
		}
		s.Must(s.Delete(s.MustCreate(on("shop_db", "*", "SELECT", "DELETE", "INSERT")), nil))
		s.Unchanged(t, before)
	})
}

func TestTheServersOwnGrantsAreNeitherListedNorRevoked(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.Refused(s.Delete("mysql-grant:v1:main:root:localhost:*:*", nil), fault.InvalidRequest, "belongs to the server")
		if listed := s.List(nil); !slices.Equal(listed, []string{"mysql-grant:v1:main:superuser:%25:*:*"}) {
			t.Errorf("the list is %q", listed)
		}
	})
}

func TestAPatternIsNotMistakenForANameThatLooksLikeIt(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, "CREATE DATABASE `shop\\_db`")
		lookAlike := s.MustCreate(on(`shop\_db`, "*", "INSERT"))
		s.MustCreate(on("shop_db", "*", "SELECT"))
		s.Must(s.Update(databaseID, nil, on("shop_db", "*", "SELECT", "DROP")))
		s.Reads(lookAlike, "Privileges", `["INSERT"]`)
		s.Must(s.Delete(lookAlike, nil))
		s.Allows(t, "shop_app", "SELECT * FROM shop_db.orders")
	})
}

func TestAwkwardNamesOpenTheirOwnObjects(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		r := rand.New(rand.NewPCG(7, 8))
		for range 12 {
			user, database, table, column := mysqltest.AwkwardName(r), mysqltest.AwkwardName(r), mysqltest.AwkwardName(r), mysqltest.AwkwardName(r)
			object := mysqltest.Quote(database) + "." + mysqltest.Quote(table)
			s.Do(t, mysqltest.User(user), "CREATE DATABASE "+mysqltest.Quote(database), "CREATE TABLE "+object+" ("+mysqltest.Quote(column)+" INT)")
			key := func(m model) model { return with(with(m, "User", user), "Database", database) }
			for statement, m := range map[string]model{
				"DELETE FROM " + object:                                 key(on("", "*", "DELETE")),
				"SELECT " + mysqltest.Quote(column) + " FROM " + object: key(with(onColumns("SELECT", column), "Table", table)),
			} {
				id := s.MustCreate(m)
				if s.Allows(t, user, statement); !slices.Contains(s.List(nil), id) {
					t.Errorf("%s is not listed", id)
				}
				s.Must(s.Delete(id, nil))
				s.Denies(t, user, statement)
			}
			s.Keep(t)
		}
	})
}

func TestAUserNamedLikeAKeywordIsOnlyThatUser(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		for _, name := range []string{"public", "CURRENT_USER", "NONE"} {
			s.Do(t, "CREATE USER "+mysqltest.Quote(name)+"@'%' IDENTIFIED BY '"+mysqltest.Password+"'")
			s.MustCreate(with(on("shop_db", "*", "SELECT"), "User", name))
			s.Allows(t, name, "SELECT * FROM shop_db.orders")
			s.Denies(t, "shop_app", "SELECT * FROM shop_db.orders")
		}
	})
}

func TestFiftyGrantsAtOnce(t *testing.T) {
	inShop(t, func(t *testing.T, s mysqltest.Bench) {
		var databases []string
		for i := range 50 {
			databases = append(databases, fmt.Sprint("CREATE DATABASE d", i))
		}
		s.Do(t, databases...)
		var all sync.WaitGroup
		for i := range databases {
			all.Go(func() {
				if _, err := s.Create(on(fmt.Sprint("d", i), "*", "SELECT")); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if grants := s.Query(t, "", "SHOW GRANTS FOR shop_app"); len(grants) != 1+len(databases) {
			t.Errorf("the user has %q", grants)
		}
	})
}
