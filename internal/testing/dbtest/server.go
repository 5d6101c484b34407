package dbtest

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Server is a running server. It takes connections with and without TLS.
type Server struct {
	Spec Spec
	// Host is the only name in the server's certificate, so "localhost" serves as a wrong one.
	Host string
	Port int
	// CA signed the server's certificate. It is in PEM form.
	CA string
	// Admin has the rights of an RDS master user, and so is no superuser.
	Admin, Superuser Account

	program program
	// tools is kept between runs, and dir goes with the server.
	tools, dir string
	stop       func()
	// primary is what a standby is a copy of, or a pooler stands before.
	primary *Server
}

// Account is a way to log in.
type Account struct{ Name, Password string }

// Address returns host and port.
func (s *Server) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// Entry returns an element of the configuration's Servers that logs in as Admin over verified TLS.
func (s *Server) Entry(name string) map[string]any {
	return map[string]any{
		"Name": name, "Host": s.Host, "Port": s.Port,
		"Username": s.Admin.Name, "Password": s.Admin.Password, "CaCertificate": s.CA,
	}
}

// Config returns a configuration document in which this server is named "main".
func (s *Server) Config() map[string]any {
	section := "MySQL"
	if s.speaksPostgreSQL() {
		section = "PostgreSQL"
	}
	return map[string]any{section: map[string]any{"Servers": []any{s.Entry("main")}}}
}

// Command runs a tool that came with the server, such as psql.
func (s *Server) Command(tool string, args ...string) *exec.Cmd {
	return s.program.command(append([]string{filepath.Join(filepath.Dir(s.program.path), tool)}, args...)...)
}

// Major returns the first part of the server's version.
func (s *Server) Major() int {
	first, _, _ := strings.Cut(s.program.version, ".")
	major, _ := strconv.Atoi(first) // The banner's pattern admits only digits.
	return major
}

// Log returns what the server has logged so far.
func (s *Server) Log() string {
	text, err := os.ReadFile(s.file("log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Login connects without TLS. An empty database means none, or on PostgreSQL the one named postgres.
// The result holds one connection, which the caller closes.
func (s *Server) Login(account Account, database string) (*sql.DB, error) {
	return s.login(account, database, nil)
}

// LoginTLS is Login over verified TLS.
func (s *Server) LoginTLS(account Account, database string) (*sql.DB, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.CA))
	return s.login(account, database, &tls.Config{RootCAs: roots, ServerName: s.Host})
}

func (s *Server) login(account Account, database string, secure *tls.Config) (*sql.DB, error) {
	var db *sql.DB
	var err error
	if s.speaksPostgreSQL() {
		db, err = openPostgreSQL(s.Host, s.Port, account, database, secure)
	} else {
		db, err = openMySQL("tcp", s.Address(), account, database, secure)
	}
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := db.PingContext(context.Background()); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func (s *Server) speaksPostgreSQL() bool {
	return s.Spec.Kind() == PostgreSQL || s.Spec.Kind() == pgBouncer
}

func (s *Server) openSocket() (*sql.DB, error) {
	if s.Spec.Kind() == pgBouncer {
		return openPostgreSQL(s.Host, s.Port, s.Superuser, "", nil)
	}
	if s.Spec.Kind() == PostgreSQL {
		return openPostgreSQL(s.dir, s.Port, Account{Name: "postgres"}, "", nil)
	}
	return openMySQL("unix", s.file("socket"), Account{Name: "root"}, "", nil)
}

func openPostgreSQL(host string, port int, account Account, database string, secure *tls.Config) (*sql.DB, error) {
	config, err := pgx.ParseConfig(fmt.Sprintf("host=%s port=%d sslmode=disable", host, port))
	if err != nil {
		return nil, err
	}
	config.User, config.Password, config.TLSConfig = account.Name, account.Password, secure
	config.Database = cmp.Or(database, "postgres")
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return stdlib.OpenDB(*config), nil
}

func openMySQL(network, address string, account Account, database string, secure *tls.Config) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.TLS = network, address, secure
	config.User, config.Passwd, config.DBName = account.Name, account.Password, database
	config.InterpolateParams, config.MultiStatements, config.Logger = true, true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
