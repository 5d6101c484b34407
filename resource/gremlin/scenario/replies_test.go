package scenario

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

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

func (r replies) handle(t *testing.T, action engine.Action, properties string) (event engine.Event) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		event = Type.Handle(t.Context(), engine.Env{Transport: r}, engine.Request{
			Action: action, Properties: []byte(properties), Config: []byte(`{"Gremlin": {"ApiKey": "key", "TeamId": "team", "BaseUrl": "http://127.0.0.1"}}`),
		})
	})
	return event
}

const scenarioS = `{"Id": "gremlin-scenario:v1:team:s"}`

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
		event := replies{"GET /v1/scenarios/s": `{"guid": "s", "graph": ` + c.graph + `}`}.handle(t, engine.Read, scenarioS)
		var s Model
		if err := cmp.Or(engine.ErrorOf(event), jsonvalue.Convert(event.ResourceModel, &s)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := jsonvalue.Text(s.Steps); got != c.steps {
			t.Errorf("%s: got %s, want %s", name, got, c.steps)
		}
	}
}

func TestSenselessRepliesAreFaults(t *testing.T) {
	for name, event := range map[string]engine.Event{
		"Read":   replies{"GET /v1/scenarios/s": `{}`}.handle(t, engine.Read, scenarioS),
		"Create": replies{"POST /v1/scenarios": `<html>Sign in</html>`}.handle(t, engine.Create, `{"Name": "n", "Steps": [{"DelaySeconds": 1}]}`),
		"List":   replies{"GET /v1/scenarios": `[null]`}.handle(t, engine.List, ""),
	} {
		if event.HandlerErrorCode != fault.ServiceInternalError || event.ResourceModel != nil {
			t.Errorf("%s: got %+v, want ServiceInternalError and no Id", name, event)
		}
	}
}
