// Package sandbox serves every vendor simulator on one address.
package sandbox

import (
	"fmt"
	"maps"
	"net/http"

	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// simulator is a vendor that can share an address with the others.
type simulator interface {
	http.Handler
	// Prefixes lists its paths, as http.ServeMux patterns.
	Prefixes() []string
	// Config returns a configuration document with its section.
	Config(baseURL string) map[string]any
	// Inventory describes its objects, a line each.
	Inventory() []string
	// AcceptAnyID makes the accounts and people that a real template names exist.
	AcceptAnyID()
}

// Sandbox is an http.Handler. GET / lists what its simulators hold, as plain text.
type Sandbox struct {
	routes     *http.ServeMux
	simulators []simulator
}

// New returns a sandbox with nothing in it.
func New() *Sandbox {
	s := &Sandbox{routes: http.NewServeMux(), simulators: []simulator{
		gremlinsim.New(gremlinsim.Options{}),
		snyksim.New(snyksim.Options{}),
	}}
	for _, vendor := range s.simulators {
		vendor.AcceptAnyID()
		for _, prefix := range vendor.Prefixes() {
			s.routes.Handle(prefix, vendor)
		}
	}
	s.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		for _, line := range s.Inventory() {
			_, _ = fmt.Fprintln(w, line)
		}
	})
	return s
}

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// Config returns the configuration document for a sandbox served at baseURL, a scheme and host.
func (s *Sandbox) Config(baseURL string) map[string]any {
	config := map[string]any{}
	for _, vendor := range s.simulators {
		maps.Copy(config, vendor.Config(baseURL))
	}
	return config
}

// Inventory describes every object in the sandbox, a line each.
func (s *Sandbox) Inventory() (lines []string) {
	for _, vendor := range s.simulators {
		lines = append(lines, vendor.Inventory()...)
	}
	return lines
}
