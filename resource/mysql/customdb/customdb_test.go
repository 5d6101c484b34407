package customdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestTheShippedBinaryMakesAUserWhoCanCreateATable(t *testing.T) {
	function := testenv.StartLambda(t, testenv.Bootstrap(t))
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		stack := customtest.Calling(t, func(ctx context.Context, payload []byte) error {
			_, err := function.Invoke(ctx, json.RawMessage(payload))
			return err
		})
		bucket := httptest.NewServer(stack)
		defer bucket.Close()
		stack.Bucket = bucket.URL
		db := &customtest.Resource{Type: "Custom::DB", LogicalID: "Db"}
		if err := stack.Create(db, map[string]any{
			"DBName": "shop_db", "DBUser": "app", "DBPassword": mysqltest.Password,
			"RDSEndpoint": s.Address(), "RDSUser": s.Admin.Name, "RDSPassword": s.Admin.Password, "Tls": "require",
		}); err != nil {
			t.Fatal(err)
		}
		stack.Settle()
		s.Allows(t, "app", "CREATE TABLE shop_db.orders (id INT)")
		s.Denies(t, "app", "CREATE DATABASE shopXdb")
		if log := function.Output(); strings.Contains(log, s.Admin.Password) || strings.Contains(log, mysqltest.Password) {
			t.Errorf("a password is in the log: %s", log)
		}
	})
}

func TestLife(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		w.stack.Twice = w.ledger != nil
		w.create()
		w.works("shop_db", "app")
		const id = "custom-db:v1:first.test:3306/shop_db"

		w.update("DBPassword", "rotated")
		w.must(w.Try("app", "rotated"))
		w.update("DBUser", "app2", "DBPassword", mysqltest.Password)
		w.holds("shop_db", "app2")
		w.update("DBUser", nil, "DBPassword", nil)
		w.holds("shop_db")
		w.update("DBUser", "app", "DBPassword", mysqltest.Password)
		if w.db.ID != id {
			t.Errorf("the id is %s", w.db.ID)
		}

		w.Allows(t, "app", "CREATE TABLE shop_db.orders (id INT)")
		w.refused(w.stack.Delete(w.db), fault.InvalidRequest, "ForceDelete: true")
		w.Allows(t, "app", "SELECT * FROM shop_db.orders")
		w.update("ForceDelete", true)
		w.deleteAll()
	})
}

func TestInvalidPropertiesAreNamed(t *testing.T) {
	run(t, func(_ *testing.T, w *world) {
		for want, change := range map[string][]any{
			"DBPassword: is needed with DBUser": {"DBPassword", nil},
			"DBUser: is needed with DBPassword": {"DBUser", nil},
			"is the admin itself":               {"DBUser", "admin"},
			"not a host or host:port":           {"RDSEndpoint", "mysql://first.test"},
			"the server's own database":         {"DBName", "mysql"},
			"did you mean DBName":               {"DbName", "x"},
			"Tls: ":                             {"Tls", "off"},
		} {
			w.refused(w.stack.Create(w.db, w.with(change...)), fault.InvalidRequest, want)
		}
		w.refused(w.stack.Create(w.db, w.with("Tls", nil, "RDSEndpoint", w.Address())), fault.InvalidTypeConfiguration, "unknown authority")
		w.holds()
		w.create("Tls", nil, "RDSEndpoint", w.Address(), "CaCertificate", w.CA)
		w.deleteAll()
	})
}

func TestWhatWasThereFirstIsLeftAlone(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		w.Do(t, "CREATE DATABASE theirs", "CREATE USER stranger IDENTIFIED BY 'their-password'")
		before := w.Inventory(t)
		w.refused(w.stack.Create(w.db, w.with("DBName", "theirs")), fault.AlreadyExists, "Choose another DBName")
		w.refused(w.stack.Create(w.db, w.with("DBUser", "stranger")), fault.AlreadyExists, "Choose another DBUser")
		for _, id := range []string{"theirs-someone", "theirs", "theirs-Db-1A2B3C4D5E6F", "custom-db:v2:first.test:3306/theirs"} {
			w.must(w.stack.Send(w.stack.Request("Delete", w.db, id, w.with("DBName", "theirs", "DBUser", "stranger"), nil)).Err())
		}
		w.Unchanged(t, before)

		w.create()
		for _, privileges := range []string{"USAGE", "ALL"} {
			w.Do(t, "GRANT "+privileges+" ON shop_db.* TO stranger")
			before = w.Inventory(t)
			w.refused(w.stack.Update(w.db, w.with("DBUser", "stranger")), fault.AlreadyExists, "Choose another DBUser")
			w.refused(w.stack.Update(w.db, w.with("DBName", "theirs", "DBPassword", "rotated")), fault.AlreadyExists, "Choose another DBName")
			w.Unchanged(t, before)
		}
		w.must(w.Try("stranger", "their-password"))
		w.works("shop_db", "app")
	})
}

