package cli

import (
	"testing"
)

// These tests do what a failure's message says, and expect to end with nothing pending.

func TestTheWaysOutOfRenamingADatabaseThatHoldsTables(t *testing.T) {
	const renamed = "Db Database Name: ~b"
	for name, c := range map[string]struct {
		follow func(l *lab, failure outcome)
		left   string
	}{
		"force":  {func(l *lab, o outcome) { l.run(exitOK, "deploy", "a", o.advised(l.T, "--force-delete")...) }, "~b"},
		"retain": {func(l *lab, o outcome) { l.run(exitOK, "deploy", "a", o.advised(l.T, "--retain")...) }, "~a ~b"},
		"policy": {func(l *lab, _ outcome) { l.deploy("a", renamed+"; UpdateReplacePolicy: Retain") }, "~a ~b"},
		"revert": {func(l *lab, _ outcome) { l.deploy("a", guardedDB); l.expectData() }, "~a"},
		"retain, revert and import": {func(l *lab, o outcome) {
			l.run(exitOK, "deploy", "a", o.advised(l.T, "--retain")...)
			l.write("a", guardedDB)
			l.run(exitError, "deploy", "a").expect(l.T, exitError, "import it")
			l.run(exitOK, "import", "a")
			l.deploy("a", guardedDB)
			l.expectData()
		}, "~a"},
		"consent is for one object": {func(l *lab, o outcome) {
			l.write("a", renamed+", ForceDelete: true")
			l.run(exitError, "deploy", "a")
			l.expectData()
			l.run(exitOK, "deploy", "a", o.advised(l.T, "--force-delete")...)
		}, "~b"},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, allKinds[1:], func(l *lab) {
				l.deploy("a", guardedDB)
				l.fill()
				l.write("a", renamed)
				c.follow(l, l.run(exitError, "deploy", "a").expect(l.T, exitError, "copies no data", "an earlier object of Db"))
				l.run(exitOK, "plan", "a")
				l.expectOnServer(c.left)
			})
		})
	}
}

const ownedDB = "Db Database Name: ~a, Owner: !GetAtt Owner.RoleName, ForceDelete: true"

func owner(name string) string {
	return `Owner Role Name: ` + name + `, Password: "` + passwordReference + `"`
}

func (l *lab) fillAsOwner(name string) {
	l.Helper()
	l.server.Exec(l, l.text("~a"), l.text("SET ROLE "+name), "CREATE TABLE orders (id INT)")
}

func TestTheWaysOutOfRenamingAnOwner(t *testing.T) {
	for name, follow := range map[string]func(*lab){
		"delete": func(*lab) {},
		"reassign": func(l *lab) {
			l.deploy("a", owner("~new")+", ReassignOwnedTo: "+l.server.Admin.Name, ownedDB)
			l.expectData()
			l.expectOnServer("~a ~new")
		},
		"revert": func(l *lab) {
			l.deploy("a", owner("~old"), ownedDB)
			l.expectOnServer("~a ~old")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, postgresql, func(l *lab) {
				l.deploy("a", owner("~old"), ownedDB)
				l.fillAsOwner("~old")
				l.write("a", owner("~new"), ownedDB)
				l.run(exitError, "deploy", "a").expect(l.T, exitError, "ReassignOwnedTo")
				follow(l)
				l.run(exitOK, "delete", "a")
				l.expectOnServer("")
			})
		})
	}
}

func TestAGrantOnEveryTableFollowsARenamedOwner(t *testing.T) {
	const grant = `Reads Grant Role: !GetAtt App.RoleName, Database: !GetAtt Db.DatabaseName, ObjectType: TABLE, Schema: public, Object: "*", Privileges: [SELECT]`
	for _, c := range []struct {
		heir   string
		filled bool
	}{{"", false}, {", ReassignOwnedTo: ~heir", false}, {", ReassignOwnedTo: ~heir", true}} {
		inLab(t, postgresql, func(l *lab) {
			l.byHand("CREATE ROLE ~heir")
			if l.deploy("a", owner("~old")+c.heir, ownedDB, appUser, grant); c.filled {
				l.fillAsOwner("~old")
			}
			l.deploy("a", owner("~new")+c.heir, ownedDB, appUser, grant)
			l.expectOnServer("~a ~app ~heir ~new")
		})
	}
}

func TestARoleGoesOnceWhatItOwnsHasGoneThoughNothingSaysSo(t *testing.T) {
	inLab(t, postgresql, func(l *lab) {
		l.deploy("a", guardedDB, owner("~old")+"; DependsOn: Db", "Other Database Name: ~b")
		l.server.Exec(l, "", l.text("ALTER DATABASE ~b OWNER TO ~old"))
		l.run(exitOK, "delete", "a")
		l.expectOnServer("")
	})
}
