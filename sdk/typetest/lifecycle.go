package typetest

import (
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// protocol is how a stack changes a resource. Reads and lists go through the world's client.
type protocol interface {
	// create returns the id that CloudFormation then holds, after a failure too.
	create(desired Model) (id string, err error)
	update(id string, previous, desired Model) error
	// delete succeeds where CloudFormation would call the resource deleted.
	delete(id string, declared Model) error
}

// viaRegistry is the registry protocol, over the world's client.
type viaRegistry struct{ *world }

func (r viaRegistry) create(desired Model) (string, error) {
	op := &registry.Operation{Action: engine.Create, Properties: desired}
	event := r.operate(op)
	return op.ID, engine.ErrorOf(event)
}

func (r viaRegistry) update(id string, previous, desired Model) error {
	return engine.ErrorOf(r.operate(&registry.Operation{Action: engine.Update, Previous: withID(previous, id), Properties: withID(desired, id)}))
}

func (r viaRegistry) delete(id string, declared Model) error {
	err := engine.ErrorOf(r.operate(&registry.Operation{Action: engine.Delete, Properties: withID(declared, id)}))
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

func withID(model Model, id string) Model {
	model = jsonvalue.Without(model)
	if id != "" {
		model[engine.IDProperty] = id
	}
	return model
}

func lifeCycleSuite(t *testing.T, subject Subject) {
	for i, set := range inputSets(t) {
		t.Run(set.name, func(t *testing.T) {
			subject.inVirtualTime(t, func(w *world) {
				w.client.Typed = i%2 == 1
				w.lifeCycle(viaRegistry{w}, set)
			})
		})
	}
}

// lifeCycle takes one set of inputs through a resource's whole life.
func (w *world) lifeCycle(stack protocol, set inputSet) {
	empty := w.inventory()
	w.refusesInvalidInput(stack, set.invalid)
	w.expectInventory("after an invalid create", empty)

	id := w.mustCreate(stack, "create", set.create)
	created := w.inventory()
	if slices.Equal(empty, created) {
		w.Fatal("the vendor's Inventory does not show the object")
	}
	w.survivesASecondCreate(stack, id, set.create)
	w.mustUpdate(stack, "update that changes nothing", id, set.create, set.create)
	w.expectInventory("after requests that should change nothing", created)
	w.isListed(id, set.create)

	w.mustUpdate(stack, "update", id, set.create, set.update)
	optional := w.removable(set.update)
	for _, path := range optional {
		w.mustUpdate(stack, "removing "+path, id, set.update, without(set.update, path))
		w.mustUpdate(stack, "restoring "+path, id, without(set.update, path), set.update)
	}
	// Write-only values stay, as a Create may need what an Update does not.
	bare := without(set.update, slices.DeleteFunc(optional, w.Type.Schema().WriteOnly.Cover)...)
	stripped := w.mustUpdate(stack, "removing all optional properties", id, set.update, bare)

	w.mustDelete(stack, id, bare)
	w.expectInventory("after delete", empty)
	w.isGone(stack, id, bare)

	id = w.mustCreate(stack, "create anew", bare)
	fresh := w.expectLive("create anew", id, nil, bare)
	for _, d := range w.Type.Schema().Changes(fresh, stripped) {
		w.Errorf("%s is %s once removed, but %s where it was never declared", d.Path, jsonvalue.Text(d.Want), jsonvalue.Text(d.Got))
	}
	w.mustDelete(stack, id, bare)
	w.expectInventory("at the end", empty)
}

func (w *world) refusesInvalidInput(stack protocol, invalid Model) {
	id, err := stack.create(invalid)
	if !fault.Is(err, fault.InvalidRequest) {
		w.Fatalf("create from the invalid input: got %s (%v), want InvalidRequest", fault.CodeOf(err), err)
	}
	w.mustDelete(stack, id, invalid)
}

// survivesASecondCreate has another stack ask for the same object and then clean up after itself.
func (w *world) survivesASecondCreate(stack protocol, id string, model Model) {
	second, err := stack.create(model)
	switch {
	case second == id:
		w.Fatalf("a second create showed the first one's Id (error: %v)", err)
	case w.namesMayRepeat() && err != nil:
		w.Fatalf("second create: %v", err)
	case !w.namesMayRepeat() && !fault.Is(err, fault.AlreadyExists):
		w.Fatalf("second create: got %s (%v), want AlreadyExists", fault.CodeOf(err), err)
	}
	w.mustDelete(stack, second, model)
	w.mustDelete(stack, "an-id-that-was-never-issued", model)
	w.expectLive("after another stack's rollback", id, nil, model)
}

// namesMayRepeat reports whether two Creates of one model make two objects.
func (s Subject) namesMayRepeat() bool {
	return engine.DefinitionOf(s.Type).Identity.Kind == engine.Stamped
}

func (w *world) isListed(id string, model Model) {
	ids := w.list(model)
	if !slices.Contains(ids, id) {
		w.Errorf("list gave %q, which lacks %s", ids, id)
	}
	for _, listed := range ids {
		if _, err := w.read(listed); err != nil {
			w.Errorf("list gave %s, but read says: %v", listed, err)
		}
	}
}

func (w *world) isGone(stack protocol, id string, model Model) {
	if _, err := w.read(id); !fault.Is(err, fault.NotFound) {
		w.Errorf("read after delete: got %s (%v), want NotFound", fault.CodeOf(err), err)
	}
	if slices.Contains(w.list(model), id) {
		w.Errorf("%s is still listed after delete", id)
	}
	if err := stack.update(id, model, model); !fault.Is(err, fault.NotFound) {
		w.Errorf("update after delete: got %s (%v), want NotFound", fault.CodeOf(err), err)
	}
	w.mustDelete(stack, id, model)
}

func (w *world) mustCreate(stack protocol, when string, model Model) string {
	w.Helper()
	id, err := stack.create(model)
	if err != nil {
		w.Fatalf("%s: %v", when, err)
	}
	w.expectLive(when, id, nil, model)
	return id
}

func (w *world) mustUpdate(stack protocol, when, id string, previous, desired Model) Model {
	w.Helper()
	if err := stack.update(id, previous, desired); err != nil {
		w.Fatalf("%s: %v", when, err)
	}
	return w.expectLive(when, id, previous, desired)
}

func (w *world) mustDelete(stack protocol, id string, declared Model) {
	w.Helper()
	if err := stack.delete(id, declared); err != nil {
		w.Fatalf("delete of %q: %v", id, err)
	}
}
