package sdk

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
)

// Service is what the types of one vendor share. Its section of the configuration decodes into
// Config, and their handlers get a Client.
type Service[Config, Client any] struct {
	// Name is the middle of the types' names, and the name of the configuration's section.
	Name string
	// Configuration is the JSON Schema of that section, kept in configuration.json beside the types'
	// folders. `make generate` copies it into each type's schema. Strings with "format": "password"
	// are secrets.
	Configuration []byte
	// Example is the section's value in `outboard example config`, kept in example.jsonc.
	Example []byte

	// Open returns a client for one call. The configuration has passed its schema. An error without
	// a code counts as fault.InvalidTypeConfiguration. Open should not contact the vendor.
	Open func(env Env, config Config) (Client, error)
	// Close, if set, runs when the call ends.
	Close func(client Client) error

	// Simulator, if set, returns a new stand-in for the vendor. `outboard sandbox` serves it, and the
	// suites of package typetest run against it.
	Simulator func() Simulator

	// Probes, if set, lists the reads with which `outboard doctor` tries the configuration: one for each
	// server or account. Without it, doctor asks the service's first type for one page of its List.
	Probes func(client Client) []Probe[Client]
}

// Probe is a read that changes nothing, and shows whether a configuration works.
type Probe[Client any] struct {
	// Subject names the server or account, where the configuration can have several.
	Subject string
	// Read gets a client of its own. It says in a few words what it found, or fails with what to mend.
	// fault.InvalidRequest means that the configuration gives too little to try.
	Read func(ctx context.Context, client Client) (found string, err error)
}

// Simulator stands in for a vendor's HTTP API. Package sim makes them.
type Simulator interface {
	http.Handler
	// Config returns the service's section of a configuration that leads to the simulator at baseURL.
	Config(baseURL string) map[string]any
	// Inventory describes every object, a line each. Equal states give equal lines, so a line holds
	// no id or time; the suites overlook stamps. Nor does it hold a secret.
	Inventory() []string
}

// Env is a client's way to the outside. Every field is set. The suites inject their faults here, so
// a client must open no connection in any other way.
type Env struct {
	// Transport carries HTTP requests to vendors.
	Transport http.RoundTripper
	// Dial opens every other connection to a vendor.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// AWS returns the credentials and region that this call may use.
	AWS func(ctx context.Context) (aws.Config, error)
	// Log takes structured records.
	Log *slog.Logger
	// Secrets are removed from every message and record.
	Secrets *Secrets
	// ForChange says that the call is part of a Create, Update or Delete. A client must then refuse a
	// read-only replica, whose answers may lag and so are no evidence of what exists.
	ForChange bool
}

// Secrets is a set of strings to hide. It holds those of the request and the configuration. Call
// Add(secret) for any that a client fetches or derives, such as an access token.
type Secrets = redact.Secrets

func (s *Service[Config, Client]) erased() *engine.Service {
	if s == nil {
		return new(engine.Service)
	}
	service := &engine.Service{Name: s.Name, Configuration: s.Configuration, Example: s.Example}
	if s.Open != nil {
		service.Open = func(env engine.Env, section any) (any, error) {
			var config Config
			if err := jsonvalue.Convert(section, &config); err != nil {
				return nil, err
			}
			return s.Open(Env(env), config)
		}
	}
	service.Close = func(client any) error {
		if s.Close == nil {
			return nil
		}
		return s.Close(as[Client](client))
	}
	if s.Probes != nil {
		service.Probes = func(client any) (erased []engine.Probe) {
			for _, probe := range s.Probes(as[Client](client)) {
				read := func(ctx context.Context, client any) (string, error) { return probe.Read(ctx, as[Client](client)) }
				erased = append(erased, engine.Probe{Subject: probe.Subject, Read: read})
			}
			return erased
		}
	}
	if s.Simulator != nil {
		service.Simulator = func() engine.Simulator { return s.Simulator() }
	}
	return service
}
