package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

const (
	appUser   = `App User Name: ~app, Password: "` + passwordReference + `"`
	forcedDB  = "Db Database Name: ~a, ForceDelete: true"
	guardedDB = "Db Database Name: ~a"
)

func (l *lab) grant() string {
	if l.isPostgreSQL() {
		return "Access Grant Role: !GetAtt App.RoleName, Database: !GetAtt Db.DatabaseName, ObjectType: DATABASE, Privileges: [CREATE]"
	}
	return "Access Grant User: !GetAtt App.UserName, Database: !GetAtt Db.DatabaseName, Privileges: [SELECT]"
}

func TestATableThatIsStillBeingMadeIsNotDropped(t *testing.T) {
	for _, seconds := range []float64{0.3, 1.5} {
		inLab(t, mysqlKinds, func(l *lab) {
			l.deploy("a", guardedDB)
			made := make(chan error)
			statement := fmt.Sprintf("CREATE TABLE orders AS SELECT SLEEP(%g) id", seconds)
			go func() { made <- l.try(l.server.Admin, "~a", statement) }()
			for len(l.server.Query(l, "", "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'")) == 0 {
				l.server.Exec(l, "", "DO 0")
			}
			refusal := l.start(l.Context(), "delete", "a")
			if err := <-made; err != nil {
				l.Fatal(err)
			}
			l.expectData()
			refusal.expect(l.T, exitError, "holds tables (orders)")
			// The DROP that was stopped has left no trace.
			if tables := l.server.Query(l, l.text("~a"), "SHOW TABLES"); len(tables) != 1 {
				l.Errorf("the database holds %q", tables)
			}
			l.run(exitOK, "drift", "a")
		})
	}
}

func TestATableThatIsMadeAtTheLastMomentIsNotDropped(t *testing.T) {
	inLab(t, allKinds, func(l *lab) {
		l.deploy("a", guardedDB)
		filled := false
		l.before = func(sql string) error {
			if !filled && (strings.Contains(sql, "DROP DATABASE `") || strings.Contains(sql, `DROP DATABASE "`) || strings.Contains(sql, "pg_stat_activity")) {
				filled = l.try(l.server.Superuser, "~a", "CREATE TABLE orders (id INT)") == nil
			}
			return nil
		}
		refusal := l.start(l.Context(), "delete", "a")
		l.expectData()
		refusal.expect(l.T, exitError, "orders")
		l.run(exitOK, "drift", "a")
		l.run(exitOK, "delete", "a", refusal.advised(l.T, "--force-delete")...)
		l.expectOnServer("")
	})
}

func TestWhatSomeoneMadeDuringAnInterruptionIsLeftAlone(t *testing.T) {
	for command, code := range map[string]int{"delete": exitOK, "deploy": exitError} {
		inLab(t, allKinds, func(l *lab) {
			l.write("a", forcedDB)
			l.kill("CREATE DATABASE")
			l.byHand("CREATE DATABASE ~a")
			l.fill()
			l.run(code, command, "a")
			l.run(exitOK, "delete", "a")
			l.expectData()
		})
	}
}

func TestARevertTakesTheOldObjectBack(t *testing.T) {
	inLab(t, allKinds, func(l *lab) {
		l.deploy("a", forcedDB, appUser, l.grant())
		l.fill()
		l.write("a", "Db Database Name: ~b, ForceDelete: true", appUser, l.grant())
		l.run(exitChanges, "plan", "a").expect(l.T, exitChanges, "copies no data", "is deleted with all its data")
		l.kill("DROP DATABASE " + l.text(map[bool]string{false: "`~a`", true: `"~a"`}[l.isPostgreSQL()]))
		l.deploy("a", forcedDB, appUser, l.grant())
		l.expectData()
		l.expectOnServer("~a ~app")
	})
}

