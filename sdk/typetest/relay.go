package typetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

const relayARN = "arn:aws:lambda:" + testenv.Region + ":" + testenv.Account + ":function:relay"

// relaySuite runs the shipped binary at both ends: as the registry's handler, which knows only the
// relay's ARN, and as the user's function, which alone has the configuration.
func relaySuite(t *testing.T, subject Subject) {
	w := subject.onLoopback(t)
	relay := testenv.StartLambda(t, testenv.Bootstrap(t), "OUTBOARD_CONFIG="+string(w.config), "OUTBOARD_SERVE_RELAY=true")
	// The emulator knows its function by one fixed name, not by an ARN.
	lambdaAPI := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		payload, err := io.ReadAll(request.Body)
		if err != nil || request.URL.Path != "/2015-03-31/functions/"+relayARN+"/invocations" {
			http.NotFound(reply, request)
			return
		}
		result, err := relay.Invoke(request.Context(), json.RawMessage(payload))
		if err != nil {
			t.Errorf("the relay function: %v", err)
		}
		_, _ = reply.Write(result) // the caller reports a broken reply
	}))
	t.Cleanup(lambdaAPI.Close)
	handler := testenv.StartLambda(t, testenv.Bootstrap(t), "AWS_ENDPOINT_URL="+lambdaAPI.URL)

	w.client.Config = jsonvalue.Raw(Model{w.Type.Service(): Model{"RelayFunctionArn": relayARN}})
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
