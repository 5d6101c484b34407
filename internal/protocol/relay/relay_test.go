package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const relayed = `{"Db": {"RelayFunctionArn": "arn:aws:lambda:us-east-1:123456789012:function:relay", "Password": "stays-here"}}`

// lambda is the Invoke API, in memory.
type lambda func(ctx context.Context, payload []byte) *http.Response

func (l lambda) Do(r *http.Request) (*http.Response, error) {
	payload, _ := io.ReadAll(r.Body)
	reply := l(r.Context(), payload)
	return reply, r.Context().Err()
}

func respond(status int, header, value, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{header: {value}}, Body: io.NopCloser(strings.NewReader(body))}
}

func result(body string) *http.Response { return respond(http.StatusOK, "", "", body) }

func (l lambda) call(ctx context.Context, request engine.Request) engine.Event {
	config := awsapi.FromCredentials("us-east-1", "id", "key", "")
	config.HTTPClient = l
	request.TypeName = "Acme::Db::User"
	if request.Config == nil {
		request.Config = json.RawMessage(relayed)
	}
	local := func(context.Context, engine.Env, engine.Request) engine.Event { return engine.Event{Message: "local"} }
	return Forward(local)(ctx, engine.Env{AWS: func(context.Context) (aws.Config, error) { return config, nil }}, request)
}

func serverWith(config string, handler engine.Handler) Server {
	return Server{Handler: handler, Config: func(context.Context, engine.Env, string) (json.RawMessage, error) {
		return json.RawMessage(config), nil
	}}
}

func TestVersion1OnTheWire(t *testing.T) {
	const wantCall = `{"OutboardRelay":1,"TypeName":"Acme::Db::User","Action":"UPDATE","Token":"t","Properties":{"Id":"i","N":12345678901234567890},` +
		`"Previous":{"L":[]},"CallbackContext":{"v":1},"NextToken":"n","Milliseconds":45000}`
	const wantReply = `{"OutboardRelay":1,"Event":{"status":"SUCCESS","resourceModel":{"N":12345678901234567890},"resourceModels":[]}}`
	request := engine.Request{
		TypeName: "Acme::Db::User", Action: engine.Update, Token: "t", NextToken: "n", CallbackContext: map[string]any{"v": json.Number("1")},
		Properties: json.RawMessage(`{"Id":"i","N":12345678901234567890}`), Previous: json.RawMessage(`{"L":[]}`),
	}
	event := engine.Event{OperationStatus: engine.Success, ResourceModel: map[string]any{"N": json.Number("12345678901234567890")}, ResourceModels: []map[string]any{}}
	synctest.Test(t, func(t *testing.T) {
		server := serverWith(`{"Db": "own"}`, func(ctx context.Context, _ engine.Env, got engine.Request) engine.Event {
			want := request
			want.Config = json.RawMessage(`{"Db": "own"}`)
			if deadline, _ := ctx.Deadline(); !cmp.Equal(want, got) || time.Until(deadline) != 45*time.Second {
				t.Errorf("%s to go, and the request differs:\n%s", time.Until(deadline), cmp.Diff(want, got))
			}
			return event
		})
		got := lambda(func(ctx context.Context, payload []byte) *http.Response {
			reply := string(server.Serve(ctx, payload))
			if string(payload) != wantCall || reply != wantReply {
				t.Errorf("got\n%s\n%s", payload, reply)
			}
			return result(reply)
		}).call(t.Context(), request)
		if diff := cmp.Diff(event, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOnlyTheTypesOwnSectionDecides(t *testing.T) {
	for config, want := range map[string]string{
		`{"Db": {}, "Other": {"RelayFunctionArn": "arn:aws:lambda:us-east-1:1:function:f"}}`: "local",
		`[`:                                     "local",
		`{"Db": {"RelayFunctionArn": "relay"}}`: `Db.RelayFunctionArn: "relay" is not the ARN of a Lambda function`,
	} {
		if got := lambda(nil).call(t.Context(), engine.Request{Config: json.RawMessage(config)}); got.Message != want {
			t.Errorf("%s: %q", config, got.Message)
		}
	}
}

func TestFaultsOfTheRelay(t *testing.T) {
	refusal := func(status int, name string) lambda {
		return func(context.Context, []byte) *http.Response { return respond(status, "X-Amzn-Errortype", name, "{}") }
	}
	failure := func(body string) lambda {
		return func(context.Context, []byte) *http.Response {
			return respond(200, "X-Amz-Function-Error", "Unhandled", body)
		}
	}
	for name, c := range map[string]struct {
		api  lambda
		code fault.Code
	}{
		"throttled":    {refusal(429, "TooManyRequestsException"), fault.Throttling},
		"missing":      {refusal(404, "ResourceNotFoundException"), fault.InvalidTypeConfiguration},
		"denied":       {refusal(403, "AccessDeniedException"), fault.AccessDenied},
		"waking up":    {refusal(502, "ResourceNotReadyException"), fault.ServiceInternalError},
		"timed out":    {failure(`{"errorMessage": "2026-12-01T10:00:00Z 1 Task timed out after 3.00 seconds"}`), fault.NetworkFailure},
		"crashed":      {failure(`{"errorType": "Runtime.ExitError", "errorMessage": "exit status 2"}`), fault.ServiceInternalError},
		"other code":   {failure(`{"errorType": "KeyError", "errorMessage": "RequestType"}`), fault.InternalFailure},
		"other result": {func(context.Context, []byte) *http.Response { return result(`{"status": "SUCCESS"}`) }, fault.InvalidTypeConfiguration},
		"silent":       {func(ctx context.Context, _ []byte) *http.Response { <-ctx.Done(); return nil }, fault.NetworkFailure},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for action, limit := range map[engine.Action]time.Duration{engine.Read: 30 * time.Second, engine.Create: time.Minute} {
					began := time.Now()
					event := c.api.call(t.Context(), engine.Request{Action: action, Properties: json.RawMessage(`{"Id": "i"}`)})
					if !fault.Is(engine.ErrorOf(event), c.code) || event.ResourceModel != nil || time.Since(began) >= limit {
						t.Errorf("%s: %+v after %s", action, event, time.Since(began))
					}
				}

				// A Create under way is called back a bounded number of times, and then fails with its Id alone.
				request := engine.Request{Action: engine.Create, Properties: json.RawMessage(`{"Id":"i","Password":"p"}`), CallbackContext: map[string]any{"v": 1}}
				event, callbacks := c.api.call(t.Context(), request), 0
				for ; event.OperationStatus == engine.InProgress && callbacks < 100; callbacks++ {
					if event.CallbackDelaySeconds < 1 || event.CallbackContext["v"] != 1 || jsonvalue.Text(event.ResourceModel) != string(request.Properties) {
						t.Fatalf("got %+v", event)
					}
					request.CallbackContext = event.CallbackContext
					event = c.api.call(t.Context(), request)
				}
				if !fault.Is(engine.ErrorOf(event), c.code) || jsonvalue.Text(event.ResourceModel) != `{"Id":"i"}` || (callbacks > 0) != c.code.Transient() {
					t.Errorf("%+v after %d callbacks", event, callbacks)
				}
			})
		})
	}
}

func TestACallbackWaitsAsLongAsLambdaAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		event := lambda(func(context.Context, []byte) *http.Response {
			return respond(http.StatusTooManyRequests, "Retry-After", "40", "{}")
		}).call(t.Context(), engine.Request{Action: engine.Delete, Properties: json.RawMessage(`{"Id": "i"}`)})
		if event.OperationStatus != engine.InProgress || event.CallbackDelaySeconds < 40 {
			t.Errorf("got %+v", event)
		}
	})
}

func TestTheFunctionNeverSeesTheRelaysCount(t *testing.T) {
	event := lambda(func(_ context.Context, payload []byte) *http.Response {
		if strings.Contains(string(payload), "CallbackContext") {
			t.Errorf("a first call looks like a callback: %s", payload)
		}
		return result(`{"OutboardRelay": 1, "Event": {"status": "FAILED", "errorCode": "NotFound"}}`)
	}).call(t.Context(), engine.Request{Action: engine.Delete, Properties: json.RawMessage(`{"Id": "i"}`), CallbackContext: map[string]any{"relayFaultsV1": 3}})
	if !fault.Is(engine.ErrorOf(event), fault.NotFound) {
		t.Errorf("got %+v", event)
	}
}

func TestTheServerRefuses(t *testing.T) {
	const head = `{"OutboardRelay": 1, "TypeName": "Acme::Db::User", "Milliseconds": 9000`
	for payload, want := range map[string]string{
		head + `, "Config": {"Db": {}}}`: "it can bring no configuration",
		`{"OutboardRelay": 3, "New": 1}`: "deploy the same release",
		head + `}`:                       "relayed only once",
		head + `, "Properties": {"Id": "made"}, "CallbackContext": {"v": 1}}`: `"resourceModel":{"Id":"made"}`,
	} {
		if got := string(serverWith(relayed, nil).Serve(t.Context(), []byte(payload))); !strings.Contains(got, "FAILED") || !strings.Contains(got, want) {
			t.Errorf("%s: %s", payload, got)
		}
	}
}

func TestVersion2CarriesTheStackAndTheStamp(t *testing.T) {
	const (
		later   = `{"OutboardRelay":2,"TypeName":"Acme::Db::User","Action":"UPDATE","Milliseconds":45000,"Stack":"a","ExactPrevious":true}`
		earlier = `{"OutboardRelay":1,"TypeName":"Acme::Db::User","Action":"UPDATE","Milliseconds":45000}`
		// The first release's answer to the later call.
		refusal = `{"OutboardRelay":1,"Event":{"status":"FAILED","errorCode":"InternalFailure",` +
			`"message":"the relay function reads format 1 and the call has format 2: deploy the same release to both"}}`
	)
	for upgraded, want := range map[bool][]string{true: {later, "a true"}, false: {later, earlier, " false"}} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			server := serverWith(`{}`, func(_ context.Context, _ engine.Env, r engine.Request) engine.Event {
				got = append(got, fmt.Sprint(r.Stack, " ", r.ExactPrevious))
				return engine.Event{OperationStatus: engine.Success, Stamp: "a stamp"}
			})
			event := lambda(func(ctx context.Context, payload []byte) *http.Response {
				if got = append(got, string(payload)); !upgraded && string(payload) == later {
					return result(refusal)
				}
				return result(string(server.Serve(ctx, payload)))
			}).call(t.Context(), engine.Request{Action: engine.Update, Stack: "a", ExactPrevious: true})
			if diff := cmp.Diff(want, got); diff != "" || event.Stamp != "a stamp" {
				t.Errorf("%+v\n%s", event, diff)
			}
		})
	}
}
