package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// These lie between the engine's limits and CloudFormation's.
	changeLimit = 50 * time.Second
	readLimit   = 26 * time.Second
	// answerTime is kept back from the caller's deadline.
	answerTime = 500 * time.Millisecond
	// mostFaults, with the back-off, gives an unreachable function some five minutes.
	mostFaults = 16
	// faultsKey counts transient faults in the callback context. The function never sees it.
	faultsKey = "relayFaultsV1"
)

// Forward returns a handler that relays each call whose type has RelayFunctionArn in its section of
// the configuration, and gives the others to next.
func Forward(next engine.Handler) engine.Handler {
	return func(ctx context.Context, env engine.Env, request engine.Request) engine.Event {
		function, err := FunctionFor(request.TypeName, request.Config)
		switch {
		case err != nil:
			return engine.Failure(err)
		case function == "":
			return next(ctx, env, request)
		}
		env = env.Complete()
		event := forward(ctx, env, function, request)
		event.Message = env.Secrets.Hide(event.Message)
		env.Log.Info("relayed", "type", request.TypeName, "action", request.Action, "function", function,
			"status", event.OperationStatus, "code", event.HandlerErrorCode, "message", event.Message)
		return event
	}
}

// FunctionFor returns the function that a type's calls are relayed to, or "". It leaves it to the
// engine to explain a configuration that cannot be read.
func FunctionFor(typeName string, config json.RawMessage) (string, error) {
	service := serviceOf(typeName)
	document, _ := jsonvalue.Object(config)
	section, _ := document[service].(map[string]any)
	if section["RelayFunctionArn"] == nil {
		return "", nil
	}
	function, _ := section["RelayFunctionArn"].(string)
	if parsed, err := arn.Parse(function); err != nil || parsed.Service != "lambda" {
		return "", fault.New(fault.InvalidTypeConfiguration,
			"%s.RelayFunctionArn: %s is not the ARN of a Lambda function", service, jsonvalue.Text(section["RelayFunctionArn"]))
	}
	return function, nil
}

func serviceOf(typeName string) string {
	_, rest, _ := strings.Cut(typeName, "::")
	service, _, _ := strings.Cut(rest, "::")
	return service
}

func forward(ctx context.Context, env engine.Env, function string, request engine.Request) engine.Event {
	var faults int
	_ = jsonvalue.Convert(request.CallbackContext[faultsKey], &faults) // anything but a count starts one afresh
	request.CallbackContext = jsonvalue.Without(request.CallbackContext, faultsKey)

	reads := request.Action.Reads()
	limit := changeLimit
	if reads {
		limit = readLimit
	}
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-answerTime)
	}
	deadline := time.Now().Add(limit)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	model, _ := jsonvalue.Object(request.Properties)
	previous, _ := jsonvalue.Object(request.Previous)
	id := cmp.Or(engine.IDOf(model), engine.IDOf(previous))
	// Reads have no callbacks, and a Create has none until the function has shown an Id.
	withinCall := reads || model == nil || id == "" || request.Action == engine.Create && len(request.CallbackContext) == 0

	var event engine.Event
	try := func() (err error) {
		event, err = invoke(ctx, env, function, request, time.Until(deadline))
		return err
	}
	if withinCall {
		if err := engine.WithinCall(env, request.Token).Do(ctx, try); err != nil {
			return engine.Failure(err)
		}
	} else if err := try(); err != nil {
		model[engine.IDProperty] = id
		return interrupted(err, request, model, faults)
	}
	return event
}

// interrupted keeps an operation's Id and callback context through a fault of the relay itself.
func interrupted(err error, request engine.Request, model map[string]any, faults int) engine.Event {
	callbackContext, transient := request.CallbackContext, fault.CodeOf(err).Transient()
	if transient && faults < mostFaults {
		callbackContext[faultsKey] = faults + 1
		return engine.Event{
			OperationStatus: engine.InProgress, Message: "will try again: " + err.Error(),
			ResourceModel: model, CallbackContext: callbackContext,
			CallbackDelaySeconds: int64(retry.Backoff{Seed: request.Token, First: time.Second}.Delay(faults, err)/time.Second) + 1,
		}
	}
	event := engine.Failure(err)
	event.ResourceModel = map[string]any{engine.IDProperty: model[engine.IDProperty]}
	if transient {
		event.CallbackContext = callbackContext
	}
	return event
}

// invoke uses the oldest format that can say all of the request. A function of an earlier release
// refuses that in its own format, and is then asked again without what it would not understand.
func invoke(ctx context.Context, env engine.Env, function string, request engine.Request, left time.Duration) (engine.Event, error) {
	c := call{
		Version: 1, TypeName: request.TypeName, Action: request.Action, Token: request.Token,
		Properties: request.Properties, Previous: request.Previous,
		CallbackContext: request.CallbackContext, NextToken: request.NextToken,
		Milliseconds: (left - left/10).Milliseconds(), // the rest is for the way there and back
	}
	if !request.Action.Reads() && (request.Stack != "" || request.ExactPrevious) {
		later, began := c, time.Now()
		later.Version, later.Stack, later.ExactPrevious = 2, request.Stack, request.ExactPrevious
		if answer, err := exchange(ctx, env, function, later); err != nil || answer.Version == later.Version {
			return answer.Event, err
		}
		c.Milliseconds -= time.Since(began).Milliseconds()
	}
	answer, err := exchange(ctx, env, function, c)
	return answer.Event, err
}

func exchange(ctx context.Context, env engine.Env, function string, c call) (answer reply, _ error) {
	payload, err := json.Marshal(c)
	if err != nil {
		return reply{}, fault.New(fault.InvalidRequest, "the properties are not JSON")
	}
	config, err := env.AWS(ctx)
	if err != nil {
		return reply{}, fault.New(fault.InvalidCredentials, "calling the relay function %s: %w", function, err)
	}
	result, err := awsapi.Invoke(ctx, config, function, payload)
	if err != nil {
		return reply{}, explain(function, err)
	}

	if jsonvalue.Convert(json.RawMessage(result), &answer) == nil && answer.Version >= 1 && answer.Version <= c.Version {
		switch answer.Event.OperationStatus {
		case engine.Success, engine.Failed, engine.InProgress:
			answer.Event.Stamp = answer.Stamp
			return answer, nil
		}
	}
	return reply{}, fault.New(fault.InvalidTypeConfiguration,
		"%s did not answer as a relay function does: RelayFunctionArn must name a function that runs Outboard's bootstrap", function)
}

func explain(function string, err error) error {
	if failed, ok := errors.AsType[*awsapi.FunctionError](err); ok {
		switch {
		case failed.TimedOut():
			return fault.New(fault.NetworkFailure, "the relay function %s timed out; give it a Timeout of at least 60 seconds: %w", function, err)
		case failed.Type == "Runtime.ExitError", failed.Type == "Runtime.OutOfMemory":
			return fault.New(fault.ServiceInternalError, "the relay function %s crashed, and its log has the details: %w", function, err)
		default:
			return fault.New(fault.InternalFailure, "the relay function %s failed: %w", function, err)
		}
	}
	switch {
	case awsapi.Is(err, "ResourceNotFoundException"):
		return fault.New(fault.InvalidTypeConfiguration, "the relay function %s does not exist; correct RelayFunctionArn: %w", function, err)
	case fault.Is(err, fault.AccessDenied):
		return fmt.Errorf("the execution role needs lambda:InvokeFunction on the relay function %s: %w", function, err)
	default:
		return fmt.Errorf("calling the relay function %s: %w", function, err)
	}
}
