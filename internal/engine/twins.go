package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// A vendor that chooses ids and has no idempotency key makes an object for each of two overlapping
// calls. Those twins bear one stamp, and every call keeps the same one of them.
const (
	// settling is how long a Create waits before it picks the oldest. Whatever a twin makes after
	// that has a later time, even on a clock that counts whole seconds, so the pick stands.
	settling = time.Second
	// yielding is how long a twin is given to remove its own object.
	yielding = 4 * time.Second
	// overlap bounds how far apart twins are made: both calls saw none, and a call lasts under a minute.
	overlap = 2 * time.Minute
)

// inOrder sorts objects by age, as far as that is known, and lists each once.
func (c *call) inOrder(objects []Object) []Object {
	slices.SortFunc(objects, func(a, b Object) int {
		one, other := c.formatID(a.Model), c.formatID(b.Model)
		return cmp.Or(a.Created.Compare(b.Created), len(one)-len(other), strings.Compare(one, other))
	})
	return slices.CompactFunc(objects, func(a, b Object) bool { return c.formatID(a.Model) == c.formatID(b.Model) })
}

// keepOne adopts one of the objects with this operation's stamp, and removes the rest. made is the
// Id of the one that this call made, if it knows of any.
func (c *call) keepOne(ctx context.Context, own []Object, made string) (err error) {
	isMade := func(object Object) bool { return c.formatID(object.Model) == made }
	// Without ages, the other object may be one that its call has reported already. So a call removes
	// only its own, and the first in order waits to see whether the others do.
	dated := !own[0].Created.IsZero()
	if !dated && len(own) > 1 && isMade(own[0]) {
		if err := retry.Sleep(ctx, yielding); err != nil {
			return err
		}
		if own, err = c.findOwn(ctx); err != nil || len(own) == 0 {
			return cmp.Or(err, c.explainUnlisted(nil))
		}
		if len(own) > 1 {
			own = slices.DeleteFunc(own, isMade)
		}
	}
	kept := own[0]
	if made != "" && !isMade(kept) {
		if err := c.remove(ctx, c.desired); err != nil {
			return err
		}
	}
	c.adopt(kept.Model)
	return c.removeTwins(ctx, kept, slices.DeleteFunc(own, isMade))
}

// removeDeadTwins is for a Delete. It removes what a twin of the object's Create did not live to.
func (c *call) removeDeadTwins(ctx context.Context, live Object) error {
	stamp := c.identity.stampOn(live)
	if c.identity.Kind != Stamped || stamp == "" || live.Created.IsZero() {
		return nil
	}
	found, err := c.candidates(ctx, live.Model)
	if err != nil {
		return err
	}
	return c.removeTwins(ctx, live, c.inOrder(slices.DeleteFunc(found, func(object Object) bool { return c.identity.stampOn(object) != stamp })))
}

// removeTwins spares a copy made in the vendor's console, which has the stamp too.
func (c *call) removeTwins(ctx context.Context, kept Object, stamped []Object) error {
	for _, other := range stamped {
		isTwin := !kept.Created.IsZero() && other.Created.Sub(kept.Created).Abs() <= overlap && other.Model[c.identity.Name] == kept.Model[c.identity.Name]
		if isTwin && c.formatID(other.Model) != c.formatID(kept.Model) {
			if err := c.remove(ctx, other.Model); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove deletes a twin by its key alone, so that no consent to lose data reaches it.
func (c *call) remove(ctx context.Context, m properties) error {
	twin := *c
	twin.desired, twin.progress, twin.seen = c.keyOf(m), nil, nil
	if _, err := twin.change(ctx, c.definition.Delete, twin.desired, nil); !fault.Is(err, fault.NotFound) {
		return asTransient(err)
	}
	return nil
}
