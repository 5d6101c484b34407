package custom

import (
	"slices"
	"strings"
	"time"
)

// cancelWindow is how long after a SUCCESS it can still turn out that the stack did not take it.
const cancelWindow = 2 * time.Hour

// start gives op its first phase. It runs within a checkpoint, so what it does to an orphan is stored
// together with op's claim on it.
func (j *job) start(rec *record, op *operation) {
	op.Work.Phase = map[string]phase{Create: creating, Update: planning, Delete: deleting}[op.Request]
	if j.kind == nil || op.Request == Create || op.Request == Delete && j.owns() {
		return
	}
	// An Update shows by its old id that the stack missed a replacement. A Delete's foreign id may be
	// for a Create that other code or a person answered, or, with no table, another process.
	unheard := op.Request == Update || j.Ledger != nil && j.hasInventedID()
	if orphan := rec.orphanFor(op, unheard); orphan != nil {
		rec.adopt(op, orphan)
	}
}

// adopt has op clear away what orphan made, and ends orphan if it is still open.
func (r *record) adopt(op, orphan *operation) {
	if op.Request == Delete {
		orphan.Alias = op.From
	}
	switch {
	case orphan.Answer == nil && orphan.Work.Phase == creating:
		op.Work = orphan.Work
		op.Work.Phase, op.Work.Orphan = finishing, orphan.Key
	case orphan.made() != "" && !orphan.Settled && !r.inUse(orphan.made(), orphan):
		op.Work = work{Phase: sweeping, ID: orphan.made(), Orphan: orphan.Key}
	default:
		orphan.Settled = true
	}
	if orphan.Answer == nil {
		// Lambda may yet run its event again, which must then find nothing left to do.
		orphan.Answer = &verdict{Status: Failed, Reason: errSuperseded.Error(), ID: orphan.failedID()}
	}
}

// updateOrphan copies what op has learnt to its orphan, where a Delete that is tried again finds it.
func (r *record) updateOrphan(op *operation) {
	orphan := r.find(op.Work.Orphan)
	if orphan == nil {
		return
	}
	orphan.Work.ID = op.Work.ID
	if op.Work.Phase != finishing && op.Work.Phase != sweeping {
		orphan.Settled = true
	}
}

// orphanFor returns the operation whose object op must clear away because the stack has no id for
// it. The op is a Delete with an id that is not the type's, or an Update. One that
// succeeded counts only if its answer may have gone unheard. In doubt the result is nil.
func (r *record) orphanFor(op *operation, unheard bool) *operation {
	var unfinished *operation
	var succeeded []*operation
	for _, earlier := range r.before(op) {
		if op.Request == Delete && op.From != "" && (earlier.Alias == op.From || markerOf(earlier.Key) == op.From) {
			return earlier
		}
		switch {
		case earlier.Settled || earlier.Alias != "" || !op.rollsBack(earlier):
		case !earlier.succeeded():
			unfinished = earlier
		case unheard && op.Issued.Sub(earlier.Issued) < cancelWindow:
			succeeded = append(succeeded, earlier)
		}
	}
	if unfinished == nil && len(succeeded) == 1 {
		return succeeded[0]
	}
	return unfinished
}

// rollsBack reports whether op is what CloudFormation sends when it has not taken earlier's answer.
func (op *operation) rollsBack(earlier *operation) bool {
	if op.Request == Delete {
		return earlier.Request == Create && earlier.Names == op.Names && !strings.HasPrefix(op.From, markerPrefix)
	}
	makes := earlier.Work.Phase == creating || earlier.Work.Phase == undoing
	return earlier.Request == Update && makes && earlier.From == op.From && earlier.Names == op.OldNames
}

// inUse reports whether the stack got id from an operation after orphan, or holds it now.
func (r *record) inUse(id string, orphan *operation) bool {
	return slices.ContainsFunc(r.Operations[slices.Index(r.Operations, orphan)+1:], func(later *operation) bool {
		return later.made() == id || later.From == id
	})
}
