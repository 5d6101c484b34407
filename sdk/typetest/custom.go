package typetest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
)

// viaCustom is the custom resource protocol.
type viaCustom struct {
	*world
	stack *customtest.Stack
}

func (w *world) customResource() *customtest.Resource {
	return &customtest.Resource{Type: custom.NameOf(w.Type), LogicalID: "Subject"}
}

func (c viaCustom) send(requestType, id string, properties, old Model) customtest.Answer {
	c.Helper()
	resource := c.customResource()
	if requestType == custom.Create {
		resource.LogicalID = c.stack.InventID(resource) // each stands for another stack's
	}
	answer := c.stack.Send(c.stack.Request(requestType, resource, id, properties, old))
	if leaks(jsonvalue.Text(answer), c.secrets(properties, old)) {
		c.Errorf("%s: a secret shows in %+v", requestType, answer)
	}
	if answer.Err() == nil && requestType != custom.Delete {
		c.expectAttributes(answer)
	}
	return answer
}

// expectAttributes holds Fn::GetAtt to what it gives for the registry type.
func (c viaCustom) expectAttributes(answer customtest.Answer) {
	c.Helper()
	live, err := c.read(answer.ID)
	if err != nil {
		c.Fatalf("the registry type cannot import %s: %v", answer.ID, err)
	}
	for _, name := range c.Type.Schema().ReadOnly {
		got, present := answer.Data[name]
		if want, isText := live[name].(string); isText && got != want || live[name] != nil && !present {
			c.Errorf("the attribute %s is %q, want %s", name, got, jsonvalue.Text(live[name]))
		}
	}
}

func (c viaCustom) create(desired Model) (string, error) {
	answer := c.send(custom.Create, "", desired, nil)
	return answer.ID, answer.Err()
}

func (c viaCustom) update(id string, previous, desired Model) error {
	answer := c.send(custom.Update, id, desired, previous)
	if answer.ID != id {
		c.Errorf("an update in place turned the id %s into %s", id, answer.ID)
	}
	return answer.Err()
}

func (c viaCustom) delete(id string, declared Model) error {
	return c.send(custom.Delete, id, declared, nil).Err()
}

func customSuite(t *testing.T, subject Subject) {
	first := inputSets(t)[0]
	t.Run("lifecycle", func(t *testing.T) {
		subject.inVirtualTime(t, func(w *world) {
			stack := customtest.New(w, w.customServer())
			w.lifeCycle(viaCustom{w, stack}, first)
			stack.Settle()
		})
	})
	t.Run("rollbacks", func(t *testing.T) {
		subject.inVirtualTime(t, func(w *world) { w.survivesRollbacks(first) })
	})
}

// customServer serves the subject in this process, with a ledger.
func (w *world) customServer() *custom.Server {
	return &custom.Server{
		Catalog: engine.Catalog{w.Type}, Handler: w.Type.Handle, Env: w.env, Ledger: new(custom.Memory),
		Config: func(context.Context, engine.Env, string) (json.RawMessage, error) { return w.config, nil },
	}
}

// survivesRollbacks delivers every request twice to a stack that keeps changing its mind.
func (w *world) survivesRollbacks(set inputSet) {
	stack, resource := customtest.New(w, w.customServer()), w.customResource()
	stack.Twice = true
	empty := w.inventory()
	for _, after := range []time.Duration{500 * time.Millisecond, 10 * time.Minute} {
		stack.CancelCreate(resource, set.create, after)
		time.Sleep(10 * time.Minute) // for anything that the vendor was still working on
		w.expectInventory("after a create cancelled at "+after.String(), empty)
	}

	if err := stack.Create(resource, set.create); err != nil {
		w.Fatalf("create: %v", err)
	}
	id := resource.ID
	if stack.Update(resource, set.invalid) == nil {
		w.Error("an update to the invalid input succeeded")
	}
	stack.UpdateAndRollBack(resource, set.update, true)
	if resource.ID != id {
		w.Errorf("rollbacks turned the id %s into %s", id, resource.ID)
	}
	w.expectLive("after rollbacks", id, nil, set.create)
	if err := stack.Delete(resource); err != nil {
		w.Fatalf("delete: %v", err)
	}
	stack.Settle()
	w.expectInventory("at the end", empty)
}
