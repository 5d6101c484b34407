package typetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

const relayARN = "arn:aws:lambda:" + testenv.Region + ":" + testenv.Account + ":function:relay"

// relaySuite has the registry's handler, which knows only the relay's ARN, call a function that
// alone has the configuration.
func relaySuite(t *testing.T, subject Subject) {
	subject.inVirtualTime(t, func(w *world) {
		function := relay.Server{
			Handler: w.Type.Handle, Env: w.env,
			Config: func(context.Context, engine.Env, string) (json.RawMessage, error) { return w.config, nil },
		}
		network := new(memnet.Network)
		lambda := testenv.AWSConfig(network.Serve(lambdaAPI(w.T, func(ctx context.Context, payload []byte) ([]byte, error) {
			return function.Serve(ctx, payload), nil
		})))
		lambda.HTTPClient = &http.Client{Transport: network}
		handler := registry.Server{
			Handler: relay.Forward(w.Type.Handle),
			Env:     engine.Env{AWS: func(context.Context) (aws.Config, error) { return lambda, nil }},
		}
		w.client = registry.Client{Invoke: handler.Invoke, Config: w.relayedConfig()}
		w.lifeCycle(viaRegistry{w}, inputSets(t)[0])
	})
}

func (w *world) relayedConfig() json.RawMessage {
	return jsonvalue.Raw(Model{w.Type.Service(): Model{"RelayFunctionArn": relayARN}})
}

// lambdaAPI answers Lambda's Invoke for the relay function.
func lambdaAPI(t *testing.T, function func(context.Context, []byte) ([]byte, error)) http.Handler {
	return http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		payload, err := io.ReadAll(request.Body)
		if err != nil || request.URL.Path != "/2015-03-31/functions/"+relayARN+"/invocations" {
			http.NotFound(reply, request)
			return
		}
		result, err := function(request.Context(), payload)
		if err != nil {
			t.Errorf("the relay function: %v", err)
		}
		_, _ = reply.Write(result) // the caller reports a broken reply
	})
}
