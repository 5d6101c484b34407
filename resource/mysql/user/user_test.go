package user

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const appID = "mysql-user:v1:main:app:%25"

// app returns a user's properties, changed by pairs of name and value. Nil removes one.
func app(pairs ...any) dbstack.Model {
	m := dbstack.Model{"Name": "app", "Password": mysqltest.Password}
	for pair := range slices.Chunk(pairs, 2) {
		if m[pair[0].(string)] = pair[1]; pair[1] == nil {
			delete(m, pair[0].(string))
		}
	}
	return m
}

func TestCosts(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		if id := s.MustCreate(app()); id != appID {
			t.Fatalf("the Id is %s", id)
		}
		if s.IsMariaDB() {
			s.Costs("create", dbstack.Cost{Connections: 2, RoundTrips: 8, Callbacks: 1})
		} else {
			s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 6})
		}
		for i := range 2 {
			s.Reads(appID, "UserName", `"app"`)
			s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 4})
			s.Do(t, fmt.Sprintf("CREATE USER a%d, b%[1]d, c%[1]d ACCOUNT LOCK", i))
		}
		s.Must(s.Update(appID, app(), app("Locked", false)))
		s.Costs("an update that changes nothing", dbstack.Cost{Connections: 1, RoundTrips: 5})
		s.Must(s.Update(appID, app(), app("Password", "another", "Locked", true)))
		s.Costs("update", dbstack.Cost{Connections: 1, RoundTrips: 6})
		s.Must(s.Delete(appID, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 6})
	})
}

func TestSettingsTakeEffect(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		current := app()
		s.MustCreate(current)
		change := func(next dbstack.Model, password string, want ...int) {
			t.Helper()
			s.Must(s.Update(appID, current, next))
			current = next
			if err := s.Try("app", password); !slices.Contains(want, mysqltest.Number(err)) {
				t.Errorf("with %v, a plain login gave %v, want error %d", next, err, want)
			}
		}
		change(app("Locked", true), mysqltest.Password, 3118, 4151)
		change(app("RequireTls", true), mysqltest.Password, 1045)
		secure, err := s.LoginTLS(dbtest.Account{Name: "app", Password: mysqltest.Password}, "")
		s.Must(err)
		secure.Close()
		change(app("Password", "rotated"), mysqltest.Password, 1045)
		change(app("Password", nil), "rotated", 0)

		s.MustCreate(app("Name", "limited", "MaxConnections", 1))
		only, err := s.Login(dbtest.Account{Name: "limited", Password: mysqltest.Password}, "")
		s.Must(err)
		defer only.Close()
		if err := s.Try("limited", mysqltest.Password); mysqltest.Number(err) != 1226 {
			t.Errorf("a second connection gave %v", err)
		}
	})
}

