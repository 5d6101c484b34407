package stack

import (
	"context"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
)

// An operation sits out so many of a vendor's pauses, each up to so long, before it fails.
const (
	mostPauses   = 5
	longestPause = 3 * time.Minute
)

// sideChannel carries, for one operation, what only the command can tell the engine or use. The
// registry's encoding has no room for it.
type sideChannel struct {
	catalog engine.Catalog
	alone   bool
	stamp   string
	pauses  int
}

func (c *sideChannel) handle(ctx context.Context, env engine.Env, request engine.Request) engine.Event {
	request.ExactPrevious, request.Alone = request.Action == engine.Update, c.alone
	event := relay.Forward(c.catalog.Handle)(ctx, env, request)
	c.stamp, c.alone = event.Stamp, false
	switch {
	case event.Checkpoint:
		event.CallbackDelaySeconds = 0
	case event.Pause > 0 && event.Pause <= longestPause && c.pauses < mostPauses:
		c.pauses++
		seconds := int64(event.Pause/time.Second) + 1
		env.Log.Warn("throttled; waiting", "seconds", seconds)
		return engine.Event{OperationStatus: engine.InProgress, Message: "will try again: " + event.Message, CallbackDelaySeconds: seconds}
	}
	return event
}
