package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// CloudFormation allows 60 s and 30 s. The rest is for a cold start, the relay and the log.
	changeLimit = 40 * time.Second
	readLimit   = 22 * time.Second
	// answerTime is kept back from the caller's deadline.
	answerTime = 500 * time.Millisecond
	// An operation gives up after this long without progress. Throttling gets longer, because in a
	// large stack it is a queue, not an outage.
	faultBudget      = 5 * time.Minute
	throttlingBudget = 30 * time.Minute
)

func budgetFor(err error) time.Duration {
	if fault.Is(err, fault.Throttling) {
		return throttlingBudget
	}
	return faultBudget
}

// WithinCall is the back-off of work that cannot wait for a callback. It needs a complete env.
func WithinCall(env Env, token string) retry.Backoff {
	return retry.Backoff{Seed: token, First: 500 * time.Millisecond, LeastTime: 2 * time.Second, Log: env.Log}
}

// call is one call of one operation.
type call struct {
	*Type
	env     Env
	request Request
	state   state
	// declared is what the request's properties say, decoded. A callback gets it back.
	declared properties
	// desired adds the key and the defaults that apply.
	desired, previous properties
	stamp             string

	// progress and unobservable are as the last handler left them.
	progress     json.RawMessage
	unobservable []string
	attempt      attempt
	session
	// result is the event to send on success.
	result Event
}

// Handle is the Handler of one type.
func (t *Type) Handle(ctx context.Context, env Env, request Request) Event {
	began := time.Now()
	c := &call{Type: t, env: env.Complete(), request: request, result: Event{OperationStatus: Success}}
	limit := readLimit
	if c.changes() {
		limit, c.env.ForChange = changeLimit, true
	}
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-answerTime)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	event := c.report(c.run(ctx))
	event.Message = c.env.Secrets.Hide(event.Message)
	c.env.Log.Info("answered", "type", request.TypeName, "action", request.Action, "id", c.state.ID,
		"status", event.OperationStatus, "code", event.HandlerErrorCode, "message", event.Message,
		"milliseconds", time.Since(began).Milliseconds())
	return event
}

func (c *call) changes() bool { return !c.request.Action.Reads() }
func (c *call) resumed() bool { return len(c.request.CallbackContext) > 0 }

func (c *call) run(ctx context.Context) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = Panicked(c.env, panicked)
		}
	}()
	if err := c.verified(); err != nil {
		return err
	}
	if c.state, err = loadState(c.request.CallbackContext); err != nil {
		return err
	}
	if c.request.Token == "" {
		c.state.Token = cmp.Or(c.state.Token, rand.Text())
		c.request.Token = c.state.Token
	}
	work, err := c.prepare()
	if err != nil {
		return err
	}
	// Each try gets a new client, so none inherits a broken connection or an expired credential.
	try := func() error {
		err := c.withClient(c.env, c.request.Config, func(client any) error {
			c.session = session{client: client}
			return work(ctx)
		})
		if !c.changes() || c.state.ID == "" {
			return asTransient(err)
		}
		return err
	}
	// Read and List have no callbacks, and a Create has none until it may show an Id.
	if !c.changes() || c.request.Action == Create && !c.resumed() {
		return WithinCall(c.env, c.request.Token).Do(ctx, try)
	}
	return try()
}

// report turns the outcome of a call into its event.
func (c *call) report(err error) Event {
	if err == nil {
		return c.result
	}
	now := time.Now()
	progress := canonical(c.progress)
	wait, isWait := errors.AsType[*waiting](err)
	if isWait || !bytes.Equal(progress, c.state.Progress) {
		c.state.Progress, c.state.Faults, c.state.FaultsSince = progress, 0, 0
	}

	if fault.CodeOf(err).Transient() && c.changes() && c.state.ID != "" {
		if c.state.Faults == 0 {
			c.state.FaultsSince = now.Unix()
		}
		delay := retry.Backoff{Seed: c.request.Token, First: 2 * time.Second}.Delay(c.state.Faults, err)
		c.state.Faults++
		if spent := now.Sub(time.Unix(c.state.FaultsSince, 0)).Round(time.Second); spent+delay > budgetFor(err) {
			return c.failure(fmt.Errorf("%w (gave up after %d tries in %s)", err, c.state.Faults, spent))
		}
		wait = &waiting{delay: delay, message: "will try again: " + err.Error()}
	}
	if wait == nil {
		return c.failure(err)
	}

	// CloudFormation's own time-out would not say what the operation was waiting for.
	timeout := c.Schema().Timeout(string(c.request.Action))
	if now.Add(wait.delay + changeLimit).After(time.Unix(c.state.Started, 0).Add(timeout)) {
		return c.failure(fault.New(fault.NotStabilized, "not finished within %.0f minutes: %s", timeout.Minutes(), wait.message))
	}
	if c.state.ID != "" {
		c.declared[IDProperty] = c.state.ID
	}
	if c.state.Due = 0; c.state.Claimed && !c.state.Made {
		c.state.Due = now.Add(wait.delay).Unix()
	}
	return Event{
		OperationStatus:      InProgress,
		Message:              wait.message,
		ResourceModel:        c.declared, // with write-only values, as it becomes the next call's properties
		CallbackContext:      c.state.callbackContext(),
		CallbackDelaySeconds: max(1, int64((wait.delay+time.Second-1)/time.Second)),
		Checkpoint:           wait.delay == 0,
	}
}

// failure shows the Id if, and only if, a rollback should delete what it names.
func (c *call) failure(err error) Event {
	event := Failure(c.advise(err))
	notOurs := fault.NotFound
	if c.request.Action == Create {
		notOurs = fault.AlreadyExists
	}
	if c.state.ID == "" || !c.changes() || fault.Is(err, notOurs) {
		if fault.Is(err, fault.Throttling) {
			event.Pause = fault.RetryAfter(err)
		}
		return event
	}
	event.ResourceModel = properties{IDProperty: c.state.ID}
	if fault.CodeOf(err).Transient() {
		// CloudFormation may call again, and a Create must not then take its own object for another's.
		event.CallbackContext = c.state.callbackContext()
	}
	return event
}