func TestAnotherStacksObjectsOfTheSameNamesStay(t *testing.T) {
	inLab(t, allKinds, func(l *lab) {
		l.deploy("a", forcedDB, appUser, l.grant())
		l.byHand("DROP DATABASE ~a", "DROP USER ~app")
		l.deploy("b", forcedDB, appUser, l.grant())
		l.fill()
		if report := l.run(exitChanges, "drift", "a").out; strings.Count(report, "DELETED") != 3 {
			l.Errorf("drift says\n%s", report)
		}
		l.run(exitError, "deploy", "a")
		l.run(exitOK, "delete", "a").expect(l.T, exitOK, "is left alone")
		l.expectData()
		l.run(exitOK, "plan", "b")
	})
}

func TestAnImportedObjectIsTheNewStacks(t *testing.T) {
	for _, updated := range []bool{false, true} {
		inLab(t, allKinds, func(l *lab) {
			l.deploy("a", guardedDB, appUser)
			l.write("b", forcedDB, appUser)
			if l.run(exitOK, "import", "b"); updated {
				l.deploy("b", forcedDB, appUser)
				l.run(exitChanges, "drift", "a")
			}
			l.run(exitOK, "delete", "b")
			l.expectOnServer("")
		})
	}
}

func TestAMistypedReferenceIsNoPassword(t *testing.T) {
	inLab(t, mysqlKinds[:1], func(l *lab) {
		l.write("a", `App User Name: ~app, Password: "{{ resolve:secretsmanager:app:SecretString:password }}"`)
		run(l.T, "check", filepath.Join(l.dir, "a")).expect(l.T, exitError, "malformed dynamic reference")
		l.run(exitError, "deploy", "a")
		l.expectOnServer("")
	})
}

func TestARotatedPasswordIsSetWhenAskedForAndOnlyThen(t *testing.T) {
	inLab(t, allKinds, func(l *lab) {
		staged := strings.Replace(passwordReference, "}}", ":AWSCURRENT}}", 1)
		user, limit := `App User Name: ~app, Password: "`+staged+`", `, "MaxConnections"
		if l.isPostgreSQL() {
			limit = "ConnectionLimit"
		}
		rotate := func(value string) {
			l.flags = []string{"--resolve", passwordReference + "=" + value, "--resolve", staged + "=" + value}
		}
		expect := func(password string) {
			l.Helper()
			if err := l.try(dbtest.Account{Name: "~app", Password: password}, ""); err != nil {
				l.Fatalf("%s does not work: %v", password, err)
			}
		}
		l.deploy("a", appUser)
		rotate("second-password")
		l.deploy("a", user+limit+": 5")
		expect("second-password")

		rotate("third-password")
		l.deploy("a", user+limit+": 6")
		l.byHand(map[bool]string{false: "ALTER USER ~app WITH MAX_USER_CONNECTIONS 9", true: "ALTER ROLE ~app CONNECTION LIMIT 9"}[l.isPostgreSQL()])
		l.deploy("a", user+limit+": 6")
		expect("second-password")
		l.deploy("a", user+limit+": 6, PasswordVersion: 2")
		expect("third-password")
	})
}

func TestAReplicaIsNoEvidenceOfAbsence(t *testing.T) {
	dbtest.Each(t, allKinds, func(t *testing.T, primary *dbtest.Server) {
		start := primary.StartStandby
		if primary.Spec.Kind() != dbtest.PostgreSQL {
			start = func() (*dbtest.Server, error) { return dbtest.Start(primary.Spec) }
		}
		replica, err := start()
		if err != nil {
			t.Fatal(err)
		}
		defer replica.Stop()
		if primary.Spec.Kind() != dbtest.PostgreSQL {
			replica.Exec(t, "", "SET GLOBAL read_only = 1")
		}
		labOn(t, primary, func(l *lab) {
			l.deploy("a", appUser)
			l.server = replica
			l.run(exitError, "delete", "a").expect(t, exitError, "is read-only")
			l.server = primary
			l.run(exitOK, "delete", "a")
			l.expectOnServer("")
		})
	})
}

func TestAKilledCreateLeavesNoDraft(t *testing.T) {
	inLab(t, postgresql, func(l *lab) {
		l.write("a", guardedDB)
		l.kill("RENAME TO")
		l.run(exitOK, "delete", "a")
		l.expectOnServer("")
	})
}

