package custom

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/fault"
	"github.com/outboard-cfn/outboard/internal/schema"
)

const (
	// ledgerPatience is how long the ledger's passing faults are waited out.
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
		case op.Holder == r.holder && r.op.Holder == r.holder, r.op.Hops > op.Hops:
			op.Work, op.Answer, op.Hops = r.op.Work, r.op.Answer, r.op.Hops
		case op.Holder == "" && r.op.Answer != nil && r.op.Hops == op.Hops:
			op.Answer = r.op.Answer // the lease was released for a run that could not be started
		}
		// A dead holder must not keep the others from answering in time.
		op.Holder, op.Lease = r.holder, earliest(now.Add(leaseTime), r.stopAt, op.Deadline).Add(time.Second)
		r.coordinate(rec, op, now)
		return op
	})
}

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

// coordinate settles what op has to do with the resource's earlier operations.
func (r *run) coordinate(rec *record, op *operation, now time.Time) {
	if orphan := rec.find(op.Work.Orphan); orphan != nil && op.Work.Phase != waiting {
		// A Delete that is tried again must find what this one has learnt.
		orphan.Work.ID = op.Work.ID
		if op.Work.Phase != finishing && op.Work.Phase != sweeping {
			orphan.Settled = true
		}
	}
	if op.Answer != nil || op.Work.Phase != waiting || !now.Before(op.Deadline) {
		return
	}
	for _, earlier := range rec.before(op) {
		if op.overtakes(earlier) && earlier.running(now) {
			return
		}
	}

	op.Work.Phase = map[string]phase{Create: creating, Update: planning, Delete: deleting}[op.Request]
	if r.kind == nil || op.Request == Create || op.Request == Delete && r.owns() {
		return
	}
	// An Update shows by its old id that the stack missed a replacement. A Delete's foreign id may be
	// for a Create that other code or a person answered, or, with no table, another process.
	orphan := rec.orphanFor(op, op.Request == Update || r.Ledger != nil && r.hasInventedID())
	if orphan == nil {
		return
	}
	if op.Request == Delete {
		orphan.Alias = op.From
	}
	switch {
	case orphan.Answer == nil && orphan.Work.Phase == creating:
		op.Work = orphan.Work
		op.Work.Phase, op.Work.Orphan = finishing, orphan.Key
	case orphan.made() != "" && !orphan.Settled && !rec.inUse(orphan.made(), orphan):
		op.Work = work{Phase: sweeping, ID: orphan.made(), Orphan: orphan.Key}
	default:
		orphan.Settled = true
	}
	if orphan.Answer == nil {
		// Lambda may yet run its event again, which must then find nothing left to do.
		orphan.Answer = &verdict{Status: Failed, Reason: errSuperseded.Error(), ID: orphan.failedID()}
	}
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
		case !fault.CodeOf(err).Passing() || engine.Sleep(ctx, time.Second) != nil:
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
	if text := schema.Text(rec); text != item.Record {
		if err := r.ledger.Store(ctx, key, Item{Revision: item.Revision + 1, Record: text, Expires: now.Add(retention)}); err != nil {
			return err
		}
	}
	r.record, r.op = rec, *op
	return nil
}

// sealed carries an operation from one run to the next where there is no table. The seal keeps a
// forged invocation from claiming, say, that an object was seen absent.
type sealed struct {
	Version   int             `json:"v"`
	Operation json.RawMessage `json:"operation"`
	Seal      []byte          `json:"seal"`
}

func (r *run) seal(ctx context.Context) (*sealed, error) {
	if r.Ledger != nil {
		return nil, nil
	}
	op := r.op
	op.Holder, op.Lease = "", time.Time{}
	text := []byte(schema.Text(op))
	mac, err := r.mac(ctx, text)
	return &sealed{Version: recordVersion, Operation: text, Seal: mac}, err
}

// unseal ignores a payload's progress where the table has the truth.
func (r *run) unseal(ctx context.Context) error {
	if r.Progress == nil || r.Ledger != nil {
		return nil
	}
	mac, err := r.mac(ctx, r.Progress.Operation)
	if err != nil {
		return err
	}
	var op operation
	if r.Progress.Version != recordVersion || !hmac.Equal(mac, r.Progress.Seal) || schema.Convert(r.Progress.Operation, &op) != nil {
		return errors.New("the progress in this invocation is not the function's own, or the configuration changed during the request")
	}
	r.op = op
	return nil
}

// mac is keyed with the configuration, the one secret that all runs share and no caller has.
func (r *run) mac(ctx context.Context, operation []byte) ([]byte, error) {
	if r.kind == nil {
		return nil, r.kindErr
	}
	config, err := r.Server.Config(ctx, r.env, r.kind.Service)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, config)
	mac.Write([]byte(r.fingerprint()))
	mac.Write(operation)
	return mac.Sum(nil), nil
}
