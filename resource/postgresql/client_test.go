package postgresql_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func entryOf(s postgresqltest.Server) db.Entry {
	return db.Entry{Name: "main", Host: s.Host, Port: s.Port, Username: s.Admin.Name, Password: s.Admin.Password, CaCertificate: s.CA}
}

func clientOf(t *testing.T, env engine.Env, entry db.Entry) *postgresql.Client {
	client := postgresql.NewClient(env.Complete(), db.Config{Servers: []db.Entry{entry}})
	t.Cleanup(func() { client.Close() })
	return client
}

func connect(t *testing.T, s postgresqltest.Server, database string) *postgresql.Conn {
	t.Helper()
	conn, err := clientOf(t, engine.Env{}, entryOf(s)).ConnectTo(t.Context(), "main", database)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func value(t *testing.T, conn *postgresql.Conn, expression string) string {
	t.Helper()
	row, err := postgresql.QueryRow[struct{ Text string }](t.Context(), conn, "SELECT ("+expression+")::text AS text")
	if err != nil {
		t.Fatal(err)
	}
	return row.Text
}

func wantFault(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s %v, want %s with %q", fault.CodeOf(err), err, code, text)
	}
}

const usesTLS = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"

func TestLoginsThatFailSayWhy(t *testing.T) {
	otherCA, err := dbtest.UnknownCA()
	if err != nil {
		t.Fatal(err)
	}
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		for _, test := range []struct {
			edit func(*db.Entry)
			code fault.Code
			want string
		}{
			{func(e *db.Entry) { e.Host = "localhost" }, fault.InvalidTypeConfiguration, "is for another host"},
			{func(e *db.Entry) { e.CaCertificate = otherCA }, fault.InvalidTypeConfiguration, "RDS bundle"},
			{func(e *db.Entry) { e.Password = "wrong" }, fault.InvalidCredentials, "check the user name and password"},
			{func(e *db.Entry) { e.Database = "absent" }, fault.InvalidTypeConfiguration, "set Database"},
			{func(e *db.Entry) { e.Port = testenv.FreePort(t) }, fault.NetworkFailure, "outside your VPC"},
		} {
			entry := entryOf(s)
			test.edit(&entry)
			_, err := clientOf(t, engine.Env{}, entry).Connect(t.Context(), "main")
			wantFault(t, err, test.code, test.want)
		}
		s.Exec(t, "", "CREATE DATABASE closed", "REVOKE CONNECT ON DATABASE closed FROM PUBLIC")
		_, err := clientOf(t, engine.Env{}, entryOf(s)).ConnectTo(t.Context(), "main", "closed")
		wantFault(t, err, fault.AccessDenied, `GRANT CONNECT ON DATABASE "closed"`)
	})
}

// inMemory stands for a server that serve takes over once the first request is read.
func inMemory(serve func(net.Conn)) engine.Env {
	return engine.Env{Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			_, _ = theirs.Read(make([]byte, 4096))
			serve(theirs)
		}()
		return ours, nil
	}}
}

func TestAServerThatTurnsUsAway(t *testing.T) {
	answering := func(reply []byte) engine.Env {
		return inMemory(func(conn net.Conn) { _, _ = conn.Write(reply) })
	}
	entry := db.Entry{Name: "main", Host: "localhost", Username: "admin", Password: "admin-password"}
	_, err := clientOf(t, answering([]byte("N")), entry).Connect(t.Context(), "main")
	wantFault(t, err, fault.InvalidTypeConfiguration, "offers no TLS")

	entry.Tls = "disable"
	starting, _ := (&pgproto3.ErrorResponse{Severity: "FATAL", Code: "57P03", Message: "the database system is starting up"}).Encode(nil)
	_, err = clientOf(t, answering(starting), entry).Connect(t.Context(), "main")
	wantFault(t, err, fault.NetworkFailure, "localhost:5432: PostgreSQL says: the database system is starting up")
}

// Only RDS can check a token, so this server asks for one as RDS does, and refuses it.
func TestTheAdminsIAMTokenIsSentOverTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	received := make(chan string, 1)
	env := inMemory(func(conn net.Conn) {
		defer close(received)
		_, _ = conn.Write([]byte("S"))
		rds := tls.Server(conn, &tls.Config{Certificates: certified.TLS.Certificates, SessionTicketsDisabled: true})
		backend := pgproto3.NewBackend(rds, rds)
		_, _ = backend.ReceiveStartupMessage()
		backend.Send(&pgproto3.AuthenticationCleartextPassword{})
		_ = backend.Flush()
		message, _ := backend.Receive()
		if password, ok := message.(*pgproto3.PasswordMessage); ok {
			received <- password.Password
		}
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28000", Message: "PAM authentication failed"})
		_ = backend.Flush()
	})
	env.AWS = func(context.Context) (aws.Config, error) {
		return awsapi.FromCredentials("us-east-1", "AKIDEXAMPLE", "key", ""), nil
	}
	entry := db.Entry{Name: "main", Host: "localhost", Username: "admin", IamAuthentication: true, Tls: "require"}
	_, err := clientOf(t, env, entry).Connect(t.Context(), "main")
	wantFault(t, err, fault.InvalidCredentials, "rds-db:connect")
	if token := <-received; !strings.HasPrefix(token, "localhost:5432?Action=connect&DBUser=admin&") {
		t.Errorf("the server got %q", token)
	}
}

