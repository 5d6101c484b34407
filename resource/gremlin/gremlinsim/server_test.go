package gremlinsim

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/spectest"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

const (
	snakeGraph = `{"name":"n","hypothesis":"h","graph":{"start_id":"a","nodes":{
		"b":{"type":"Delay","delay":5},
		"a":{"type":"InfraAttack","next":"b",
			"impact_definition":{"infra_command_type":"cpu","infra_command_args":{"cli_args":["cpu","-l","60","-p","80"]}},
			"target_definition":{"target_type":"Host","strategy":{"percentage":10,"attrs":{"multiSelectTags":{"zoneName":["a"]}}}}}}}}`
	stored = `[{"Type":"InfraAttack","Command":["cpu","-l","60","-p","80"],"TargetType":"Host","Tags":{"zoneName":["a"]},"Percentage":10},{"Type":"Delay","Delay":5}]`
)

var camelGraph = strings.NewReplacer("_id", "Id", "_definition", "Definition", "_command", "Command", "_type", "Type", "_args", "Args").Replace(snakeGraph)

// call returns the status and body of a reply.
func call(t *testing.T, gremlin http.Handler, method, path, body string) string {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, "/v1/scenarios"+path+"?teamId="+TeamID, strings.NewReader(body))
	request.Header.Set("Authorization", "Key "+APIKey)
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	gremlin.ServeHTTP(reply, request)
	return fmt.Sprint(reply.Code, " ", reply.Body, reply.Header().Get("Retry-After"))
}

func TestEachGremlinSpeaksOnlyItsOwnSpelling(t *testing.T) {
	for _, c := range []struct {
		options    Options
		own, other string
		keys       []string
	}{
		{Options{}, snakeGraph, camelGraph, []string{`"org_id"`, `"start_id":"0"`, `"cli_args":["cpu","-p","80","-l","60"]`, `"infraCommandType"`, `"length":60`}},
		{Options{CamelCase: true}, camelGraph, snakeGraph, []string{`"orgId"`, `"startId":"0"`, `"cliArgs"`, `"attackConfiguration"`}},
	} {
		gremlin := New(c.options)
		if got := call(t, gremlin, "POST", "", c.other); !strings.HasPrefix(got, "400") {
			t.Errorf("the other spelling got %s", got)
		}
		id := strings.TrimPrefix(call(t, gremlin, "POST", "", c.own), "200 ")
		if got := sim.JSON(gremlin.Scenarios()[0].Steps); got != stored {
			t.Errorf("stored %s, want %s", got, stored)
		}
		reply := call(t, gremlin, "GET", "/"+id, "")
		for _, key := range append(c.keys, `"zoneName"`, `"state":"DRAFT"`) {
			if !strings.Contains(reply, key) {
				t.Errorf("%s is not in %s", key, reply)
			}
		}
	}
}

func TestBadGraphsAreRefused(t *testing.T) {
	for old, replacement := range map[string]string{
		`"delay":5`: `"delay":5,"next":"a"`, `"next":"b"`: `"next":"c"`, `"Delay"`: `"Nap"`, `"cpu"`: `"gpu"`, `:10`: `:"ten"`, `"target_type"`: `"kind"`,
	} {
		if got := call(t, New(Options{}), "POST", "", strings.Replace(snakeGraph, old, replacement, 1)); !strings.HasPrefix(got, "400 The scenario is invalid") {
			t.Errorf("%s: got %s", replacement, got)
		}
	}
}

func TestScenariosMoveBetweenListsAndRunOnlyWhenAsked(t *testing.T) {
	gremlin := New(Options{})
	id := gremlin.Add(Scenario{Name: "n"})
	expect := func(want string) {
		t.Helper()
		for _, path := range []string{"", "/drafts", "/archived"} {
			if listed := strings.Contains(call(t, gremlin, "GET", path, ""), id); listed != (path == want) {
				t.Errorf("in the list %q: %t, while it belongs in %q", path, listed, want)
			}
		}
	}
	expect("/drafts")
	gremlin.Edit(id, func(c *Scenario) { c.Published = true })
	expect("")
	call(t, gremlin, "POST", "/"+id+"/archive", "")
	expect("/archived")
	if got := call(t, gremlin, "GET", "/"+id, ""); !strings.HasPrefix(got, "200") {
		t.Errorf("an archived scenario got %s", got)
	}
	call(t, gremlin, "POST", "/"+id+"/restore", "")
	call(t, gremlin, "PUT", "/"+id, snakeGraph)
	call(t, gremlin, "POST", "/"+id+"/runs", "")
	if runs := gremlin.Scenarios()[0].Runs; runs != 1 {
		t.Errorf("%d runs, want 1", runs)
	}
}

// tour visits every point that a switch decides, and returns the replies.
func tour(t *testing.T, options Options, watch func(testing.TB, http.Handler) http.Handler) (replies string) {
	gremlin := New(options)
	front := watch(t, gremlin) // outside the bubble, so that a skip ends the caller too
	synctest.Test(t, func(t *testing.T) {
		send := func(method, path, body string) { replies += call(t, front, method, path, body) }
		graph := snakeGraph
		if options.CamelCase {
			graph = camelGraph
		}
		time.Sleep(time.Millisecond)
		send("POST", "", graph)
		send("POST", "", graph)
		id := gremlin.Scenarios()[0].ID
		send("PUT", "/"+id, `{"name":"m"}`)
		send("GET", "", "")
		send("GET", "/drafts", "")
		send("POST", "/"+id+"/archive", "")
		send("GET", "/"+id, "")
		gremlin.Edit(id, func(c *Scenario) { c.Scheduled = true })
		send("DELETE", "/"+id, "")
		gremlin.SetRateLimit(1)
		send("GET", "/archived", "")
		send("GET", "/archived", "")
	})
	return replies
}

func TestEverySwitchMakesADifference(t *testing.T) {
	unwatched := func(_ testing.TB, h http.Handler) http.Handler { return h }
	usual := tour(t, Options{}, unwatched)
	if usual != tour(t, Options{}, unwatched) {
		t.Fatal("two runs of one simulator differ")
	}
	for name, options := range sim.Switches[Options]() {
		if tour(t, options, unwatched) == usual {
			t.Errorf("%s changes no reply", name)
		}
	}
}

func TestRepliesFollowTheSpecification(t *testing.T) {
	if replies := tour(t, Options{CamelCase: true}, spectest.Gremlin); !strings.Contains(replies, "InfraAttack") {
		t.Errorf("no attack was checked: %s", replies)
	}
}
