package engine

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Event is a call's answer. It has the fields and the JSON of the Go plugin's handler.ProgressEvent,
// whose package is not imported because it would double the time of a cold start.
type Event struct {
	OperationStatus      Status         `json:"status,omitempty"`
	HandlerErrorCode     fault.Code     `json:"errorCode,omitempty"`
	Message              string         `json:"message,omitempty"`
	CallbackContext      map[string]any `json:"callbackContext,omitempty"`
	CallbackDelaySeconds int64          `json:"callbackDelaySeconds,omitempty"`
	// Models have the schema's types, with numbers as json.Number.
	ResourceModel  map[string]any   `json:"resourceModel,omitzero"`
	ResourceModels []map[string]any `json:"resourceModels,omitzero"`
	NextToken      string           `json:"nextToken,omitempty"`

	// Stamp is that of a successful call's object, NoStamp, or "" if there is nothing to tell. It is
	// for the command, which remembers it. CloudFormation does not get it.
	Stamp string `json:"-"`
	// Checkpoint says that the callback is only there to get the context saved, and need not wait.
	// That, too, is for the command: CloudFormation's least delay is a second.
	Checkpoint bool `json:"-"`
	// Pause is what a vendor asked of a throttled call that failed because it can have no callback. The
	// command can wait that long.
	Pause time.Duration `json:"-"`
}

// Status says whether an operation has ended, and how.
type Status string

// The statuses.
const (
	InProgress Status = "IN_PROGRESS"
	Success    Status = "SUCCESS"
	Failed     Status = "FAILED"
)

// Failure returns the event of an error that came before anything was made.
func Failure(err error) Event {
	return Event{OperationStatus: Failed, HandlerErrorCode: fault.CodeOf(err), Message: err.Error()}
}

// Panicked logs a value that was just recovered, with its stack, and returns the error to report.
// It needs a complete env.
func Panicked(env Env, value any) error {
	text := env.Secrets.Hide(fmt.Sprint(value))
	env.Log.Error("panic", "value", text, "trace", string(debug.Stack()))
	return fault.New(fault.InternalFailure, "the provider has a bug, and its log has the details: %s", text)
}

// ErrorOf returns a failed event as an error with its code, and nil for any other event.
func ErrorOf(event Event) error {
	if event.OperationStatus != Failed {
		return nil
	}
	return fault.New(event.HandlerErrorCode, "%s", event.Message)
}

// IDOf returns the Id in a model, or "".
func IDOf(model map[string]any) string {
	id, _ := model[IDProperty].(string)
	return id
}

// mostTries bounds the repeats of a call that left no callback context.
const mostTries = 4

// RetryDelay returns the wait before a failed call is repeated, as CloudFormation would repeat it,
// or false. An event with a callback context comes from an operation that has used up its patience.
func RetryDelay(event Event, tries int) (time.Duration, bool) {
	return retry.Doubled(time.Second, tries), event.HandlerErrorCode.Transient() && event.CallbackContext == nil && tries < mostTries
}
