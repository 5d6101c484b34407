// Package faultinject stands between a handler and its vendor in tests, and makes one chosen step go
// wrong. A step is an HTTP request, a dial, or an exchange on a connection, such as one SQL
// statement or one leg of a handshake. It works inside testing/synctest.
package faultinject

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Step is a kind of step.
type Step int

// The kinds of step.
const (
	HTTPRead Step = iota
	HTTPWrite
	Dial
	Exchange
)

// Fault is a way for a step to go wrong.
type Fault string

// The faults. Unless its comment says so, a fault keeps the request from the vendor.
const (
	RequestLost     Fault = "request-lost"
	ReplyLost       Fault = "reply-lost" // takes effect
	Throttled       Fault = "429"
	ThrottledAWhile Fault = "429-retry-after"
	Unavailable     Fault = "503"
	GatewayTimeout  Fault = "504"      // takes effect
	CutOff          Fault = "cut-off"  // takes effect
	NotJSON         Fault = "not-json" // takes effect
	Endless         Fault = "endless"  // takes effect
	Hang            Fault = "hang"     // takes effect on a connection
	Death           Fault = "death"    // takes effect, and the handler never learns of it
	// In these the same event runs again while the step waits. They differ in whose answer counts.
	SlowTwin  Fault = "slow-twin"
	QuickTwin Fault = "quick-twin"
	// Meddling is no fault of the network: Injector.Meddle runs while the step waits.
	Meddling Fault = "meddling"
	// Ignored answers a write with success.
	Ignored Fault = "ignored"
	// These last until the operation ends. An outage begins as the step takes effect.
	Expiry Fault = "expired-credential"
	Outage Fault = "outage"
)

// Faults lists those that can befall a kind of step.
func (s Step) Faults() []Fault {
	faults := []Fault{RequestLost, Hang, Death, SlowTwin, QuickTwin, Expiry, Outage}
	if s != Dial {
		faults = append(faults, ReplyLost, CutOff)
	}
	if s == HTTPRead || s == HTTPWrite {
		faults = append(faults, Throttled, ThrottledAWhile, Unavailable, GatewayTimeout, NotJSON, Endless)
	}
	if s == HTTPWrite {
		faults = append(faults, Ignored)
	}
	return faults
}

// Transient reports whether an operation should succeed in spite of the fault.
func (m Fault) Transient() bool { return m != Ignored && m != Expiry && m != Outage }

var (
	errLost = errors.New("connection reset by the injector")
	errDied = errors.New("the handler died")
)

// Injector spoils one step of the invocations that run through it.
type Injector struct {
	// Env is the real way to the vendor.
	Env engine.Env
	// Fault befalls step number At, counted from 1. With At 0, steps are only counted.
	Fault Fault
	At    int
	// Meddle is what someone else does at the vendor.
	Meddle func()
	// RealTicks must come from a ticker made outside the bubble. Virtual time stands still while a
	// twin waits for a database's lock, so only real time can tell the lock's holder to go on.
	RealTicks <-chan time.Time

	mu    sync.Mutex
	steps []Step
	// meddled is closed when Meddle has returned, and overtaken says that the step went on before that.
	meddled   chan struct{}
	overtaken bool
}

// Steps returns the steps so far.
func (s *Injector) Steps() []Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps
}

// Struck reports whether the fault has happened.
func (s *Injector) Struck() bool { return s.At > 0 && len(s.Steps()) >= s.At }

// AwaitMeddling waits for Meddle, and reports whether it had ended before the step went on.
func (s *Injector) AwaitMeddling() (inTime bool) {
	if s.meddled != nil {
		<-s.meddled
	}
	return s.meddled != nil && !s.overtaken
}

// Expired reports whether the caller should from now on be given a credential that no longer works.
func (s *Injector) Expired() bool { return s.Fault == Expiry && s.Struck() }

// Handler is one invocation of a Lambda function, whose answer may be nothing.
type Handler func(ctx context.Context, env engine.Env) ([]byte, error)

// Invoke runs a handler as Lambda would: nothing that it opened outlasts it, and if it dies there is
// an error in place of its answer.
func (s *Injector) Invoke(ctx context.Context, handler Handler) ([]byte, error) {
	in := &invocation{Injector: s, twin: func() ([]byte, error) { return s.Invoke(ctx, handler) }}
	own, kill := context.WithCancelCause(ctx)
	in.kill = kill
	env := s.Env
	env.Transport, env.Dial = in, in.dial

	answer, err := handler(own, env)
	if errors.Is(context.Cause(own), errDied) {
		answer, err = nil, errDied
	}
	in.end(context.Canceled)
	if in.twinDone != nil {
		<-in.twinDone
		if s.Fault == QuickTwin {
			return in.twinAnswer, in.twinErr
		}
	}
	return answer, err
}

type invocation struct {
	*Injector
	kill  context.CancelCauseFunc
	ended bool
	conns []net.Conn

	twin       func() ([]byte, error)
	twinDone   chan struct{}
	twinAnswer []byte
	twinErr    error
}

func (in *invocation) end(cause error) {
	in.mu.Lock()
	in.ended = true
	conns := in.conns
	in.mu.Unlock()
	in.kill(cause)
	for _, conn := range conns {
		_ = conn.Close()
	}
}

// begin counts a step and returns what befalls it, or "".
func (in *invocation) begin(step Step) Fault {
	in.mu.Lock()
	if in.ended {
		in.mu.Unlock()
		return RequestLost
	}
	in.steps = append(in.steps, step)
	number := len(in.steps)
	in.mu.Unlock()

	switch {
	case in.At == 0 || number < in.At:
		return ""
	case number > in.At && in.Fault == Outage:
		return RequestLost
	case number > in.At:
		return ""
	case in.Fault == SlowTwin || in.Fault == QuickTwin:
		in.twinDone = make(chan struct{})
		in.letPass(step, 3, in.twinDone, func() { in.twinAnswer, in.twinErr = in.twin() })
		return ""
	case in.Fault == Meddling:
		in.meddled = make(chan struct{})
		in.overtaken = !in.letPass(step, 15, in.meddled, in.Meddle)
		return ""
	case in.Fault == Outage:
		return ReplyLost
	default:
		return in.Fault
	}
}

// letPass runs other work until it ends, or seems to be waiting for this invocation: for so many real
// ticks, where that may be for a database's lock. It closes done at the end, and reports whether that has come.
func (in *invocation) letPass(step Step, ticks int, done chan struct{}, work func()) bool {
	go func() {
		defer close(done)
		work()
	}()
	patience := in.RealTicks
	if step == HTTPRead || step == HTTPWrite {
		patience, ticks = time.After(5*time.Second), 1
	}
	for range ticks {
		select {
		case <-done:
			return true
		case <-patience:
		}
	}
	return false
}
