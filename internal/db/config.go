// Package db holds what the MySQL and PostgreSQL types share: their configuration, the way
// from a Server property to a login, and sets of privileges.
package db

import (
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Config is the MySQL or the PostgreSQL section of the configuration.
type Config struct {
	Servers []Entry
	// AllowedSecretPrefixes limits the secrets that a template may name as its Server.
	AllowedSecretPrefixes []string
	// AllowedMasterHosts limits where the password behind a masterarn may be sent.
	AllowedMasterHosts []string
	// AllowedNames limits what templates may name on servers named by a secret. Nil allows all.
	AllowedNames []string
	// Tls applies to servers named by a secret, and to entries without their own.
	Tls string
	// CaCertificate is trusted for every server.
	CaCertificate    string
	RelayFunctionArn string
}

// Entry is a server that templates know by name.
type Entry struct {
	Name              string
	Host              string
	Port              int
	Username          string
	Password          string
	IamAuthentication bool
	// Region is where an IAM token is signed for, if the host's name does not say.
	Region        string
	Tls           string
	CaCertificate string
	// AllowedNames limits what templates may name on this server. Nil allows all.
	AllowedNames []string
	// Database is where a PostgreSQL admin logs in to manage roles and databases.
	Database string
}

// Kind is a family of servers.
type Kind struct {
	section string
	port    int
	// engines are the family's values of a secret's "engine" key.
	engines []string
}

// The kinds.
var (
	MySQL      = Kind{"MySQL", 3306, []string{"mysql", "mariadb", "aurora", "aurora-mysql"}}
	PostgreSQL = Kind{"PostgreSQL", 5432, []string{"postgres", "postgresql", "aurora-postgresql"}}
)

func (c Config) names() []string {
	names := make([]string, len(c.Servers))
	for i, entry := range c.Servers {
		names[i] = entry.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const pageToken = "v1:"

// Page answers a List with one server's objects a page. It covers only the given server, or else
// every configured one; those named by a secret cannot be found without being named.
func Page[M any](ctx context.Context, config Config, only *string, token string,
	list func(ctx context.Context, server string) ([]*M, error),
) (objects []sdk.Object[M], next string, err error) {
	servers := config.names()
	if only != nil {
		servers = []string{*only}
	}
	if token != "" {
		first, ok := strings.CutPrefix(token, pageToken)
		if !ok {
			return nil, "", fault.New(fault.InvalidRequest, "the page token %q is not one that List returned: start again without it", token)
		}
		start, _ := slices.BinarySearch(servers, first)
		servers = servers[start:]
	}
	if len(servers) == 0 {
		return nil, "", nil
	}
	if len(servers) > 1 {
		next = pageToken + servers[1]
	}
	keys, err := list(ctx, servers[0])
	if err != nil {
		return nil, "", err
	}
	for _, key := range keys {
		objects = append(objects, sdk.Object[M]{Model: key})
	}
	return objects, next, nil
}

// Probes tries each configured server.
func Probes[Client any](config Config, try func(ctx context.Context, client Client, server string) (string, error)) (probes []sdk.Probe[Client]) {
	for _, server := range config.names() {
		read := func(ctx context.Context, client Client) (string, error) {
			found, err := try(ctx, client, server)
			if fault.Is(err, fault.InvalidRequest) { // such as a release that is too old
				err = fault.New(fault.InvalidTypeConfiguration, "%w", err)
			}
			return found, err
		}
		probes = append(probes, sdk.Probe[Client]{Subject: server, Read: read})
	}
	if len(probes) > 0 {
		return probes
	}
	return []sdk.Probe[Client]{{Read: func(context.Context, Client) (string, error) {
		return "", fault.New(fault.InvalidRequest, "the section has no Servers, and one that a secret names is known only to templates")
	}}}
}
