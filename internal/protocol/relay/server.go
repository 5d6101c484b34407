package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Server carries out relayed calls.
type Server struct {
	// Handler must not relay again.
	Handler engine.Handler
	Env     engine.Env
	// Config returns the function's own configuration for one service, its references resolved.
	Config func(ctx context.Context, env engine.Env, service string) (json.RawMessage, error)
}

// Serve answers one relayed call.
func (s Server) Serve(ctx context.Context, payload []byte) []byte {
	env := s.Env
	env.Secrets = new(redact.Secrets)
	env = env.Complete()
	c, err := decode(payload)
	if err != nil {
		return encode(engine.Failure(err), min(max(c.Version, 1), version))
	}
	event := s.serve(ctx, env, c)
	event.Message = env.Secrets.Hide(event.Message)
	return encode(event, c.Version)
}

// Refuse returns the reply to a call that is not served.
func Refuse(err error) []byte { return encode(engine.Failure(err), 1) }

func encode(event engine.Event, format int) []byte {
	return []byte(jsonvalue.Text(reply{Version: format, Event: event, Stamp: event.Stamp}))
}

func (s Server) serve(ctx context.Context, env engine.Env, c call) engine.Event {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(c.Milliseconds, changeLimit.Milliseconds()))*time.Millisecond)
	defer cancel()

	request := engine.Request{
		TypeName: c.TypeName, Action: c.Action, Token: c.Token, Properties: c.Properties, Previous: c.Previous,
		CallbackContext: c.CallbackContext, NextToken: c.NextToken, Stack: c.Stack, ExactPrevious: c.ExactPrevious,
	}
	var err error
	if request.Config, err = s.configFor(ctx, env, request); err == nil {
		return s.Handler(ctx, env, request)
	}
	event := engine.Failure(err)
	// A Create under way may have made something, which its rollback must be able to find.
	if model, _ := jsonvalue.Object(c.Properties); len(c.CallbackContext) > 0 && engine.IDOf(model) != "" {
		event.ResourceModel = map[string]any{engine.IDProperty: engine.IDOf(model)}
		if fault.CodeOf(err).Transient() {
			event.CallbackContext = c.CallbackContext
		}
	}
	return event
}

func (s Server) configFor(ctx context.Context, env engine.Env, request engine.Request) (_ json.RawMessage, err error) {
	// The caller must hear why a secret is out of reach, rather than time out.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-answerTime))
	defer cancel()
	if request.Config, err = s.Config(ctx, env, serviceOf(request.TypeName)); err != nil {
		return nil, err
	}
	if function, err := FunctionFor(request.TypeName, request.Config); function != "" || err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration,
			"the relay function's own configuration has %s.RelayFunctionArn, and a call is relayed only once: put the real settings there",
			serviceOf(request.TypeName))
	}
	return request.Config, nil
}

func decode(payload []byte) (call, error) {
	var c call
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&c)
	switch {
	case c.Version < 1 || c.Version > version:
		return c, fault.New(fault.InternalFailure,
			"the relay function reads format %d and the call has format %d: deploy the same release to both", version, c.Version)
	case err != nil:
		return c, fault.New(fault.InvalidRequest, "the relayed call is malformed (it can bring no configuration): %w", err)
	}
	return c, nil
}