func TestAwkwardNamesAndPasswordsLogInOrAreRefused(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		r := rand.New(rand.NewPCG(5, 6))
		made := 0
		for i := range 40 {
			// The connection's own mode must decide how a literal is read, whatever the server's is.
			s.Do(t, "SET GLOBAL sql_mode = "+[]string{"'ANSI,NO_BACKSLASH_ESCAPES'", "DEFAULT"}[i%2])
			name, first, second := mysqltest.RiskyName(r), dbstack.AwkwardText(r), dbstack.AwkwardText(r)+`\`
			id, err := s.Create(app("Name", name, "Password", first))
			if err != nil {
				s.Refused(err, fault.InvalidRequest, "Name: ")
				continue
			}
			made++
			if err := s.Try(name, first); err != nil || !slices.Contains(s.List(nil), id) {
				t.Errorf("%q with %q: %v", name, first, err)
			}
			s.Must(s.Update(id, app("Name", name, "Password", first), app("Name", name, "Password", second)))
			if err := s.Try(name, second); err != nil {
				t.Errorf("%q with %q: %v", name, second, err)
			}
			s.Must(s.Delete(id, nil))
			if shown := s.Shown(); strings.Contains(shown, first) || strings.Contains(shown, second) {
				t.Errorf("a password is in %s", shown)
			}
		}
		if s.Unchanged(t, nil); made < 10 {
			t.Errorf("only %d names were accepted", made)
		}
	})
}

func TestRefusalsComeBeforeAnythingIsMade(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		refusals := map[string]dbstack.Model{
			"needs a Password":              app("Password", nil),
			"Password: ":                    app("Password", ""),
			"NUL":                           app("Password", "pass\x00word"),
			"keep one of the two":           app("IamAuthentication", true),
			"would read back as db.example": app("Host", "DB.example"),
			"Host: ":                        app("Host", ""),
			"ends in a space":               app("Name", "app "),
			"belongs to the server":         app("Name", "rdsadmin"),
		}
		long := app("Name", strings.Repeat("n", 33))
		if s.IsMariaDB() {
			s.Must(s.Delete(s.MustCreate(long), nil))
		} else {
			refusals["MySQL allows 32"], refusals["256 bytes"] = long, app("Password", strings.Repeat("p", 257))
		}
		for want, m := range refusals {
			_, err := s.Create(m)
			s.Refused(err, fault.InvalidRequest, want)
		}
		if strings.Count(s.Said(), "CREATE USER") > 1 {
			t.Errorf("the server was asked: %s", s.Said())
		}
		s.Unchanged(t, nil)
	})
}

func TestAnExistingUserIsLeftAloneAndCanBeImported(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Do(t, mysqltest.User("app")+" WITH MAX_USER_CONNECTIONS 9")
		id, err := s.Create(app("Password", "usurper"))
		s.Refused(err, fault.AlreadyExists, appID)
		s.Refused(s.Delete(id, app()), fault.NotFound)
		s.Must(s.Update(appID, app("Password", nil), app("Password", nil, "Locked", false)))
		s.Reads(appID, "MaxConnections", "9")
		s.Allows(t, "app")

		s.MustCreate(app("Name", "App"))
	})
}

func TestALateRivalKeepsItsUser(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Before = func(sql string) error {
			if strings.HasPrefix(sql, "CREATE USER") {
				s.Do(t, mysqltest.User("app"))
			}
			return nil
		}
		id, err := s.Create(app("Password", "usurper"))
		if s.Refused(err, fault.AlreadyExists); id != "" && !s.IsMariaDB() {
			t.Errorf("a rollback would delete %s", id)
		}
		s.Allows(t, "app")
	})
}

func TestMySQLStampsAUser(t *testing.T) {
	mysqltest.On(t, dbtest.DefaultMySQL).Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(app("Name", "ours"))
		if stamp := s.Query(t, "", "SELECT attribute FROM information_schema.user_attributes WHERE user = 'ours'")[0]; !strings.HasPrefix(stamp, `{"outboard": "outboard_v1_`) {
			t.Errorf("the stamp is %q", stamp)
		}
	})
}

func TestIAM(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		iam := app("Password", nil, "IamAuthentication", true)
		_, err := s.Create(iam)
		s.Refused(err, fault.InvalidRequest, "only on RDS")
		s.MustCreate(app())
		s.Refused(s.Update(appID, app(), iam), fault.InvalidRequest, "only on RDS")
		for _, verb := range []string{"CREATE", "ALTER"} {
			if want := verb + " USER `app`@`%` IDENTIFIED WITH AWSAuthenticationPlugin AS 'RDS'"; !strings.Contains(s.Said(), want) {
				t.Errorf("%s was not sent", want)
			}
		}
		s.Allows(t, "app")

		pretendIAM(t, s.Server, "app")
		s.Reads(appID, "IamAuthentication", "true")
		s.Must(s.Update(appID, iam, iam))
		s.Refused(s.Update(appID, iam, app("Password", nil)), fault.InvalidRequest, "give a Password")
		s.Must(s.Update(appID, iam, app()))
		s.Allows(t, "app", "SELECT 1")
	})
}

