package sandbox

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

func TestOneAddressServesEveryVendorWithItsOwnConfiguration(t *testing.T) {
	const base = "http://127.0.0.1:1"
	box := New(resource.Catalog)
	setting := func(section, name string) string { return box.Config(base)[section].(sim.Object)[name].(string) }
	send := func(method, path, authorization, body string, status int) string {
		t.Helper()
		request, reply := httptest.NewRequestWithContext(t.Context(), method, base+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", authorization)
		request.Header.Set("Content-Type", "application/json")
		if box.ServeHTTP(reply, request); reply.Code != status {
			t.Errorf("%s %s: got %d %s, want %d", method, path, reply.Code, reply.Body, status)
		}
		return reply.Body.String()
	}
	if setting("Snyk", "BaseUrl") != base+"/snyk" || setting("Gremlin", "BaseUrl") != base+"/gremlin" {
		t.Errorf("the configuration points elsewhere: %v", box.Config(base))
	}

	const usersOwnOrg = "11111111-2222-4333-8444-555555555555"
	token, key := "token "+setting("Snyk", "Token"), "Key "+setting("Gremlin", "ApiKey")
	for snyk, gremlin := range map[string]string{"/snyk": "/gremlin", "": ""} { // The first release had no prefixes.
		send("GET", snyk+"/v1/org/"+setting("Snyk", "OrgId")+"/integrations", token, "", 200)
		send("GET", snyk+"/rest/orgs/"+usersOwnOrg+"/targets?version=2024-10-15", token, "", 200)
		send("GET", gremlin+"/v1/scenarios/drafts?teamId="+setting("Gremlin", "TeamId"), token, "", 401)
	}
	send("GET", "/gremlin/v1/org/"+setting("Snyk", "OrgId")+"/integrations", token, "", 404)
	send("POST", "/gremlin/v1/scenarios?teamId=users-own-team", key, `{"name": "Drill", "graph": {"start_id": "0", "nodes": {"0": {"type": "SynchronousStatusCheck",
		"endpointConfiguration": {"url": "u", "headers": {"A": "a-secret"}}, "evaluationConfiguration": {"okStatusCodes": ["200"]}}}}}`, 200)

	if inventory := send("GET", "/", "", "", 200); !strings.Contains(inventory, `gremlin scenario users-own-team "Drill"`) || strings.Contains(inventory, "a-secret") {
		t.Errorf("the inventory lacks the scenario or shows its header: %s", inventory)
	}
}
