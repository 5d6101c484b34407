package sim

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCoreLogsFailsAndBoundsRequests(t *testing.T) {
	served := 0
	core := New(Vendor{Finish: func(_ *Request, reply *Reply) {
		if reply.Refused() {
			reply.Body = Object{"why": reply.Reason}
		}
	}})
	core.Handle("POST /things/{id}", func(r *Request) Reply {
		served++
		return OK(r.PathValue("id"))
	})
	post := func(address, body string) string {
		reply := httptest.NewRecorder()
		core.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body)))
		return reply.Header().Get("Content-Type") + " " + reply.Body.String()
	}

	got := []string{post("/things/a?b=c", "d"), post("/other", "")}
	core.Fail(func(Call) int { return http.StatusBadGateway })
	got = append(got, post("/things/e", ""))
	want := []string{"text/plain a", `application/json {"why":"There is no POST /other."}`, `application/json {"why":"Bad Gateway"}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	calls := []Call{
		{"POST", "POST /things/{id}", "/things/a?b=c", "d", 200}, {"POST", "/", "/other", "", 404}, {"POST", "POST /things/{id}", "/things/e", "", 502},
	}
	if got := core.TakeCalls(); !slices.Equal(got, calls) || core.TakeCalls() != nil {
		t.Errorf("logged %v, want %v once", got, calls)
	}

	core.Fail(nil)
	if got := post("/things/f", strings.Repeat("x", maxBody+1)); !strings.Contains(got, "too large") || served != 1 {
		t.Errorf("got %q after serving %d requests", got, served)
	}
}

func TestOnlyAStickyLimitNeedsAPause(t *testing.T) {
	for sticky, want := range map[bool][]int{false: {0, 0, 40, 10, 0, 0}, true: {0, 0, 60, 60, 60, 0}} {
		limit, start := Limiter{PerMinute: 2, Sticky: sticky}, time.Now()
		var waits []int
		for _, second := range []int{0, 10, 20, 50, 70, 130} {
			waits = append(waits, int(limit.Admit("a", start.Add(time.Duration(second)*time.Second)).Seconds()))
		}
		if !slices.Equal(waits, want) || limit.Admit("b", start) != 0 {
			t.Errorf("sticky %t: waits %v, want %v and none for another key", sticky, waits, want)
		}
	}
}

func TestSwitchesTurnsOnEachAlone(t *testing.T) {
	type options struct{ A, B bool }
	if got := maps.Collect(Switches[options]()); !maps.Equal(got, map[string]options{"A": {A: true}, "B": {B: true}}) {
		t.Errorf("got %v", got)
	}
}
