package custom

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// ledgerPatience is how long the ledger's transient faults are waited out.
	ledgerPatience = 30 * time.Second
	// leaseTime outlasts a step and the checkpoints on both sides of it.
	leaseTime = stepLimit + ledgerPatience
)

// checkpoint saves this run's work and takes or renews its lease. If another run holds the lease or
// has decided the answer, its state replaces ours.
func (r *run) checkpoint(ctx context.Context) error {
	return r.amend(ctx, func(rec *record, now time.Time) *operation {
		op := rec.find(r.op.Key)
		switch {
		case op == nil:
			op = new(r.op)
			rec.admit(op, now, r.grace())
		case op.Answer != nil, op.Holder != r.holder && op.running(now):
			return op
		case op.Holder == r.holder && r.holds(), r.op.Hops > op.Hops:
			// Ours is the newer copy: we held the lease throughout, or it came sealed from a later hop.
			op.Work, op.Answer, op.Hops = r.op.Work, r.op.Answer, r.op.Hops
		case op.Holder == "" && r.op.Answer != nil && r.op.Hops == op.Hops:
			op.Answer = r.op.Answer // We released the lease for a run that could not be started.
		default:
			// We take over from a run that died or handed over, and go on from what it stored.
		}
		// A dead holder must not keep the others from answering in time.
		op.Holder, op.Lease = r.holder, earliest(now.Add(leaseTime), r.stopAt, op.Deadline).Add(time.Second)
		rec.updateOrphan(op)
		if rec.mayStart(op, now) {
			r.start(rec, op)
		}
		return op
	})
}

// holds reports whether this run had the lease at its last checkpoint.
func (r *run) holds() bool { return r.op.Holder == r.holder }

// release saves the work and leaves it to the next run.
func (r *run) release(ctx context.Context) error {
	return r.amend(ctx, func(rec *record, _ time.Time) *operation {
		op := rec.find(r.op.Key)
		if op == nil {
			return &r.op
		}
		if op.Holder == r.holder {
			op.Holder, op.Lease, op.Hops = "", time.Time{}, r.op.Hops
		}
		return op
	})
}

// amend applies change to the resource's record and stores the result, until no other run
// interferes. Change returns the operation as it then stands.
func (r *run) amend(ctx context.Context, change func(rec *record, now time.Time) *operation) error {
	patience := ledgerPatience
	if r.op.Answer == nil {
		// Leave time to do without the ledger, or to say that it failed.
		patience = min(patience, max(time.Until(earliest(r.stopAt, r.op.Deadline))/2, time.Second))
	} else {
		patience = min(patience, r.timeout()/12, answerTime/3)
	}
	ctx, cancel := context.WithTimeout(ctx, max(patience, time.Second))
	defer cancel()
	for {
		err := r.tryAmend(ctx, change)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, ErrConflict) && ctx.Err() == nil:
		case !fault.CodeOf(err).Transient() || engine.Sleep(ctx, time.Second) != nil:
			return fmt.Errorf("the function cannot use its ledger: %w", err)
		}
	}
}

func (r *run) tryAmend(ctx context.Context, change func(rec *record, now time.Time) *operation) error {
	key := r.resourceKey()
	item, err := r.ledger.Load(ctx, key)
	if err != nil {
		return err
	}
	rec, err := decodeRecord(item)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	op := change(rec, now)
	if text := jsonvalue.Text(rec); text != item.Record {
		if err := r.ledger.Store(ctx, key, Item{Revision: item.Revision + 1, Record: text, Expires: now.Add(retention)}); err != nil {
			return err
		}
	}
	r.record, r.op = rec, *op
	return nil
}
