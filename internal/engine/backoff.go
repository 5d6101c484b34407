package engine

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	longestBackoff = 30 * time.Second
	// leastTry is the least time in which another try is worth starting.
	leastTry = 2 * time.Second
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

// Retry repeats try after transient faults, for as long as the deadline of ctx leaves time for another.
// It needs a complete env.
func Retry(ctx context.Context, env Env, token string, try func() error) error {
	for earlier := 0; ; earlier++ {
		err := try()
		if !fault.CodeOf(err).Transient() {
			return err
		}
		delay := Backoff(token, 500*time.Millisecond, earlier, err)
		if deadline, _ := ctx.Deadline(); time.Until(deadline) < delay+leastTry || Sleep(ctx, delay) != nil {
			return err
		}
		env.Log.Warn("trying again", "error", err)
	}
}

// Backoff returns the wait after a run of transient faults: about first, doubled for each earlier
// one, and no less than the vendor asked for. The jitter is drawn from the token, so that a stack's
// resources spread out and a test's run repeats.
func Backoff(token string, first time.Duration, earlier int, err error) time.Duration {
	seed := fnv.New64a()
	_, _ = fmt.Fprint(seed, token, earlier)
	jitter := (1 + rand.New(rand.NewPCG(seed.Sum64(), 0)).Float64()) / 2 //nolint:gosec // not for secrecy
	jittered := func(d time.Duration) time.Duration { return time.Duration(jitter * float64(d)) }
	return max(jittered(doubled(first, earlier)), fault.RetryAfter(err)+jittered(first))
}

func doubled(first time.Duration, times int) time.Duration {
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
