package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func event(keyID string) []byte {
	return fmt.Appendf(nil, `{"action": "UPDATE", "resourceType": "MyOrg::Shop::Widget", "resourceTypeVersion": "00000001",
	  "bearerToken": "token", "region": "us-east-1", "awsAccountId": "123456789012", "nextToken": null,
	  "stackId": "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/1a2b", "callbackContext": {"v": 1},
	  "requestData": {"logicalResourceId": "Bolt", "resourceProperties": {"Size": "2"}, "previousResourceProperties": {"Size": 1},
	    "typeConfiguration": {"Shop": {}}, "providerLogGroupName": "widget-logs", "systemTags": null,
	    "callerCredentials": {"accessKeyId": "caller-%[1]s", "secretAccessKey": "caller-secret", "sessionToken": "caller-session"},
	    "providerCredentials": {"accessKeyId": "provider-%[1]s", "secretAccessKey": "provider-secret", "sessionToken": "provider-session"}}}`, keyID)
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func logging(_ context.Context, env engine.Env, _ engine.Request) engine.Event {
	env.Log.Info("first", "error", "refused caller-secret")
	env.Log.Info("second")
	return engine.Event{OperationStatus: engine.Success}
}

func TestServeGivesEachCallItsOwnCredentials(t *testing.T) {
	var signers, callers []string
	server := Server{
		Env: engine.Env{Transport: transport(func(r *http.Request) (*http.Response, error) {
			_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
			signers = append(signers, r.Header.Get("X-Amz-Target")+" "+strings.Split(credential, "/")[0])
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
		})},
		Handler: func(ctx context.Context, env engine.Env, request engine.Request) engine.Event {
			want := engine.Request{
				TypeName: "MyOrg::Shop::Widget", Action: engine.Update, Token: "token", CallbackContext: map[string]any{"v": json.Number("1")},
				Stack:      "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/1a2b",
				Properties: []byte(`{"Size":"2"}`), Previous: []byte(`{"Size":1}`), Config: []byte(`{"Shop":{}}`),
			}
			if diff := cmp.Diff(want, request); diff != "" {
				t.Errorf("request (-want +got):\n%s", diff)
			}
			config, _ := env.AWS(ctx)
			credentials, _ := config.Credentials.Retrieve(ctx)
			callers = append(callers, credentials.AccessKeyID)
			return logging(ctx, env, request)
		},
	}
	server.Serve(t.Context(), event("A"))
	server.Serve(t.Context(), event("B"))
	want := []string{"caller-A", "caller-B", "Logs_20140328.PutLogEvents provider-A", "Logs_20140328.PutLogEvents provider-B"}
	if diff := cmp.Diff(want, append(callers, signers...)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLogsReachAGroupThatDoesNotExistYet(t *testing.T) {
	moto := testenv.StartMoto(t)
	t.Setenv("AWS_ENDPOINT_URL", moto.URL)
	logged := new(cloudwatchlogs.GetLogEventsOutput)
	// Delivery has a short time limit, which moto's first, slow calls can miss.
	for try := 0; len(logged.Events) == 0 && try < 20; try++ {
		Server{Handler: logging}.Serve(t.Context(), event("A"))
		input := &cloudwatchlogs.GetLogEventsInput{LogGroupName: new("widget-logs"), LogStreamName: new("shop/1a2b/Bolt")}
		if output, err := cloudwatchlogs.NewFromConfig(moto.Config()).GetLogEvents(t.Context(), input); err == nil {
			logged = output
		}
	}
	var record struct{ Msg, Error, Resource string }
	if len(logged.Events) < 2 || json.Unmarshal([]byte(*logged.Events[0].Message), &record) != nil {
		t.Fatalf("logged %v", logged)
	}
	if record.Msg != "first" || record.Error != "refused ****" || record.Resource != "Bolt" {
		t.Errorf("logged %+v", record)
	}
}

func TestAHungLogServiceNeitherFailsNorStallsACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := Server{Handler: logging, Env: engine.Env{Transport: transport(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})}}
		began := time.Now()
		if got := string(server.Serve(t.Context(), event("A"))); got != `{"status":"SUCCESS"}` || time.Since(began) != deliveryTime {
			t.Errorf("answered %s after %s", got, time.Since(began))
		}
	})
}

func TestABatchStaysSmallAndKeepsItsLastRecord(t *testing.T) {
	var b batch
	for i := range 500 {
		_, _ = fmt.Fprint(&b, i, strings.Repeat("é", 10000))
	}
	if text, _ := json.Marshal(b.events); len(text) > 1<<20 || !strings.HasPrefix(*b.events[len(b.events)-1].Message, "499") {
		t.Errorf("the batch has %d bytes in %d records", len(text), len(b.events))
	}
}

func TestServeAnswersPanicsAndNonsense(t *testing.T) {
	server := Server{Handler: func(context.Context, engine.Env, engine.Request) engine.Event { panic("oops") }}
	for payload, want := range map[string]fault.Code{`{}`: fault.InternalFailure, `[`: fault.InvalidRequest, `{"action": 1}`: fault.InvalidRequest} {
		if event, err := Decode(server.Serve(t.Context(), []byte(payload))); err != nil || !fault.Is(engine.ErrorOf(event), want) {
			t.Errorf("%s: got %+v, %v; want %s", payload, event, err, want)
		}
	}
}

func TestEncodeKeepsAnEmptyList(t *testing.T) {
	if got := string(Encode(engine.Event{OperationStatus: engine.Success, ResourceModels: []map[string]any{}})); got != `{"status":"SUCCESS","resourceModels":[]}` {
		t.Errorf("got %s", got)
	}
}

func TestClientCallsBackAndRetriesAsAStackDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := []string{
			"",
			`{"status": "IN_PROGRESS", "callbackDelaySeconds": 7, "callbackContext": {"v": 1}, "resourceModel": {"Id": "a", "Size": 2}}`,
			`{"status": "FAILED", "errorCode": "Throttling"}`,
			`{"status": "FAILED", "errorCode": "NetworkFailure"}`,
		}
		var sent []string
		began := time.Now()
		client := Client{Retries: 2, Invoke: func(_ context.Context, payload []byte) ([]byte, error) {
			var r request
			_ = json.Unmarshal(payload, &r)
			sent = append(sent, fmt.Sprintf("%s %s %s %v", time.Since(began), r.BearerToken, r.Data.Properties, r.CallbackContext))
			if answer := answers[len(sent)-1]; answer != "" {
				return []byte(answer), nil
			}
			return nil, errors.New("the handler died")
		}}
		op := &Operation{Action: engine.Create, Token: "t", Properties: map[string]any{"Size": 2}}
		event, err := client.Run(t.Context(), op, nil)
		want := []string{
			`0s t {"Size":"2"} map[]`, `5s t {"Size":"2"} map[]`,
			`12s t {"Id":"a","Size":"2"} map[v:1]`, `17s t {"Id":"a","Size":"2"} map[v:1]`,
		}
		if diff := cmp.Diff(want, sent); diff != "" || err != nil || event.HandlerErrorCode != "NetworkFailure" || op.ID != "a" {
			t.Errorf("ended with %+v, %v, Id %q; sent (-want +got):\n%s", event, err, op.ID, diff)
		}
	})
}