func TestHalfMadeWorkIsRolledBack(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		// This admin can make the database and the user, but cannot grant.
		w.Do(t, mysqltest.User("weak"), "GRANT SELECT, CREATE, DROP, CREATE USER ON *.* TO weak")
		weak := []any{"RDSUser", "weak", "RDSPassword", mysqltest.Password}
		w.refused(w.stack.Create(w.db, w.with(weak...)), fault.AccessDenied, "could not GRANT")
		w.holds("weak")

		w.create()
		for _, change := range [][]any{{"DBUser", "app2"}, {"DBName", "other"}, {"DBName", "other", "DBUser", "app2"}} {
			w.refused(w.stack.Update(w.db, w.with(append(change, weak...)...)), fault.AccessDenied, "could not GRANT")
			w.holds("shop_db", "app", "weak")
		}

		w.Do(t, "CREATE DEFINER = app VIEW shop_db.recent AS SELECT 1")
		w.refused(w.stack.Update(w.db, w.with("DBUser", "app2")), fault.InvalidRequest, "the definer of the view")
		w.holds("shop_db", "app", "weak")
		w.works("shop_db", "app")
	})
}

func TestARivalThatTakesTheUserLateKeepsIt(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		dials := 0
		w.beforeDial = func() {
			if dials++; dials == 2 {
				w.Do(t, mysqltest.User("app"))
			}
		}
		w.refused(w.stack.Create(w.db, w.with()), fault.AlreadyExists, "already has a user")
		w.holds("app")
	})
}

func TestAReplacementNeverCostsWhatIsStillInUse(t *testing.T) {
	run(t, func(_ *testing.T, w *world) {
		w.create("ForceDelete", true)
		for _, change := range [][]any{{"DBName", "next"}, {"DBName", "next", "DBUser", "app2"}, {"DBName", "next", "RDSEndpoint", "alias.test"}} {
			for _, swapped := range []bool{false, true} {
				w.stack.UpdateAndRollBack(w.db, w.with(change...), swapped)
				w.holds("shop_db", "app")
				w.works("shop_db", "app")
			}
		}

		w.update("DBName", "next", "RDSEndpoint", "alias.test")
		w.holds("next", "app")
		w.works("next", "app")

		// It is not documented which properties a clean-up brings.
		replaced, last := w.db.ID, w.with("DBName", "last")
		answer := w.stack.Send(w.stack.Request("Update", w.db, replaced, last, w.db.Properties))
		w.must(errors.Join(answer.Err(), w.stack.Send(w.stack.Request("Delete", w.db, replaced, last, nil)).Err()))
		w.holds("last", "app")
		w.db.ID, w.db.Properties = answer.ID, last
		w.deleteAll()
	})
}

func TestAnotherNameForTheServerChangesNothing(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		for _, user := range [][]any{{}, {"DBUser", nil, "DBPassword", nil}} {
			w.create(append(user, "ForceDelete", true)...)
			w.Do(t, "CREATE TABLE shop_db.orders (id INT)")
			id, before := w.db.ID, w.Inventory(t)
			w.update("RDSEndpoint", "FIRST.test:3306")
			w.stack.UpdateAndRollBack(w.db, w.with("RDSEndpoint", "alias.test"), true)
			w.refused(w.stack.Update(w.db, w.with("RDSEndpoint", "typo.test")), fault.NetworkFailure, "typo.test")
			w.Unchanged(t, before)

			w.update("RDSEndpoint", "alias.test")
			if w.Do(t, "SELECT * FROM shop_db.orders"); w.db.ID != id {
				t.Errorf("the id became %s", w.db.ID)
			}
			w.deleteAll()
		}

		// A replacement would make the lost database again, for the clean-up to drop.
		w.create("DBUser", nil, "DBPassword", nil)
		w.Do(t, "DROP DATABASE shop_db")
		answer := w.stack.Send(w.stack.Request("Update", w.db, w.db.ID, w.with("RDSEndpoint", "alias.test"), w.db.Properties))
		w.refused(answer.Err(), fault.NotFound, "no database")
		w.deleteAll()

		// When an instance is renamed, its old name is gone at once.
		w.create()
		delete(w.hosts, "first.test")
		w.update("RDSEndpoint", "alias.test")
		w.works("shop_db", "app")
		w.deleteAll()
	})
}

