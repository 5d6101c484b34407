package mysql

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func entryOf(s mysqltest.Server) db.Entry {
	return db.Entry{Host: s.Host, Port: s.Port, Username: s.Admin.Name, Password: s.Admin.Password, CaCertificate: s.CA}
}

func connect(ctx context.Context, t *testing.T, env engine.Env, entry db.Entry) (*Conn, error) {
	entry.Name = "main"
	client := NewClient(env.Complete(), db.Config{Servers: []db.Entry{entry}})
	t.Cleanup(func() { _ = client.Close() })
	return client.Connect(ctx, "main")
}

func expect(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if fault.CodeOf(err) != code || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %s (%v), want %s with %q", fault.CodeOf(err), err, code, text)
	}
}

func TestLogin(t *testing.T) {
	stranger, err := dbtest.UnknownCA()
	if err != nil {
		t.Fatal(err)
	}
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		for name, c := range map[string]struct {
			change func(*db.Entry)
			code   fault.Code
			text   string
		}{
			"right host":     {change: func(*db.Entry) {}},
			"wrong host":     {func(e *db.Entry) { e.Host = "localhost" }, fault.InvalidTypeConfiguration, "for another host"},
			"unknown CA":     {func(e *db.Entry) { e.CaCertificate = stranger }, fault.InvalidTypeConfiguration, "RDS bundle"},
			"unverified":     {change: func(e *db.Entry) { e.CaCertificate, e.Tls = "", "require" }},
			"plain":          {change: func(e *db.Entry) { e.Tls = "disable" }},
			"wrong password": {func(e *db.Entry) { e.Password = "wrong" }, fault.InvalidCredentials, "check the user name and password"},
		} {
			t.Run(name, func(t *testing.T) {
				entry := entryOf(s)
				c.change(&entry)
				_, err := connect(t.Context(), t, engine.Env{}, entry)
				expect(t, err, c.code, c.text)
			})
		}
	})
}

func TestAServerWithoutTLSIsNotUsedInTheClear(t *testing.T) {
	_, err := connect(t.Context(), t, engine.Env{}, entryOf(mysqltest.On(t, dbtest.DefaultMariaDB+"+skip-ssl")))
	expect(t, err, fault.InvalidTypeConfiguration, "offers no TLS")
}

func TestASilentServerIsATransientFaultThatNamesItAndTheVPC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		silent := func(context.Context, string, string) (net.Conn, error) {
			ours, _ := net.Pipe()
			return ours, nil
		}
		_, err := connect(ctx, t, engine.Env{Dial: silent}, db.Entry{Host: "127.0.0.1", Username: "admin", Password: "secret"})
		expect(t, err, fault.NetworkFailure, "127.0.0.1:3306")
		expect(t, err, fault.NetworkFailure, "outside your VPC")
	})
}

func TestASyntaxErrorDoesNotEchoThePassword(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		session, err := connect(t.Context(), t, engine.Env{}, entryOf(s))
		if err != nil {
			t.Fatal(err)
		}
		// The server quotes 80 characters, so hiding the whole password would not catch this.
		err = session.Exec(t.Context(), "create the user", "CREATE USER app IDENTIFIED FROM "+Literal(strings.Repeat("secret", 30)))
		if expect(t, err, fault.GeneralServiceException, "error 1064"); strings.Contains(err.Error(), "secret") {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestAReadOnlyServerIsATransientFault(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		session, err := connect(t.Context(), t, engine.Env{}, entryOf(s))
		if err != nil {
			t.Fatal(err)
		}
		s.Do(t, "SET GLOBAL read_only = ON")
		defer s.Do(t, "SET GLOBAL read_only = OFF")
		expect(t, session.Exec(t.Context(), "create it", "CREATE DATABASE shop"), fault.ServiceInternalError, "name the writer")
	})
}

func TestSupportedVersions(t *testing.T) {
	for version, want := range map[string]bool{
		"5.7.44-log": false, "8.0.20": false, "8.0.21": true, "9.6.0": true, "10.4.34-MariaDB": false, "11.4.5-MariaDB-log": true, "": false,
	} {
		if supported(version) != want {
			t.Errorf("supported(%q) is %t", version, !want)
		}
	}
}

// No server outside RDS asks for a token, so this one plays its side of the handshake.
func TestAClearPasswordIsSentOnlyAsAnIAMTokenInsideTLS(t *testing.T) {
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	login := func(entry db.Entry) (received string, err error) {
		sent := make(chan string, 1)
		env := engine.Env{
			AWS: func(context.Context) (aws.Config, error) {
				return awsapi.FromCredentials("eu-west-1", "AKIDTEST", "key", ""), nil
			},
			Dial: func(context.Context, string, string) (net.Conn, error) {
				ours, theirs := net.Pipe()
				go func() { sent <- askForClearPassword(theirs, web.TLS) }()
				return ours, nil
			},
		}
		entry.Host, entry.Username, entry.Tls = "127.0.0.1", "admin", "require"
		_, err = connect(t.Context(), t, env, entry)
		return <-sent, err
	}

	token, err := login(db.Entry{IamAuthentication: true})
	expect(t, err, fault.InvalidCredentials, "rds-db:connect")
	for _, part := range []string{"127.0.0.1:3306", "Action=connect", "DBUser=admin", "%2Feu-west-1%2Frds-db%2F", "X-Amz-Signature="} {
		if !strings.Contains(token, part) {
			t.Errorf("the token %q lacks %s", token, part)
		}
	}

	password, err := login(db.Entry{Password: "secret"})
	if expect(t, err, fault.InvalidCredentials, "set IamAuthentication"); password != "" {
		t.Errorf("the server got %q", password)
	}
}

// askForClearPassword returns what the client answers, and then refuses it.
func askForClearPassword(conn net.Conn, config *tls.Config) string {
	defer conn.Close()
	sequence := byte(0)
	write := func(payload string) {
		_, _ = conn.Write(append([]byte{byte(len(payload)), 0, 0, sequence}, payload...))
		sequence += 2
	}
	read := func() string {
		header := make([]byte, 4)
		_, _ = io.ReadFull(conn, header)
		payload, _ := io.ReadAll(io.LimitReader(conn, int64(binary.LittleEndian.Uint32(header)&0xFFFFFF)))
		return string(payload)
	}
	const capabilities = "\x01\x8a" + "\xff\x02\x00" + "\x28\x00" // protocol 4.1 and TLS; character set and status; plugins
	write("\x0a8.4.0\x00" + "\x01\x00\x00\x00" + "saltsalt\x00" + capabilities + "\x15" + strings.Repeat("\x00", 10) + "saltsaltsalt\x00mysql_native_password\x00")
	read() // the request for TLS
	conn = tls.Server(conn, config)
	sequence++
	read() // the user's name
	write("\xfemysql_clear_password\x00")
	answer := read()
	write("\xff\x15\x04#28000Access denied")
	_, _ = io.Copy(io.Discard, conn)
	return answer
}
