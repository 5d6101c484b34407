package custom

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

const (
	// recordVersion is part of every ledger item and sealed operation. Both outlast the release that
	// wrote them, so a new format needs a new version, and this one must stay readable.
	recordVersion = 1
	// retention covers a rollback that is continued by hand some days later.
	retention = 14 * 24 * time.Hour
	// mostOperations keeps an item small. A deployment and its rollback send at most six requests.
	mostOperations = 12
	// rollbackWindow is how long after a replacement its reversal counts as a rollback. Later, an old
	// object that never got a Delete was retained, and may be someone else's by now.
	rollbackWindow = 24 * time.Hour
)

// record is what the ledger holds for one resource of one stack: its latest requests, oldest first.
// Keeping them in one item lets a rollback and the work that it cancels see each other.
type record struct {
	Version    int          `json:"v"`
	Operations []*operation `json:"operations"`
}

// operation is one request, however often it is delivered.
type operation struct {
	Key     string `json:"key"` // the request's fingerprint, and the engine's token
	Request string `json:"request"`
	// From is the physical id that the request came with.
	From string `json:"from,omitempty"`
	// Names and OldNames are digests of the create-only properties.
	Names    string    `json:"names,omitempty"`
	OldNames string    `json:"oldNames,omitempty"`
	Issued   time.Time `json:"issued"`
	// Deadline leaves time to answer within ServiceTimeout. A later request brings it forward.
	Deadline   time.Time `json:"deadline"`
	Superseded bool      `json:"superseded,omitempty"`

	// Holder is the run that is doing the work. Another may take over after Lease.
	Holder string    `json:"holder,omitempty"`
	Lease  time.Time `json:"lease,omitzero"`
	Hops   int       `json:"hops,omitempty"`

	Work   work     `json:"work"`
	Answer *verdict `json:"answer,omitempty"`

	// Settled means that the stack has shown it knows what this operation made, or that it is gone.
	Settled bool `json:"settled,omitempty"`
	// Alias is the id that CloudFormation invented for this operation's object.
	Alias string `json:"alias,omitempty"`
}

// verdict is a Response without what it echoes. Once stored, it never changes.
type verdict struct {
	Status string            `json:"status"`
	Reason string            `json:"reason,omitempty"`
	ID     string            `json:"id"`
	Data   map[string]string `json:"data,omitempty"`
}

// work is how far an operation is. Only its holder changes it.
type work struct {
	Phase phase `json:"phase,omitempty"`
	// ID is the object in hand. In a Create it is empty until something may have been made.
	ID      string         `json:"id,omitempty"`
	Context map[string]any `json:"context,omitempty"`
	// Message is the last word on the progress, for the reason if time runs out.
	Message   string    `json:"message,omitempty"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	Tries     int       `json:"tries,omitempty"`
	// Orphan is the key of the earlier operation whose object is being cleared away.
	Orphan string `json:"orphan,omitempty"`
	// Failure is the reason to give once a failed replacement is undone.
	Failure string `json:"failure,omitempty"`
}

type phase string

// The package comment shows their order. The Plans are phases too.
const (
	waiting   phase = ""
	finishing phase = "finish" // an earlier Create whose run died, to learn what it made
	sweeping  phase = "sweep"  // what an earlier Create made
	planning  phase = "plan"
	creating        = phase(Replace)
	updating        = phase(InPlace)
	restoring       = phase(Restore)
	deleting  phase = "delete"
	undoing   phase = "undo" // what this operation's own failed Create made
)

func decodeRecord(item Item) (*record, error) {
	r := &record{Version: recordVersion}
	if item.Record == "" {
		return r, nil
	}
	if jsonvalue.Convert(json.RawMessage(item.Record), r) != nil || r.Version != recordVersion || slices.Contains(r.Operations, nil) {
		return nil, errors.New("its item is damaged or comes from a later release")
	}
	return r, nil
}

func (r *record) find(key string) *operation {
	for _, op := range r.Operations {
		if op.Key == key {
			return op
		}
	}
	return nil
}

// made returns the object that op brought into being, as far as is known.
func (op *operation) made() string {
	if op.Work.Phase == creating || op.Work.Phase == undoing {
		return op.Work.ID
	}
	return ""
}

func (op *operation) running(now time.Time) bool { return op.Answer == nil && op.Lease.After(now) }
func (op *operation) succeeded() bool            { return op.Answer != nil && op.Answer.Status == Success }

// overtakes reports whether op shows that the stack no longer waits for other. CloudFormation has
// one request open for a resource at a time, but for clean-up Deletes.
func (op *operation) overtakes(other *operation) bool {
	return other != op && other.Answer == nil && (op.Request != Delete || other.Request != Delete)
}

// admit adds a new operation and cuts short those that the stack has given up on.
func (r *record) admit(op *operation, now time.Time, grace time.Duration) {
	for _, other := range r.Operations {
		switch {
		case other.Issued.After(op.Issued) && other.overtakes(op):
			op.cut(now) // it sat in Lambda's queue while the stack moved on
		case other.Issued.After(op.Issued):
		case op.overtakes(other) && other.Request == Create:
			// What the vendor has begun may show up only later, and the Delete must find it.
			other.cut(now.Add(grace))
		case op.overtakes(other):
			other.cut(now)
		}
		if op.From != "" && other.made() == op.From {
			other.Settled = true
		}
	}
	r.Operations = append(r.Operations, op)
	r.Operations = r.Operations[max(0, len(r.Operations)-mostOperations):]
}

func (op *operation) cut(deadline time.Time) {
	op.Superseded = true
	if deadline.Before(op.Deadline) {
		op.Deadline = deadline
	}
}

// mayStart reports whether op is waiting, still has time, and has nothing left to wait for.
func (r *record) mayStart(op *operation, now time.Time) bool {
	return op.Answer == nil && op.Work.Phase == waiting && now.Before(op.Deadline) &&
		!slices.ContainsFunc(r.before(op), func(earlier *operation) bool { return op.overtakes(earlier) && earlier.running(now) })
}

func (r *record) before(op *operation) []*operation {
	return r.Operations[:max(0, slices.Index(r.Operations, op))]
}

// originalOf returns the object that an Update goes back to when it rolls back a replacement that
// had succeeded: that object still exists, since its Delete comes only after the whole stack's update.
func (r *record) originalOf(op *operation) (id string) {
	for _, earlier := range r.before(op) {
		switch {
		case earlier.Request == Update && earlier.succeeded() && earlier.made() == op.From && earlier.OldNames == op.Names &&
			op.Issued.Sub(earlier.Issued) < rollbackWindow:
			id = earlier.From
		case earlier.Request == Update && earlier.succeeded(), earlier.Request == Delete && earlier.From == id:
			id = ""
		}
	}
	return id
}

// successorOf returns the id that the stack goes on using, if the Delete op is a clean-up.
func (r *record) successorOf(op *operation) string {
	for _, earlier := range slices.Backward(r.before(op)) {
		if earlier.Request == Update && earlier.succeeded() {
			if earlier.From == op.From && earlier.Answer.ID != op.From {
				return earlier.Answer.ID
			}
			break
		}
	}
	return ""
}

// markerPrefix starts the physical id of a Create that failed before it could show a real one.
const markerPrefix = "outboard-not-created:v1:"

func markerOf(key string) string { return markerPrefix + key }
