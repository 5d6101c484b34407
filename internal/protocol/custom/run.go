package custom

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
)

const (
	// pollEvery is the pace of looking at the ledger while another run works.
	pollEvery = 2 * time.Second
	// mostHops stays below the 16 invocations at which Lambda breaks a chain without a word.
	mostHops = 12
)

// run is one invocation's share of the work on one request. It paces the job, and delivers its answer.
type run struct {
	*job
	schedule
	self  arn.ARN
	lease *lease
}

func (s *Server) newRun(e event, self arn.ARN) *run {
	env := s.Env
	env.Secrets = new(redact.Secrets)
	env = env.Complete()
	env.Log = env.Log.With("request", e.RequestType, "stack", e.StackID, "resource", e.LogicalResourceID, "requestId", e.RequestID)
	return &run{job: &job{Server: s, event: e, env: env, references: allowList{s.AllowedReferences, self}}, self: self}
}

func (r *run) serve(ctx context.Context) error {
	if err := CheckURL(r.ResponseURL, r.self.Region, r.ResponseHosts); err != nil {
		return r.undelivered(fmt.Errorf("%w; if it is one, add the host to OUTBOARD_RESPONSE_HOSTS", err))
	}
	answer := r.decide(ctx)
	if answer == nil {
		r.env.Log.Info("handed over to another run", "hops", r.op.Hops)
		return nil
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-r.spare/20)) // to log a failure before Lambda stops the run
		defer cancel()
	}
	if err := Deliver(ctx, cmp.Or(r.Responses, http.DefaultTransport), r.ResponseURL, r.response(*answer).Encode()); err != nil {
		return r.undelivered(err, "reason", answer.Reason)
	}
	r.env.Log.Info("answered the stack", "status", answer.Status, "reason", answer.Reason, "id", answer.ID)
	return nil
}

// undelivered is the only place that logs a response URL: with it, a person can still free the stack.
func (r *run) undelivered(err error, details ...any) error {
	request := Unanswered{Request: r.Request}
	request.ResourceProperties, request.OldResourceProperties = nil, nil
	if r.op.Answer != nil {
		request.Status, request.PhysicalResourceID = r.op.Answer.Status, r.op.Answer.ID
	}
	// Masking a secret that happens to occur in the URL would ruin it, and the request holds none.
	r.Env.Complete().Log.Error("could not deliver the answer; give this line to `outboard rescue`",
		append(details, "error", err.Error(), "event", request)...)
	return err
}

// decide returns the answer, or nil if another run will give it.
func (r *run) decide(ctx context.Context) (answer *verdict) {
	defer func() {
		if panicked := recover(); panicked != nil {
			r.answerFailure(engine.Panicked(r.env, panicked))
			answer = r.op.Answer
		}
	}()
	r.schedule = scheduleFor(ctx)
	r.begin()
	r.lease = &lease{job: r.job, ledger: cmp.Or[Ledger](r.Ledger, &r.memory), holder: rand.Text(), until: r.stopAt}
	// What is left after this belongs to the PUT.
	ctx, cancel := context.WithDeadline(ctx, r.stopAt.Add(r.spare/2))
	defer cancel()
	if err := cmp.Or(r.check(), r.unseal(ctx)); err != nil {
		r.answerFailure(err)
		return r.op.Answer
	}

	err := r.pursue(ctx)
	// Work that has begun is better finished than left half-way, and a stack must be able to go even
	// if the table went first.
	if err != nil && r.op.Answer == nil && (r.lease.held() || r.RequestType == Delete) {
		r.env.Log.Warn("going on without the ledger", "error", err)
		r.lease.ledger = new(Memory)
		err = r.pursue(ctx)
	}
	if err != nil && r.op.Answer == nil {
		r.answerFailure(err)
	} else if err != nil {
		r.env.Log.Warn("the answer is not in the ledger", "error", err)
	}
	return r.op.Answer
}

// pursue works until there is an answer or another run has taken the request over. Every step is in
// the ledger before the next begins.
func (r *run) pursue(ctx context.Context) error {
	for {
		if err := cmp.Or(r.lease.checkpoint(ctx), ctx.Err()); err != nil || r.op.Answer != nil {
			return err
		}
		switch now := time.Now(); {
		case r.lease.held() && !now.Before(r.limit()):
			r.outOfTime()
		case !now.Before(r.handOverAt):
			// A twin can just leave: if the holder dies, Lambda runs its event again.
			if !r.lease.held() || r.handOver(ctx) {
				return nil
			}
		case !r.lease.held():
			pause(ctx, now.Add(pollEvery), r.handOverAt)
		case r.op.Work.Phase == waiting:
			pause(ctx, now.Add(pollEvery), r.handOverAt, r.limit())
		case now.Before(r.op.Work.NotBefore):
			pause(ctx, r.op.Work.NotBefore, now.Add(stepLimit/2), r.handOverAt, r.limit())
		default:
			r.step(ctx, earliest(now.Add(stepLimit), r.stopAt, r.limit()))
		}
	}
}

// handOver asks for another run and reports whether one will come. If not, the operation has failed.
func (r *run) handOver(ctx context.Context) bool {
	err := fmt.Errorf("it has already run %d times", mostHops+1)
	if r.op.Hops < mostHops {
		err = r.invokeSelf(ctx)
	}
	if err != nil && r.op.Answer == nil {
		r.answerFailure(fmt.Errorf("the function's time ran out%s, and it cannot carry on in another run: %w; "+
			"raise its Timeout to 900 seconds, and let it invoke itself", r.progress(), err))
	}
	return err == nil
}

func (r *run) invokeSelf(ctx context.Context) error {
	if r.Invoke == nil {
		return errors.New("it has no way to invoke itself")
	}
	// Whatever fails here, there must be time left to say so.
	ctx, cancel := context.WithDeadline(ctx, r.stopAt.Add(r.spare/4))
	defer cancel()
	r.op.Hops++
	next := event{Request: r.Request}
	var err error
	if next.Progress, err = r.seal(ctx); err != nil {
		return err
	}
	if err := r.lease.release(ctx); err != nil {
		return err
	}
	return r.Invoke(ctx, r.self.String(), []byte(jsonvalue.Text(next)))
}
