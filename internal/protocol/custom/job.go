package custom

import (
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// job is a request on its way through the phases. It knows nothing of invocations or of the ledger's store.
type job struct {
	*Server
	event
	env        engine.Env
	references allowList

	// kind is nil if the request names no known type, and kindErr then says so.
	kind    *Type
	kindErr error

	// op is this run's copy of the operation, and record the ledger's last known content.
	op     operation
	record *record
}

// begin works out the operation as it stands before any work.
func (j *job) begin() {
	issued, timeout := j.issued(time.Now().UTC()), j.timeout()
	j.op = operation{
		Key: j.fingerprint(), Request: j.RequestType, From: j.PhysicalResourceID,
		Issued: issued, Deadline: issued.Add(timeout - min(answerTime, timeout/4)),
	}
	if j.kind, j.kindErr = j.typeOf(j.Request); j.kind != nil {
		j.op.Names = j.names(j.ResourceProperties)
		if j.RequestType == Update {
			j.op.OldNames = j.names(j.OldResourceProperties)
		}
	}
}

// names digests what tells one object from another. The other properties stay out of it, because a
// misspelt Password is among them.
func (j *job) names(properties map[string]any) string {
	names := []any{properties[typeProperty]}
	for _, name := range j.kind.CreateOnly {
		names = append(names, jsonvalue.Stringify(properties)[name])
	}
	return digest(names)
}

func (j *job) progress() string {
	if j.op.Work.Message == "" {
		return ""
	}
	return " (" + j.op.Work.Message + ")"
}

// grace is the part of ServiceTimeout that goes to finishing or undoing another piece of work.
func (j *job) grace() time.Duration { return min(2*time.Minute, j.timeout()/4) }

// limit returns when the present phase must end.
func (j *job) limit() time.Time {
	switch {
	case j.op.Work.Phase == finishing: // The sweep comes after it.
		return earliest(j.op.Deadline.Add(-j.grace()), j.op.Issued.Add(leaseTime+2*j.grace()))
	case j.op.Work.Phase == creating && j.RequestType == Update: // A failed replacement has to be undone.
		return j.op.Deadline.Add(-j.grace())
	default:
		return j.op.Deadline
	}
}
