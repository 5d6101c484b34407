package custom

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/retry"
)

const (
	// ledgerPatience is how long the ledger's transient faults are waited out.
	ledgerPatience = 30 * time.Second
	// leaseTime outlasts a step and the checkpoints on both sides of it.
	leaseTime = stepLimit + ledgerPatience
)

// lease is one run's turn at a job, which the ledger grants to one run at a time.
type lease struct {
	*job
	ledger Ledger
	holder string
	// until is when the run's last step must end.
	until time.Time
}

// checkpoint saves this run's work and takes or renews its lease. If another run holds the lease or
// has decided the answer, its state replaces ours.
func (l *lease) checkpoint(ctx context.Context) error {
	return l.amend(ctx, func(rec *record, now time.Time) *operation {
		op := rec.find(l.op.Key)
		switch {
		case op == nil:
			op = new(l.op)
			rec.admit(op, now, l.grace())
		case op.Answer != nil, op.Holder != l.holder && op.running(now):
			return op
		case op.Holder == l.holder && l.held(), l.op.Hops > op.Hops:
			// Ours is the newer copy: we held the lease throughout, or it came sealed from a later hop.
			op.Work, op.Answer, op.Hops = l.op.Work, l.op.Answer, l.op.Hops
		case op.Holder == "" && l.op.Answer != nil && l.op.Hops == op.Hops:
			op.Answer = l.op.Answer // We released the lease for a run that could not be started.
		default:
			// We take over from a run that died or handed over, and go on from what it stored.
		}
		// A dead holder must not keep the others from answering in time.
		op.Holder, op.Lease = l.holder, earliest(now.Add(leaseTime), l.until, op.Deadline).Add(time.Second)
		rec.updateOrphan(op)
		if rec.mayStart(op, now) {
			l.start(rec, op)
		}
		return op
	})
}

// held reports whether this run had the lease at its last checkpoint.
func (l *lease) held() bool { return l.op.Holder == l.holder }

// release saves the work and leaves it to the next run.
func (l *lease) release(ctx context.Context) error {
	return l.amend(ctx, func(rec *record, _ time.Time) *operation {
		op := rec.find(l.op.Key)
		if op == nil {
			return &l.op
		}
		if op.Holder == l.holder {
			op.Holder, op.Lease, op.Hops = "", time.Time{}, l.op.Hops
		}
		return op
	})
}

// amend applies change to the resource's record and stores the result, until no other run
// interferes. Change returns the operation as it then stands.
func (l *lease) amend(ctx context.Context, change func(rec *record, now time.Time) *operation) error {
	patience := ledgerPatience
	if l.op.Answer == nil {
		// Leave time to do without the ledger, or to say that it failed.
		patience = min(patience, max(time.Until(earliest(l.until, l.op.Deadline))/2, time.Second))
	} else {
		patience = min(patience, l.timeout()/12, answerTime/3)
	}
	ctx, cancel := context.WithTimeout(ctx, max(patience, time.Second))
	defer cancel()
	err := retry.Backoff{Seed: l.holder, First: 500 * time.Millisecond}.Do(ctx, func() error {
		err := l.tryAmend(ctx, change)
		for errors.Is(err, ErrConflict) && ctx.Err() == nil {
			err = l.tryAmend(ctx, change)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the function cannot use its ledger: %w", err)
	}
	return nil
}

func (l *lease) tryAmend(ctx context.Context, change func(rec *record, now time.Time) *operation) error {
	key := l.resourceKey()
	item, err := l.ledger.Load(ctx, key)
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
		if err := l.ledger.Store(ctx, key, Item{Revision: item.Revision + 1, Record: text, Expires: now.Add(retention)}); err != nil {
			return err
		}
	}
	l.record, l.op = rec, *op
	return nil
}
