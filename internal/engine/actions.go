package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Vendors' reads can lag behind their writes, so a result that does not show is tried for again:
// some 7 s for a value, and some 4 minutes for a deletion.
const (
	valueRechecks    = 3
	deletionRechecks = 12
)

func (c *call) update(ctx context.Context) error {
	if err := cmp.Or(c.checkKey(), c.permit(c.desired)); err != nil {
		return err
	}
	if err := c.apply(ctx, c.previous); err != nil {
		return err
	}
	if err := c.readBack(ctx); err != nil {
		return err
	}
	return c.restamp(ctx)
}

// readsFirst reports whether an Update or Delete begins with a Read: to keep the stamp, to find
// twins, or because an upsert would succeed on what is absent.
func (c *call) readsFirst() bool {
	return c.identity.StampIn != "" || c.identity.Kind == Stamped || c.identity.Kind == Upsert
}

// apply runs Update.
func (c *call) apply(ctx context.Context, previous properties) error {
	desired := c.desired
	if c.readsFirst() || c.definition.Update == nil {
		live, err := c.observe(ctx)
		if err != nil {
			return err
		}
		desired = c.identity.keepingStamp(desired, live, c.renewed(live))
	}
	_, err := c.change(ctx, c.definition.Update, desired, previous)
	return c.explainRename(ctx, err)
}

func (c *call) notThereYet() error {
	return c.recheck(valueRechecks, "%s accepted the request, but the object is not there", c.Service())
}

// readBack lets an operation succeed only when the live object has what was asked for.
func (c *call) readBack(ctx context.Context) error {
	live, err := c.live(ctx)
	if fault.Is(err, fault.NotFound) {
		return c.notThereYet()
	} else if err != nil {
		return err
	}
	maps.Copy(live, c.Schema().WriteOnly.Omit(jsonvalue.Only(c.desired, c.unobservable...)))
	var ignored []string
	for _, d := range c.Schema().Diff(c.desired, live) {
		found := "nothing"
		if d.Got != nil {
			found = jsonvalue.Text(d.Got)
		}
		ignored = append(ignored, fmt.Sprintf("%s (wanted %s, found %s)", d.Path, jsonvalue.Text(d.Want), found))
	}
	if len(ignored) > 0 {
		return c.recheck(valueRechecks, "%s accepted the request, but did not apply %s", c.Service(), strings.Join(ignored, ", "))
	}
	c.result.ResourceModel = live
	return nil
}

func (c *call) delete(ctx context.Context) error {
	// Of the other properties, a Delete acts on the write-only ones alone.
	if err := cmp.Or(c.checkKey(), c.permit(jsonvalue.Only(c.desired, slices.Concat(c.Key(), c.Schema().WriteOnly)...))); err != nil {
		return err
	}
	switch err := c.destroy(ctx); {
	case fault.Is(err, fault.NotFound) && c.resumed():
		return nil // an earlier call's work
	case err != nil:
		return err
	}
	c.state.Deleted = true
	switch live, err := c.observe(ctx); {
	case fault.Is(err, fault.NotFound), err == nil && c.isAnothers(live):
		return nil
	case err != nil:
		return err
	default:
		return c.recheck(deletionRechecks, "%s accepted the deletion, but the object is still there", c.Service())
	}
}

// destroy runs Delete.
func (c *call) destroy(ctx context.Context) error {
	if c.readsFirst() || c.stack() != "" {
		switch live, err := c.observe(ctx); {
		case fault.Is(err, fault.NotFound) && !c.readsFirst():
			// Delete may still find something half made.
		case err != nil:
			return err
		case c.isAnothers(live):
			return c.anothersObject()
		default:
			if err := c.removeDeadTwins(ctx, live); err != nil {
				return err
			}
		}
	}
	if c.state.Deleted && !c.VendorChoosesID() {
		delete(c.desired, c.definition.Consent) // What is there after an accepted Delete may be someone's new object.
	}
	_, err := c.change(ctx, c.definition.Delete, c.desired, nil)
	if c.readsFirst() && fault.Is(err, fault.NotFound) {
		return nil // It was there a moment ago, so the read-back decides.
	}
	return err
}

// recheck has the whole step run again a little later, until that has happened too often.
func (c *call) recheck(most int, format string, args ...any) error {
	if c.state.Rechecks >= most {
		return fault.New(fault.NotStabilized, format, args...)
	}
	c.state.Rechecks++
	return Wait(retry.Doubled(time.Second, c.state.Rechecks-1), format+"; checking again", args...)
}

func (c *call) read(ctx context.Context) error {
	if err := cmp.Or(c.checkKey(), c.permit(c.desired)); err != nil {
		return err
	}
	live, err := c.live(ctx)
	c.result.ResourceModel = live
	return err
}

func (c *call) list(ctx context.Context) error {
	filter, err := c.complete(c.client, c.desired)
	if err != nil {
		return err
	}
	if err := c.permit(filter); err != nil {
		return err
	}
	objects, next, err := c.page(ctx, filter, c.request.NextToken)
	if err != nil {
		return err
	}
	c.result.ResourceModels, c.result.NextToken = []properties{}, next
	listed, forbidden := map[string]bool{}, 0
	for _, object := range objects {
		model, id := c.keyOf(object.Model), c.formatID(object.Model)
		if listed[id] {
			continue
		}
		listed[id] = true
		if c.permit(model) != nil {
			forbidden++
			continue
		}
		if !c.Owns(id) {
			c.env.Log.Warn("left out an object whose name this type cannot manage", "id", id)
			continue
		}
		model[IDProperty] = id
		c.result.ResourceModels = append(c.result.ResourceModels, model)
	}
	if forbidden > 0 { // Their names are someone else's business.
		c.env.Log.Warn("left out objects that the configuration does not let templates name", "count", forbidden)
	}
	return nil
}

// checkKey refuses an Id that leaves a part to the configuration: what it names could change.
func (c *call) checkKey() error {
	key, err := c.complete(c.client, c.keyOf(c.desired))
	if err == nil && c.formatID(key) != c.state.ID {
		return c.foreignID(c.state.ID)
	}
	return err
}
