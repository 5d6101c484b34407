package sdk

import (
	"context"
	"encoding/json"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Change is one call's view of a Create, Update or Delete.
type Change[Model any] struct {
	// Desired holds the declared properties and the key. The schema's defaults are filled in for
	// create-only properties, and for those that Previous has and the new properties lack.
	Desired *Model
	// Previous holds the properties of the last deployment. It is empty, not nil, outside Update.
	Previous *Model
	// Stamp is for a type with Identity.OwnStamp. Every call of one operation gets the same.
	Stamp string

	step     *engine.Step
	progress any
}

// Live returns the object as Read finds it. Within one call of a handler it asks the vendor at most once.
func (c *Change[Model]) Live(ctx context.Context) (Object[Model], error) {
	object, err := c.step.Live(ctx)
	if err != nil {
		return Object[Model]{}, err
	}
	return Object[Model]{Model: toModel[Model](object.Model), Stamp: object.Stamp, Created: object.Created, Document: object.Document}, nil
}

// Merge returns a live model as it is before this change and as it should be after, so that Update
// can send what differs. A property that was never declared, or differs only in an order that does not
// count, is the same in both. One that was removed is nil after. Write-only properties are as they
// were last declared, and stay if they are left out.
func (c *Change[Model]) Merge(live *Model) (before, after *Model) {
	was, now := c.step.Schema.Merge(fromModel(live), fromModel(c.Previous), fromModel(c.Desired))
	return toModel[Model](was), toModel[Model](now)
}

// Resume loads into progress, a pointer to a struct, what the operation's last call left there. It is
// saved again when this call ends, with or without an error. Keep it small and free of secrets. Its
// JSON form is part of the callback context, so your later releases must still read it.
func (c *Change[Model]) Resume(progress any) error {
	if c.step.Progress != nil {
		if err := json.Unmarshal(c.step.Progress, progress); err != nil {
			return fault.New(fault.InternalFailure, "the callback context is damaged: %w", err)
		}
	}
	c.progress = progress
	return nil
}

// Unobservable exempts top-level properties from the read-back that follows this call.
func (c *Change[Model]) Unobservable(properties ...string) {
	c.step.Unobservable = append(c.step.Unobservable, properties...)
}

// Wait is what a handler returns while the vendor is still working. The stack shows the message, and
// the handler is called again after the delay, which is rounded up to a second.
//
// A Create that waits has begun to make its object. Once it has set the vendor's id, it is Update that
// is called, as after a lost reply: so have Update wait as well. Read and List, and a Create that has
// no id yet, can wait only for as long as one call may take, some 20 and 40 seconds.
func Wait(delay time.Duration, format string, args ...any) error {
	return engine.Wait(delay, format, args...)
}

// NeedsConsent marks the error of a Delete that Definition.Consent would have let through. The error
// says what is in the way, and Outboard adds how to go on.
func NeedsConsent(refusal error) error { return engine.NeedsConsent(refusal) }

// Blocked is what a Delete returns when the vendor refuses it because of other objects. One of those
// may just have been deleted, so it is tried again for some 15 s. Then it fails with the refusal, which
// should name what is in the way. It uses [Change.Resume].
func (c *Change[Model]) Blocked(refusal error) error {
	var progress struct {
		Refusals int `json:"refusals"`
	}
	if err := c.Resume(&progress); err != nil {
		return err
	}
	if progress.Refusals++; progress.Refusals > 3 {
		return fault.New(fault.InvalidRequest, "%w", refusal)
	}
	return Wait(time.Second<<progress.Refusals, "will try again: %v", refusal)
}
