package database

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type model = dbstack.Model

const shopID = "mysql-database:v1:main:shop"

func TestCosts(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		first, second := model{"Name": "shop"}, model{"Name": "shop", "Collation": "ascii_bin"}
		if id := s.MustCreate(first); id != shopID {
			t.Fatalf("the Id is %s", id)
		}
		if s.IsMariaDB() {
			s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 6})
		} else {
			s.Costs("create", dbstack.Cost{Connections: 2, RoundTrips: 8, Callbacks: 1})
		}
		s.Do(t, "CREATE DATABASE other", "CREATE TABLE other.a (id INT)")
		s.Reads(shopID, "DatabaseName", `"shop"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 3})
		s.Must(s.Update(shopID, first, second))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 5})
		s.MustNotWrite(shopID, second)
		s.Spent()
		s.Must(s.Delete(shopID, nil))
		polls := strings.Count(s.Said(), "processlist") // as many as the DROP takes to reach the guard
		s.Costs("delete", dbstack.Cost{Connections: 2, RoundTrips: 15 + polls})
	})
}

func TestWhatWouldReadBackDifferentlyIsRefusedOffline(t *testing.T) {
	for want, m := range map[string]model{
		"would read back as utf8mb3: write":     {"CharacterSet": "utf8"},
		"would read back as utf8mb4: write":     {"CharacterSet": "UTF8MB4"},
		"would read back as utf8mb3_unicode_ci": {"Collation": "utf8_unicode_ci"},
		"as in utf8mb4_uca1400_ai_ci":           {"Collation": "uca1400_ai_ci"},
		"not a collation of latin1":             {"CharacterSet": "latin1", "Collation": "utf8mb4_bin"},
		"ends in a space":                       {"Name": "shop "},
		"emoji":                                 {"Name": "shop🙂"},
		"64":                                    {"Name": strings.Repeat("a", 65)},
		"too long for the folder":               {"Name": strings.Repeat("-", 60)},
		"the server's own database":             {"Name": "MySQL"},
		"special meaning":                       {"Name": "#mysql50#shop"},
	} {
		if m["Server"] = "main"; m["Name"] == nil {
			m["Name"] = "shop"
		}
		if _, problems := Type.Check(m); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%v: got %v, want %q", m, problems, want)
		}
	}
}

func TestANameIsStoredExactlyOrRefused(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		r := rand.New(rand.NewPCG(3, 4))
		longest := []string{strings.Repeat("a", 64), strings.Repeat("я", 64), strings.Repeat("-", 51)}
		names := slices.Clone(longest)
		for range 25 {
			names = append(names, mysqltest.RiskyName(r))
		}
		for _, name := range names {
			id, err := s.Create(model{"Name": name})
			if err != nil && !slices.Contains(longest, name) {
				s.Refused(err, fault.InvalidRequest, "Name: ")
				continue
			}
			s.Must(err)
			if listed := s.List(nil); !slices.Equal(listed, []string{id}) || !slices.Contains(s.Query(t, "", "SHOW DATABASES"), name) {
				t.Errorf("%q is stored as %q", name, listed)
			}
			s.Must(s.Delete(id, nil))
		}
	})
}

func TestAnExistingDatabaseIsLeftAloneAndCanBeImported(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, "CREATE DATABASE shop COLLATE ascii_bin")
		before := s.Inventory(t)
		m := model{"Name": "shop", "CharacterSet": "ascii", "ForceDelete": true}
		id, err := s.Create(m)
		s.Refused(err, fault.AlreadyExists, shopID)
		s.Refused(s.Delete(id, m), fault.NotFound)

		// ALTER DATABASE with only the character set would reset the collation.
		s.Must(s.Update(shopID, model{"Name": "shop"}, m))
		s.Reads(shopID, "Collation", `"ascii_bin"`)
		s.Unchanged(t, before)

		_, err = s.Read("mysql-database:v1:main:SHOP")
		s.Refused(err, fault.NotFound)
	})
}

func TestMariaDBTellsALateRivalFromItsOwnWork(t *testing.T) {
	mysqltest.On(t, dbtest.DefaultMariaDB).Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Before = func(sql string) error {
			if strings.HasPrefix(sql, "CREATE DATABASE") {
				s.Do(t, "CREATE DATABASE shop")
			}
			return nil
		}
		id, err := s.Create(model{"Name": "shop"})
		if s.Refused(err, fault.AlreadyExists); id != "" {
			t.Errorf("a rollback would delete %s", id)
		}

		s.Before = nil
		s.MustCreate(model{"Name": "ours"})
		if comment := s.Query(t, "", "SELECT schema_comment FROM information_schema.schemata WHERE schema_name = 'ours'")[0]; !strings.HasPrefix(comment, "outboard_v1_") {
			t.Errorf("the stamp is %q", comment)
		}
	})
}

func TestTablesAreDroppedOnlyByForce(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(model{"Name": "shop"})
		s.Do(t, "CREATE TABLE shop.orders (id INT)")
		s.Must(s.Update(shopID, model{"Name": "shop"}, model{"Name": "shop", "CharacterSet": "ascii"}))
		for _, m := range []model{nil, {"ForceDelete": false}, {"ForceDelete": "maybe"}} {
			s.Refused(s.Delete(shopID, m), fault.InvalidRequest, "holds tables (orders)", "ForceDelete: true")
		}
		s.Do(t, "SELECT * FROM shop.orders")
		s.Must(s.Delete(shopID, model{"ForceDelete": true}))
		s.Unchanged(t, nil)
	})
}

func TestAnOpenTransactionDelaysTheDropButNotTheCall(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, "CREATE DATABASE shop", "CREATE TABLE shop.orders (id INT)")
		application, err := s.Login(s.Admin, "shop")
		s.Must(err)
		defer application.Close()
		_, err = application.Exec("BEGIN; INSERT INTO orders VALUES (1)")
		s.Must(err)
		s.Before = func(string) error {
			if strings.Contains(s.Shown(), "open transaction") {
				return application.Close()
			}
			return nil
		}
		s.Must(s.Delete(shopID, model{"ForceDelete": true}))
		if cost := s.Spent(); cost.Callbacks != 1 {
			t.Errorf("the delete took %+v", cost)
		}
	})
}

func TestAnUnknownCollationIsInvalid(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		_, err := s.Create(model{"Name": "shop", "Collation": "utf8mb4_klingon_ci"})
		s.Refused(err, fault.InvalidRequest, "utf8mb4_klingon_ci", "SHOW COLLATION")
		s.Unchanged(t, nil)
	})
}
