package typetest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// contractSuite has AWS's own contract tests drive the shipped binary through every set of inputs.
func contractSuite(t *testing.T, subject Subject) {
	w := subject.onLoopback(t)
	before := w.inventory()
	testenv.ContractTest(t, testenv.Project(t, subject.Type.Name()), testenv.Bootstrap(t), w.config)
	w.expectInventory("after the contract tests", before)
}

// customBinarySuite runs the shipped binary as a custom resource function.
func customBinarySuite(t *testing.T, subject Subject) {
	first := inputSets(t)[0]
	w := subject.onLoopback(t)
	function := testenv.StartLambda(t, testenv.Bootstrap(t), "OUTBOARD_CONFIG="+string(w.config))
	stack := customtest.Calling(t, func(ctx context.Context, payload []byte) error {
		result, err := function.Invoke(ctx, json.RawMessage(payload))
		if err == nil && string(result) != "null" {
			err = errors.New(string(result))
		}
		if err != nil {
			t.Errorf("the function failed: %v", err)
		}
		return err
	})
	bucket := httptest.NewServer(stack)
	t.Cleanup(bucket.Close)
	stack.Bucket = bucket.URL
	w.lifeCycle(viaCustom{w, stack}, first)
	stack.Settle()
	if leaks(function.Output(), append(w.secrets(first.create, first.update), "X-Amz-Signature")) {
		t.Errorf("a secret or a response URL shows in the function's log:\n%s", function.Output())
	}
}

// relayBinarySuite runs the shipped binary at both ends: as the registry's handler, which knows only the
// relay's ARN, and as the user's function, which alone has the configuration.
func relayBinarySuite(t *testing.T, subject Subject) {
	w := subject.onLoopback(t)
	relay := testenv.StartLambda(t, testenv.Bootstrap(t), "OUTBOARD_CONFIG="+string(w.config), "OUTBOARD_SERVE_RELAY=true")
	// The emulator knows its function by one fixed name, not by an ARN.
	api := httptest.NewServer(lambdaAPI(t, func(ctx context.Context, payload []byte) ([]byte, error) {
		return relay.Invoke(ctx, json.RawMessage(payload))
	}))
	t.Cleanup(api.Close)
	handler := testenv.StartLambda(t, testenv.Bootstrap(t), "AWS_ENDPOINT_URL="+api.URL)

	w.client.Config = w.relayedConfig()
	w.client.Invoke = func(ctx context.Context, payload []byte) ([]byte, error) {
		event, err := jsonvalue.Object(payload)
		if err != nil {
			return nil, err
		}
		event["region"] = testenv.Region
		event["requestData"].(Model)["callerCredentials"] = Model{
			"accessKeyId": "execution-role", "secretAccessKey": "execution-role-secret", "sessionToken": "execution-role-token",
		}
		return handler.Invoke(ctx, event)
	}
	first := inputSets(t)[0]
	w.lifeCycle(viaRegistry{w}, first)
	if logs := handler.Output() + relay.Output(); leaks(logs, w.secrets(first.create, first.update)) {
		t.Errorf("a secret shows in a function's log:\n%s", logs)
	}
}
