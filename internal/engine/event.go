package engine

import (
	"fmt"
	"runtime/debug"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"

	"github.com/outboard-cfn/outboard/internal/fault"
)

// The statuses of an Event.
const (
	InProgress = handler.InProgress
	Success    = handler.Success
	Failed     = handler.Failed
)

// Failure returns the event of an error that came before anything was made.
func Failure(err error) Event {
	return Event{OperationStatus: Failed, HandlerErrorCode: string(fault.CodeOf(err)), Message: err.Error()}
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
	return fault.New(fault.Code(event.HandlerErrorCode), "%s", event.Message)
}

// ModelOf returns an event's model, or nil.
func ModelOf(event Event) map[string]any {
	model, _ := event.ResourceModel.(map[string]any)
	return model
}

// IDOf returns the Id in a model, or "".
func IDOf(model any) string {
	object, _ := model.(map[string]any)
	id, _ := object[IDProperty].(string)
	return id
}
