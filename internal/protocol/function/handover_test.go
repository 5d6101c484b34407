package function

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
)

// The vendor is down until the function has invoked itself. The second run is in another process and
// there is no table, so all that it knows of the first is in the payload.
func TestTheShippedBinaryInvokesItselfNearItsDeadline(t *testing.T) {
	var down, handedOver atomic.Bool
	box := sandbox.New(resource.Catalog)
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() && !handedOver.Load() {
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
			return
		}
		box.ServeHTTP(w, r)
	}))
	defer vendor.Close()

	var stack *customtest.Stack
	lambdaAPI := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The emulator tells its function that it has this ARN.
		const path = "/2015-03-31/functions/arn:aws:lambda:" + testenv.Region + ":012345678912:function:test_function/invocations"
		payload, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != path || r.Header.Get("X-Amz-Invocation-Type") != "Event" || !strings.Contains(string(payload), `"hops":1`) {
			t.Errorf("the function sent %s to %s with the headers %v (%v)", payload, r.URL.Path, r.Header, err)
		}
		handedOver.Store(true)
		if err := stack.Queue(r.Context(), customtest.FunctionARN, payload); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	defer lambdaAPI.Close()

	config := "OUTBOARD_CONFIG=" + jsonvalue.Text(box.Config(vendor.URL))
	patient := testenv.StartLambda(t, testenv.Bootstrap(t), config)
	hurried := testenv.StartLambda(t, testenv.Bootstrap(t), config,
		"AWS_LAMBDA_FUNCTION_TIMEOUT=10", "AWS_ENDPOINT_URL=http://"+lambdaAPI.Listener.Addr().String())
	stack = customtest.Calling(t, func(ctx context.Context, payload []byte) error {
		process := patient
		if down.Load() && !handedOver.Load() {
			process = hurried
		}
		if result, err := process.Invoke(ctx, json.RawMessage(payload)); string(result) != "null" {
			t.Errorf("the function gave %s, %v", result, err)
		}
		return nil
	})
	lambdaAPI.Start()
	bucket := httptest.NewServer(stack)
	defer bucket.Close()
	stack.Bucket = bucket.URL

	before := len(box.Inventory())
	scenario := &customtest.Resource{Type: "Custom::GremlinScenario", LogicalID: "Scenario"}
	if err := stack.Create(scenario, drill()); err != nil {
		t.Fatal(err)
	}
	down.Store(true)
	request := stack.Request("Delete", scenario, scenario.ID, drill(), nil)
	if err := stack.Send(request).Err(); err != nil {
		t.Fatal(err)
	}
	if stack.Settle(); stack.Invocations() != 3 || stack.Puts(request) != 1 || len(box.Inventory()) != before {
		t.Errorf("after %d runs and %d answers the vendor holds %q", stack.Invocations(), stack.Puts(request), box.Inventory())
	}
}

func drill() object {
	return object{
		"Name":  "drill",
		"Steps": []any{object{"Attack": object{"Type": "shutdown", "Target": object{"Type": "Host", "Tags": []any{}, "Count": 1}}}},
	}
}
