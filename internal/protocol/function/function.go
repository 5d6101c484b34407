// Package function is the Lambda function behind every protocol: it reads its settings, tells the
// kinds of event apart and refuses those that it is not meant to serve.
package function

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Function is a lambda.Handler.
type Function struct {
	settings Settings
	registry registry.Server
	relay    relay.Server
	custom   *custom.Server
}

// New returns the function that serves catalog, and extras as custom resources.
func New(settings Settings, log *slog.Logger, catalog engine.Catalog, extras ...custom.Type) *Function {
	// A registry event brings its own credentials, and never gets the function's.
	own := engine.Env{Log: log, AWS: awsapi.FromEnvironment}
	config := configuration{settings.Config, catalog}
	f := &Function{
		settings: settings,
		registry: registry.Server{Handler: relay.Forward(catalog.Handle), Env: engine.Env{Log: log}},
		relay:    relay.Server{Handler: catalog.Handle, Env: own, Config: config.section},
		custom: &custom.Server{
			Catalog: catalog, Handler: relay.Forward(catalog.Handle), Extras: extras,
			Env: own, Config: config.section, Invoke: invokeLater,
			AllowedReferences: settings.AllowedReferences, ResponseHosts: settings.ResponseHosts,
		},
	}
	switch {
	case settings.Install.Org != "":
		f.custom.Catalog, f.custom.Extras, f.custom.Config = nil, installer{settings.Install, config}.types(), noConfig
	case settings.OnlyRelay:
		f.custom.Catalog, f.custom.Extras = nil, nil
	}
	if settings.LedgerTable != "" {
		f.custom.Ledger = custom.Table{Name: settings.LedgerTable, AWS: awsapi.FromEnvironment}
	}
	return f
}

// Start serves this process's invocations, with the settings in its environment. It never returns.
func Start(catalog engine.Catalog, extras ...custom.Type) {
	lambda.Start(New(ReadSettings(os.LookupEnv), slog.New(slog.NewJSONHandler(os.Stderr, nil)), catalog, extras...))
}

// Invoke answers one event.
func (f *Function) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(payload, &members) // the registry protocol explains what is no object

	switch {
	case members["ResponseURL"] != nil || members["Records"] != nil:
		var self string
		if invocation, ok := lambdacontext.FromContext(ctx); ok {
			self = invocation.InvokedFunctionArn
		}
		return []byte("null"), f.custom.Serve(ctx, self, payload)

	case members[relay.Marker] != nil && f.settings.ServeRelay:
		return f.relay.Serve(ctx, payload), nil

	case members[relay.Marker] != nil:
		return relay.Refuse(fault.New(fault.AccessDenied,
			"the relay function does not serve relayed calls: set its %s variable to true", serveRelayVariable)), nil

	case f.settings.usersOwn():
		// A registry event brings configuration, which could aim the function at any host in its network.
		return registry.Encode(engine.Failure(fault.New(fault.AccessDenied,
			"this function has its own configuration (%s), so it serves no registry events", configVariable))), nil

	default:
		return f.registry.Serve(ctx, payload), nil
	}
}

func noConfig(context.Context, engine.Env, string) (json.RawMessage, error) { return nil, nil }

func invokeLater(ctx context.Context, function string, payload []byte) error {
	config, err := awsapi.FromEnvironment(ctx)
	if err != nil {
		return err
	}
	return awsapi.InvokeLater(ctx, config, function, payload)
}
