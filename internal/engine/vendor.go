package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// session is one try's way to the vendor.
type session struct {
	client any
	// seen is the call's object, if it has been read and nothing has been written since.
	seen *Object
}

func (t *Type) complete(client any, m properties) (properties, error) {
	if t.definition.Complete == nil {
		return m, nil
	}
	return t.definition.Complete(client, m)
}

// permit asks whether the configuration lets a template name what m does.
func (c *call) permit(m properties) error {
	if c.definition.Permit == nil {
		return nil
	}
	return c.definition.Permit(c.client, m)
}

// change runs a handler, and returns its properties as it left them.
func (c *call) change(ctx context.Context, handler ChangeHandler, desired, previous properties) (step *Step, err error) {
	step = &Step{Desired: desired, Previous: previous, Stamp: c.stamp, Progress: c.progress, Schema: c.Schema(), Live: c.observe}
	if handler == nil {
		return step, nil
	}
	defer func() {
		// What the handler has learnt is kept, so that nothing made is forgotten.
		if panicked := recover(); panicked != nil {
			err = Panicked(c.env, panicked)
		}
		c.progress, c.unobservable, c.seen = step.Progress, step.Unobservable, nil
	}()
	return step, handler(ctx, c.client, step)
}

// observe returns the call's object as the vendor has it, stamp included.
func (c *call) observe(ctx context.Context) (Object, error) {
	if c.seen != nil {
		return *c.seen, nil
	}
	key := c.keyOf(c.desired)
	object, err := c.definition.Read(ctx, c.client, key)
	if err != nil {
		return Object{}, err
	}
	if object.Model == nil {
		return Object{}, fault.New(fault.InternalFailure, "%s: Read returned neither a model nor an error; for an absent object, return fault.NotFound", c.Name())
	}
	// A vendor that returns a secret may also quote it in a refusal.
	hide(c.env, c.Schema().Root, object.Model)
	maps.Copy(key, object.Model)
	object.Model, c.seen = key, &object
	return object, nil
}

// live returns the object as Read reports it to users.
func (c *call) live(ctx context.Context) (properties, error) {
	object, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}
	model := c.Schema().WriteOnly.Omit(c.identity.withoutStamp(object.Model))
	model[IDProperty], c.result.Stamp = c.state.ID, c.shownStamp(object)
	return model, nil
}

// page returns a page of the vendor's objects, each with the parents that filter names.
func (c *call) page(ctx context.Context, filter properties, token string) ([]Object, string, error) {
	objects, next, err := c.definition.List(ctx, c.client, filter, token)
	return c.withParents(objects, filter), next, err
}

func (c *call) withParents(objects []Object, m properties) []Object {
	for i, object := range objects {
		objects[i].Model = c.parentsOf(m)
		maps.Copy(objects[i].Model, object.Model)
	}
	return objects
}

// parentsOf returns the parts of m's key that the vendor does not choose. An added part is no parent:
// an object that is listed without it has none.
func (t *Type) parentsOf(m properties) properties {
	return jsonvalue.Without(t.keyOf(m), slices.Concat(t.Schema().ReadOnly, t.Key()[t.shortID():])...)
}

// candidates returns objects among which are any that have m's name or stamp.
func (c *call) candidates(ctx context.Context, m properties) (all []Object, err error) {
	if c.definition.Find != nil {
		all, err = c.definition.Find(ctx, c.client, m)
		return c.withParents(all, m), err
	}
	for token, asked := "", map[string]bool{}; !asked[token]; {
		asked[token] = true
		objects, next, err := c.page(ctx, c.parentsOf(m), token)
		if all = append(all, objects...); err != nil || next == "" {
			return all, err
		}
		token = next
	}
	return nil, fault.New(fault.ServiceInternalError, "%s's pages go round in a circle", c.Service())
}
