package stack

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
)

// DefaultParallelism is how many resources are worked on at once, unless Options say otherwise.
const DefaultParallelism = 8

// slots holds a token for each resource that is being worked on.
type slots chan struct{}

// sleep lends the caller's slot to others for the length of a wait.
func (s slots) sleep(ctx context.Context, delay time.Duration) error {
	if delay == 0 {
		return ctx.Err() // Queueing again would widen the gap between a look and the act that relies on it.
	}
	<-s
	err := retry.Sleep(ctx, delay)
	s <- struct{}{}
	return cmp.Or(err, ctx.Err())
}

// walk visits items in parallel. Each waits for those before it that it follows, and is passed over
// if one of them failed or was passed over. Looking only backwards rules out a deadlock.
func walk[T any](ctx context.Context, slots slots, items []T, follows func(item, earlier T) bool, visit func(T) error) error {
	type outcome struct {
		done      chan struct{}
		succeeded bool
	}
	outcomes := make([]outcome, len(items))
	errs := make([]error, len(items))
	var visits sync.WaitGroup
	for i, item := range items {
		outcomes[i].done = make(chan struct{})
		visits.Go(func() {
			defer close(outcomes[i].done)
			for j, earlier := range items[:i] {
				if follows(item, earlier) {
					if <-outcomes[j].done; !outcomes[j].succeeded {
						return
					}
				}
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if ctx.Err() == nil {
				errs[i] = visit(item)
				outcomes[i].succeeded = errs[i] == nil
			}
		})
	}
	visits.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(errs...)
}

func independent[T any](_, _ T) bool { return false }
