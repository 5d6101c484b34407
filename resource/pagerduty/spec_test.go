package pagerduty_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/reststack"
	"github.com/outboard-cfn/outboard/resource/pagerduty/escalationpolicy"
	"github.com/outboard-cfn/outboard/resource/pagerduty/integration"
	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
	"github.com/outboard-cfn/outboard/resource/pagerduty/schedule"
	"github.com/outboard-cfn/outboard/resource/pagerduty/service"
	"github.com/outboard-cfn/outboard/resource/pagerduty/team"
	"github.com/outboard-cfn/outboard/resource/pagerduty/teammembership"
	"github.com/outboard-cfn/outboard/resource/pagerduty/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestRequestsAndRepliesFitTheSpecification(t *testing.T) {
	spec := reststack.LoadSpec(t, "pagerduty")
	likeliest(t, func(s *stack, _ *account) {
		s.Front = spec.Watch
		for _, subject := range types {
			s.Life(subject)
		}
		s.Must(s.Create(integration.Type, s.Input("integration/inputs/inputs_2_create.json")).Delete())
		s.Must(s.Create(integration.Type, s.Input("integration/inputs/inputs_3_update.json")).Delete())
	})
	spec.Expect(t,
		// PagerDuty's own clients make this call, and send the strategy as an object.
		"DELETE /services/{id}/integrations/{integration_id}: is not specified", "escalation_rule_assignment_strategy breaks enum",
		// Every predicate is said to need both, though a leaf has no children and a branch no part.
		"children breaks required", "part breaks required",
		// The recorded alert_grouping_parameters has no one variant, and whole integrations are not foreseen where they can be included.
		"input matches more than one oneOf schemas", "GET /services/{id} reply: type breaks enum",
	)
}

type exchange struct {
	Method, Path      string
	Status            int
	Request, Response json.RawMessage
}

func recorded(t *testing.T, name string) (exchanges []exchange) {
	t.Helper()
	if err := json.Unmarshal(reststack.VendorFile(t, "pagerduty", name), &exchanges); err != nil {
		t.Fatal(err)
	}
	return exchanges
}

func TestRecordedRepliesAreRead(t *testing.T) {
	byEnvelope := map[string]*engine.Type{
		"team": team.Type, "user": user.Type, "escalation_policy": escalationpolicy.Type, "service": service.Type, "integration": integration.Type, "schedule": schedule.Type,
	}
	exchanges, read := recorded(t, "recorded-2026.json"), 0
	likeliest(t, func(s *stack, _ *account) {
		for _, e := range exchanges {
			s.Front = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write(e.Response) }
			var reply map[string]json.RawMessage
			s.Must(json.Unmarshal(e.Response, &reply))
			if reply["members"] != nil {
				member := &reststack.Object{Stack: s, Type: teammembership.Type, ID: "pagerduty-teammembership:v1:P53JIB1:PJB72P3"}
				s.Must(member.Read())
				s.Equal("the role", member.Live["Role"], "manager")
			}
			for envelope, subject := range byEnvelope {
				var object struct{ ID, Name string }
				if json.Unmarshal(reply[envelope], &object) != nil {
					continue
				}
				id := "pagerduty-" + strings.ToLower(subject.Resource()) + ":v1:" + strings.Repeat("PSERVI1:", len(subject.Key())-1) + object.ID
				o := &reststack.Object{Stack: s, Type: subject, ID: id}
				s.Must(o.Read())
				_, problems := subject.Check(jsonvalue.Without(o.Live, subject.Schema().ReadOnly...))
				s.Equal(id, []any{o.Live["Name"], len(problems)}, []any{object.Name, 0})
				s.Equal("a key or a calendar's address shows", regexp.MustCompile(`0{32}|/private/`).MatchString(jsonvalue.Text(o.Live)), false)
				read++
			}
		}
		s.Equal("objects read", read, 9)
	})
}

func TestTheRecordedAnswerToABadKeyIsNoDeletion(t *testing.T) {
	exchanges := recorded(t, "recorded-paging-and-bad-key.json")
	likeliest(t, func(s *stack, _ *account) {
		made, bad := first(s, team.Type), exchanges[len(exchanges)-1]
		s.Front = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(bad.Status)
			_, _ = w.Write(bad.Response)
		}
		s.Refused(made.Read(), fault.ServiceInternalError, "credentials")
	})
}

// The simulator leaves out much that Outboard does not read. What it does show must be what PagerDuty showed.
func TestTheSimulatorAnswersRecordedCreatesAlike(t *testing.T) {
	// These differ by nature, or are the simulator's own choice of an account's default.
	volatile := regexp.MustCompile(`(^|\.)(id|self|html_url|created_at|start|integration_key|http_cal_url)$`)
	for _, e := range recorded(t, "recorded-2026.json") {
		if e.Method != http.MethodPost {
			continue
		}
		pd := pagerdutysim.New(pagerdutysim.Options{})
		pd.AcceptAnyID()
		pd.Add("services", model{"id": "P5PT0F7"})
		request, reply := httptest.NewRequestWithContext(t.Context(), e.Method, e.Path, strings.NewReader(string(e.Request))), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Token token=" + pagerdutysim.Token}, "Content-Type": {"application/json"}, "From": {"a@example.com"}}
		pd.ServeHTTP(reply, request)
		leaves := func(text []byte) map[string]string {
			object, _ := jsonvalue.Object(text)
			return jsonvalue.Strings(jsonvalue.Stringify(object))
		}
		got, want := leaves(reply.Body.Bytes()), leaves(e.Response)
		if reply.Code != http.StatusCreated || len(got) == 0 {
			t.Errorf("%s: %d %s", e.Path, reply.Code, reply.Body)
		}
		for path, value := range got {
			if !volatile.MatchString(path) && want[path] != value {
				t.Errorf("%s: %s is %q, and was recorded as %q", e.Path, path, value, want[path])
			}
		}
	}
}
