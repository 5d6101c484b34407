// Package engine runs the life cycle of every resource type: it decodes and checks input, makes
// identifiers, looks before creating, waits out transient faults, reads back, and alone makes
// progress events. A type supplies a Definition and talks only to its vendor.
package engine

import (
	"context"

	"github.com/outboard-cfn/outboard/internal/schema"
)

// Definition describes a resource type whose configuration section decodes into C and whose
// generated model is M.
type Definition[C, M any] struct {
	// Schema is the type's schema.json. Strings with "format": "password" are secrets, in the
	// properties and in the configuration.
	Schema []byte

	// Key names the string properties that Id is made of, in order. They are create-only, or
	// read-only where the vendor chooses the id. Changing the list changes every Id.
	Key []string

	// Validate, if set, reports what the schema cannot express. It needs no vendor and also runs on
	// partial models (keys; templates with values not yet known), so any field may be nil.
	Validate func(m *M) schema.Problems

	// Open prepares one call's handlers. The configuration is already checked against its schema.
	// Handlers that are an io.Closer are closed when the call ends.
	Open func(env Env, config C) (Handlers[M], error)
}

// Handlers talk to the vendor. They return plain errors, coded with package fault; the engine calls
// again after a transient one. Any call may be repeated, overlap its twin or follow a dead one.
//
// A key is a model in which only the properties of Definition.Key are set.
type Handlers[M any] interface {
	// Create makes the object match change.Desired. The engine has seen it absent, so whatever
	// exists by now is an earlier try's work, unless it bears another stamp.
	Create(ctx context.Context, change *Change[M]) error

	// Read builds the whole model from live state, or fails with fault.NotFound. The engine adds Id.
	Read(ctx context.Context, key *M) (*M, error)

	// Update compares change.Desired with live state and writes the difference, or fails with
	// fault.NotFound. A nil property is left alone, unless change.Previous has it: it was removed
	// and has no default in the schema, so the type restores the vendor's.
	Update(ctx context.Context, change *Change[M]) error

	// Delete removes the object, or fails with fault.NotFound if it is absent. change.Desired holds
	// the key and, if they arrived, the valid properties other than secrets. The engine then reads
	// until the object is gone.
	Delete(ctx context.Context, change *Change[M]) error

	// List returns a page of keys and the next page's token, or "". Any field of filter that
	// Complete does not fill in may be nil.
	List(ctx context.Context, filter *M, token string) (keys []*M, next string, err error)
}

// Completer is implemented by handlers whose key has a part that defaults to a configured value.
type Completer[M any] interface {
	// Complete fills in such parts where m lacks them. It makes no vendor call.
	Complete(m *M) error
}

// Looker is implemented by handlers that need more of Create's first look than a Read of the key:
// to recognise their stamp, or to refuse a request before anything is made.
type Looker[M any] interface {
	// Look writes nothing. An object that is someone else's is fault.AlreadyExists.
	Look(ctx context.Context, change *Change[M]) (Claim, error)
}

// Claim is how a Create will tell its own object from someone else's.
type Claim int

const (
	// ByAbsence says that the object is absent and cannot be stamped. The engine saves that answer
	// in the callback context, and Create runs in the next call.
	ByAbsence Claim = iota
	// ByStamp says that the object is absent or bears Change.Stamp, and that Create stamps it as it
	// makes it. Create runs at once, and fails with fault.AlreadyExists if it meets another stamp.
	ByStamp
)
