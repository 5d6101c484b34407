package db

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/feature/rds/auth"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Server is what one call needs to log in as the admin.
type Server struct {
	Host     string
	Port     int
	Username string
	// Password is a token where IAM is true.
	Password string
	IAM      bool
	// Database is empty unless the configuration names one.
	Database string
	// TLS is nil only where the configuration asks for a plain connection.
	TLS *tls.Config

	kind Kind
}

// Resolve turns a Server property into a login. It fetches secrets afresh, since they rotate, and
// never fails with fault.NotFound: a server that cannot be found says nothing about what is on it.
func (c Config) Resolve(ctx context.Context, env engine.Env, kind Kind, name string) (*Server, error) {
	var entry Entry
	var err error
	if strings.HasPrefix(name, "arn:") {
		entry, err = c.entryFromSecret(ctx, env, kind, name)
	} else {
		entry, err = c.entryNamed(kind, name)
	}
	if err != nil {
		return nil, err
	}
	env.Secrets.Add(entry.Password)
	entry.Tls = cmp.Or(entry.Tls, c.Tls, "verify-full")
	entry.Port = cmp.Or(entry.Port, kind.port)
	if err := entry.check(); err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "the %s server %q %w", kind.section, name, err)
	}

	server := &Server{
		Host: entry.Host, Port: entry.Port, Username: entry.Username, Password: entry.Password,
		IAM: entry.IamAuthentication, Database: entry.Database, kind: kind,
	}
	if server.TLS, err = tlsConfig(entry.Tls, entry.Host, c.CaCertificate, entry.CaCertificate); err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "the %s server %q %w", kind.section, name, err)
	}
	if server.IAM {
		if server.Password, err = server.token(ctx, env, entry.Region); err != nil {
			return nil, fault.New(fault.InvalidCredentials, "cannot make an IAM token for %s: %w", server, err)
		}
		env.Secrets.Add(server.Password)
	}
	return server, nil
}

func (c Config) entryNamed(kind Kind, name string) (Entry, error) {
	var found []Entry
	for _, entry := range c.Servers {
		if entry.Name == name {
			found = append(found, entry)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Entry{}, fault.New(fault.InvalidTypeConfiguration, "%s.Servers has %d servers named %q: give each its own Name", kind.section, len(found), name)
	default:
		return Entry{}, fault.New(fault.InvalidTypeConfiguration,
			"%s.Servers in the configuration has no server named %q (it has %s): add it there, or set Server to a secret's ARN",
			kind.section, name, cmp.Or(strings.Join(c.names(), ", "), "none"))
	}
}

func (e Entry) check() error {
	switch {
	case !isHost(e.Host):
		return fmt.Errorf("has the host %q: give a host name or an IP address alone, with no scheme, port or path", e.Host)
	case e.Port < 1 || e.Port > 65535:
		return fmt.Errorf("has the port %d: give one from 1 to 65535", e.Port)
	case e.Region != "" && !awsapi.IsRegion(e.Region):
		return fmt.Errorf("has the Region %q: give one such as eu-west-1", e.Region)
	case e.Username == "":
		return errors.New("has no Username")
	case e.IamAuthentication && e.Password != "":
		return errors.New("has both Password and IamAuthentication: keep one")
	case e.IamAuthentication && e.Tls == "disable":
		return errors.New("has IamAuthentication, whose token must not travel in the clear: set Tls to verify-full")
	case !e.IamAuthentication && e.Password == "":
		return errors.New("has no Password: give one, or set IamAuthentication")
	}
	return nil
}

// isHost also keeps out paths, which drivers take for Unix sockets.
func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return host != "" && !strings.ContainsFunc(strings.ToLower(host), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-._", r)
	})
}

func tlsConfig(mode, host string, bundles ...string) (*tls.Config, error) {
	switch mode {
	case "disable":
		return nil, nil
	case "require":
		return &tls.Config{ServerName: host, InsecureSkipVerify: true}, nil //nolint:gosec // The operator asked for it by name.
	case "verify-full":
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		for _, bundle := range bundles {
			if bundle != "" && !roots.AppendCertsFromPEM([]byte(bundle)) {
				return nil, errors.New("has a CaCertificate without a certificate: give the PEM text itself, line breaks included, not a file's name")
			}
		}
		return &tls.Config{ServerName: host, RootCAs: roots}, nil
	default:
		return nil, fmt.Errorf("has the Tls mode %q: use verify-full, require or disable", mode)
	}
}

func (s *Server) token(ctx context.Context, env engine.Env, region string) (string, error) {
	config, err := env.AWS(ctx)
	if err != nil {
		return "", err
	}
	return auth.BuildAuthToken(ctx, s.Address(), cmp.Or(region, regionOf(s.Host), config.Region), s.Username, config.Credentials)
}

// regionOf reads the region from an RDS endpoint, since a token is good only in the server's own. That of
// an Aurora global database names none.
func regionOf(host string) string {
	before, ok := strings.CutSuffix(strings.ToLower(strings.TrimSuffix(host, ".")), ".rds.amazonaws.com")
	if region := before[strings.LastIndexByte(before, '.')+1:]; ok && awsapi.IsRegion(region) {
		return region
	}
	return ""
}

// Address is the host and port, for dialling.
func (s *Server) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// String names the server in messages, and keeps the password out of them.
func (s *Server) String() string { return "the " + s.kind.section + " server at " + s.Address() }
