package registry

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Server answers CloudFormation's events.
type Server struct {
	Handler engine.Handler
	// Env is the base of every call's. A request's own credentials and log group take precedence,
	// and last only for that call: they expire, and the next request may be another account's.
	Env engine.Env
}

// Serve answers one event. It reports every failure in the answer, where the stack's owner sees it.
func (s Server) Serve(ctx context.Context, payload []byte) []byte {
	var r request
	if err := jsonvalue.Convert(json.RawMessage(payload), &r); err != nil {
		return Encode(engine.Failure(fault.New(fault.InvalidRequest, "this is not a CloudFormation registry event: %w", err)))
	}

	env := s.Env
	if env.Secrets == nil {
		env.Secrets = new(redact.Secrets)
	}
	if caller := r.Data.Caller; caller.given() {
		config := caller.config(r.Region, env)
		env.AWS = func(context.Context) (aws.Config, error) { return config, nil }
	}
	if provider := r.Data.Provider; provider.given() && r.Data.LogGroup != "" {
		log := new(batch)
		env.Log = slog.New(slog.NewJSONHandler(log, nil)).With("stack", r.StackID, "resource", r.Data.LogicalID)
		defer func(ctx context.Context) {
			err := log.deliver(ctx, provider.config(r.Region, env), r.Data.LogGroup, streamName(r))
			if err != nil && s.Env.Log != nil {
				env.Secrets.Logger(s.Env.Log).Warn("the provider's log was not delivered", "error", err)
			}
		}(ctx)
		var cancel context.CancelFunc
		ctx, cancel = leavingTimeToLog(ctx)
		defer cancel()
	}
	return Encode(s.handle(ctx, env.Complete(), r))
}

func (s Server) handle(ctx context.Context, env engine.Env, r request) (event engine.Event) {
	defer func() {
		if panicked := recover(); panicked != nil {
			event = engine.Failure(engine.Panicked(env, panicked))
		}
	}()
	return s.Handler(ctx, env, engine.Request{
		TypeName:        r.ResourceType,
		Action:          r.Action,
		Token:           r.BearerToken,
		Stack:           r.StackID,
		Properties:      r.Data.Properties,
		Previous:        r.Data.Previous,
		Config:          r.Data.Config,
		CallbackContext: r.CallbackContext,
		NextToken:       r.NextToken,
	})
}

func (c *credentials) config(region string, env engine.Env) aws.Config {
	env.Secrets.Add(c.SecretAccessKey, c.SessionToken)
	config := awsapi.FromCredentials(region, c.AccessKeyID, c.SecretAccessKey, c.SessionToken)
	if env.Transport != nil {
		config.HTTPClient = &http.Client{Transport: env.Transport}
	}
	return config
}
