// Package retry waits out transient faults.
package retry

import (
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

const longestBackoff = 30 * time.Second

// Backoff spaces out the tries of one piece of work.
type Backoff struct {
	// Seed draws the jitter, so that a stack's resources spread out and a test's run repeats.
	Seed string
	// First is the wait after the first fault, about. Each further fault doubles it.
	First time.Duration

	// Do stops after MostTries if that is set, and when less than LeastTime would be left for a try.
	MostTries int
	LeastTime time.Duration
	// Log, if set, hears of each fault that Do tries again after.
	Log *slog.Logger
}

// Delay returns the wait after err, given the number of faults before it. It is no less than the
// vendor asked for.
func (b Backoff) Delay(earlier int, err error) time.Duration {
	seed := fnv.New64a()
	_, _ = fmt.Fprint(seed, b.Seed, earlier)
	jitter := (1 + rand.New(rand.NewPCG(seed.Sum64(), 0)).Float64()) / 2 //nolint:gosec // not for secrecy
	jittered := func(d time.Duration) time.Duration { return time.Duration(jitter * float64(d)) }
	return max(jittered(Doubled(b.First, earlier)), fault.RetryAfter(err)+jittered(b.First))
}

// Do repeats try after transient faults, within the deadline of ctx, and returns its last error.
func (b Backoff) Do(ctx context.Context, try func() error) error {
	for earlier := 0; ; earlier++ {
		err := try()
		if !fault.CodeOf(err).Transient() || earlier+1 == b.MostTries {
			return err
		}
		delay := b.Delay(earlier, err)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < delay+b.LeastTime || Sleep(ctx, delay) != nil {
			return err
		}
		if b.Log != nil {
			b.Log.Warn("trying again", "error", err)
		}
	}
}

// Doubled returns first, doubled so many times, up to half a minute.
func Doubled(first time.Duration, times int) time.Duration {
	return min(first<<min(max(times, 0), 16), longestBackoff)
}

// Sleep waits, and returns the error of ctx if that ends first.
func Sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
