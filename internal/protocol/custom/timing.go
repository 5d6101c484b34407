package custom

import (
	"context"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
)

const (
	// stepLimit bounds one step: references, and a call of the engine or the relay.
	stepLimit = time.Minute
	// answerTime is kept back from each deadline, for the ledger and the PUT. Short deadlines give a share.
	answerTime = 20 * time.Second
)

// schedule divides one invocation's time. The operation's own deadline may come sooner: see limit.
type schedule struct {
	// No step starts after handOverAt, and none goes on after stopAt.
	handOverAt, stopAt time.Time
	// spare is the time from stopAt to the invocation's end. A hand-over must be done within its first
	// quarter and the ledger within its first half. The rest is for the PUT.
	spare time.Duration
}

func scheduleFor(ctx context.Context) schedule {
	now, left := time.Now().UTC(), 2*longestTimeout
	if deadline, ok := ctx.Deadline(); ok {
		left = deadline.Sub(now)
	}
	spare := min(answerTime, left/4)
	stopAt := now.Add(left - spare)
	return schedule{handOverAt: stopAt.Add(-min(stepLimit, left/4)), stopAt: stopAt, spare: spare}
}

// pause sleeps until the earliest of the times. An ended ctx shows after the next checkpoint.
func pause(ctx context.Context, first time.Time, others ...time.Time) {
	_ = retry.Sleep(ctx, time.Until(earliest(first, others...)))
}

func earliest(first time.Time, others ...time.Time) time.Time {
	for _, other := range others {
		if other.Before(first) {
			first = other
		}
	}
	return first
}