func TestAMoveToAnotherServer(t *testing.T) {
	second := mysqltest.On(t, dbtest.DefaultMariaDB+"+server_id=2")
	run(t, func(t *testing.T, w *world) {
		second.Keep(t)
		w.hosts["second.test"] = second.Address()
		there := []any{"RDSEndpoint", "second.test", "RDSPassword", second.Admin.Password}
		w.create()

		second.Do(t, "CREATE DATABASE shop_db", "CREATE USER app IDENTIFIED BY 'their-password'", "GRANT ALL ON shop_db.* TO app")
		theirs := second.Inventory(t)
		w.refused(w.stack.Update(w.db, w.with(there...)), fault.AlreadyExists, "second.test already has a database")
		second.Unchanged(t, theirs)
		second.Keep(t)

		w.stack.UpdateAndRollBack(w.db, w.with(there...), w.ledger != nil)
		second.Unchanged(t, nil)
		w.works("shop_db", "app")

		w.update(there...)
		w.holds()
		second.Allows(t, "app", "USE shop_db")
		w.deleteAll()
		second.Unchanged(t, nil)
	})
}

func TestAnOldStyleID(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		inherit := func() {
			w.Do(t, "CREATE DATABASE shop_db", mysqltest.User("app"), "GRANT "+allButHistory+" ON shop_db.* TO app")
			w.db.ID, w.db.Properties = "shop_db-app", w.with()
		}
		inherit()
		w.deleteAll()

		inherit()
		w.update("ForceDelete", true)
		w.Denies(t, "app", "CREATE DATABASE shopXdb")
		w.Do(t, "CREATE TABLE shop_db.orders (id INT)")
		before := w.Inventory(t)
		w.stack.UpdateAndRollBack(w.db, w.with("DBUser", "app2"), true)
		w.refused(w.stack.Update(w.db, w.with("DBName", "sys")), fault.InvalidRequest, "DBName")
		w.refused(w.stack.Update(w.db, w.with("RDSEndpoint", "typo.test")), fault.NetworkFailure, "typo.test")
		w.update("RDSEndpoint", "alias.test")
		w.Unchanged(t, before)

		for _, user := range []string{"app2", "app3"} {
			w.update("DBUser", user)
			w.holds("shop_db", user, receipt("shop_db-app", "shop_db").User)
			if w.Allows(t, user, "SELECT * FROM shop_db.orders"); w.db.ID != "shop_db-app" {
				t.Errorf("the id became %s", w.db.ID)
			}
		}
		w.deleteAll()

		for _, first := range [][]any{{}, {"DBUser", "app2"}} {
			inherit()
			w.update(first...)
			w.update("DBName", "next")
			w.holds("next", fmt.Sprint(w.db.Properties["DBUser"]))
			w.deleteAll()
		}

		// A script would let a template name the admin as DBUser.
		w.Do(t, "CREATE DATABASE shop_db")
		w.db.ID, w.db.Properties = "shop_db-"+w.Admin.Name, w.with("DBUser", w.Admin.Name)
		w.deleteAll()

		inherit()
		answer := w.stack.Send(w.stack.Request("Update", w.db, "shop_db-someone", w.with("DBPassword", "usurper"), w.with()))
		w.refused(answer.Err(), fault.NotFound, "neither Outboard's nor")
		w.works("shop_db", "app")
	})
}

func TestALostReplyChangesNoOutcome(t *testing.T) {
	stride := int64(17)
	if os.Getenv("OUTBOARD_FAULTS") == "all" {
		stride = 1
	}
	run(t, func(_ *testing.T, w *world) {
		for at, struck := stride, true; struck; at += stride {
			struck = false
			for _, operation := range []func(){
				func() { w.create(); w.holds("shop_db", "app") },
				func() { w.update("DBUser", "app2"); w.holds("shop_db", "app2") },
				func() { w.update("DBName", "next"); w.holds("next", "app2"); w.works("next", "app2") },
				w.deleteAll,
			} {
				w.loseReply.Store(at)
				operation()
				struck = struck || w.loseReply.Load() <= 0
			}
		}
	})
}

func TestACancelledCreateIsClearedAway(t *testing.T) {
	run(t, func(_ *testing.T, w *world) {
		w.ledger = new(custom.Memory)
		for _, after := range []time.Duration{1500 * time.Millisecond, time.Minute} {
			w.stack.CancelCreate(w.db, w.with(), after)
			w.stack.Settle()
			w.holds()
		}
	})
}

