// Package typetest puts a resource type through the suites that every type must pass:
//
//   - lifecycle: create, create again, read, list, update, the removal of each optional property, delete.
//   - custom, relay: the same life as a custom resource, with rollbacks, and through a relay function.
//   - converge: seeded random models and updates leave nothing to plan.
//   - drift: each property that is changed behind the stack's back shows as drift, and is repaired.
//   - faults: a lost request, a lost reply, a twin or another fault at any call leaves one correct object.
//     And where someone else takes the name, adds data or removes the object at any call, nothing of theirs is lost.
//     A sample runs, unless OUTBOARD_FAULTS is "all". A number there picks another sample.
//
// They need only Go, and run in virtual time. With OUTBOARD_CONTRACT set, as `make test` and
// `make contract` set it, AWS's own `cfn test` also drives the real Lambda binary.
//
// For a service with a simulator, a type's whole test is:
//
//	func TestSuites(t *testing.T) { typetest.Run(t, typetest.Subject{Type: Type}) }
package typetest

import (
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/secretsim"
	"github.com/outboard-cfn/outboard/sdk"
)

// Model is a resource's properties, as JSON has them.
type Model = map[string]any

// Subject is a type under test. Its inputs are the contract inputs in the test's own folder:
// inputs/inputs_N_create.json, inputs_N_update.json and inputs_N_invalid.json. Between them they
// declare every property.
type Subject struct {
	Type *sdk.Type

	// Start returns a vendor that holds what the inputs depend on, none of their objects, and
	// bystanders with similar names. Without Start, that is the service's own simulator.
	//
	// It is called for each scenario, never concurrently, and often in a testing/synctest bubble.
	// Start real servers before Run, and let no connection or goroutine outlive the scenario.
	Start func(stage *Stage) Vendor

	// Required names properties that the schema calls optional but an input cannot do without,
	// each with the reason. The suites do not try removing them.
	Required map[string]string

	// NoDrift names updatable, readable properties that cannot be made to drift, each with the reason.
	NoDrift map[string]string
}

// Stage is the scenario that a vendor is started for.
type Stage struct {
	*testing.T
	service *engine.Service
	serve   func(http.Handler) string
}

// Simulate serves a simulator for the length of the scenario, below a path as the sandbox does. It is
// on loopback where another process must reach it, and in memory where time is virtual. A service
// that uses package keysecret also gets a Secrets Manager, which has every secret whose ARN begins
// arn:aws:secretsmanager:us-east-1:123456789012:secret:.
func (s *Stage) Simulate(simulator sdk.Simulator) Vendor {
	baseURL := s.serve(http.StripPrefix("/simulated", simulator)) + "/simulated"
	section := simulator.Config(baseURL)
	if s.service.WritesKeys() {
		secrets := secretsim.New()
		secrets.AnyARN = true
		secretsim.Connect(s.service, section, s.serve(secrets))
	}
	return Vendor{Config: Model{s.service.Name: section}, Inventory: simulator.Inventory}
}

// Vendor is a running vendor. Its functions go straight to it, never through the type. The suites
// make do without any of them, but each one that is given can catch more.
type Vendor struct {
	// Config is the configuration document, such as {"Wiki": {...}}, for json.Marshal.
	Config any

	// Inventory describes every object at the vendor, bystanders and half-made ones included, a
	// line each with its settings. Equal states give equal lines, in any order, stamps aside.
	// Without it, the inventory is what the type's List and Read show.
	Inventory func() []string

	// Drift changes one property of the given live object by hand, for a path such as
	// "PullRequests.Checks". A property without a case is changed through the type's Update, to
	// another value from the inputs or the schema.
	Drift map[string]func(live Model)

	// Fill puts users' data, such as a table, into the given live object. It returns a function that
	// reports whether that data is still there, or nil if the vendor refused. It is for a type with
	// Definition.Consent, and may be called on any goroutine.
	Fill func(live Model) (intact func() bool)

	// Random returns a valid model. Given a previous model, it returns a valid update of it, with
	// the same create-only properties. Without it, models mix the inputs with the schema's choices.
	Random func(r *rand.Rand, previous Model) Model
}
