package grant

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestPartialRevokes(t *testing.T) {
	server := mysqltest.On(t, dbtest.DefaultMySQL)
	server.Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		reader := on("shop_db", "*", "SELECT")
		s.MustCreate(reader)
		s.Do(t, "SET GLOBAL partial_revokes = ON", "FLUSH PRIVILEGES")
		defer s.Do(t, "DROP USER shop_app", "SET GLOBAL partial_revokes = OFF")

		// The escaped name now opens nothing, which shows as drift that an update repairs.
		s.Denies(t, "shop_app", "SELECT * FROM shop_db.orders")
		s.Reads(databaseID, "Privileges", "[]")
		s.Must(s.Update(databaseID, reader, reader))
		s.Allows(t, "shop_app", "SELECT * FROM shop_db.orders")
		s.Denies(t, "shop_app", "SELECT * FROM shopXdb.orders")
		s.Must(s.Delete(databaseID, nil))

		// Here the first GRANT only lifts the restriction.
		s.Do(t, "GRANT SELECT ON *.* TO shop_app", "REVOKE SELECT ON shop_db.* FROM shop_app")
		s.Spent()
		s.MustCreate(reader)
		if cost := s.Spent(); cost.Callbacks != 1 {
			t.Errorf("the create took %+v", cost)
		}

		// A twin's second REVOKE would put a restriction back.
		twin := make(chan error, 1)
		s.Before = func(sql string) error {
			if strings.HasPrefix(sql, "REVOKE") {
				s.Before = nil
				go func() { twin <- s.Delete(databaseID, nil) }()
				s.Do(t, "DO SLEEP(0.3)")
			}
			return nil
		}
		s.Must(s.Delete(databaseID, nil))
		if err := <-twin; !fault.Is(err, fault.NotFound) {
			s.Must(err) // On a slow machine it had to wait, and then counts the deletion as its own.
		}
		s.Allows(t, "shop_app", "SELECT * FROM shop_db.orders")
	})
}

func TestAGrantThatARestrictedAdminCouldNotRevokeIsRefused(t *testing.T) {
	mysqltest.On(t, dbtest.DefaultMySQL+"+partial_revokes=ON").Run(t, Type, func(t *testing.T, s mysqltest.Bench) {
		shop(t, s.Server)
		before := s.Inventory(t)
		id, err := s.Create(on("*", "*", "SELECT", "INSERT"))
		s.Refused(err, fault.InvalidRequest, "lacks INSERT on `mysql`", "each database")
		if s.Unchanged(t, before); id != "" {
			t.Errorf("the refusal shows the Id %s", id)
		}

		id = s.MustCreate(on("*", "*", "SELECT"))
		s.Refused(s.Update(id, on("*", "*", "SELECT"), on("*", "*", "SELECT", "DROP")), fault.InvalidRequest, "lacks DROP")
		s.Must(s.Delete(id, nil))
		s.Must(s.Delete(s.MustCreate(on("shop_db", "*", "INSERT")), nil))
		s.Unchanged(t, before)
	})
}