func TestAKilledDeleteLeavesNothingSetAside(t *testing.T) {
	inLab(t, postgresql, func(l *lab) {
		l.deploy("a", guardedDB, appUser)
		l.write("a", appUser)
		l.kill(`DROP DATABASE "`)
		l.deploy("a", appUser)
		l.expectOnServer("~app")
	})
}

func TestWritingOutADefaultIsAReplacement(t *testing.T) {
	inLab(t, mysqlKinds[:1], func(l *lab) {
		for name, templates := range map[string][2]string{"a": {appUser, appUser + `, Host: "%"`}, "b": {appUser + `, Host: "%"`, appUser}} {
			l.deploy(name, templates[0])
			l.write(name, templates[1])
			l.run(exitChanges, "plan", name).expect(l.T, exitChanges, "forces replacement", "this cannot be deployed")
			l.run(exitError, "deploy", name)
			l.deploy(name, templates[0])
			l.run(exitOK, "delete", name)
		}
	})
}

func TestNothingIsDeletedUnlessTheStateCanBeSaved(t *testing.T) {
	inLab(t, mysqlKinds[:1], func(l *lab) {
		l.deploy("a", guardedDB, appUser, l.grant())
		// Unlike a read-only folder, this stops root too.
		if err := os.MkdirAll(filepath.Join(l.dir, ".outboard", "a.json.new", "in-the-way"), 0o700); err != nil {
			l.Fatal(err)
		}
		l.run(exitError, "delete", "a")
		l.run(exitOK, "drift", "a")
	})
}

func TestNothingAtASecretsPlaceIsEchoed(t *testing.T) {
	d := desk{T: t, dir: t.TempDir()}
	const user = "Resources:\n  App:\n    Type: Outboard::MySQL::User\n    Properties:\n      Server: main\n      Name: app\n      Password: "
	sound := d.write("sound.yml", user+"x")
	commands := [][]string{
		{"plan", sound, "-c", `{"Snyk":{"Token":"S3cret"}}`}, {"plan", sound, "-c", `{"Snyk":`, `{"Token":"S3cret"}}`}, {"plan", sound, "-c", "Snyk: S3cret"},
		{"plan", sound, "-p", "Name", "S3cret"}, {"plan", sound, "-p", "Name", "-S3cret"}, {"plan", sound, "--parameter=Name", "S3cret"},
		{"plan", sound, "-p", "Name=a", "S3cret"}, {"-p", "Name", "S3cret", "plan"}, {"plan", sound, "--resolve", passwordReference, "S3cret"},
	}
	for i, value := range []string{"{S3cret}", "{S3cret: {a}}", "{S3cret, S3cret}", "[{S3cret}]", "!Sub {S3cret}", `"{{resolve:S3cret}}"`} {
		commands = append(commands,
			[]string{"check", d.write(fmt.Sprint(i, "a.yml"), user+value)},
			[]string{"check", d.write(fmt.Sprint(i, "b.yml"), user+"!Ref P\nParameters:\n  P: {Type: String, NoEcho: true, Default: "+value+"}")},
			[]string{"list", "Snyk::CodeRepositoryTarget", "-c", d.write(fmt.Sprint(i, "c.yml"), "Snyk:\n  Token: "+value)})
	}
	for _, args := range commands {
		if o := run(t, args...).expect(t, exitError); strings.Contains(o.out+o.err, "3cret") {
			t.Errorf("%q printed\n%s%s", args, o.out, o.err)
		}
	}
}

func TestPatternsAreBounded(t *testing.T) {
	d := desk{T: t, dir: t.TempDir()}
	template := func(pattern string) string {
		return d.write("t.yml", "Parameters:\n  P: {Type: String, AllowedPattern: '"+pattern+"'}\nResources: {Topic: {Type: AWS::SNS::Topic}}")
	}
	run(t, "check", template("(a*){1000}b"), "-p", "P="+strings.Repeat("a", 500_000)).expect(t, exitError, "at most 4096 bytes")
	run(t, "check", template("(a*){1000}b"), "-p", "P="+strings.Repeat("a", 4096)).expect(t, exitError, "must match")
	run(t, "check", template(strings.Repeat("(a*){1000}", 200)+"b"), "-p", "P="+strings.Repeat("a", 4096)).expect(t, exitOK)
}
