package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// mostTries bounds the repeats of a call that met a transient fault and left no callback context.
const mostTries = 4

var errSuperseded = errors.New("the stack sent a later request for this resource before this one was done")

// step makes one call for the present phase and notes its outcome in the operation.
func (r *run) step(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, earliest(time.Now().Add(stepLimit), r.stopAt, r.limit()))
	defer cancel()
	defer func() {
		if panicked := recover(); panicked != nil {
			r.phaseFailed(engine.Panicked(r.env, panicked))
		}
	}()

	switch phase := r.op.Work.Phase; {
	case phase == deleting && (r.kind == nil || !r.owns()):
		r.env.Log.Info("nothing to delete: the id is not one of this type's", "id", r.op.From)
		r.answerSuccess(r.op.From, nil)
	case r.kind == nil:
		r.answerFailure(r.kindErr)
	case phase == planning:
		r.plan(ctx)
	case phase == creating, phase == finishing:
		r.advance(ctx, engine.Create)
	case phase == updating, phase == restoring:
		r.advance(ctx, engine.Update)
	default:
		r.advance(ctx, engine.Delete)
	}
}

// owns tries both sets of an Update's properties: in a rollback, the id goes with the new ones.
func (r *run) owns() bool {
	if r.hasInventedID() {
		return false // whatever a type with ids of several forms would make of it
	}
	return r.kind.Owns(r.op.From, declared(r.ResourceProperties)) ||
		r.RequestType == Update && r.kind.Owns(r.op.From, declared(r.OldResourceProperties))
}

// plan chooses an Update's next phase.
func (r *run) plan(ctx context.Context) {
	original := r.record.originalOf(r.record.find(r.op.Key))
	typeChanged := r.ResourceProperties[typeProperty] != r.OldResourceProperties[typeProperty]
	switch {
	case original != "" && r.kind.Owns(original, declared(r.ResourceProperties)):
		// It rolls back a replacement that had succeeded.
		r.op.Work = work{Phase: restoring, ID: original}
	case r.owns() && typeChanged && !r.sameType():
		// It rolls back a change of OutboardType that had failed.
		r.op.Work = work{Phase: restoring, ID: r.op.From}
	case r.owns():
		call, err := r.call(ctx, r.kind, engine.Update, r.ResourceProperties, r.op.From)
		var plan Plan
		if err == nil {
			plan, err = r.kind.Plan(ctx, r.env, call)
		}
		switch {
		case err != nil:
			r.retryOrFail(engine.Failure(err))
		case plan == Replace:
			r.op.Work = work{Phase: creating}
		default:
			r.op.Work = work{Phase: phase(plan), ID: r.op.From}
		}
	case typeChanged, strings.HasPrefix(r.op.From, markerPrefix):
		r.op.Work = work{Phase: creating}
	default:
		r.answerFailure(fmt.Errorf("the physical id %q was not issued for %s by Outboard, so it is not known which object to update: "+
			"declare the resource under a new logical id", r.op.From, r.kind.Name))
	}
}

// formerType returns the type that an Update's old properties name.
func (r *run) formerType() *Type {
	former, _ := r.typeOf(Request{ResourceType: r.ResourceType, ResourceProperties: r.OldResourceProperties})
	return former
}

func (r *run) sameType() bool {
	former := r.formerType()
	return former != nil && former.Name == r.kind.Name
}

// advance calls the type once.
func (r *run) advance(ctx context.Context, action engine.Action) {
	w := &r.op.Work
	kind, properties := r.kind, r.ResourceProperties
	if w.Orphan != "" && r.RequestType == Update {
		kind, properties = cmp.Or(r.formerType(), kind), r.OldResourceProperties
	}
	if w.Phase == deleting {
		w.ID = r.op.From
	}
	call, err := r.call(ctx, kind, action, properties, w.ID)
	if err != nil {
		r.retryOrFail(engine.Failure(err))
		return
	}
	event := kind.Handle(ctx, r.env, call)

	model := event.ResourceModel
	switch code := event.HandlerErrorCode; {
	case action == engine.Create && code == fault.AlreadyExists:
		w.ID = "" // it turned out to be someone else's
	case action == engine.Create, action == engine.Update && event.OperationStatus == engine.Success:
		w.ID = cmp.Or(engine.IDOf(model), w.ID)
	case action == engine.Delete && code == fault.NotFound:
		event.OperationStatus = engine.Success
	}
	switch {
	case w.Phase == creating && len(w.ID) > maxID:
		r.phaseFailed(fmt.Errorf("the physical id would be longer than CloudFormation's %d bytes: use shorter names", maxID))
	case event.OperationStatus == engine.InProgress:
		w.Context, w.Message, w.Tries = event.CallbackContext, r.env.Secrets.Hide(event.Message), 0
		w.NotBefore = time.Now().UTC().Add(time.Duration(max(event.CallbackDelaySeconds, 1)) * time.Second)
	case event.OperationStatus == engine.Success:
		r.phaseSucceeded(model)
	default:
		r.retryOrFail(event)
	}
}

