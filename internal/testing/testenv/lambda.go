package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
)

// FunctionName is the only name that the emulator's Invoke API answers to.
const FunctionName = "function"

// Lambda is a binary running under AWS's Lambda emulator. Its URL is an endpoint of the Invoke API,
// and Output holds the function's log.
type Lambda struct {
	server
	// The emulator crashes on overlapping invocations.
	turn sync.Mutex
}

// StartLambda runs a binary under the emulator. Its environment is AWSEnv with an endpoint that
// refuses every call, then env, whose NAME=value entries win.
func StartLambda(t testing.TB, binary string, env ...string) *Lambda {
	t.Helper()
	env = append(AWSEnv(NoAWS(t)), env...)
	return &Lambda{server: serve(t, Tool(t, "aws-lambda-rie"), env, func(port int) []string {
		return []string{
			"--runtime-interface-emulator-address", fmt.Sprintf("127.0.0.1:%d", port),
			"--runtime-api-address", fmt.Sprintf("127.0.0.1:%d", FreePort(t)),
			binary,
		}
	})}
}

// Invoke sends an event, marshalled as JSON, and returns the function's answer. If the function
// fails, that is Lambda's {"errorMessage", "errorType"} object. Calls take turns.
func (l *Lambda) Invoke(ctx context.Context, event any) (json.RawMessage, error) {
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	url := l.URL + "/2015-03-31/functions/" + FunctionName + "/invocations"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Close = true
	l.turn.Lock()
	defer l.turn.Unlock()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the emulator answered %s: %s\n%s", response.Status, answer, l.Output())
	}
	return answer, err
}
