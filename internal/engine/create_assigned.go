package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// attempt is what this call's tries have heard from the Create handler.
type attempt struct {
	// sent means that it was run, accepted that it succeeded, and unanswered that it may have.
	sent, accepted, unanswered bool
}

// createAssigned is for an object whose id the vendor chooses. There is no Id to show, and so no
// callback, until the object exists: it is found again by its stamp, or else by its draft name.
func (c *call) createAssigned(ctx context.Context) error {
	c.state.Claimed = true // for an earlier release, should it get the callback
	fresh := false
	if !c.state.Made {
		var err error
		if fresh, err = c.makeOne(ctx); err != nil {
			return c.explainUnanswered(err)
		}
		c.state.Made = true
		if c.identity.usesDrafts() {
			// Once it is renamed, only the Id leads to it, so that must be on record first.
			return Wait(0, "made under a temporary name; renaming it")
		}
	}
	if fresh {
		return nil
	}
	return c.finish(ctx)
}

// makeOne leaves exactly one object with this operation's mark, and reports whether this try made it.
func (c *call) makeOne(ctx context.Context) (fresh bool, err error) {
	made := c.state.ID
	var refusal error
	// With no earlier try and no twin there is nothing to find, and a search may read every object.
	alone := c.request.Alone && c.identity.Kind == Stamped && !c.attempt.sent
	if made == "" {
		var own []Object
		if !alone {
			if own, err = c.findOwn(ctx); err == nil {
				own, err = c.dropUnfinished(ctx, own)
			}
		}
		switch {
		case err != nil:
			return false, err
		case len(own) > 0:
			c.adopt(own[0].Model)
		case !c.attempt.accepted:
			if _, err := c.change(ctx, c.definition.BeforeCreate, c.desired, nil); err != nil {
				return false, err
			}
			refusal = c.send(ctx)
			made, fresh = c.state.ID, refusal == nil
		}
	}
	// Where names must be unique, it may be a twin's object that has taken this one.
	if refusal != nil && (made != "" || !fault.Is(refusal, fault.AlreadyExists) && !fault.Is(refusal, fault.InvalidRequest)) {
		return false, refusal
	}
	if c.identity.Kind == Stamped && (!alone || made == "") {
		if err := retry.Sleep(ctx, settling); err != nil {
			return false, err
		}
	} else if c.state.ID != "" {
		return fresh, nil // it can have no twin
	}
	own, err := c.findOwn(ctx)
	switch {
	case err != nil:
		return false, err
	case len(own) == 0:
		return false, c.explainUnlisted(refusal)
	}
	err = c.keepOne(ctx, own, made)
	return fresh && c.state.ID == made, err
}

