package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// work is the part of a call that needs the vendor.
type work func(ctx context.Context) error

// prepare checks the request, as far as its action uses it, and returns the work to do.
func (c *call) prepare() (work, error) {
	given, err := readProperties(c.request.Properties, c.request.Action == Read || c.request.Action == Delete)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the properties cannot be read: %w", err)
	}
	previous, err := readProperties(c.request.Previous, true)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the previous properties cannot be read: %w", err)
	}
	hide(c.env, c.Schema().Root, given)
	hide(c.env, c.Schema().Root, previous)
	c.stamp, c.progress = stampOf(c.request.Token, c.stack()), c.state.Progress

	switch c.request.Action {
	case Create:
		return c.create, c.prepareCreate(given)
	case Read:
		return c.read, c.prepareKey(IDOf(given))
	case Update:
		return c.update, c.prepareUpdate(given, previous)
	case Delete:
		return c.delete, c.prepareDelete(given)
	case List:
		return c.list, c.prepareList(given)
	case Examine:
		return c.examine, nil
	default:
		return nil, fault.New(fault.InvalidRequest, "%q is not an action; use CREATE, READ, UPDATE, DELETE or LIST", c.request.Action)
	}
}

// readProperties can make do with the Id of properties that are too large, for the sake of a rollback.
func readProperties(text []byte, idWillDo bool) (properties, error) {
	object, err := jsonvalue.Bounded(text)
	if !idWillDo || !errors.Is(err, jsonvalue.ErrTooLarge) {
		return object, err
	}
	var only struct{ ID string }
	_ = json.Unmarshal(text, &only) // without one, the answer is NotFound
	return properties{IDProperty: only.ID}, nil
}

func (c *call) prepareCreate(given properties) error {
	if c.resumed() {
		given = jsonvalue.Without(given, IDProperty)
	}
	if err := c.declare(given); err != nil {
		return err
	}
	c.desired = c.Schema().WithDefaults(c.declared, nil)
	if c.state.ID == "" {
		return nil
	}
	key, err := c.parseID(c.state.ID)
	maps.Copy(c.desired, key)
	return err
}

func (c *call) prepareUpdate(given, previous properties) error {
	if err := c.prepareKey(cmp.Or(IDOf(given), IDOf(previous))); err != nil {
		return err
	}
	s, key := c.Schema(), c.desired
	// Cloud Control sends Read's output with a patch, so read-only values are no mistake here.
	if err := c.declare(jsonvalue.Without(given, s.ReadOnly...)); err != nil {
		return err
	}
	// What is wrong with the previous properties must not block the rollback away from them.
	c.previous = c.sound(jsonvalue.Without(previous, s.ReadOnly...))
	// A callback's properties have lost the evidence, so the first call decides.
	if !c.resumed() {
		c.state.Observed = c.hasAttributes(previous) && !c.hasAttributes(given)
	}
	c.outdateSecrets()
	if c.state.Observed {
		c.previous = s.StillDeclared(c.previous, c.declared)
	}
	c.desired = s.WithDefaults(c.declared, c.previous)

	var problems schema.Problems
	for _, name := range s.CreateOnly {
		now, was := c.desired[name], c.previous[name]
		inKey := slices.Contains(c.Key(), name)
		if inKey {
			was = key[name]
		}
		if now != nil && (was != nil || inKey) && !s.Root.Child(name).Equal(now, was) {
			problems.Add(name, "cannot change in place; it takes a new resource")
		}
	}
	maps.Copy(c.desired, key)
	return problems.Err(fault.NotUpdatable)
}

// hasAttributes recognises Read's output, since a template cannot hold an attribute. A drift-aware change
// set may send that as the previous properties, which then do not show what was ever declared. Cloud
// Control sends it on both sides, and there what is missing was indeed removed.
func (c *call) hasAttributes(m properties) bool {
	return slices.ContainsFunc(c.Schema().ReadOnly, func(name string) bool { return name != IDProperty && m[name] != nil })
}

// outdateSecrets has an Update set a secret that looks unchanged: when its version property, such as
// PasswordVersion, changes, and when nothing else explains the Update, as after an edit of its reference.
func (c *call) outdateSecrets() {
	s := c.Schema()
	before, after := jsonvalue.Without(c.previous, s.CreateOnly...), jsonvalue.Without(c.declared, s.CreateOnly...)
	unexplained := !c.request.ExactPrevious && len(s.Changes(before, after)) == 0
	was, now := jsonvalue.Strings(before), jsonvalue.Strings(after)
	c.previous = s.Root.Outdate(c.previous, c.declared, func(path string) bool { return unexplained || was[path+"Version"] != now[path+"Version"] })
}

// prepareDelete refuses nothing but the Id, so that an invalid Create can be rolled back.
func (c *call) prepareDelete(given properties) error {
	if err := c.prepareKey(IDOf(given)); err != nil {
		return err
	}
	s := c.Schema()
	c.declared = jsonvalue.Without(c.sound(given), slices.Concat(c.Key(), s.ReadOnly)...)
	maps.DeleteFunc(c.declared, func(name string, _ any) bool { return s.Root.Child(name).Secret() })
	maps.Copy(c.desired, c.declared)
	return nil
}

func (c *call) prepareList(given properties) error {
	filter, problems := c.Schema().Root.Decode(given)
	c.desired = filter
	return slices.DeleteFunc(problems, func(p schema.Problem) bool { return p.Missing }).Err(fault.InvalidRequest)
}

// prepareKey aims the call at the object that the Id names. No other property has a say in that.
func (c *call) prepareKey(id string) error {
	id = cmp.Or(c.state.ID, id)
	if id == "" {
		return fault.New(fault.NotFound, "the request has no Id; this type's look like %s", c.IDForm())
	}
	key, err := c.parseID(id)
	if err != nil {
		return err
	}
	c.state.ID, c.desired = id, key
	return nil
}

func (c *call) declare(given properties) error {
	declared, problems := c.Check(given)
	c.declared = declared
	return append(unresolved(given), problems...).Err(fault.InvalidRequest)
}

// sound decodes the properties that have no problem.
func (c *call) sound(given properties) properties {
	decoded, problems := c.Schema().Root.Decode(given)
	for _, problem := range problems {
		delete(decoded, problem.Property())
	}
	return decoded
}
