package sdk

import (
	"context"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Type is a resource type, ready to be listed in a [Catalog]. Its Name method returns a name such
// as "Acme::Wiki::Page".
type Type = engine.Type

// Catalog is a slice of *[Type]: those that a function or a command serves.
type Catalog = engine.Catalog

// Definition describes a resource type. Its handlers get the [Service]'s Client, and the Model that
// `make generate` writes from the schema. In a Model, nil is a property that was not declared, while
// "", false, 0 and an empty list are values. A key is a Model with only the properties of Identity.Key.
//
// Handlers return plain errors, coded with package fault, and are called again after a transient one.
// Any call may be repeated, overlap its twin or follow one that died.
type Definition[Client, Model any] struct {
	// Schema is the type's schema.json. Strings with "format": "password" are secrets.
	Schema   []byte
	Identity Identity

	// Create makes the object from change.Desired, or fails with fault.AlreadyExists. Where the vendor
	// chooses the id, it sets that on change.Desired as soon as it is known. If the object turns out
	// to be an earlier try's, or lacks something that Create cannot set, Update finishes it.
	Create func(ctx context.Context, client Client, change *Change[Model]) error

	// Read builds the whole model from live state, with an empty list where there are no items. It
	// fails with fault.NotFound only if the vendor says that the object is absent.
	Read func(ctx context.Context, client Client, key *Model) (Object[Model], error)

	// Update writes what differs between change.Desired and the live object, or fails with
	// fault.NotFound. It leaves a nil property alone, unless change.Previous has it: that one was
	// removed and has no default in the schema, so Update restores the vendor's. It sets a secret
	// that differs from change.Previous's, and Outboard makes it differ whenever it must be set again.
	Update func(ctx context.Context, client Client, change *Change[Model]) error

	// Delete removes the object, or fails with fault.NotFound. change.Desired holds the key and, if
	// they arrived, the valid properties other than secrets.
	Delete func(ctx context.Context, client Client, change *Change[Model]) error

	// List returns a page of objects and the next page's token, or "". Each needs its key, less the
	// parents that filter names. Where the vendor chooses the id, each also needs its name and stamp.
	// Any field of filter that Complete does not fill in may be nil.
	List func(ctx context.Context, client Client, filter *Model, token string) (objects []Object[Model], next string, err error)

	// The rest is optional.

	// Consent names the write-only boolean property, such as ForceDelete, without which Delete
	// destroys none of the users' data. Delete refuses with [NeedsConsent].
	Consent string

	// Validate reports what the schema cannot express. It needs no vendor, and also runs on partial
	// models, such as keys and templates with values not yet known, so any field may be nil.
	Validate func(m *Model) Problems

	// Warn reports what is allowed but probably a mistake. `outboard check` shows it, and no operation
	// fails for it. As with Validate, any field may be nil.
	Warn func(m *Model) Problems

	// Complete fills in the parts of the key that default to a configured value. It calls no vendor.
	Complete func(client Client, m *Model) error

	// Permit fails, with fault.AccessDenied, if the configuration does not let templates name what m does.
	// It is asked before every action, and List leaves out what it refuses. It calls no vendor, and any
	// field of m may be nil.
	Permit func(client Client, m *Model) error

	// Needs lists the objects that this type's cannot be kept without. `outboard check` warns of a
	// template that retains the one and deletes the other.
	Needs []Need

	// Find takes the place of Create's first look. Where the vendor chooses the id, it returns objects
	// among which are all with m's name or stamp, so that not every page of List is read. Otherwise it
	// returns the object that m names, if any, or fails with fault.AlreadyExists for one that overlaps it.
	Find func(ctx context.Context, client Client, m *Model) ([]Object[Model], error)

	// BeforeCreate may refuse a request once the name is known to be free. It writes nothing.
	BeforeCreate func(ctx context.Context, client Client, change *Change[Model]) error

	// CanStamp is for a Named type whose objects can bear a stamp on some servers only.
	CanStamp func(ctx context.Context, client Client, m *Model) (bool, error)

	// Restamp replaces an object's stamp with change.Stamp, when a stack updates what another had
	// marked. A Named or Upsert type with Identity.OwnStamp needs it.
	Restamp func(ctx context.Context, client Client, change *Change[Model]) error

	// IsOwn is asked when Create meets an object without a stamp that was absent at the first look.
	// It reports whether an earlier try could have made it, which it cannot if the object holds data.
	// Without IsOwn the answer is yes, unless a Named type's Create was interrupted for minutes.
	IsOwn func(ctx context.Context, client Client, m *Model) (bool, error)

	// IsWhole is for a vendor that chooses the id and shows something only once, such as a key. It is
	// asked when Create finds what an earlier try made, and reports whether that try got to keep it. If
	// not, the object is deleted and made again. Create sets the id only once it has kept that thing.
	IsWhole func(ctx context.Context, client Client, m *Model) (bool, error)
}

// Need says that a property holds the Name of another object of the service.
type Need struct {
	// Property is such as "Owner", and Resource the end of the other type's name, such as "Role".
	Property, Resource string
	// Unless, if set, is a property of the other type with which it can be deleted all the same.
	Unless string
}

// Object is what a vendor holds.
type Object[Model any] struct {
	Model *Model
	// Stamp is for a type with Identity.OwnStamp.
	Stamp string
	// Created is when the vendor made the object, if it says. It decides which of two twins is kept.
	Created time.Time
	// Document is anything that Read wants to pass to Update, through [Change.Live].
	Document any
}

// Problems collects all that is wrong with a model. Add(path, format, args...) reports a wrong value,
// and Missing(path, format, args...) an absent one, which is no problem in a model that is only partly
// known. A path looks like "Steps[0].Url". The message reads on from it and names the fix.
type Problems = schema.Problems

// Define makes a type of a service. A faulty definition is refused on first use, with what to change.
func Define[Config, Client, Model any](service *Service[Config, Client], definition Definition[Client, Model]) *Type {
	erased := definition.erased()
	erased.Service = service.erased()
	return engine.Define(erased)
}

// Value returns what p points to, or the zero value for nil.
func Value[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