// retryOrFail repeats a failed call where CloudFormation would for a registry type. An event with a
// callback context comes from an operation that has already used up its patience.
func (r *run) retryOrFail(event engine.Event) {
	w := &r.op.Work
	if w.Tries++; event.HandlerErrorCode.Transient() && event.CallbackContext == nil && w.Tries < mostTries {
		w.Message, w.NotBefore = r.env.Secrets.Hide(event.Message), time.Now().UTC().Add(time.Second<<w.Tries)
		return
	}
	code := cmp.Or(event.HandlerErrorCode, fault.InternalFailure)
	r.phaseFailed(fault.New(code, "%s: %s", code, event.Message))
}

// phaseSucceeded ends a phase that succeeded.
func (r *run) phaseSucceeded(model map[string]any) {
	switch w := r.op.Work; w.Phase {
	case finishing:
		r.sweep()
	case sweeping:
		r.env.Log.Info("removed what an abandoned request had made", "id", w.ID)
		r.op.Work.ID = ""
		r.swept()
	case undoing:
		r.op.Work.ID = ""
		r.answerFailure(errors.New(w.Failure))
	case deleting:
		r.answerSuccess(r.op.From, nil)
	default:
		r.answerSuccess(w.ID, attributes(model, r.kind.ReadOnly))
	}
}

// phaseFailed ends a phase that did not.
func (r *run) phaseFailed(err error) {
	switch w := r.op.Work; {
	case w.Phase == finishing:
		r.sweep()
	case w.Phase == sweeping && r.RequestType == Update:
		r.env.Log.Error("could not remove what an abandoned replacement had made", "id", w.ID, "error", err)
		r.swept()
	case w.Phase == undoing:
		r.answerFailure(fmt.Errorf("%s. The half-made %s could not be removed: %w", w.Failure, w.ID, err))
	case w.Phase == creating && w.ID != "" && w.ID != r.op.failedID():
		// The answer will not name the object, so no Delete will come for it.
		r.op.Work = work{Phase: undoing, ID: w.ID, Failure: r.reason(err)}
	case w.Phase == restoring && w.ID != r.op.From && fault.Is(err, fault.NotFound):
		r.op.Work = work{Phase: creating} // the original is gone after all
	default:
		r.answerFailure(err)
	}
}

// sweep moves on from finishing an orphan to removing its object, if it made one that nothing uses.
func (r *run) sweep() {
	w := r.op.Work
	r.op.Work = work{Phase: sweeping, ID: w.ID, Orphan: w.Orphan}
	if orphan := r.record.find(w.Orphan); w.ID == "" || orphan != nil && r.record.inUse(w.ID, orphan) {
		r.op.Work.ID = ""
		r.swept()
	}
}

// swept moves on to the request's own work.
func (r *run) swept() {
	if r.RequestType == Delete {
		r.answerSuccess(r.op.From, nil)
		return
	}
	r.op.Work = work{Phase: planning, Orphan: r.op.Work.Orphan}
}

func (r *run) outOfTime() {
	if r.op.Superseded {
		r.phaseFailed(errSuperseded)
		return
	}
	r.phaseFailed(fmt.Errorf("not finished within the ServiceTimeout of %.0f seconds%s", r.timeout().Seconds(), r.progress()))
}

func (r *run) answerSuccess(id string, data map[string]string) {
	r.conclude(verdict{Status: Success, ID: cmp.Or(id, markerOf(r.op.Key)), Data: data})
}

func (r *run) answerFailure(err error) {
	r.conclude(verdict{Status: Failed, Reason: r.reason(err), ID: r.op.failedID()})
}

func (r *run) conclude(v verdict) {
	fitted := r.response(v).fitted()
	v.Reason, v.Data = fitted.Reason, fitted.Data
	r.op.Answer = &v
	r.op.Work.Context, r.op.Work.Message, r.op.Work.Failure = nil, "", ""
}

func (r *run) response(v verdict) Response {
	response := r.Respond(v.Status, v.Reason)
	response.PhysicalResourceID, response.Data = v.ID, v.Data
	return response
}

// reason returns err as text that is fit for the ledger and the stack's events.
func (r *run) reason(err error) string {
	return Response{Reason: r.env.Secrets.Hide(err.Error())}.fitted().Reason
}

// failedID returns the physical id of a FAILED answer. An Update or Delete echoes its own, or the
// stack would keep the wrong one; a Create names what its rollback is to delete.
func (op *operation) failedID() string {
	if made := op.made(); op.Request == Create && made != "" && len(made) <= maxID {
		return made
	}
	if op.Request == Create || op.From == "" {
		return markerOf(op.Key)
	}
	return op.From
}
