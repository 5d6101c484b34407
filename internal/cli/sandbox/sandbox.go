// Package sandbox serves the simulators of a catalogue's services on one address.
package sandbox

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/secretsim"
)

// Sandbox is an http.Handler. Each service is below its name in lower case, and a GET of that or of / lists
// what they all hold, as plain text.
type Sandbox struct {
	routes     *http.ServeMux
	simulators map[string]engine.Simulator
	services   []*engine.Service
}

// rootPaths are where two simulators also answer, because users' scripts and configurations name them.
var rootPaths = map[string][]string{
	"Snyk":    {"/rest/", "/v1/org/", "/oauth2/", "/sandbox/snyk/"},
	"Gremlin": {"/v1/scenarios", "/v1/scenarios/"},
}

// New returns a sandbox with nothing in it.
func New(catalog engine.Catalog) *Sandbox {
	s := &Sandbox{routes: http.NewServeMux(), simulators: map[string]engine.Simulator{}}
	for _, service := range engine.ServicesOf(catalog) {
		if service.Simulator == nil {
			continue
		}
		simulator, prefix := service.Simulator(), prefixOf(service.Name)
		s.simulators[service.Name], s.services = simulator, append(s.services, service)
		s.routes.Handle(prefix+"/", http.StripPrefix(prefix, simulator))
		s.routes.HandleFunc("GET "+prefix+"/{$}", s.list)
		for _, path := range rootPaths[service.Name] {
			s.routes.Handle(path, simulator)
		}
	}
	s.routes.Handle(prefixOf(engine.SecretsSection)+"/", secretsim.New())
	s.routes.HandleFunc("GET /{$}", s.list)
	return s
}

func (s *Sandbox) list(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for _, line := range s.Inventory() {
		_, _ = fmt.Fprintln(w, line)
	}
}

func prefixOf(service string) string { return "/" + strings.ToLower(service) }

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// Config returns the configuration document for a sandbox served at baseURL, a scheme and host.
func (s *Sandbox) Config(baseURL string) map[string]any {
	secrets := baseURL + prefixOf(engine.SecretsSection) + "/"
	config := map[string]any{engine.SecretsSection: map[string]any{"BaseUrl": secrets}}
	for _, service := range s.services {
		section := s.simulators[service.Name].Config(baseURL + prefixOf(service.Name))
		secretsim.Connect(service, section, secrets)
		config[service.Name] = section
	}
	return config
}

// Inventory describes every object in the sandbox, a line each.
func (s *Sandbox) Inventory() (lines []string) {
	for _, service := range slices.Sorted(maps.Keys(s.simulators)) {
		lines = append(lines, s.simulators[service].Inventory()...)
	}
	return lines
}
