// Package engine runs the life cycle of every resource type: it decodes and checks input, makes
// identifiers, tells its own objects from others', waits out transient faults, reads back, and alone
// makes progress events. Package sdk is its typed face, and documents what each handler must do.
package engine

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/outboard-cfn/outboard/internal/schema"
)

// properties is a decoded model. The life cycle works on these, and so needs no type parameter.
type properties = map[string]any

// Definition is sdk.Definition without the Go types of the client and the model.
type Definition struct {
	Service  *Service
	Schema   []byte
	Identity Identity
	Model    reflect.Type
	Consent  string
	Needs    []Need

	Validate, Warn func(m properties) schema.Problems
	Complete       func(client any, m properties) (properties, error)
	Permit         func(client any, m properties) error
	CanStamp       func(ctx context.Context, client any, m properties) (bool, error)
	IsOwn          func(ctx context.Context, client any, m properties) (bool, error)
	IsWhole        func(ctx context.Context, client any, m properties) (bool, error)
	Find           func(ctx context.Context, client any, m properties) ([]Object, error)
	Read           func(ctx context.Context, client any, key properties) (Object, error)
	List           func(ctx context.Context, client any, filter properties, token string) ([]Object, string, error)

	BeforeCreate, Create, Update, Delete, Restamp ChangeHandler
}

// Need is sdk.Need.
type Need struct{ Property, Resource, Unless string }

// ChangeHandler is a handler that takes an sdk.Change.
type ChangeHandler func(ctx context.Context, client any, step *Step) error

// Service is sdk.Service without the Go types of the configuration and the client.
type Service struct {
	Name                   string
	Configuration, Example []byte
	Open                   func(env Env, section any) (client any, err error)
	Close                  func(client any) error
	Simulator              func() Simulator
	Probes                 func(client any) []Probe
}

// Probe is sdk.Probe without the client's Go type.
type Probe struct {
	Subject string
	Read    func(ctx context.Context, client any) (found string, err error)
}

// Simulator is sdk.Simulator.
type Simulator interface {
	http.Handler
	Config(baseURL string) map[string]any
	Inventory() []string
}

// Object is sdk.Object without the model's Go type.
type Object struct {
	Model    properties
	Stamp    string
	Created  time.Time
	Document any
}

// Step is sdk.Change without the model's Go type. A handler's call updates it, even if it panics.
type Step struct {
	Desired, Previous properties
	Stamp             string
	Progress          json.RawMessage
	Unobservable      []string

	Schema *schema.Schema
	Live   func(ctx context.Context) (Object, error)
}
