package db

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// secret is a Secrets Manager secret in the shape that RDS and its rotation functions use.
type secret struct {
	engine, host, port, username, password, masterARN string
}

func (c Config) entryFromSecret(ctx context.Context, env engine.Env, kind Kind, arn string) (Entry, error) {
	named, err := c.fetch(ctx, env, kind, arn)
	if err != nil {
		return Entry{}, err
	}
	if named.engine != "" && !slices.Contains(kind.engines, named.engine) {
		return Entry{}, fault.New(fault.InvalidRequest, "the secret %s is for the engine %q, and this is a %s type", arn, named.engine, kind.section)
	}
	if named.host == "" {
		return Entry{}, fault.New(fault.InvalidRequest,
			`the secret %s has no "host". If RDS manages it, name instead a secret of your own that holds "host", "port" and this ARN as "masterarn"`, arn)
	}
	entry := Entry{Host: named.host}
	if named.port != "" {
		if entry.Port, err = strconv.Atoi(named.port); err != nil {
			return Entry{}, fault.New(fault.InvalidRequest, `the secret %s has a "port" that is not a whole number`, arn)
		}
	}

	admin, adminARN := named, arn
	if named.masterARN != "" {
		adminARN = named.masterARN
		if admin, err = c.fetch(ctx, env, kind, adminARN); err != nil {
			return Entry{}, err
		}
		// Whoever can write the first secret chooses the host, and must not collect the master's password there.
		if !strings.EqualFold(admin.host, named.host) && !c.AllowsMasterHost(named.host) {
			return Entry{}, fault.New(fault.AccessDenied,
				"the secret %s would send the password of its masterarn to %s, which that secret does not name: add the host to %s.AllowedMasterHosts in the configuration",
				arn, named.host, kind.section)
		}
	}
	if admin.username == "" || admin.password == "" {
		return Entry{}, fault.New(fault.InvalidRequest, `the secret %s needs the keys "username" and "password", in lower case`, adminARN)
	}
	entry.Username, entry.Password = admin.username, admin.password
	return entry, nil
}

// AllowsMasterHost reports whether AllowedMasterHosts admits a host.
func (c Config) AllowsMasterHost(host string) bool {
	host = strings.ToLower(host)
	return slices.ContainsFunc(c.AllowedMasterHosts, func(allowed string) bool {
		allowed = strings.ToLower(allowed)
		return host == allowed || strings.HasPrefix(allowed, "*.") && strings.HasSuffix(host, allowed[1:])
	})
}

func (c Config) fetch(ctx context.Context, env engine.Env, kind Kind, arn string) (secret, error) {
	if !slices.ContainsFunc(c.AllowedSecretPrefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(arn, prefix) }) {
		return secret{}, fault.New(fault.AccessDenied,
			"the secret %s is not one that templates may use: its ARN must begin with one of %s.AllowedSecretPrefixes in the configuration", arn, kind.section)
	}
	config, err := env.AWS(ctx)
	if err != nil {
		return secret{}, fault.New(fault.InvalidCredentials, "cannot read the secret %s: %w", arn, err)
	}
	text, err := awsapi.SecretValue(ctx, config, arn)
	if err != nil {
		return secret{}, fmt.Errorf("cannot read the secret %s: %w", arn, err)
	}

	// A map, because struct fields would match keys in any case. The decoder's error may quote the secret.
	var keys map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &keys) != nil {
		return secret{}, fault.New(fault.InvalidRequest, `the secret %s is not a JSON object with "host", "port", "username" and "password"`, arn)
	}
	value := func(key string) string {
		var text string
		if json.Unmarshal(keys[key], &text) != nil {
			return string(keys[key]) // a number, or nothing
		}
		return text
	}
	env.Secrets.Add(value("password"))
	return secret{value("engine"), value("host"), value("port"), value("username"), value("password"), value("masterarn")}, nil
}