// The invented id then begins as an old-style one does.
func TestACancelledCreateInAStackNamedAfterTheDatabase(t *testing.T) {
	run(t, func(_ *testing.T, w *world) {
		w.ledger = new(custom.Memory)
		for _, request := range []customtest.Request{
			w.stack.Request("Create", w.db, "", w.with("DBName", "shop"), nil),
			w.stack.Request("Delete", w.db, "shop-prod-Db-1A2B3C4D5E6F", w.with("DBName", "shop"), nil),
		} {
			request["StackId"] = strings.Replace(customtest.StackID, "/test/", "/shop-prod/", 1)
			w.must(w.stack.Send(request).Err())
		}
		w.holds()
	})
}

func TestAFetchedSecretGoesOnlyToANamedHost(t *testing.T) {
	for config, want := range map[string]fault.Code{
		`{}`: fault.AccessDenied,
		`{"MySQL": {"AllowedMasterHosts": ["*.other.test"]}}`:                               fault.AccessDenied,
		`{"MySQL": {"AllowedMasterHosts": ["*.db.test"]}}`:                                  fault.NetworkFailure,
		`{"MySQL": {"Servers": [{"Name": "a", "Host": "first.db.test", "Username": "u"}]}}`: fault.NetworkFailure,
	} {
		dialled := false
		env := engine.Env{Dial: func(context.Context, string, string) (net.Conn, error) {
			dialled = true
			return nil, errors.New("no route")
		}}
		event := handle(t.Context(), env, custom.Call{FromSecrets: []string{"RDSPassword"}, Request: engine.Request{
			Action: engine.Create, Config: json.RawMessage(config),
			Properties: json.RawMessage(`{"DBName": "shop", "RDSEndpoint": "first.db.test", "RDSUser": "admin", "RDSPassword": "fetched"}`),
		}})
		if !fault.Is(engine.ErrorOf(event), want) || dialled != (want == fault.NetworkFailure) {
			t.Errorf("with %s: dialled is %t, and the answer is %s: %s", config, dialled, event.HandlerErrorCode, event.Message)
		}
	}
}

func TestATemplateCannotWeakenTLSForAFetchedSecret(t *testing.T) {
	for section, allowed := range map[string]bool{
		`{"AllowedMasterHosts": ["db.test"]}`:                                                false,
		`{"AllowedMasterHosts": ["db.test"], "Tls": "require"}`:                              false,
		`{"AllowedMasterHosts": ["db.test"], "Tls": "disable"}`:                              true,
		`{"Servers": [{"Name": "a", "Host": "db.test", "Username": "u", "Tls": "disable"}]}`: true,
	} {
		r, err := newRequest(engine.Env{}, custom.Call{FromSecrets: []string{"RDSPassword"}, Request: engine.Request{
			Config:     json.RawMessage(`{"MySQL": ` + section + `}`),
			Properties: json.RawMessage(`{"DBName": "shop", "RDSEndpoint": "db.test", "RDSUser": "admin", "RDSPassword": "fetched", "Tls": "disable"}`),
		}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := r.config(r.desired); fault.Is(err, fault.AccessDenied) == allowed {
			t.Errorf("with %s: %v", section, err)
		}
	}
}

func TestStoredForms(t *testing.T) {
	const id = "custom-db:v1:[::1]:3307/a%2Fb%20c"
	want := properties{RDSEndpoint: "[::1]:3307", DBName: "a/b c"}.place()
	if got, ok := parseID(id); !ok || got != want || want.id() != id {
		t.Errorf("%s stands for %v, and %v has the id %s", id, got, want, want.id())
	}
	if got := receipt("shop_db-app", "shop_db").String(); got != "`outboard_v1_45eb44c3247b68be730b`@`custom-db.invalid`" {
		t.Errorf("the receipt is %s", got)
	}

	const sample = `{"v":1,"steps":[{"action":"DELETE","part":"former user"}],"context":{"v":1},"tries":1,"byId":true,"made":["database"],"code":"AccessDenied","failure":"no"}`
	saved, _ := jsonvalue.Object([]byte(sample))
	p, err := loadProgress(saved)
	if err != nil || jsonvalue.Text(p) != sample || !p.madeDatabase() || !slices.Equal(p.Steps, []step{{engine.Delete, theFormerUser}}) {
		t.Errorf("the sample loads as %+v (%v)", p, err)
	}
	if _, err := loadProgress(map[string]any{"v": 2}); !fault.Is(err, fault.InternalFailure) {
		t.Errorf("a later version gave %v", err)
	}
}

// allButHistory is ALL on a database, less the one privilege of MariaDB's that an RDS master lacks.
const allButHistory = "ALTER, CREATE, CREATE VIEW, DELETE, DROP, INDEX, INSERT, REFERENCES, SELECT, SHOW VIEW, TRIGGER, UPDATE, " +
	"ALTER ROUTINE, CREATE ROUTINE, CREATE TEMPORARY TABLES, EVENT, EXECUTE, LOCK TABLES"
