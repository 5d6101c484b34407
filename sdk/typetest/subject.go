// Package typetest puts a resource type through every suite that all types must pass. A type's test
// supplies data and a vendor; the assertions are here, one suite a file.
package typetest

import (
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Model is a resource's properties, as JSON has them.
type Model = map[string]any

// Subject is a type under test. Its inputs are the contract inputs in the test's own folder:
// inputs/inputs_N_create.json, inputs_N_update.json and inputs_N_invalid.json.
type Subject struct {
	Type *engine.Type

	// Start returns a vendor that holds what the inputs depend on, none of their objects, and
	// bystanders with similar names. It is called for each scenario, never concurrently, and often
	// in a testing/synctest bubble: start real servers before Run, and let no connection or
	// goroutine of Start or of the Vendor's functions outlive the test.
	Start func(stage *Stage) Vendor

	// Required names properties that the schema calls optional but an input cannot do without,
	// each with the reason. The suites do not try removing them.
	Required map[string]string

	// NoDrift names updatable, readable properties that have no Vendor.Drift case, each with the
	// reason.
	NoDrift map[string]string
}

// Stage is the scenario that a vendor is started for.
type Stage struct {
	*testing.T
	serve func(http.Handler) string
}

// Serve offers a simulator for the length of the scenario and returns its scheme and host. It is on
// loopback where another process must reach it, and in memory where time is virtual.
func (s *Stage) Serve(simulator http.Handler) string { return s.serve(simulator) }

// Vendor is a running vendor. Its functions go straight to it, never through the type.
type Vendor struct {
	// Config is the configuration document, such as {"Snyk": {...}}, for json.Marshal.
	Config any

	// Inventory describes every object at the vendor, bystanders and half-made ones included, a
	// line each with its settings. Equal states give equal lines, in any order.
	Inventory func() []string

	// Drift changes one property of the given live object by hand, for each property path such as
	// "PullRequests.Checks". The suites use it on an input that declares the property.
	Drift map[string]func(live Model)

	// Random returns a valid model. Given a previous model, it returns a valid update of it, with
	// the same create-only properties.
	Random func(r *rand.Rand, previous Model) Model
}
