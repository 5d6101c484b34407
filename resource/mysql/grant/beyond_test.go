package grant

import (
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestExecuteOnOneRoutine(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		execute := func(kind, name string) dbstack.Model {
			return dbstack.Model{"User": "shop_app", "Database": "shop_db", kind: name, "Privileges": []string{"EXECUTE"}}
		}
		id := s.MustCreate(execute("Procedure", "refund"))
		if id != databaseID+":refund:" {
			t.Errorf("the Id is %s", id)
		}
		s.Allows(t, "shop_app", "CALL shop_db.refund()")
		s.Denies(t, "shop_app", "SELECT shop_db.refund()")
		other := s.MustCreate(execute("Function", "refund"))
		s.Allows(t, "shop_app", "SELECT shop_db.refund()")
		if whole := s.MustCreate(on("shop_db", "*", "SELECT")); whole != databaseID || id != databaseID+":refund:" || other != databaseID+"::refund" {
			t.Errorf("the Ids are %s, %s and %s", whole, id, other)
		}
		_, err := s.Read(databaseID + "::")
		s.Refused(err, fault.NotFound, "is not an Id")
		_, err = s.Create(execute("Procedure", "REFUND"))
		s.Refused(err, fault.AlreadyExists)
		_, err = s.Create(execute("Procedure", "absent"))
		s.Refused(err, fault.InvalidRequest, "create it first")

		s.Must(s.Delete(id, nil))
		s.Denies(t, "shop_app", "CALL shop_db.refund()")
		s.Allows(t, "shop_app", "SELECT shop_db.refund()")
	})
}

func TestDynamicPrivileges(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		plain, backup := on("*", "*", "PROCESS"), on("*", "*", "BACKUP_ADMIN")
		if s.IsMariaDB() {
			_, err := s.Create(backup)
			s.Refused(err, fault.InvalidRequest, "only MySQL")
			return
		}
		before := s.Inventory(t)
		if s.HasPartialRevokes() { // This admin may not write to mysql, and so passes on only what it holds.
			_, err := s.Create(backup)
			s.Refused(err, fault.AccessDenied, "each privilege that it uses or passes on")
			s.Unchanged(t, before)
			return
		}
		_, err := s.Create(on("*", "*", "BAKUP_ADMIN"))
		s.Refused(err, fault.InvalidRequest, "SHOW PRIVILEGES")

		// A grant that declares none leaves them alone.
		s.Do(t, "GRANT XA_RECOVER_ADMIN ON *.* TO shop_app")
		id := s.MustCreate(plain)
		s.Reads(id, "Privileges", `["PROCESS"]`)
		s.Must(s.Delete(id, nil))
		s.Allows(t, "shop_app", "XA RECOVER")
		_, err = s.Create(backup)
		s.Refused(err, fault.InvalidRequest, "already holds XA_RECOVER_ADMIN")
		s.Do(t, "REVOKE XA_RECOVER_ADMIN ON *.* FROM shop_app")

		s.MustCreate(backup)
		s.Allows(t, "shop_app", "LOCK INSTANCE FOR BACKUP")
		s.Do(t, "GRANT XA_RECOVER_ADMIN ON *.* TO shop_app")
		s.Reads(id, "Privileges", `["BACKUP_ADMIN","XA_RECOVER_ADMIN"]`)
		passing := on("*", "*", "BACKUP_ADMIN", "PROCESS")
		passing["GrantOption"] = true
		s.Must(s.Update(id, backup, passing))
		s.Allows(t, "shop_app", "GRANT BACKUP_ADMIN ON *.* TO shopXapp", "REVOKE BACKUP_ADMIN ON *.* FROM shopXapp")
		s.Must(s.Update(id, passing, backup))
		s.Denies(t, "shop_app", "GRANT BACKUP_ADMIN ON *.* TO shopXapp")
		if listed := s.List(nil); !slices.Contains(listed, id) {
			t.Errorf("listed %q", listed)
		}
		s.Must(s.Update(id, backup, plain))
		s.Denies(t, "shop_app", "LOCK INSTANCE FOR BACKUP")
		s.Must(s.Update(id, plain, passing))
		s.Must(s.Delete(id, nil))
		s.Denies(t, "shop_app", "LOCK INSTANCE FOR BACKUP")
		s.Unchanged(t, before)
	})
}

func TestListWarnsOfWhatNoTemplateCouldDeclare(t *testing.T) {
	mysqltest.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		beyond, wanted := "GRANT XA_RECOVER_ADMIN ON *.* TO shop_app", []string{"dynamic privileges that no grant has declared"}
		if s.IsMariaDB() {
			beyond, wanted = "GRANT CONNECTION ADMIN ON *.* TO shop_app", []string{"that only MariaDB has"}
		}
		if !s.HasPartialRevokes() {
			wanted = append(wanted, `a grant on a pattern of databases" user=shop_app host=% on=m\_%`)
		}
		s.Do(t, beyond, "GRANT SELECT ON `m\\_%`.* TO shop_app")
		s.List(nil)
		for _, warning := range wanted {
			if !slices.ContainsFunc(strings.Split(s.Shown(), "\n"), func(line string) bool {
				return strings.Contains(line, warning) && strings.Contains(line, "user=shop_app")
			}) {
				t.Errorf("List did not warn of %s:\n%s", warning, s.Shown())
			}
		}
	})
}
