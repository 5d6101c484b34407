package custom

import (
	"context"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Type is what the protocol needs to know of a resource type. Those of the catalogue are described
// from their schemas; one that exists only as a custom resource goes in Server.Extras.
type Type struct {
	// Name is the custom resource's, such as "Custom::DB".
	Name string
	// Service names the section of the configuration that calls get.
	Service string
	// A digest of the create-only properties ties a rollback to the request it undoes, and the
	// read-only ones of a SUCCESS event's model become Data.
	CreateOnly, ReadOnly []string
	// Only write-only properties may refer to a secret.
	WriteOnly schema.Paths

	// Owns reports whether Handle should hear of id at all. The properties are the request's, their
	// dynamic references unresolved; for an Update, a yes to the old or to the new ones will do.
	Owns func(id string, properties map[string]any) bool
	// Plan decides how to carry out an Update. It writes nothing.
	Plan func(ctx context.Context, env engine.Env, call Call) (Plan, error)
	// Handle answers a Create, Update or Delete as the engine would, and before ctx ends. A model's
	// "Id" is the physical id: a Create shows it as soon as a Delete of it is safe and needed, and an
	// Update that ends on another one makes CloudFormation delete the old. Only "Id" and the callback
	// context, which must hold no secret, reach the next call.
	Handle func(ctx context.Context, env engine.Env, call Call) engine.Event
}

// Call is one call of a Type. Its Properties are the template's, without the protocol's own keys
// and with dynamic references resolved. In Previous, the references of write-only properties and
// any that fail stay as text: compare those values, and use them for nothing else.
type Call struct {
	engine.Request
	// ID is the object's physical id. In a Create it is empty until an event has shown one.
	ID string
	// FromSecrets names the properties that hold something which the function fetched with its own
	// rights. Such a value may go only to a host that the configuration names or allows.
	FromSecrets []string
	// Unresolved says why a Delete lacks a property: its reference failed. Other actions fail instead.
	Unresolved map[string]error
	// Successor is set in a Delete that the ledger knows to be a clean-up: it is the id that the
	// stack goes on using. Empty proves nothing, since there may be no table.
	Successor string
}

// Plan is a way to carry out an Update.
type Plan string

// The plans.
const (
	// InPlace is an Update of the object.
	InPlace Plan = "update"
	// Restore is an Update whose Previous is its Properties less the write-only ones: it rolls back a
	// replacement, whose properties never applied to this object.
	Restore Plan = "restore"
	// Replace is a Create that has Previous. The old object waits for its Delete, and the new one is
	// deleted again if the Create fails.
	Replace Plan = "create"
)
