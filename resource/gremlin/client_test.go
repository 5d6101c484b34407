package gremlin

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// replies answers by method and path, and with an empty list otherwise. These tests need replies
// that the simulator never gives.
type replies map[string]string

func (r replies) RoundTrip(request *http.Request) (*http.Response, error) {
	body, known := r[request.Method+" "+request.URL.Path]
	if !known {
		body = "[]"
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (r replies) client(t *testing.T) *Client {
	t.Helper()
	client, err := New(engine.Env{Transport: r}.Complete(), Config{APIKey: "key", TeamID: "team", BaseURL: "http://127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestOddGraphsAreReadWithoutGuessing(t *testing.T) {
	attack := func(strategy, words string) string {
		return `{"startId": "a", "nodes": {"a": {"type": "InfraAttack", "targetDefinition": {"target_type": "Host", "strategy": ` + strategy + `},
			"impact_definition": {"infraCommandType": "io", "infra_command_args": {"cliArgs": ` + words + `}}}}}`
	}
	for name, c := range map[string]struct{ graph, steps string }{
		"no graph":             {`null`, `[]`},
		"numbers and text":     {`{"start_id": 0, "nodes": {"0": {"type": "Delay", "delay": "7", "next": null}}}`, `[{"DelaySeconds":7}]`},
		"a loop":               {`{"start_id": "a", "nodes": {"a": {"type": "Delay", "delay": 1, "next": "a"}}}`, `[{"DelaySeconds":1},{"Unsupported":"a jump to the node a"}]`},
		"a missing node":       {`{"start_id": "a", "nodes": []}`, `[{"Unsupported":"a jump to the node a"}]`},
		"a node with no type":  {`{"start_id": "a", "nodes": {"a": {}}}`, `[{"Unsupported":"a step of the type unknown"}]`},
		"a saved status check": {`{"start_id": "a", "nodes": {"a": {"type": "SynchronousStatusCheck", "statusCheckId": "s"}}}`, `[{"Unsupported":"a status check that is defined elsewhere"}]`},
		"tags of the old kind": {attack(`{"tags": {"zone": "a"}}`, `["io"]`), `[{"Unsupported":"an attack on targets chosen by tags"}]`},
		"mixed spellings": {
			attack(`{"type": "Exact", "count": 3, "multi_select_tags": {"zoneName": ["a"]}}`, `["--length", 30, "-w", "-1"]`),
			`[{"Attack":{"Type":"io","LengthSeconds":30,"Arguments":[{"Flag":"-w","Value":"-1"}],"Target":{"Type":"Host","Tags":[{"Key":"zoneName","Value":"a"}],"Count":3}}}]`,
		},
	} {
		s, err := replies{"GET /v1/scenarios/s": `{"guid": "s", "graph": ` + c.graph + `}`}.client(t).Get(t.Context(), "s")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := jsonvalue.Text(s.Steps); got != c.steps {
			t.Errorf("%s: got %s, want %s", name, got, c.steps)
		}
	}
}

func TestSenselessRepliesAreFaults(t *testing.T) {
	client := replies{"GET /v1/scenarios/s": `{}`, "POST /v1/scenarios": `<html>Sign in</html>`}.client(t)
	_, got := client.Get(t.Context(), "s")
	made := new(Scenario)
	created := client.Create(t.Context(), made, "stamp")
	_, listed := replies{"GET /v1/scenarios": `[null]`}.client(t).List(t.Context())
	for name, err := range map[string]error{"Get": got, "Create": created, "List": listed} {
		if !fault.Is(err, fault.ServiceInternalError) {
			t.Errorf("%s: got %s (%v), want ServiceInternalError", name, fault.CodeOf(err), err)
		}
	}
	if made.ID != "" {
		t.Errorf("took %q for an id", made.ID)
	}
}