// dropUnfinished deletes what an earlier try made and could not keep the whole of, and returns the rest.
func (c *call) dropUnfinished(ctx context.Context, own []Object) (whole []Object, _ error) {
	if c.definition.IsWhole == nil {
		return own, nil
	}
	for _, object := range own {
		m := maps.Clone(c.desired)
		maps.Copy(m, c.keyOf(object.Model))
		isWhole, err := c.definition.IsWhole(ctx, c.client, m)
		if err == nil && !isWhole { // A twin may be about to finish it.
			if err = retry.Sleep(ctx, yielding); err == nil {
				isWhole, err = c.definition.IsWhole(ctx, c.client, m)
			}
		}
		if isWhole {
			whole = append(whole, object)
		} else if err == nil {
			err = c.remove(ctx, m)
		}
		if err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// marked returns the properties that Create sends.
func (c *call) marked() properties {
	m := c.identity.withStamp(c.desired, c.stamp)
	if c.identity.usesDrafts() {
		m[c.identity.Name] = c.identity.draftName(c.desired, c.stamp)
	}
	return m
}

// send runs Create, and notes the id however that ends.
func (c *call) send(ctx context.Context) error {
	step, err := c.change(ctx, c.definition.Create, c.marked(), nil)
	c.attempt.sent, c.attempt.accepted = true, err == nil
	c.attempt.unanswered = c.attempt.unanswered || fault.CodeOf(err).Transient()
	c.adopt(step.Desired)
	return err
}

// adopt aims the operation at the object with m's key, if that is whole.
func (c *call) adopt(m properties) {
	if id := c.formatID(m); id != "" {
		maps.Copy(c.desired, c.keyOf(m))
		c.state.ID, c.seen = id, nil
	}
}

// findOwn returns the objects with this operation's mark, the one to keep first. It fails if a name
// that must be unique is someone else's.
func (c *call) findOwn(ctx context.Context) ([]Object, error) {
	name, wanted := c.identity.Name, c.marked()
	found, err := c.candidates(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if c.identity.usesDrafts() && c.definition.Find != nil {
		namesakes, err := c.candidates(ctx, c.desired)
		if found = append(found, namesakes...); err != nil {
			return nil, err
		}
	}
	isOwn := func(object Object) bool {
		return c.bearsOwnStamp(object) || c.identity.usesDrafts() && object.Model[name] == wanted[name]
	}
	own := c.inOrder(slices.DeleteFunc(slices.Clone(found), func(object Object) bool { return !isOwn(object) }))
	if len(own) > 0 && c.formatID(own[0].Model) == "" {
		return nil, fault.New(fault.InternalFailure, "%s: a listed object lacks part of its key (%s); have List set it", c.Name(), c.IDForm())
	}
	if i := slices.IndexFunc(found, c.isNamesake); i >= 0 && len(own) == 0 {
		return nil, c.explainTaken(c.nameTaken(), found[i].Model)
	}
	return own, nil
}

// isNamesake reports whether another object has the name that this one needs to itself.
func (c *call) isNamesake(object Object) bool {
	name := c.identity.Name
	return c.identity.Kind == UniqueName && object.Model[name] == c.desired[name] && c.formatID(object.Model) != c.state.ID
}

func (c *call) nameTaken() error {
	return fault.New(fault.AlreadyExists, "%s already has the %s %s", c.Service(), c.Resource(), jsonvalue.Text(c.desired[c.identity.Name]))
}

// explainRename finds out whether an Update was refused for its name, which waiting would not cure.
func (c *call) explainRename(ctx context.Context, refusal error) error {
	if c.identity.Kind != UniqueName || !fault.Is(refusal, fault.ResourceConflict) {
		return refusal
	}
	if found, _ := c.candidates(ctx, c.desired); slices.ContainsFunc(found, c.isNamesake) { // in doubt, the refusal stands
		return fmt.Errorf("%w. Choose another %s", c.nameTaken(), c.identity.Name)
	}
	return refusal
}

// explainUnlisted says why, after Create, no object has this operation's mark.
func (c *call) explainUnlisted(refusal error) error {
	ownNameTaken := fault.Is(refusal, fault.AlreadyExists) && (c.attempt.unanswered || c.identity.usesDrafts())
	switch {
	case refusal == nil && c.state.ID == "":
		return fault.New(fault.ResourceConflict, "Create did not set the new object's id (%s), and %s does not list it with its stamp", c.IDForm(), c.Service())
	case refusal == nil:
		return fault.New(fault.ResourceConflict, "%s does not list the new %s with its stamp yet", c.Service(), c.Resource())
	case ownNameTaken:
		return fault.New(fault.ResourceConflict, "%w", refusal) // by an earlier try's object, which is not listed yet
	case fault.Is(refusal, fault.AlreadyExists) && c.identity.Name != "":
		return fmt.Errorf("%w. Choose another %s", refusal, c.identity.Name)
	default:
		return refusal
	}
}

// explainUnanswered names what may be left where only a reply was lost, since there is no Id to roll back.
func (c *call) explainUnanswered(err error) error {
	if c.state.ID != "" || !fault.CodeOf(err).Transient() {
		return err
	}
	what := "the " + c.Resource()
	if name := c.marked()[c.identity.Name]; name != nil {
		what = jsonvalue.Text(name)
	}
	if c.identity.usesDrafts() {
		return fmt.Errorf("%w. If %s saved %s all the same, delete it there", err, c.Service(), what)
	}
	return fmt.Errorf("%w. If %s saved %s all the same, delete it there: it bears the stamp %s", err, c.Service(), what, c.stamp)
}
