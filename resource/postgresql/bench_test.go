package postgresql_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/postgresql/database"
	"github.com/outboard-cfn/outboard/resource/postgresql/grant"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/resource/postgresql/role"
)

// BenchmarkCreate times each Create and all three, callback delays aside, turn about with the same DDL
// sent through the driver on one new connection. Both verify TLS. The target is a ratio of at most 3.
func BenchmarkCreate(b *testing.B) {
	s := postgresqltest.Server{Server: dbtest.Shared(b, dbtest.DefaultPostgreSQL)}
	s.Keep(b)
	allTables := dbstack.Model{"Role": "a", "Database": "a", "ObjectType": "TABLE", "Schema": "public", "Object": "*", "Privileges": []string{"SELECT"}}
	ours, direct := dbstack.Timings{}, dbstack.Timings{}
	for b.Loop() {
		ours.Time("role", func() {
			dbstack.Operate(b, s.Server, role.Type, engine.Create, dbstack.Model{"Name": "a", "Password": postgresqltest.Password})
		})
		direct.Time("role", func() { send(b, s, "postgres", postgresqltest.Role("b")) })
		ours.Time("database", func() { dbstack.Operate(b, s.Server, database.Type, engine.Create, dbstack.Model{"Name": "a"}) })
		direct.Time("database", func() { send(b, s, "postgres", "CREATE DATABASE b TEMPLATE template0") })
		ours.Time("grant", func() { dbstack.Operate(b, s.Server, grant.Type, engine.Create, allTables) })
		direct.Time("grant", func() {
			send(b, s, "b", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO b; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO b")
		})
		s.Keep(b)
	}
	ours.WithTotal().ReportBeside(b, direct.WithTotal(), "direct")
}

// BenchmarkRead times each Read on a server with 1,000 roles and 1,000 tables, turn about with one
// that has 100 of each. The target is a ratio of at most 1.5.
func BenchmarkRead(b *testing.B) {
	furnished := func(spec dbtest.Spec, size int) (s postgresqltest.Server) {
		s.Server = dbtest.Shared(b, spec)
		s.Keep(b)
		s.AsAdmin(b, "", "CREATE DATABASE shop", "CREATE ROLE readers")
		s.AsAdmin(b, "shop", "ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO readers", fmt.Sprintf(`
			DO $$ BEGIN FOR i IN 1..%d LOOP
				EXECUTE format('CREATE ROLE r%%s IN ROLE readers; CREATE TABLE t%%1$s (id int PRIMARY KEY, note text)', i); COMMIT;
			END LOOP; END $$`, size), "GRANT INSERT ON t1 TO r1")
		s.Exec(b, "shop", "VACUUM ANALYZE")
		return s
	}
	usualServer, largeServer := furnished(dbtest.DefaultPostgreSQL, 100), furnished(dbtest.DefaultPostgreSQL+"+cluster_name=large", 1000)
	usual, large := dbstack.Timings{}, dbstack.Timings{}
	for b.Loop() {
		read := func(name string, t *engine.Type, id string) {
			usual.Time(name, func() { dbstack.Operate(b, usualServer.Server, t, engine.Read, dbstack.Model{"Id": id}) })
			large.Time(name, func() { dbstack.Operate(b, largeServer.Server, t, engine.Read, dbstack.Model{"Id": id}) })
		}
		read("database", database.Type, "postgresql-database:v1:main:shop")
		read("role", role.Type, "postgresql-role:v1:main:r1")
		read("one-table", grant.Type, "postgresql-grant:v1:main:r1:shop:TABLE:public:t1:")
		read("all-tables", grant.Type, "postgresql-grant:v1:main:readers:shop:TABLE:public:*:")
	}
	large.ReportBeside(b, usual, "usual")
}

func send(b *testing.B, s postgresqltest.Server, database, statements string) {
	b.Helper()
	config, err := pgconn.ParseConfig(fmt.Sprintf("host=%s port=%d dbname=%s sslmode=disable", s.Host, s.Port, database))
	if err != nil {
		b.Fatal(err)
	}
	config.User, config.Password = s.Admin.Name, s.Admin.Password
	config.TLSConfig = &tls.Config{ServerName: s.Host, RootCAs: x509.NewCertPool()}
	config.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(s.CA))
	conn, err := pgconn.ConnectConfig(b.Context(), config)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close(context.Background())
	if err := conn.Exec(b.Context(), statements).Close(); err != nil {
		b.Fatal(err)
	}
}
