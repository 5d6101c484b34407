package engine

import (
	"context"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

func (c *call) create(ctx context.Context) (err error) {
	if c.desired, err = c.complete(c.client, c.desired); err != nil {
		return err
	}
	create := c.createNamed
	if c.VendorChoosesID() {
		create = c.createAssigned
	}
	if err := create(ctx); err != nil {
		return err
	}
	return c.readBack(ctx)
}

// createNamed is for an object whose Id follows from its properties. That Id may be shown only after
// the first look, since any Id that CloudFormation has seen can come back in a rollback's Delete.
func (c *call) createNamed(ctx context.Context) error {
	if !c.state.Claimed {
		made, err := c.look(ctx)
		if err != nil {
			return c.explainTaken(err, c.desired)
		}
		stamps, err := c.canStamp(ctx)
		if err != nil {
			return err
		}
		c.state.Claimed, c.state.Made, c.state.ID = true, made, c.formatID(c.desired)
		if made {
			return c.finish(ctx)
		} else if !stamps {
			return Wait(0, "nothing of this name exists; creating it")
		}
	}

	handler := c.definition.Create
	if handler == nil {
		handler = c.definition.Update
	}
	_, refusal := c.change(ctx, handler, c.identity.withStamp(c.desired, c.stamp), nil)
	if !fault.Is(refusal, fault.AlreadyExists) {
		c.state.Made = c.state.Made || refusal == nil
		return refusal
	}
	switch own, err := c.metOwn(ctx); {
	case err != nil:
		return err
	case !own:
		return c.explainTaken(refusal, c.desired)
	}
	c.state.Made = true
	return c.finish(ctx)
}

// look reports whether an earlier try made the object, and fails if the name is someone else's.
func (c *call) look(ctx context.Context) (made bool, err error) {
	var found []Object
	if c.definition.Find != nil {
		found, err = c.candidates(ctx, c.desired)
	} else if object, readErr := c.observe(ctx); readErr == nil {
		found = []Object{object}
	} else if !fault.Is(readErr, fault.NotFound) {
		err = readErr
	}
	switch {
	case err != nil:
		return false, err
	case len(found) == 0:
		_, err = c.change(ctx, c.definition.BeforeCreate, c.desired, nil)
		return false, err
	case !c.bearsOwnStamp(found[0]):
		return false, fault.New(fault.AlreadyExists, "%s already has this %s", c.Service(), c.Resource())
	}
	return true, nil
}

func (c *call) bearsOwnStamp(object Object) bool { return c.identity.stampOn(object) == c.stamp }

func (c *call) canStamp(ctx context.Context) (bool, error) {
	if c.definition.CanStamp == nil {
		return c.identity.hasStamps(), nil
	}
	return c.definition.CanStamp(ctx, c.client, c.desired)
}

// metOwn reports whether the object that stood in Create's way is the work of an earlier try or a twin.
func (c *call) metOwn(ctx context.Context) (bool, error) {
	object, err := c.observe(ctx)
	if fault.Is(err, fault.NotFound) {
		return false, nil // what is in the way has another key
	} else if err != nil {
		return false, err
	}
	switch stamps, err := c.canStamp(ctx); {
	case err != nil || stamps:
		return c.bearsOwnStamp(object), err
	case c.state.Made || c.definition.IsOwn == nil:
		return true, nil
	default:
		return c.definition.IsOwn(ctx, c.client, c.desired)
	}
}

// finish has Update complete an object that this operation is known to have made. Nothing shows that
// its write-only values arrived, so they count as new.
func (c *call) finish(ctx context.Context) error {
	switch err := c.apply(ctx, c.Schema().WriteOnly.Omit(c.desired)); {
	case fault.Is(err, fault.NotFound):
		return c.notThereYet()
	case fault.Is(err, fault.AlreadyExists):
		// That code would tell the rollback that there is nothing to delete.
		return fault.New(fault.InvalidRequest, "%w", err)
	default:
		return err
	}
}

// explainTaken adds the way out to an AlreadyExists for the object with the given key.
func (c *call) explainTaken(err error, key properties) error {
	if id := c.formatID(key); id != "" && fault.Is(err, fault.AlreadyExists) {
		return fmt.Errorf("%w; it was left untouched. Choose another name, or import it with the Id %s", err, id)
	}
	return err
}
