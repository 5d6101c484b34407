package spectest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// witness keeps the failures that would have been the test's.
type witness struct {
	testing.TB
	failures strings.Builder
}

func (w *witness) Errorf(format string, args ...any) { fmt.Fprintf(&w.failures, format, args...) }

func TestDeparturesAreReported(t *testing.T) {
	const (
		id       = "11111111-2222-4333-8444-555555555555"
		jsonAPI  = "application/vnd.api+json"
		plain    = "application/json"
		targets  = "GET /rest/orgs/" + id + "/targets?version=2024-10-15"
		projects = "GET /rest/orgs/" + id + "/projects?version=2024-10-15"
		settings = "PUT /v1/org/o/project/p/settings"
		scenario = "PUT /v1/scenarios/s?teamId=t"
		empty    = `{"jsonapi":{"version":"1.0"},"data":[],"links":{}}`
	)
	target := func(url string) string {
		return `{"jsonapi":{"version":"1.0"},"links":{},"data":[{"type":"target","id":"` + id + `","attributes":{"display_name":"a","is_private":true,"url":` + url + `}}]}`
	}
	for name, c := range map[string]struct {
		request, body, mediaType string
		status                   int
		reply, complaint         string
	}{
		"a sound exchange":          {request: targets + "&limit=100&source_types=github,gitlab", mediaType: jsonAPI, reply: target("null")},
		"a repeated list parameter": {request: projects + "&target_id=" + id + "&target_id=" + id, mediaType: jsonAPI, reply: empty},
		"an overlapping import":     {request: "POST /v1/org/o/integrations/i/import", body: `{"target":{"owner":"a","name":"b","branch":"c"}}`, mediaType: plain, status: 201},
		"a nested setting":          {request: settings, body: `{"autoRemediationPrs":{}}`, mediaType: plain, reply: `{"autoRemediationPrs":"{}"}`},
		"a sound graph":             {request: scenario, body: `{"graph":{"nodes":{"0":{"type":"Delay","delay":5}}}}`, mediaType: plain},

		"an unknown API":           {request: "GET /v2/things", complaint: "in no specification"},
		"an unknown operation":     {request: "POST /rest/orgs/" + id + "/targets", complaint: "no such operation"},
		"no version":               {request: "GET /rest/orgs/" + id + "/targets", mediaType: jsonAPI, reply: empty, complaint: "version: it is required"},
		"an id that is no UUID":    {request: "GET /rest/orgs/acme/targets?version=2024-10-15", mediaType: jsonAPI, reply: empty, complaint: "org_id"},
		"an unknown parameter":     {request: targets + "&name=a", mediaType: jsonAPI, reply: empty, complaint: "name is not declared"},
		"a limit off its steps":    {request: projects + "&limit=15", mediaType: jsonAPI, reply: empty, complaint: "multipleOf"},
		"a list with a bad item":   {request: targets + "&source_types=github,svn", mediaType: jsonAPI, reply: empty, complaint: "svn"},
		"a repeated comma list":    {request: projects + "&types=a&types=b", mediaType: jsonAPI, reply: empty, complaint: "may not repeat"},
		"the wrong media type":     {request: targets, mediaType: plain, reply: empty, complaint: "undeclared type"},
		"an ill-typed reply":       {request: targets, mediaType: jsonAPI, reply: target("5"), complaint: "url"},
		"a reply with no body":     {request: targets, complaint: "has no body"},
		"an undeclared success":    {request: targets, status: 202, complaint: "202 is not declared"},
		"a 429 in another format":  {request: targets, status: 429, mediaType: jsonAPI, reply: `{"code":429}`, complaint: "the reply"},
		"a misspelt setting":       {request: settings, body: `{"pullRequestTests":true}`, mediaType: plain, reply: `{}`, complaint: "pullRequestTests"},
		"an import with no target": {request: "POST /v1/org/o/integrations/i/import", body: `{"target":{}}`, mediaType: plain, status: 201, complaint: "anyOf"},
		"an ill-typed node":        {request: scenario, body: `{"graph":{"nodes":{"0":{"type":"Delay","delay":"5"}}}}`, mediaType: plain, complaint: "delay"},
	} {
		t.Run(name, func(t *testing.T) {
			watcher, w := Snyk, &witness{TB: t}
			if c.request == scenario {
				watcher = Gremlin
			}
			var arrived []byte
			handler := watcher(w, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				arrived, _ = io.ReadAll(r.Body)
				w.Header().Set("Content-Type", c.mediaType)
				w.WriteHeader(cmp.Or(c.status, http.StatusOK))
				_, _ = io.WriteString(w, c.reply)
			}))
			method, address, _ := strings.Cut(c.request, " ")
			request, reply := httptest.NewRequestWithContext(t.Context(), method, address, strings.NewReader(c.body)), httptest.NewRecorder()
			request.Header.Set("Content-Type", c.mediaType)
			handler.ServeHTTP(reply, request)

			if got := w.failures.String(); (got == "") != (c.complaint == "") || !strings.Contains(got, c.complaint) {
				t.Errorf("reported %q, want %q", got, c.complaint)
			}
			if string(arrived) != c.body || reply.Body.String() != c.reply {
				t.Errorf("the traffic was changed to %q and %q", arrived, reply.Body)
			}
		})
	}
}