func TestAClearedPasswordIsSetAgain(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(app())
		s.Do(t, "ALTER USER app IDENTIFIED BY ''")
		s.Must(s.Update(appID, app(), app()))
		s.Allows(t, "app")
	})
}

func TestMariaDBGetsAHashUnlessItMustSeeThePassword(t *testing.T) {
	server := mysqltest.On(t, dbtest.DefaultMariaDB)
	server.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(app())
		if s.Allows(t, "app"); strings.Contains(s.Said(), mysqltest.Password) {
			t.Errorf("the server's log would show the password: %s", s.Said())
		}

		s.Do(t, "INSTALL SONAME 'auth_ed25519'", "ALTER USER app IDENTIFIED VIA ed25519 USING PASSWORD('old')")
		s.Must(s.Update(appID, app("Password", "old"), app()))
		if s.Allows(t, "app"); !strings.Contains(fmt.Sprint(s.Inventory(t)), "ed25519") {
			t.Errorf("the user lost its plugin: %s", s.Inventory(t))
		}

		s.Do(t, "INSTALL SONAME 'simple_password_check'")
		defer s.Do(t, "UNINSTALL SONAME 'simple_password_check'")
		_, err := s.Create(app("Name", "checked", "Password", "weakling"))
		s.Refused(err, fault.InvalidRequest, "the server's policy")
		s.MustCreate(app("Name", "checked", "Password", "Str0ng-enough"))
		s.Must(s.Try("checked", "Str0ng-enough"))
		const id = "mysql-user:v1:main:checked:%25"
		s.Refused(s.Update(id, nil, app("Name", "checked", "Password", "weakling")), fault.InvalidRequest, "the server's policy")
		s.Must(s.Update(id, nil, app("Name", "checked", "Password", "Str0nger-still")))
		s.Must(s.Try("checked", "Str0nger-still"))
	})
}

func TestADefinerIsNotDropped(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.MustCreate(app())
		other := s.MustCreate(app("Name", "APP"))
		s.Do(t, "CREATE DATABASE shop", "USE shop", "CREATE TABLE orders (id INT)", "CREATE DEFINER = app VIEW recent AS SELECT 1",
			"CREATE DEFINER = app PROCEDURE tidy() DO 1", "CREATE DEFINER = app TRIGGER audit AFTER INSERT ON orders FOR EACH ROW DO 1",
			"CREATE DEFINER = app EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1")
		s.Refused(s.Delete(appID, nil), fault.InvalidRequest, "view `shop`.`recent`", "routine `shop`.`tidy`", "trigger `shop`.`audit`", "event `shop`.`nightly`")
		s.Must(s.Delete(other, nil))

		s.Do(t, "DROP VIEW shop.recent", "DROP PROCEDURE shop.tidy", "DROP TRIGGER shop.audit", "DROP EVENT shop.nightly")
		s.Must(s.Delete(appID, nil))
		s.Do(t, "SELECT * FROM shop.orders")
	})
}

func TestRootIsNeitherListedNorDropped(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		s.Refused(s.Delete("mysql-user:v1:main:root:localhost", nil), fault.InvalidRequest, "belongs to the server")
		if listed := s.List(nil); !slices.Equal(listed, []string{"mysql-user:v1:main:superuser:%25"}) {
			t.Errorf("the list is %q", listed)
		}
	})
}

func TestTheAdminCannotLockItselfOut(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		const id = "mysql-user:v1:main:admin:%25"
		s.Refused(s.Update(id, nil, app("Name", "admin")), fault.InvalidRequest, "the admin that Outboard logs in as")
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "the admin that Outboard logs in as")
		if listed := s.List(nil); slices.Contains(listed, id) {
			t.Errorf("the admin is among %q", listed)
		}
	})
}
