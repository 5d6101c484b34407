package customdb

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestTheBareNameAsAnID(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		inherit := func() {
			w.Do(t, "CREATE DATABASE shop_db", mysqltest.User("app"), "GRANT "+allButHistory+" ON shop_db.* TO app")
			w.db.ID, w.db.Properties = "shop_db", w.with()
		}
		inherit()
		w.deleteAll()

		inherit()
		w.stack.UpdateAndRollBack(w.db, w.with("DBUser", "app2"), true)
		w.holds("shop_db", "app")
		// Unlike <DBName>-<DBUser>, this id vouches for no user.
		w.Do(t, mysqltest.User("stranger"))
		w.refused(w.stack.Update(w.db, w.with("DBUser", "stranger", "DBPassword", "usurper")), fault.AlreadyExists, "Choose another DBUser")
		w.Do(t, "DROP USER stranger")
		if w.update("DBUser", "app2", "DBPassword", "rotated"); w.db.ID != "shop_db" {
			t.Errorf("the id became %s", w.db.ID)
		}
		w.must(w.Try("app2", "rotated"))
		w.deleteAll()

		inherit()
		w.update("DBName", "next", "DBPassword", "rotated")
		w.holds("next", "app")
		w.deleteAll()

		w.Do(t, "CREATE DATABASE shop_db")
		w.db.ID, w.db.Properties = "shop_db", w.with("DBUser", nil, "DBPassword", nil)
		w.deleteAll()
	})
}

// The script answers with the bare name when it fails, too.
func TestTheRollbackOfAScriptsFailedCreateDeletesNothing(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		for _, theirs := range []string{"CREATE DATABASE shop_db", "CREATE USER app IDENTIFIED BY 'their-password'", "GRANT ALL ON shop_db.* TO app"} {
			w.Do(t, theirs)
			before := w.Inventory(t)
			answer := w.stack.Send(w.stack.Request("Delete", w.db, "shop_db", w.with(), nil))
			if w.must(answer.Err()); !strings.Contains(answer.Reason, "Nothing was deleted") {
				t.Errorf("the reason is %q", answer.Reason)
			}
			w.Unchanged(t, before)
		}
	})
}
