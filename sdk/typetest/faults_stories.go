package typetest

import (
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type story struct {
	name string
	tell func(*faultRun)
}

// stories each have one operation under fire, and then carry on as CloudFormation would. Each ends
// with the resource deleted, after which the vendor must hold what it held at the start.
var stories = []story{
	{"create", createStory},
	{"create-second", secondCreateStory},
	{"update", updateStory},
	{"delete", deleteStory},
}

func createStory(o *faultRun) {
	id, err := o.createWithFault()
	if err == nil {
		o.expectLive("after SUCCESS", id, nil, o.set.create)
	}
	o.expectSuccess(err)
	o.mustDelete(o.stack, id, o.set.create)
}

// secondCreateStory has another stack's object of the same name there first.
func secondCreateStory(o *faultRun) {
	first := o.mustCreate(viaRegistry{o.world}, "the other stack's create", o.set.create)
	theirs := o.inventory()
	id, err := o.createWithFault()
	switch {
	case id == first:
		o.Fatalf("the Create showed the Id of another stack's object (error: %v)", err)
	case o.namesMayRepeat():
		o.expectSuccess(err)
	case err == nil:
		o.Fatal("the Create succeeded, though the name was taken")
	case !fault.Is(err, fault.AlreadyExists):
		o.expectSuccess(err)
	}
	o.mustDelete(o.stack, id, o.set.create)
	o.expectSettled("after the rollback", theirs)
	o.mustDelete(viaRegistry{o.world}, first, o.set.create)
}

func updateStory(o *faultRun) {
	id := o.mustCreate(o.stack, "create", o.set.create)
	err := o.withFault(func() error { return o.stack.update(id, o.set.create, o.set.update) })
	o.expectSuccess(err)
	if err == nil {
		o.expectLive("after SUCCESS", id, o.set.create, o.set.update)
		o.mustDelete(o.stack, id, o.set.update)
		return
	}
	o.mustUpdate(o.stack, "the rollback", id, o.set.update, o.set.create)
	o.mustDelete(o.stack, id, o.set.create)
}

func deleteStory(o *faultRun) {
	id := o.mustCreate(o.stack, "create", o.set.create)
	err := o.withFault(func() error { return o.stack.delete(id, o.set.create) })
	if o.expectSuccess(err); err != nil {
		o.mustDelete(o.stack, id, o.set.create)
	}
}

// createWithFault allows for the one leak that no handler can prevent: the vendor chose an id, and
// could not be reached again to learn it. The message must then name the object's mark.
func (o *faultRun) createWithFault() (id string, err error) {
	err = o.withFault(func() error {
		id, err = o.stack.create(o.set.create)
		return err
	})
	o.leakReported = err != nil && o.Type.VendorChoosesID() && !o.Type.Owns(id) && stampForm.MatchString(err.Error())
	return id, err
}
