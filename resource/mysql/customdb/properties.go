package customdb

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed properties.json
var source []byte

// Shape only checks properties. It has no handlers.
var Shape = sdk.Define(mysql.Service, sdk.Definition[*mysql.Client, properties]{Schema: source, Validate: validate})

type properties struct {
	DBName, DBUser, DBPassword        string
	RDSEndpoint, RDSUser, RDSPassword string
	Tls, CaCertificate                string
	ForceDelete                       bool
}

func validate(p *properties) sdk.Problems {
	problems := slices.Concat(
		mysql.CheckDatabaseName("DBName", &p.DBName), mysql.CheckUserName("DBUser", &p.DBUser), mysql.CheckPassword("DBPassword", &p.DBPassword),
	)
	if p.DBUser != "" && p.DBPassword == "" {
		problems.Missing("DBPassword", "is needed with DBUser: give both or neither")
	}
	if p.DBUser == "" && p.DBPassword != "" {
		problems.Missing("DBUser", "is needed with DBPassword: give both or neither")
	}
	if p.DBUser != "" && p.DBUser == p.RDSUser {
		problems.Add("DBUser", "is the admin itself: choose another name, or leave out DBUser and DBPassword")
	}
	if _, _, ok := splitEndpoint(p.RDSEndpoint); !ok {
		problems.Add("RDSEndpoint", "%q is not a host or host:port, such as db.example.com:3306", p.RDSEndpoint)
	}
	return problems
}

// decode returns what it can read, beside the problems.
func decode(env engine.Env, text json.RawMessage) (p properties, problems sdk.Problems) {
	given, err := jsonvalue.Object(text)
	if err == nil {
		env.Secrets.Add(slices.Collect(maps.Values(Shape.Schema().Root.Secrets(given)))...)
		given, problems = Shape.Check(given)
		err = jsonvalue.Convert(given, &p)
	}
	if err != nil {
		problems.Add("", "the properties cannot be read: %v", err)
	}
	return p, problems
}

func splitEndpoint(endpoint string) (host string, port int, ok bool) {
	if !strings.Contains(endpoint, ":") {
		return endpoint, 3306, !strings.ContainsAny(endpoint, "/ ")
	}
	host, digits, err := net.SplitHostPort(endpoint)
	number, _ := strconv.ParseUint(digits, 10, 32)
	return host, int(number), err == nil && host != "" && number > 0 && number <= 65535
}

// serverName is what the three types call the server in the configuration that they are given.
const serverName = "RDSEndpoint"

// config leads to p's server.
func (r *request) config(p properties) (db.Config, error) {
	host, port, _ := splitEndpoint(p.RDSEndpoint)
	entry := db.Entry{
		Name: serverName, Host: host, Port: port, Username: p.RDSUser, Password: p.RDSPassword,
		Tls: cmp.Or(p.Tls, r.settings.Tls, "verify-full"), CaCertificate: p.CaCertificate,
	}
	if err := r.guardSecrets(entry); err != nil {
		return db.Config{}, err
	}
	return db.Config{CaCertificate: r.settings.CaCertificate, Servers: []db.Entry{entry}}, nil
}

// guardSecrets lets what the function fetched with its own rights travel only where and how the
// operator allows, since a template chooses the host and the TLS mode.
func (r *request) guardSecrets(to db.Entry) error {
	if len(r.FromSecrets) == 0 {
		return nil
	}
	allowed, modes := r.settings.AllowsMasterHost(to.Host), []string{"verify-full", r.settings.Tls}
	for _, entry := range r.settings.Servers {
		if strings.EqualFold(entry.Host, to.Host) {
			allowed, modes = true, append(modes, entry.Tls)
		}
	}
	switch secrets := strings.Join(r.FromSecrets, " and "); {
	case !allowed:
		return fault.New(fault.AccessDenied, "%s came from a secret and may not be sent to %s: add that host to "+
			"MySQL.AllowedMasterHosts in the function's configuration", secrets, to.Host)
	case !slices.Contains(modes, to.Tls) && !net.ParseIP(to.Host).IsLoopback():
		return fault.New(fault.AccessDenied, "%s came from a secret and may not be sent with Tls %s: remove that property, "+
			"or set MySQL.Tls to the same in the function's configuration", secrets, to.Tls)
	}
	return nil
}
