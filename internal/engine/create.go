package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

func (c *call) create(ctx context.Context) (err error) {
	if c.desired, err = c.complete(c.client, c.desired); err != nil {
		return err
	}
	if err := c.permit(c.desired); err != nil {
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
	lookedEarlier := c.state.Claimed
	if !lookedEarlier {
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
	if c.state.Stale {
		if met, err := c.meet(ctx); met || err != nil {
			return err
		}
		c.state.Stale = false
	}

	handler := c.definition.Create
	if handler == nil {
		handler = c.definition.Update
	}
	_, refusal := c.change(ctx, handler, c.identity.withStamp(c.desired, c.stamp), nil)
	_, working := errors.AsType[*waiting](refusal)
	switch {
	case refusal == nil || working:
		c.state.Made = true
	case fault.Is(refusal, fault.AlreadyExists):
		if met, err := c.meet(ctx); met || err != nil {
			return err
		}
		return c.explainTaken(refusal, c.desired) // what is in the way has another key
	case lookedEarlier && !c.state.Made && !fault.CodeOf(refusal).Transient():
		// This failure shows the Id, and its rollback must not reach what someone has made since the look.
		if own, err := c.ownsLive(ctx); err == nil && !own {
			return c.explainTaken(c.taken(), c.desired)
		}
	}
	return refusal
}

// meet reports whether the object exists. It finishes one that is the work of an earlier try or a
// twin, and fails for any other.
func (c *call) meet(ctx context.Context) (bool, error) {
	switch own, err := c.ownsLive(ctx); {
	case fault.Is(err, fault.NotFound):
		return false, nil
	case err != nil:
		return false, err
	case !own:
		return true, c.explainTaken(c.taken(), c.desired)
	}
	c.state.Made, c.state.Stale = true, false
	return true, c.finish(ctx)
}

func (c *call) taken() error {
	return fault.New(fault.AlreadyExists, "%s already has this %s", c.Service(), c.Resource())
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
		return false, c.taken()
	}
	return true, nil
}

func (c *call) bearsOwnStamp(object Object) bool {
	return sameRequest(c.identity.stampOn(object), c.stamp)
}

func (c *call) canStamp(ctx context.Context) (bool, error) {
	if c.definition.CanStamp == nil {
		return c.identity.hasStamps(), nil
	}
	return c.definition.CanStamp(ctx, c.client, c.desired)
}

// ownsLive reports whether the live object is this operation's, or fails with fault.NotFound.
func (c *call) ownsLive(ctx context.Context) (bool, error) {
	object, err := c.observe(ctx)
	if err != nil {
		return false, err
	}
	switch stamps, err := c.canStamp(ctx); {
	case err != nil || stamps:
		return c.bearsOwnStamp(object), err
	case c.state.Made:
		return true, nil
	case c.definition.IsOwn != nil:
		return c.definition.IsOwn(ctx, c.client, c.desired)
	default:
		return !c.state.Stale || c.identity.Kind == Upsert, nil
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

// ImportAdvice stands before the Id in the message of an AlreadyExists.
const ImportAdvice = "import it with the Id"

// explainTaken adds the way out to an AlreadyExists for the object with the given key.
func (c *call) explainTaken(err error, key properties) error {
	if id := c.formatID(key); id != "" && fault.Is(err, fault.AlreadyExists) {
		return fmt.Errorf("%w; it was left untouched. Choose another name, or %s %s", err, ImportAdvice, id)
	}
	return err
}
