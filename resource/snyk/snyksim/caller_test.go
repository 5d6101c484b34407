package snyksim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// caller sends requests to a simulator, in virtual time.
type caller struct {
	t *testing.T
	*Server
	front         http.Handler
	authorization string
	// transcript holds every reply.
	transcript strings.Builder
}

func simulate(t *testing.T, options Options, test func(*caller)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := New(options)
		test(&caller{t: t, Server: s, front: s, authorization: "token " + Token})
	})
}

type answer struct {
	status int
	header http.Header
	body   any
}

// at returns what a dotted path leads to, as text. It goes through every item of a list.
func (a answer) at(path string) string {
	return strings.Join(collect(a.body, strings.Split(path, ".")), " ")
}

func collect(value any, path []string) (found []string) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			found = append(found, collect(item, path)...)
		}
		return found
	}
	object, _ := value.(map[string]any)
	switch {
	case value == nil:
		return nil
	case len(path) == 0:
		return []string{fmt.Sprint(value)}
	default:
		return collect(object[path[0]], path[1:])
	}
}

func (c *caller) send(method, address, mediaType, body string) answer {
	request := httptest.NewRequestWithContext(c.t.Context(), method, address, strings.NewReader(body))
	request.Host = "127.0.0.1"
	request.Header.Set("Authorization", c.authorization)
	request.Header.Set("Content-Type", mediaType)
	reply := httptest.NewRecorder()
	c.front.ServeHTTP(reply, request)
	fmt.Fprintln(&c.transcript, reply.Code, reply.Header(), reply.Body)
	a := answer{status: reply.Code, header: reply.Header()}
	if err := json.Unmarshal(reply.Body.Bytes(), &a.body); err != nil && reply.Body.Len() > 0 {
		c.t.Errorf("%s %s: %v", method, address, err)
	}
	return a
}

func (c *caller) rest(method, address, body string) answer {
	address, query, _ := strings.Cut(address, "?")
	return c.send(method, "/rest/orgs/"+OrgID+address+"?version=2024-10-15&"+query, jsonAPI, body)
}

func (c *caller) get(address string) answer { return c.rest(http.MethodGet, address, "") }

func (c *caller) old(method, address, body string) answer {
	return c.send(method, "/v1/org/"+OrgID+address, "application/json", body)
}

func (c *caller) patch(id, attributes, relationships string) answer {
	return c.rest(http.MethodPatch, "/projects/"+id,
		fmt.Sprintf(`{"data":{"type":"project","id":%q,"attributes":{%s},"relationships":{%s}}}`, id, attributes, relationships))
}

// start asks for an import, and returns a function that polls its job.
func (c *caller) start(integration, target, rest string) (started answer, poll func() answer) {
	address := "/integrations/" + c.integrations[integration] + "/import"
	started = c.old(http.MethodPost, address, `{"target":{`+target+`}`+rest+`}`)
	return started, func() answer { return c.old(http.MethodGet, address+"/"+path.Base(started.header.Get("Location")), "") }
}

func github(name, branch string) string {
	return fmt.Sprintf(`"owner":"acme","name":%q,"branch":%q`, name, branch)
}

// imported returns the job of an import once it has ended, or its refusal.
func (c *caller) imported(target, rest string) answer {
	started, poll := c.start("github", target, rest)
	if started.status != http.StatusCreated {
		return started
	}
	time.Sleep(2 * time.Second)
	return poll()
}

func (c *caller) names(query string) string {
	return c.get("/targets?" + query).at("data.attributes.display_name")
}

func (c *caller) expect(what string, got, want any) {
	c.t.Helper()
	if got != want {
		c.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
