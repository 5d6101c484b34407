// Package resource binds the Go plugin's generated entry point, cmd/main.go, to the engine.
// Outboard ships cmd/bootstrap instead, because the plugin's starter drops unknown properties,
// returns every value as a string, and hides the request's token and deadline.
package resource

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
	target "github.com/outboard-cfn/outboard/resource/snyk/coderepositorytarget"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// The handlers that cmd/main.go calls.
var (
	Create = bind(engine.Create)
	Read   = bind(engine.Read)
	Update = bind(engine.Update)
	Delete = bind(engine.Delete)
	List   = bind(engine.List)
)

// tokenKey holds, in the callback context, a token that stands in for the hidden one.
const tokenKey = "pluginToken"

// bind passes over the models that it is given: their omitempty would lose empty lists, which the
// type's own copy of the model keeps.
func bind(action engine.Action) func(handler.Request, *Model, *Model) (handler.ProgressEvent, error) {
	return func(r handler.Request, _, _ *Model) (handler.ProgressEvent, error) {
		var desired, previous target.Model
		if err := errors.Join(r.Unmarshal(&desired), r.UnmarshalPrevious(&previous)); err != nil {
			return progressEvent(engine.Failure(fault.New(fault.InvalidRequest, "%w", err)))
		}
		// The engine says how to set a configuration that is missing or unreadable.
		config, _ := Configuration(r)
		token, resumed := r.CallbackContext[tokenKey].(string)
		if !resumed {
			token = rand.Text()
		}
		delete(r.CallbackContext, tokenKey)

		env := engine.Env{Log: slog.Default(), AWS: func(context.Context) (aws.Config, error) {
			caller, err := r.Session.Config.Credentials.Get()
			return awsapi.FromCredentials(r.RequestContext.Region, caller.AccessKeyID, caller.SecretAccessKey, caller.SessionToken), err
		}}
		event := relay.Forward(target.Type.Handle)(context.Background(), env, engine.Request{
			TypeName:        target.Type.Name(),
			Action:          action,
			Token:           token,
			Stack:           r.RequestContext.StackID,
			Properties:      jsonvalue.Raw(desired),
			Previous:        jsonvalue.Raw(previous),
			Config:          jsonvalue.Raw(config),
			CallbackContext: r.CallbackContext,
			NextToken:       r.RequestContext.NextToken,
		})
		if event.CallbackContext != nil {
			event.CallbackContext[tokenKey] = token
		}
		return progressEvent(event)
	}
}

func progressEvent(event engine.Event) (converted handler.ProgressEvent, err error) {
	err = jsonvalue.Convert(event, &converted)
	return converted, err
}
