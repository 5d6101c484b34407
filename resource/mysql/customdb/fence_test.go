package customdb

import (
	"testing"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestAHostOfTheConfigurationKeepsItsAllowedNames(t *testing.T) {
	run(t, func(t *testing.T, w *world) {
		before := w.Inventory(t)
		w.config = `{"MySQL": {"AllowedNames": ["app"],
			"Servers": [{"Name": "main", "Host": "first.test", "Username": "admin", "Password": "secret", "AllowedNames": ["shop_*"]}]}}`
		w.refused(w.stack.Create(w.db, w.with()), fault.AccessDenied, `DBUser: "app" matches none of the AllowedNames of the MySQL server "main"`)
		w.db.Properties = nil
		w.refused(w.stack.Create(w.db, w.with("RDSEndpoint", "alias.test")), fault.AccessDenied, `DBName: "shop_db" matches none of MySQL.AllowedNames`)
		w.Unchanged(t, before)
		w.db.Properties = nil
		w.must(w.stack.Create(w.db, w.with("DBUser", "shop_app")))
		w.deleteAll()
	})
}
