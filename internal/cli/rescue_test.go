package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
)

// stuckStack returns a stack whose function only logs its events, and one such request.
func stuckStack(t *testing.T, requestType string) (*customtest.Stack, customtest.Request) {
	t.Helper()
	stack := customtest.Calling(t, func(context.Context, []byte) error { return nil })
	bucket := httptest.NewServer(stack)
	t.Cleanup(bucket.Close)
	stack.Bucket = bucket.URL
	request := stack.Request(requestType, &customtest.Resource{Type: "Custom::Anything", LogicalID: "Stuck"}, "its-id", nil, nil)
	stack.Post(request)
	return stack, request
}

func TestRescueShowsTheAnswerAndSendsItOnlyWhenConfirmed(t *testing.T) {
	stack, request := stuckStack(t, "Delete")
	log := filepath.Join(t.TempDir(), "function.log")
	if err := os.WriteFile(log, []byte("START\n"+strings.ReplaceAll(jsonvalue.Text(request), `"`, "'")+"\nEND\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	shown := run(t, "rescue", log).expect(t, exitError, "Delete of Stuck (Custom::Anything) in the stack test", `"Status": "SUCCESS"`, "--yes")
	if stack.Puts(request) != 0 || strings.Contains(shown.out+shown.err, "X-Amz-Signature") {
		t.Fatalf("the answer was sent unasked, or the URL shows:\n%s", shown.out)
	}
	run(t, "rescue", log, "--yes").expect(t, exitOK, "Sent SUCCESS")
	if answer, err := stack.Await(request); err != nil || answer.Status != "SUCCESS" {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestRescueFailsACreateFromStandardInput(t *testing.T) {
	stack, request := stuckStack(t, "Create")
	runOn(t.Context(), System{In: strings.NewReader(jsonvalue.Text(request))}, "rescue", "-y", "--reason", "gave up").expect(t, exitOK, "Sent FAILED")
	if answer, err := stack.Await(request); err != nil || answer.Status != "FAILED" || answer.Reason != "gave up" {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestRescueExplainsAnExpiredURL(t *testing.T) {
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Request has expired</Message></Error>", http.StatusForbidden)
	}))
	defer bucket.Close()
	_, request := stuckStack(t, "Update")
	request["ResponseURL"] = bucket.URL + "/key"
	runOn(t.Context(), System{In: strings.NewReader(jsonvalue.Text(request))}, "rescue", "-", "-y").
		expect(t, exitError, "has expired", "continue-update-rollback --stack-name test --resources-to-skip Stuck")
}
