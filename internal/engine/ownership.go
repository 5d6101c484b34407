package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// NoStamp is an Event's Stamp where the object's place for one is empty.
const NoStamp = "none"

// HasMarks reports whether a type's objects get their stack's mark. Where the vendor chooses the id
// they need none, since no other object will ever have it.
func HasMarks(t *Type) bool { return t.identity.hasStamps() && !t.VendorChoosesID() }

// stack returns the id of the stack whose mark the call writes and respects, or "".
func (c *call) stack() string {
	if !HasMarks(c.Type) {
		return ""
	}
	return c.request.Stack
}

func (c *call) isAnothers(object Object) bool {
	return c.stack() != "" && MarkedByAnother(c.identity.stampOn(object), c.stack())
}

// renewed returns the stamp that an Update leaves. It takes the mark over, as is due after an import.
func (c *call) renewed(live Object) string {
	if !c.isAnothers(live) {
		return c.identity.stampOn(live)
	}
	return markedFor(c.identity.stampOn(live), c.stack())
}

// restamp renews a stamp that the handlers keep.
func (c *call) restamp(ctx context.Context) error {
	live, err := c.observe(ctx)
	if err != nil || !c.identity.OwnStamp || !c.isAnothers(live) {
		return err
	}
	c.stamp = c.renewed(live)
	if _, err := c.change(ctx, c.definition.Restamp, c.keyOf(c.desired), nil); err != nil {
		return err
	}
	c.result.Stamp = c.stamp
	return nil
}

// shownStamp returns an Event's Stamp. A text that someone wrote over the stamp says nothing.
func (c *call) shownStamp(live Object) string {
	switch stamp := c.identity.stampOn(live); {
	case HasMarks(c.Type) && IsStamp(stamp):
		return stamp
	case HasMarks(c.Type) && c.identity.OwnStamp && stamp == "":
		return NoStamp
	default:
		return ""
	}
}

func (c *call) anothersObject() error {
	return fault.New(fault.InvalidRequest, "%s bears another stack's mark, so it was not deleted. If that stack made it anew, "+
		"delete again and retain this resource. If this stack imported it and has not updated it since, remove it by hand and delete again", c.state.ID)
}

// NeedsConsent is sdk.NeedsConsent.
func NeedsConsent(refusal error) error { return consentError{refusal} }

type consentError struct{ error }

func (e consentError) Unwrap() error { return e.error }

// ConsentAdvice ends the message of a Delete that was refused for want of consent. It is for
// CloudFormation, where a Delete has the properties last deployed, and a stack whose deletion has
// failed cannot be updated. The command puts its own in its place.
func ConsentAdvice(t *Type) string {
	return fmt.Sprintf(". It was not deployed with %s: true. If the stack is being deleted, either empty it by hand and delete again, "+
		"or delete again and retain this resource. If an update replaced or removed it, the stack goes on without it and no "+
		"template reaches it any more: drop it by hand once its data is safe", t.definition.Consent)
}

func (c *call) advise(err error) error {
	if _, lacking := errors.AsType[consentError](err); lacking {
		return fmt.Errorf("%w%s", err, ConsentAdvice(c.Type))
	}
	return err
}
