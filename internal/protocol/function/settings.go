package function

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	configVariable     = "OUTBOARD_CONFIG"
	serveRelayVariable = "OUTBOARD_SERVE_RELAY"
)

// Settings are what the function's owner chooses. In the registry there are none.
type Settings struct {
	// Config is the configuration document, or the ARN of a secret or parameter that holds it.
	// Nil means that the variable is not set at all.
	Config *string
	// OnlyRelay refuses custom resources, and implies ServeRelay.
	ServeRelay, OnlyRelay bool
	LedgerTable           string
	AllowedReferences     []string
	ResponseHosts         []string
	// Install, if it has an Org, makes this the installer of deploy/registry.yml, which serves no type.
	Install Install
}

// ReadSettings takes the settings from environment variables. It cannot fail, because a function
// that does not start leaves a stack waiting: a mistake shows in the answer that it affects.
func ReadSettings(lookup func(name string) (string, bool)) Settings {
	get := func(name string) string {
		value, _ := lookup(name)
		return strings.TrimSpace(value)
	}
	list := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	settings := Settings{
		ServeRelay:        get(serveRelayVariable) == "true" || get(serveRelayVariable) == "only",
		OnlyRelay:         get(serveRelayVariable) == "only",
		LedgerTable:       get("OUTBOARD_LEDGER_TABLE"),
		AllowedReferences: list(get("OUTBOARD_ALLOWED_REFERENCES")),
		ResponseHosts:     list(strings.ToLower(get("OUTBOARD_RESPONSE_HOSTS"))),
		Install: Install{
			Org: get("OUTBOARD_INSTALL_ORG"), Credentials: get("OUTBOARD_INSTALL_CREDENTIALS"),
			Relay: get("OUTBOARD_INSTALL_RELAY"), Relayed: list(get("OUTBOARD_INSTALL_RELAYED")),
		},
	}
	if _, set := lookup(configVariable); set {
		settings.Config = new(get(configVariable))
	}
	return settings
}

// usersOwn reports whether the function runs in a user's account, not in the registry.
func (s Settings) usersOwn() bool { return s.Config != nil || s.ServeRelay || s.LedgerTable != "" }

// configuration is the function's own, for the types of a catalogue.
type configuration struct {
	text    *string
	catalog engine.Catalog
}

// section returns the configuration with only one service's section, resolved afresh so that a
// rotated secret takes effect and one service's missing secret does not stop the others.
func (c configuration) section(ctx context.Context, env engine.Env, service string) (json.RawMessage, error) {
	resolver := &dynref.Resolver{AWS: env.AWS, Secrets: env.Secrets}
	sections, err := c.document(ctx, resolver)
	if err != nil {
		return nil, configError(err)
	}
	if sections[service] == nil {
		return json.RawMessage("{}"), nil
	}
	resolved, err := resolver.Value(ctx, map[string]any{service: sections[service]})
	if err != nil {
		return nil, configError(err)
	}
	return jsonvalue.Raw(resolved), nil
}

func (c configuration) document(ctx context.Context, resolver *dynref.Resolver) (_ map[string]any, err error) {
	if c.text == nil || *c.text == "" {
		return nil, nil
	}
	// CloudFormation would resolve a reference in the variable itself, and leave its value in plain sight.
	text := *c.text
	if source, notARN := arn.Parse(text); notARN == nil {
		service := dynref.SecretsManager
		if source.Service == "ssm" {
			service = dynref.SSMSecure
		}
		text = fmt.Sprintf("{{resolve:%s:%s}}", service, text)
	}
	if strings.HasPrefix(text, "{{") {
		if text, err = resolver.String(ctx, text); err != nil {
			return nil, err
		}
	}
	raw, err := document.ParseConfig("the configuration", []byte(text))
	if err != nil {
		// Only a message needs the schemas, to keep secrets out of it.
		_, err = document.ParseConfig("the configuration", []byte(text), engine.ConfigSchemas(c.catalog)...)
		return nil, fault.New(fault.InvalidTypeConfiguration, "expected a configuration, or the ARN of a secret or parameter that holds one: %w", err)
	}
	return jsonvalue.Object(raw)
}

func configError(err error) error {
	code := fault.CodeOf(err)
	if !code.Transient() {
		code = fault.InvalidTypeConfiguration
	}
	return fault.New(code, "%s: %w", configVariable, err)
}
