package mysql_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/resource/mysql/grant"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type model = dbstack.Model

func TestWhatTheAdminMayNotSeeIsNotAbsent(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		s.Do(t, mysqltest.User("blind"), mysqltest.User("app"), "CREATE DATABASE shop", "GRANT SELECT ON shop.* TO app")
		entry := s.Entry("main")
		entry["Username"], entry["Password"] = "blind", mysqltest.Password
		for id, subject := range map[string]*engine.Type{
			"mysql-database:v1:main:shop":             database.Type,
			"mysql-user:v1:main:app:%25":              user.Type,
			"mysql-grant:v1:main:app:%25:shop:*":      grant.Type,
			"mysql-grant:v1:main:app:%25:shop:orders": grant.Type,
			"mysql-grant:v1:main:app:%25:*:*":         grant.Type,
		} {
			for _, action := range []engine.Action{engine.Read, engine.Delete} {
				event := subject.Handle(t.Context(), engine.Env{}, engine.Request{
					Action: action, Token: rand.Text(), Properties: jsonvalue.Raw(model{"Id": id}),
					Config: jsonvalue.Raw(model{"MySQL": model{"Servers": []any{entry}}}),
				})
				if !fault.Is(engine.ErrorOf(event), fault.AccessDenied) || !strings.Contains(event.Message, "the admin needs") {
					t.Errorf("%s of %s gave %s: %s", action, id, event.HandlerErrorCode, event.Message)
				}
			}
		}
	})
}

func TestAServerThatFoldsCaseGetsOnlyLowerCase(t *testing.T) {
	for _, spec := range []dbtest.Spec{dbtest.DefaultMySQL, dbtest.DefaultMariaDB} {
		s := mysqltest.On(t, spec+"+lower_case_table_names=1")
		s.Do(t, mysqltest.User("app"), "CREATE DATABASE mixed", "CREATE TABLE mixed.orders (id INT)")
		before := s.Inventory(t)
		s.Run(t, database.Type, func(_ *testing.T, s mysqltest.Bench) {
			_, err := s.Create(model{"Name": "MixEd"})
			s.Refused(err, fault.InvalidRequest, "lower_case_table_names", "read back as mixed")
			s.Refused(s.Delete("mysql-database:v1:main:MixEd", model{"ForceDelete": true}), fault.NotFound)
		})
		s.Run(t, grant.Type, func(_ *testing.T, s mysqltest.Bench) {
			for _, object := range [][2]string{{"MixEd", "*"}, {"mixed", "Orders"}} {
				_, err := s.Create(model{"User": "app", "Database": object[0], "Table": object[1], "Privileges": []any{"SELECT"}})
				s.Refused(err, fault.InvalidRequest, "lower_case_table_names")
			}
		})
		s.Unchanged(t, before)
	}
}
