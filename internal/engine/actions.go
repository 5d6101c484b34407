package engine

import (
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

func (c *call) create(ctx context.Context, v vendor) (err error) {
	if c.step.desired, err = v.complete(c.step.desired); err != nil {
		return err
	}
	if !c.state.Claimed {
		claim, err := c.claim(ctx, v)
		if err != nil {
			return err
		}
		if claim == ByAbsence {
			return Wait(0, "nothing of this name exists; creating it")
		}
	}
	if err := c.make(ctx, v); fault.Is(err, fault.AlreadyExists) {
		return c.taken(err)
	} else if err != nil {
		return err
	}
	return c.readBack(ctx, v)
}

// claim is Create's first look. Only after it may the Id be shown, since any Id that CloudFormation
// has seen can come back in a rollback's Delete.
func (c *call) claim(ctx context.Context, v vendor) (Claim, error) {
	claim, err := v.look(ctx, &c.step, c.keyOf(c.step.desired))
	if fault.Is(err, fault.AlreadyExists) {
		return claim, c.taken(err)
	} else if err != nil {
		return claim, err
	}
	c.state.Claimed, c.state.ID = true, c.formatID(c.step.desired)
	return claim, nil
}

// make runs the type's Create and notes the id if the vendor chose one, however the call ends.
func (c *call) make(ctx context.Context, v vendor) error {
	defer func() {
		maps.Copy(c.step.desired, c.keyOf(c.step.made))
		c.state.ID = c.formatID(c.step.desired)
	}()
	return v.change(ctx, Create, &c.step)
}

func (c *call) taken(err error) error {
	if id := c.formatID(c.step.desired); id != "" {
		return fmt.Errorf("%w; it was left untouched. Choose another name, or import it with the Id %s", err, id)
	}
	return err
}

func (c *call) update(ctx context.Context, v vendor) error {
	if err := c.checkKey(v); err != nil {
		return err
	}
	if err := v.change(ctx, Update, &c.step); err != nil {
		return err
	}
	return c.readBack(ctx, v)
}

// readBack lets an operation succeed only when the live object has what was asked for.
func (c *call) readBack(ctx context.Context, v vendor) error {
	live, err := c.live(ctx, v)
	if fault.Is(err, fault.NotFound) {
		return c.recheck(valueRechecks, "%s accepted the request, but the object is not there", c.Service())
	} else if err != nil {
		return err
	}
	for _, name := range c.step.unobservable {
		if value := c.step.desired[name]; value != nil && !slices.Contains(c.Schema().WriteOnly, name) {
			live[name] = value
		}
	}
	var ignored []string
	for _, d := range c.Schema().Diff(c.step.desired, live) {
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

func (c *call) delete(ctx context.Context, v vendor) error {
	if err := c.checkKey(v); err != nil {
		return err
	}
	switch err := v.change(ctx, Delete, &c.step); {
	case fault.Is(err, fault.NotFound) && c.resumed():
		return nil // an earlier call's work
	case err != nil:
		return err
	}
	switch _, err := c.live(ctx, v); {
	case fault.Is(err, fault.NotFound):
		return nil
	case err != nil:
		return err
	default:
		return c.recheck(deletionRechecks, "%s accepted the deletion, but the object is still there", c.Service())
	}
}

// recheck has the whole step run again a little later, until that has happened too often.
func (c *call) recheck(most int, format string, args ...any) error {
	if c.state.Rechecks >= most {
		return fault.New(fault.NotStabilized, format, args...)
	}
	c.state.Rechecks++
	return Wait(retry.Doubled(time.Second, c.state.Rechecks-1), format+"; checking again", args...)
}

func (c *call) read(ctx context.Context, v vendor) error {
	if err := c.checkKey(v); err != nil {
		return err
	}
	live, err := c.live(ctx, v)
	c.result.ResourceModel = live
	return err
}

func (c *call) list(ctx context.Context, v vendor) error {
	filter, err := v.complete(c.step.desired)
	if err != nil {
		return err
	}
	keys, next, err := v.list(ctx, filter, c.request.NextToken)
	if err != nil {
		return err
	}
	c.result.ResourceModels, c.result.NextToken = []properties{}, next
	for _, key := range keys {
		model, id := c.keyOf(key), c.formatID(key)
		if !c.Owns(id) {
			c.env.Log.Warn("left out an object whose name this type cannot manage", "id", id)
			continue
		}
		model[IDProperty] = id
		c.result.ResourceModels = append(c.result.ResourceModels, model)
	}
	return nil
}

// live returns the object as Read reports it.
func (c *call) live(ctx context.Context, v vendor) (properties, error) {
	key := c.keyOf(c.step.desired)
	model, err := v.read(ctx, key)
	if err != nil {
		return nil, err
	}
	maps.Copy(key, c.Schema().WriteOnly.Omit(model))
	key[IDProperty] = c.state.ID
	return key, nil
}

// checkKey refuses an Id that leaves a part to the configuration: what it names could change.
func (c *call) checkKey(v vendor) error {
	key, err := v.complete(c.keyOf(c.step.desired))
	if err == nil && c.formatID(key) != c.state.ID {
		return c.foreignID(c.state.ID)
	}
	return err
}
