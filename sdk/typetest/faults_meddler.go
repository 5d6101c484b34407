package typetest

import (
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// meddlings are stories in which someone else acts between two steps of an operation.
var meddlings = []story{
	{"create-taken", takenDuringCreate},
	{"delete-taken", takenDuringDelete},
	{"delete-filled", filledDuringDelete},
	{"create-removed", removedDuringCreate},
	{"update-removed", removedDuringUpdate},
	{"delete-removed", removedDuringDelete},
}

// meddle runs one of someone else's operations. It sits out a callback's delay only where the vendor
// needs the time: virtual time stands still while a database's step is held up.
func (o *faultRun) meddle(stack string, action engine.Action, model Model) engine.Event {
	request := engine.Request{Action: action, Stack: stack, Token: "the meddler's", Properties: jsonvalue.Raw(model), Config: o.config}
	for calls := 0; ; calls++ {
		event := o.Type.Handle(o.Context(), o.env, request)
		if event.OperationStatus != engine.InProgress {
			return event
		}
		request.Properties, request.CallbackContext = jsonvalue.Raw(event.ResourceModel), event.CallbackContext
		if calls > 0 {
			time.Sleep(time.Duration(event.CallbackDelaySeconds) * time.Second)
		}
	}
}

func (o *faultRun) consenting(consent bool) Model {
	model := jsonvalue.Without(o.set.create)
	if property := engine.DefinitionOf(o.Type).Consent; property != "" {
		model[property] = consent
	}
	return model
}

// rival is another stack that asks for the same name, and fills what it gets with data.
type rival struct {
	engine.Event
	intact func() bool
}

func (o *faultRun) newRival() *rival {
	r := new(rival)
	o.planned.Meddle = func() {
		r.Event = o.meddle("another stack", engine.Create, o.set.create)
		if r.OperationStatus == engine.Success && o.vendor.Fill != nil {
			r.intact = o.vendor.Fill(r.ResourceModel)
		}
	}
	return r
}

// expectUnharmed checks on the rival's object, and clears it away. Only a stamp, a vendor's id or data
// that was there in time can tell it from ours. Without those, both stacks may claim it.
func (o *faultRun) expectUnharmed(r *rival, inTime bool) {
	id := engine.IDOf(r.ResourceModel)
	if r.OperationStatus == engine.Success && (engine.IsStamp(r.Stamp) || o.Type.VendorChoosesID() || r.intact != nil && inTime) {
		if _, err := o.read(id); err != nil {
			o.Errorf("another stack's object is gone: %v", err)
		} else if r.intact != nil && !r.intact() {
			o.Error("another stack's data is gone")
		}
	}
	if id != "" {
		o.meddle("another stack", engine.Delete, withID(o.consenting(true), id))
	}
}

func takenDuringCreate(o *faultRun) {
	r, model := o.newRival(), o.consenting(true)
	var id string
	err := o.withFault(func() (err error) {
		id, err = o.stack.create(model)
		return err
	})
	inTime := o.planned.AwaitMeddling()
	if !fault.Is(err, fault.AlreadyExists) { // after that, CloudFormation sends no Delete
		_ = o.stack.delete(id, model) // A refusal is as good as a success here.
	}
	o.expectUnharmed(r, inTime)
}

func takenDuringDelete(o *faultRun) {
	r, model := o.newRival(), o.consenting(true)
	id := o.mustCreate(o.stack, "create", model)
	err := o.withFault(func() error { return o.stack.delete(id, model) })
	inTime := o.planned.AwaitMeddling()
	if err != nil && r.OperationStatus != engine.Success {
		o.Errorf("delete: %v", err)
	}
	o.expectUnharmed(r, inTime)
}

func filledDuringDelete(o *faultRun) {
	if o.vendor.Fill == nil && engine.DefinitionOf(o.Type).Consent != "" {
		o.Fatal("the type can hold data, so its Vendor needs Fill")
	}
	model := o.consenting(false)
	id := o.mustCreate(o.stack, "create", model)
	live := o.expectLive("create", id, nil, model)
	var intact func() bool
	o.planned.Meddle = func() { intact = o.vendor.Fill(live) }
	err := o.withFault(func() error { return o.stack.delete(id, model) })
	if o.planned.AwaitMeddling(); intact == nil {
		o.expectSuccess(err)
	} else if err == nil || !intact() {
		o.Errorf("data was destroyed without consent (the Delete's error: %v)", err)
	}
	o.mustDelete(o.stack, id, o.consenting(true))
}

// removeByHand has the meddler delete whatever was not there at the start.
func (o *faultRun) removeByHand() {
	filter := jsonvalue.Only(o.set.create, o.Type.Key()[:len(o.Type.Key())-1]...)
	bystanders := o.list(o.set.create)
	o.planned.Meddle = func() {
		for _, listed := range o.listAll(filter) {
			if !slices.Contains(bystanders, listed) {
				o.meddle("", engine.Delete, withID(o.consenting(true), listed))
			}
		}
	}
}

// listAll is list for the meddler, whose goroutine must not end the test.
func (o *faultRun) listAll(filter Model) (ids []string) {
	request := engine.Request{Action: engine.List, Properties: jsonvalue.Raw(filter), Config: o.config}
	for {
		event := o.Type.Handle(o.Context(), o.env, request)
		for _, listed := range event.ResourceModels {
			ids = append(ids, engine.IDOf(listed))
		}
		if request.NextToken = event.NextToken; request.NextToken == "" {
			return ids
		}
	}
}

// In the last three, the operation may end either way. The stack's deletion must then leave nothing.
func removedDuringCreate(o *faultRun) {
	o.removeByHand()
	id, _ := o.createWithFault()
	o.planned.AwaitMeddling()
	o.mustDelete(o.stack, id, o.set.create)
}

func removedDuringUpdate(o *faultRun) {
	o.removeByHand()
	id := o.mustCreate(o.stack, "create", o.set.create)
	_ = o.withFault(func() error { return o.stack.update(id, o.set.create, o.set.update) })
	o.planned.AwaitMeddling()
	o.mustDelete(o.stack, id, o.set.update)
}

func removedDuringDelete(o *faultRun) {
	o.removeByHand()
	id := o.mustCreate(o.stack, "create", o.set.create)
	o.expectSuccess(o.withFault(func() error { return o.stack.delete(id, o.set.create) }))
	o.planned.AwaitMeddling()
}
