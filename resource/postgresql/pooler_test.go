package postgresql_test

import (
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/postgresql/database"
	"github.com/outboard-cfn/outboard/resource/postgresql/grant"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/resource/postgresql/role"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func poolerOf(t *testing.T, s postgresqltest.Server, mode, databases string) *dbtest.Server {
	t.Helper()
	pooler, err := s.StartPooler(mode, databases)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pooler.Stop)
	return pooler
}

func TestAWholeLifeThroughPgBouncer(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		pooler, before := poolerOf(t, s, "session", "*"), s.Inventory(t)
		roles, databases, grants := dbstack.New(t, pooler, role.Type), dbstack.New(t, pooler, database.Type), dbstack.New(t, pooler, grant.Type)

		reader := roles.MustCreate(dbstack.Model{"Name": "reader", "Password": postgresqltest.Password})
		shop := databases.MustCreate(dbstack.Model{"Name": "shop"})
		access := dbstack.Model{"Role": "reader", "Database": "shop", "ObjectType": "SCHEMA", "Schema": "public", "Privileges": []string{"CREATE"}}
		granted := grants.MustCreate(access)
		s.Allows(t, "reader", "shop", "CREATE TABLE notes ()")
		databases.Must(databases.Update(shop, dbstack.Model{"Name": "shop"}, dbstack.Model{"Name": "shop", "ConnectionLimit": 9}))

		databases.Refused(databases.Delete(shop, nil), fault.InvalidRequest, "notes")
		s.Allows(t, "reader", "shop", "DROP TABLE notes")
		grants.Must(grants.Delete(granted, nil))
		databases.Spent()
		databases.Must(databases.Delete(shop, nil))
		if cost := databases.Spent(); cost.Callbacks > 0 {
			t.Errorf("the delete waited for the pooler: %+v", cost)
		}
		_, err := grants.Read(granted)
		grants.Refused(err, fault.NotFound)
		roles.Must(roles.Delete(reader, nil))
		if after := s.Inventory(t); len(after) != len(before) {
			t.Errorf("the server holds %q, want %q", after, before)
		}
	})
}

func TestAPoolerThatCannotServeIsRefusedWithItsCause(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.Exec(t, "", "CREATE DATABASE shop")
		connect := func(pooler *dbtest.Server, database, password string) error {
			entry := entryOf(postgresqltest.Server{Server: pooler})
			entry.Password += password
			_, err := clientOf(t, engine.Env{}, entry).ConnectTo(t.Context(), "main", database)
			return err
		}
		for _, mode := range []string{"transaction", "statement"} {
			wantFault(t, connect(poolerOf(t, s, mode, "*"), "", ""), fault.InvalidTypeConfiguration, "pool_mode = session")
		}
		narrow := poolerOf(t, s, "session", "postgres")
		wantFault(t, connect(narrow, "shop", ""), fault.InvalidTypeConfiguration, "add a line for *")
		wantFault(t, connect(narrow, "absent", ""), fault.NotFound, "does not exist")
		wantFault(t, connect(narrow, "", "-wrong"), fault.InvalidCredentials, "check the user name and password")
	})
}
