package custom

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// step makes one call for the present phase and notes its outcome in the operation.
func (j *job) step(ctx context.Context, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer func() {
		if panicked := recover(); panicked != nil {
			j.phaseFailed(engine.Panicked(j.env, panicked))
		}
	}()

	switch phase := j.op.Work.Phase; {
	case phase == deleting && (j.kind == nil || !j.owns()):
		j.answerNothingDeleted(fmt.Errorf("the physical id %q is not one that Outboard gave an object of this resource", j.op.From))
	case j.kind == nil:
		j.answerFailure(j.kindErr)
	case phase == planning:
		j.plan(ctx)
	case phase == creating, phase == finishing:
		j.advance(ctx, engine.Create)
	case phase == updating, phase == restoring:
		j.advance(ctx, engine.Update)
	default:
		j.advance(ctx, engine.Delete)
	}
}

// owns tries both sets of an Update's properties: in a rollback, the id goes with the new ones.
func (j *job) owns() bool {
	if j.hasInventedID() {
		return false // whatever a type with ids of several forms would make of it
	}
	return j.kind.Owns(j.op.From, declared(j.ResourceProperties)) ||
		j.RequestType == Update && j.kind.Owns(j.op.From, declared(j.OldResourceProperties))
}

// plan chooses an Update's next phase.
func (j *job) plan(ctx context.Context) {
	original := j.record.originalOf(j.record.find(j.op.Key))
	typeChanged := j.ResourceProperties[typeProperty] != j.OldResourceProperties[typeProperty]
	switch {
	case original != "" && j.kind.Owns(original, declared(j.ResourceProperties)):
		// It rolls back a replacement that had succeeded.
		j.op.Work = work{Phase: restoring, ID: original}
	case j.owns() && typeChanged && !j.sameType():
		// It rolls back a change of OutboardType that had failed.
		j.op.Work = work{Phase: restoring, ID: j.op.From}
	case j.owns():
		call, err := j.call(ctx, j.kind, engine.Update, j.ResourceProperties, j.op.From)
		var plan Plan
		if err == nil {
			plan, err = j.kind.Plan(ctx, j.env, call)
		}
		switch {
		case err != nil:
			j.retryOrFail(engine.Failure(err))
		case plan == Replace:
			j.op.Work = work{Phase: creating}
		default:
			j.op.Work = work{Phase: phase(plan), ID: j.op.From}
		}
	case typeChanged, strings.HasPrefix(j.op.From, markerPrefix):
		j.op.Work = work{Phase: creating}
	default:
		j.answerFailure(fmt.Errorf("the physical id %q was not issued for %s by Outboard, so it is not known which object to update: "+
			"undo this update, or declare the resource under a new logical id and with a name that is free", j.op.From, j.kind.Name))
	}
}

// formerType returns the type that an Update's old properties name.
func (j *job) formerType() *Type {
	former, _ := j.typeOf(Request{ResourceType: j.ResourceType, ResourceProperties: j.OldResourceProperties})
	return former
}

func (j *job) sameType() bool {
	former := j.formerType()
	return former != nil && former.Name == j.kind.Name
}

// advance calls the type once.
func (j *job) advance(ctx context.Context, action engine.Action) {
	w := &j.op.Work
	kind, properties := j.kind, j.ResourceProperties
	if w.Orphan != "" && j.RequestType == Update {
		kind, properties = cmp.Or(j.formerType(), kind), j.OldResourceProperties
	}
	if w.Phase == deleting {
		w.ID = j.op.From
	}
	call, err := j.call(ctx, kind, action, properties, w.ID)
	if err != nil {
		j.retryOrFail(engine.Failure(err))
		return
	}
	event := kind.Handle(ctx, j.env, call)

	model := event.ResourceModel
	switch code := event.HandlerErrorCode; {
	case action == engine.Create && code == fault.AlreadyExists:
		w.ID = "" // it turned out to be someone else's
	case action == engine.Create, action == engine.Update && event.OperationStatus == engine.Success:
		w.ID = cmp.Or(engine.IDOf(model), w.ID)
	case w.Phase == deleting && code == fault.NotFound:
		j.answerNothingDeleted(engine.ErrorOf(event))
		return
	case action == engine.Delete && code == fault.NotFound:
		event.OperationStatus = engine.Success
	}
	switch {
	case w.Phase == creating && len(w.ID) > maxID:
		j.phaseFailed(fmt.Errorf("the physical id would be longer than CloudFormation's %d bytes: use shorter names", maxID))
	case event.OperationStatus == engine.InProgress:
		w.Context, w.Message, w.Tries = event.CallbackContext, j.env.Secrets.Hide(event.Message), 0
		w.NotBefore = time.Now().UTC().Add(time.Duration(max(event.CallbackDelaySeconds, 1)) * time.Second)
	case event.OperationStatus == engine.Success:
		j.phaseSucceeded(model)
	default:
		j.retryOrFail(event)
	}
}

// retryOrFail repeats a failed call where CloudFormation would for a registry type.
func (j *job) retryOrFail(event engine.Event) {
	w := &j.op.Work
	w.Tries++
	if delay, again := engine.RetryDelay(event, w.Tries); again {
		w.Message, w.NotBefore = j.env.Secrets.Hide(event.Message), time.Now().UTC().Add(delay)
		return
	}
	code := cmp.Or(event.HandlerErrorCode, fault.InternalFailure)
	j.phaseFailed(fault.New(code, "%s: %s", code, event.Message))
}
