package engine

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Catalog is a set of types.
type Catalog []*Type

// Find returns the type of that name, or else the only one that differs from it in the organisation's
// prefix alone, or nil.
func (c Catalog) Find(name string) *Type {
	_, wanted, _ := strings.Cut(name, "::")
	var alike []*Type
	for _, t := range c {
		if t.Name() == name {
			return t
		} else if _, own, _ := strings.Cut(t.Name(), "::"); own == wanted {
			alike = append(alike, t)
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}

// Names lists the types' names.
func (c Catalog) Names() []string {
	names := make([]string, len(c))
	for i, t := range c {
		names[i] = t.Name()
	}
	return names
}

// Handle is the Handler of all the types.
func (c Catalog) Handle(ctx context.Context, env Env, request Request) Event {
	t := c.Find(request.TypeName)
	if t == nil {
		return Failure(fault.New(fault.InvalidRequest, "%q is not a type of this provider, which has %s",
			request.TypeName, strings.Join(c.Names(), ", ")))
	}
	return t.Handle(ctx, env, request)
}

// ServicesOf lists the services of a catalogue's types, each once.
func ServicesOf(c Catalog) (services []*Service) {
	for _, t := range FirstOfEachService(c) {
		services = append(services, t.definition.Service)
	}
	return services
}

// ConfigSchemas returns the schema of each service's configuration.
func ConfigSchemas(c Catalog) (schemas []*schema.Node) {
	for _, t := range FirstOfEachService(c) {
		schemas = append(schemas, t.Schema().Config)
	}
	return schemas
}

// FirstOfEachService returns a type to stand for each service, whose types share their configuration.
func FirstOfEachService(c Catalog) (first Catalog) {
	for _, t := range c {
		if !slices.ContainsFunc(first, func(other *Type) bool { return other.Service() == t.Service() }) {
			first = append(first, t)
		}
	}
	return first
}

// WritesKeys reports whether the service's types put keys into secrets, through package keysecret.
func (s *Service) WritesKeys() bool {
	return bytes.Contains(s.Configuration, []byte(`"SecretsManagerUrl"`))
}

// SecretsSection is the one part of a configuration that is no service's. It leads to a sandbox's
// Secrets Manager, where the command then makes a template's own secrets.
const SecretsSection = "SecretsManager"