func TestNeitherTheEnvironmentNorADatabasesSettingsHaveASay(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.Exec(t, "", "CREATE DATABASE odd", "ALTER DATABASE odd SET search_path = public, pg_catalog", "ALTER DATABASE odd SET default_transaction_read_only = on")
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, ".pgpass"), []byte("*:*:*:*:wrong\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{
			"HOME": home, "PGHOST": "127.0.0.1,localhost", "PGPORT": "x", "PGUSER": "x", "PGPASSWORD": "x", "PGDATABASE": "x", "PGSSLMODE": "disable",
			"PGSSLROOTCERT": home + "/absent", "PGSSLCERT": home + "/absent", "PGOPTIONS": "-c work_mem=77MB", "PGTZ": "x", "PGREQUIREAUTH": "none",
			"PGTARGETSESSIONATTRS": "standby", "PGCONNECT_TIMEOUT": "x", "PGSSLNEGOTIATION": "direct",
		} {
			t.Setenv(name, text)
		}
		got := value(t, connect(t, s, "odd"),
			"concat_ws(' ', ("+usesTLS+"), current_setting('work_mem'), current_setting('search_path'), current_setting('transaction_read_only'))")
		if want := "t 4MB pg_catalog, pg_temp off"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAnInterruptedQueryLeavesNoConnection(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		var sockets []net.Conn
		client := clientOf(t, engine.Env{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, address)
			sockets = append(sockets, socket)
			return socket, err
		}}, entryOf(s))
		conn, err := client.Connect(t.Context(), "main")
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		wantFault(t, conn.Exec(ctx, "SELECT pg_sleep(3)"), fault.NetworkFailure, s.Address())
		client.Close()
		if len(sockets) != 1 || sockets[0].SetDeadline(time.Time{}) == nil {
			t.Errorf("of %d connections, not all are closed", len(sockets))
		}
	})
}

func TestBorrowedRightsAreNeverSeenAndAreGivenBack(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.AsAdmin(t, "", "CREATE ROLE stranger", "CREATE ROLE joined", "GRANT joined TO CURRENT_USER", "CREATE ROLE half")
		if s.Major() >= 16 {
			s.AsAdmin(t, "", "GRANT half TO CURRENT_USER WITH INHERIT FALSE, SET TRUE")
		}
		before, conn := s.Inventory(t), connect(t, s, "")
		err := conn.Transact(t.Context(), func() error {
			return conn.ExecAs(t.Context(), []string{"stranger", "joined", "half", "stranger"},
				"ALTER DEFAULT PRIVILEGES FOR ROLE stranger, joined, half REVOKE SELECT ON TABLES FROM PUBLIC")
		})
		if after := s.Inventory(t); err != nil || !slices.Equal(before, after) {
			t.Errorf("got %v, and went from %q to %q", err, before, after)
		}
		err = conn.Transact(t.Context(), func() error { return conn.ExecAs(t.Context(), []string{"absent"}, "SELECT") })
		wantFault(t, err, fault.InvalidRequest, `the role "absent" does not exist`)
	})
}

func TestAGrantThatOnlyWarnsIsAFailure(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		conn := connect(t, s, "")
		wantFault(t, conn.Exec(t.Context(), "GRANT CREATE ON DATABASE postgres TO PUBLIC"), fault.AccessDenied, "01007")
		wantFault(t, conn.Exec(t.Context(), "REVOKE CONNECT ON DATABASE postgres FROM PUBLIC"), fault.AccessDenied, "01006")
	})
}

func TestACatalogRowChangedByAnOutsiderIsWorthAnotherTry(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		s.AsAdmin(t, "", "CREATE ROLE contested")
		outsider, ours := connect(t, s, ""), connect(t, s, "")
		if err := outsider.Exec(t.Context(), "BEGIN", "ALTER ROLE contested LOGIN"); err != nil {
			t.Fatal(err)
		}
		result := make(chan error)
		go func() { result <- ours.Exec(t.Context(), "ALTER ROLE contested CREATEDB") }()
		for value(t, outsider, "EXISTS (SELECT FROM pg_locks WHERE NOT granted)") != "true" {
			time.Sleep(time.Millisecond)
		}
		if err := outsider.Exec(t.Context(), "COMMIT"); err != nil {
			t.Fatal(err)
		}
		wantFault(t, <-result, fault.ResourceConflict, "tuple concurrently updated")
	})
}
