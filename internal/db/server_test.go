package db

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func envWith(config aws.Config) engine.Env {
	return engine.Env{AWS: func(context.Context) (aws.Config, error) { return config, nil }}.Complete()
}

func wantFault(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s %v, want %s with %q", fault.CodeOf(err), err, code, text)
	}
}

func oneServer(edit func(*Entry)) Config {
	entry := Entry{Name: "main", Host: "127.0.0.1", Username: "admin", Password: "admin-password"}
	edit(&entry)
	return Config{Servers: []Entry{entry}}
}

func TestANamedServerGetsItsKindsPortAndVerifiedTLS(t *testing.T) {
	env := engine.Env{}.Complete()
	server, err := oneServer(func(*Entry) {}).Resolve(t.Context(), env, PostgreSQL, "main")
	if err != nil {
		t.Fatal(err)
	}
	if server.Address() != "127.0.0.1:5432" || server.TLS == nil || server.TLS.InsecureSkipVerify {
		t.Errorf("got %s with TLS %+v", server, server.TLS)
	}
	if env.Secrets.Hide("admin-password") == "admin-password" {
		t.Error("the password is not among the secrets")
	}
}

func TestABadEntryNamesItsFix(t *testing.T) {
	for want, edit := range map[string]func(*Entry){
		`no server named "main" (it has other)`: func(e *Entry) { e.Name = "other" },
		"no scheme, port or path":               func(e *Entry) { e.Host = "/tmp/absent" },
		`host "localhost:5432"`:                 func(e *Entry) { e.Host = "localhost:5432" },
		"from 1 to 65535":                       func(e *Entry) { e.Port = 70000 },
		"has no Password":                       func(e *Entry) { e.Password = "" },
		"keep one":                              func(e *Entry) { e.IamAuthentication = true },
		"must not travel in the clear":          func(e *Entry) { e.Password, e.IamAuthentication, e.Tls = "", true, "disable" },
		"use verify-full, require or disable":   func(e *Entry) { e.Tls = "prefer" },
		"not a file's name":                     func(e *Entry) { e.CaCertificate = "bundle.pem" },
	} {
		_, err := oneServer(edit).Resolve(t.Context(), engine.Env{}.Complete(), MySQL, "main")
		wantFault(t, err, fault.InvalidTypeConfiguration, want)
	}
	twice := Config{Servers: []Entry{{Name: "main"}, {Name: "main"}}}
	_, err := twice.Resolve(t.Context(), engine.Env{}.Complete(), MySQL, "main")
	wantFault(t, err, fault.InvalidTypeConfiguration, "give each its own Name")
}

func TestTLSModes(t *testing.T) {
	listener := httptest.NewUnstartedServer(http.NotFoundHandler())
	listener.Config.ErrorLog = log.New(io.Discard, "", 0)
	listener.StartTLS()
	defer listener.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw}))
	otherCA, err := dbtest.UnknownCA()
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ host, mode, entryCA, sectionCA, want string }{
		"the entry's authority":   {host: "127.0.0.1", entryCA: ca, sectionCA: otherCA},
		"the section's authority": {host: "127.0.0.1", entryCA: otherCA, sectionCA: otherCA + ca},
		"unverified on request":   {host: "localhost", mode: "require"},
		"a wrong host":            {host: "localhost", entryCA: ca, want: "is for another host"},
		"an unknown authority":    {host: "127.0.0.1", entryCA: otherCA, want: "in MySQL.CaCertificate. For RDS and Aurora it is the RDS bundle"},
	} {
		t.Run(name, func(t *testing.T) {
			config := oneServer(func(e *Entry) { e.Host, e.CaCertificate = test.host, test.entryCA })
			config.Tls, config.CaCertificate = test.mode, test.sectionCA
			server, err := config.Resolve(t.Context(), engine.Env{}.Complete(), MySQL, "main")
			if err != nil {
				t.Fatal(err)
			}
			conn, err := (&tls.Dialer{Config: server.TLS}).DialContext(t.Context(), "tcp", listener.Listener.Addr().String())
			if err == nil {
				conn.Close()
			}
			if test.want != "" {
				wantFault(t, server.Unreachable(err), fault.InvalidTypeConfiguration, test.want)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnUnreachableServerMayPassAndAnExpiredCertificateMayNot(t *testing.T) {
	server := &Server{Host: "localhost", Port: 3306, kind: MySQL}
	err := server.Unreachable(errors.New("i/o timeout"))
	wantFault(t, err, fault.NetworkFailure, "localhost:3306")
	wantFault(t, err, fault.NetworkFailure, "outside your VPC")
	expired := &tls.CertificateVerificationError{Err: x509.CertificateInvalidError{Reason: x509.Expired}}
	wantFault(t, server.Unreachable(expired), fault.InvalidTypeConfiguration, "expired")
}

func TestTheIAMTokenIsSignedForTheServersRegion(t *testing.T) {
	// Signing is local: neither host is contacted.
	const global = "shop.global-abc123.global.rds.amazonaws.com"
	for _, c := range [][3]string{
		{"db.abc123.eu-west-1.rds.amazonaws.com", "", "eu-west-1"}, {"localhost", "", "us-east-2"},
		{global, "", "us-east-2"}, {global, "ap-south-1", "ap-south-1"},
	} {
		host, configured, region := c[0], c[1], c[2]
		env := envWith(awsapi.FromCredentials("us-east-2", "AKIDEXAMPLE", "key", "session"))
		config := oneServer(func(e *Entry) {
			e.Host, e.Region, e.Username, e.Password, e.IamAuthentication = host, configured, "ad min", "", true
		})
		server, err := config.Resolve(t.Context(), env, MySQL, "main")
		if err != nil {
			t.Fatal(err)
		}
		address, rawQuery, _ := strings.Cut(server.Password, "?")
		query, _ := url.ParseQuery(rawQuery)
		if strings.TrimSuffix(address, "/") != host+":3306" || query.Get("Action") != "connect" || query.Get("DBUser") != "ad min" ||
			query.Get("X-Amz-Expires") != "900" || query.Get("X-Amz-Security-Token") != "session" || len(query.Get("X-Amz-Signature")) != 64 ||
			!strings.HasSuffix(query.Get("X-Amz-Credential"), "/"+region+"/rds-db/aws4_request") {
			t.Errorf("the token is %s", server.Password)
		}
		if env.Secrets.Hide(server.Password) == server.Password {
			t.Error("the token is not among the secrets")
		}
	}
}

func TestPageVisitsEveryServerOnce(t *testing.T) {
	config := Config{Servers: []Entry{{Name: "c"}, {Name: "a"}, {Name: "b"}}}
	list := func(_ context.Context, server string) ([]*string, error) { return []*string{&server}, nil }
	pages := func(only *string) (seen []string) {
		for token := ""; ; {
			keys, next, err := Page(t.Context(), config, only, token, list)
			if err != nil {
				t.Fatal(err)
			}
			seen = append(seen, fmt.Sprint(*keys[0].Model, " then ", next))
			if token = next; token == "" {
				return seen
			}
		}
	}
	if got := pages(nil); !slices.Equal(got, []string{"a then v1:b", "b then v1:c", "c then "}) {
		t.Errorf("got %q", got)
	}
	if got := pages(new("b")); !slices.Equal(got, []string{"b then "}) {
		t.Errorf("with a filter, got %q", got)
	}
	_, _, err := Page(t.Context(), config, nil, "b", list)
	wantFault(t, err, fault.InvalidRequest, "page token")
}
