package postgresql_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outboard-cfn/outboard/internal/dbtest"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/postgres/pgtest"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/resource/postgresql/database"
	"github.com/outboard-cfn/outboard/resource/postgresql/grant"
	"github.com/outboard-cfn/outboard/resource/postgresql/role"
)

// BenchmarkCreate times each Create, callback delays aside, turn about with the same DDL sent
// through the driver on one new connection. Both verify TLS. The target is a ratio of at most 3.
func BenchmarkCreate(b *testing.B) {
	s := pgtest.Server{Server: dbtest.Shared(b, dbtest.DefaultPostgreSQL)}
	s.Keep(b)
	allTables := pgtest.Model{"Role": "a", "Database": "a", "ObjectType": "TABLE", "Schema": "public", "Object": "*", "Privileges": []string{"SELECT"}}
	ours, direct := timings{}, timings{}
	for b.Loop() {
		ours.time("role", func() { run(b, s, role.Type, engine.Create, pgtest.Model{"Name": "a", "Password": pgtest.Password}) })
		direct.time("role", func() { send(b, s, "postgres", pgtest.Role("b")) })
		ours.time("database", func() { run(b, s, database.Type, engine.Create, pgtest.Model{"Name": "a"}) })
		direct.time("database", func() { send(b, s, "postgres", "CREATE DATABASE b TEMPLATE template0") })
		ours.time("grant", func() { run(b, s, grant.Type, engine.Create, allTables) })
		direct.time("grant", func() {
			send(b, s, "b", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO b; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO b")
		})
		s.Keep(b)
	}
	ours.reportBeside(b, direct, "direct")
}

// BenchmarkRead times each Read on a server with 1,000 roles and 1,000 tables, turn about with one
// that has 100 of each. The target is a ratio of at most 1.5.
func BenchmarkRead(b *testing.B) {
	furnished := func(spec dbtest.Spec, size int) (s pgtest.Server) {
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
	usual, large := timings{}, timings{}
	for b.Loop() {
		read := func(name string, t *engine.Type, id string) {
			usual.time(name, func() { run(b, usualServer, t, engine.Read, pgtest.Model{"Id": id}) })
			large.time(name, func() { run(b, largeServer, t, engine.Read, pgtest.Model{"Id": id}) })
		}
		read("database", database.Type, "postgresql-database:v1:main:shop")
		read("role", role.Type, "postgresql-role:v1:main:r1")
		read("one-table", grant.Type, "postgresql-grant:v1:main:r1:shop:TABLE:public:t1:")
		read("all-tables", grant.Type, "postgresql-grant:v1:main:readers:shop:TABLE:public:*:")
	}
	large.reportBeside(b, usual, "usual")
}

func run(b *testing.B, s pgtest.Server, t *engine.Type, action engine.Action, m pgtest.Model) {
	b.Helper()
	m["Server"] = "main"
	request := engine.Request{Action: action, Token: rand.Text(), Properties: json.RawMessage(schema.Text(m)), Config: json.RawMessage(schema.Text(s.Config()))}
	event := t.Handle(b.Context(), engine.Env{}, request)
	if event.OperationStatus == engine.InProgress {
		request.CallbackContext = event.CallbackContext
		event = t.Handle(b.Context(), engine.Env{}, request)
	}
	if event.OperationStatus != engine.Success {
		b.Fatalf("%s of %s did not succeed within one callback: %s", action, t.Name(), event.Message)
	}
}

func send(b *testing.B, s pgtest.Server, database, statements string) {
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

// timings holds milliseconds by the name of what was timed.
type timings map[string][]float64

func (t timings) time(name string, work func()) {
	began := time.Now()
	work()
	t[name] = append(t[name], time.Since(began).Seconds()*1000)
}

func (t timings) median(name string) float64 {
	return slices.Sorted(slices.Values(t[name]))[len(t[name])/2]
}

func (t timings) reportBeside(b *testing.B, base timings, baseName string) {
	b.ReportMetric(0, "ns/op")
	for name := range t {
		b.ReportMetric(t.median(name), name+"-ms")
		b.ReportMetric(t.median(name)/base.median(name), name+"/"+baseName)
	}
}
