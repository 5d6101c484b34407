package mysql_test

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/resource/mysql/grant"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
)

func onBothProducts(b *testing.B, benchmark func(*testing.B, dbtest.Spec)) {
	for _, spec := range []dbtest.Spec{dbtest.DefaultMySQL, dbtest.DefaultMariaDB} {
		b.Run(string(spec), func(b *testing.B) { benchmark(b, spec) })
	}
}

// BenchmarkCreate times each Create and all three, callback delays aside, turn about with the same DDL sent
// through the driver on one new connection. Both verify TLS. The target is a ratio of at most 3.
func BenchmarkCreate(b *testing.B) {
	onBothProducts(b, func(b *testing.B, spec dbtest.Spec) {
		s := mysqltest.On(b, spec)
		ours, direct := dbstack.Timings{}, dbstack.Timings{}
		create := func(name string, t *engine.Type, m model, statement string) {
			ours.Time(name, func() { dbstack.Operate(b, s.Server, t, engine.Create, m) })
			direct.Time(name, func() { send(b, s, statement) })
		}
		for b.Loop() {
			create("database", database.Type, model{"Name": "a"}, "CREATE DATABASE b")
			create("user", user.Type, model{"Name": "a", "Password": mysqltest.Password}, mysqltest.User("b"))
			create("grant", grant.Type, model{"User": "a", "Database": "a", "Privileges": []string{"SELECT"}}, "GRANT SELECT ON b.* TO b")
			s.Keep(b)
		}
		ours.WithTotal().ReportBeside(b, direct.WithTotal(), "direct")
	})
}

func send(b *testing.B, s mysqltest.Server, statement string) {
	b.Helper()
	config := mysql.NewConfig()
	config.Addr, config.User, config.Passwd = s.Address(), s.Admin.Name, s.Admin.Password
	config.TLS = &tls.Config{ServerName: s.Host, RootCAs: x509.NewCertPool()}
	config.TLS.RootCAs.AppendCertsFromPEM([]byte(s.CA))
	connector, err := mysql.NewConnector(config)
	if err != nil {
		b.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if _, err := db.Exec(statement); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkRead times each Read on a server with 1,000 users, tables and grants, turn about with one
// that has 100 of each. The target is a ratio of at most 1.5.
func BenchmarkRead(b *testing.B) {
	onBothProducts(b, func(b *testing.B, spec dbtest.Spec) {
		furnished := func(spec dbtest.Spec, size int) mysqltest.Server {
			s := mysqltest.On(b, spec)
			statements := []string{"CREATE DATABASE shop"}
			for i := range size {
				statements = append(statements, fmt.Sprintf("CREATE USER u%d ACCOUNT LOCK; CREATE TABLE shop.t%[1]d (id INT) ENGINE = MEMORY; "+
					"GRANT INSERT ON shop.* TO u%[1]d; GRANT SELECT (id) ON shop.t%[1]d TO u%[1]d", i))
			}
			s.Do(b, statements...)
			return s
		}
		usualServer, largeServer := furnished(spec, 100), furnished(spec+"+server_id=2", 1000)
		usual, large := dbstack.Timings{}, dbstack.Timings{}
		read := func(name string, t *engine.Type, id string) {
			usual.Time(name, func() { dbstack.Operate(b, usualServer.Server, t, engine.Read, model{"Id": id}) })
			large.Time(name, func() { dbstack.Operate(b, largeServer.Server, t, engine.Read, model{"Id": id}) })
		}
		for b.Loop() {
			read("database", database.Type, "mysql-database:v1:main:shop")
			read("user", user.Type, "mysql-user:v1:main:u1:%25")
			read("grant", grant.Type, "mysql-grant:v1:main:u1:%25:shop:*")
			read("columns", grant.Type, "mysql-grant:v1:main:u1:%25:shop:t1")
		}
		large.ReportBeside(b, usual, "usual")
	})
}
