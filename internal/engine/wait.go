package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Wait is sdk.Wait.
func Wait(delay time.Duration, format string, args ...any) error {
	return &waiting{delay: delay, message: fmt.Sprintf(format, args...)}
}

type waiting struct {
	delay   time.Duration
	message string
}

func (w *waiting) Error() string { return w.message }

// asTransient turns a Wait into a fault that is tried again within the call, for where there can
// be no callback.
func asTransient(err error) error {
	wait, isWait := errors.AsType[*waiting](err)
	if !isWait {
		return err
	}
	busy := fault.New(fault.ResourceConflict, "still waiting: %s", wait.message)
	busy.RetryAfter = wait.delay
	return busy
}
