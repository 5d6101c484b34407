package custom

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

var errSuperseded = errors.New("the stack sent a later request for this resource before this one was done")

// phaseSucceeded ends a phase that succeeded.
func (j *job) phaseSucceeded(model map[string]any) {
	switch w := j.op.Work; w.Phase {
	case finishing:
		j.sweep()
	case sweeping:
		j.env.Log.Info("removed what an abandoned request had made", "id", w.ID)
		j.op.Work.ID = ""
		j.swept()
	case undoing:
		j.op.Work.ID = ""
		j.answerFailure(errors.New(w.Failure))
	case deleting:
		j.answerSuccess(j.op.From, nil)
	default:
		j.answerSuccess(w.ID, attributes(model, j.kind.ReadOnly))
	}
}

// phaseFailed ends a phase that did not.
func (j *job) phaseFailed(err error) {
	switch w := j.op.Work; {
	case w.Phase == finishing:
		j.sweep()
	case w.Phase == sweeping && j.RequestType == Update:
		j.env.Log.Error("could not remove what an abandoned replacement had made", "id", w.ID, "error", err)
		j.swept()
	case w.Phase == undoing:
		j.answerFailure(fmt.Errorf("%s. The half-made %s could not be removed: %w", w.Failure, w.ID, err))
	case w.Phase == creating && w.ID != "" && w.ID != j.op.failedID():
		// The answer will not name the object, so no Delete will come for it.
		j.op.Work = work{Phase: undoing, ID: w.ID, Failure: j.reason(err)}
	case w.Phase == restoring && w.ID != j.op.From && fault.Is(err, fault.NotFound):
		j.op.Work = work{Phase: creating} // the original is gone after all
	default:
		j.answerFailure(err)
	}
}

// sweep moves on from finishing an orphan to removing its object, if it made one that nothing uses.
func (j *job) sweep() {
	w := j.op.Work
	j.op.Work = work{Phase: sweeping, ID: w.ID, Orphan: w.Orphan}
	if orphan := j.record.find(w.Orphan); w.ID == "" || orphan != nil && j.record.inUse(w.ID, orphan) {
		j.op.Work.ID = ""
		j.swept()
	}
}

// swept moves on to the request's own work.
func (j *job) swept() {
	if j.RequestType == Delete {
		j.answerSuccess(j.op.From, nil)
		return
	}
	j.op.Work = work{Phase: planning, Orphan: j.op.Work.Orphan}
}

func (j *job) outOfTime() {
	if j.op.Superseded {
		j.phaseFailed(errSuperseded)
		return
	}
	j.phaseFailed(fmt.Errorf("not finished within the ServiceTimeout of %.0f seconds%s", j.timeout().Seconds(), j.progress()))
}

func (j *job) answerSuccess(id string, data map[string]string) {
	j.conclude(verdict{Status: Success, ID: cmp.Or(id, markerOf(j.op.Key)), Data: data})
}

// answerNothingDeleted lets the stack go on, and tells its owner that something may be left.
func (j *job) answerNothingDeleted(why error) {
	j.conclude(verdict{Status: Success, Reason: "Nothing was deleted: " + j.reason(why), ID: cmp.Or(j.op.From, markerOf(j.op.Key))})
}

func (j *job) answerFailure(err error) {
	j.conclude(verdict{Status: Failed, Reason: j.reason(err), ID: j.op.failedID()})
}

func (j *job) conclude(v verdict) {
	fitted := j.response(v).fitted()
	v.Reason, v.Data = fitted.Reason, fitted.Data
	j.op.Answer = &v
	j.op.Work.Context, j.op.Work.Message, j.op.Work.Failure = nil, "", ""
}

func (j *job) response(v verdict) Response {
	response := j.Respond(v.Status, v.Reason)
	response.PhysicalResourceID, response.Data = v.ID, v.Data
	return response
}

// reason returns err as text that is fit for the ledger and the stack's events.
func (j *job) reason(err error) string {
	return Response{Reason: j.env.Secrets.Hide(err.Error())}.fitted().Reason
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
