package scenario

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/spectest"
	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// wholeLife takes the first inputs from Create to Delete. Each success includes the engine's read-back.
func (s *stack) wholeLife() {
	s.Helper()
	inUse := func() []string { // one Gremlin only archives what it is told to delete
		return slices.DeleteFunc(s.gremlin.Inventory(), func(line string) bool { return strings.Contains(line, "archived=true") })
	}
	empty := inUse()
	first, second := s.input("1_create"), s.input("1_update")
	live := s.must(create(first))
	listed, _ := s.run(list())
	if n := strings.Count(jsonvalue.Text(listed.ResourceModels), live["Id"].(string)); n != 1 {
		s.Errorf("listed %d times", n)
	}
	s.edit(live, func(stored *gremlinsim.Scenario) {
		stored.PassCriteria, stored.Observers = "AT_LEAST_ONE_FAILED", []any{map[string]any{"statusCheckId": "set-by-hand"}}
	})
	s.must(update(live, first, second))
	s.must(update(live, second, jsonvalue.Without(second, "Description", "Hypothesis")))
	if stored := s.stored(live); stored.Runs != 0 || stored.PassCriteria != "AT_LEAST_ONE_FAILED" || len(stored.Observers) != 1 {
		s.Errorf("saving ran the scenario, or lost what was set by hand: %+v", stored)
	}

	s.edit(live, func(stored *gremlinsim.Scenario) { stored.Archived = true })
	for _, op := range []*registry.Operation{read(live), update(live, second, first), remove(live)} {
		s.refused(op, fault.NotFound, live["ScenarioId"].(string))
	}
	s.edit(live, func(stored *gremlinsim.Scenario) { stored.Archived = false })
	s.must(remove(live))
	s.refused(read(live), fault.NotFound, live["ScenarioId"].(string))
	if diff := cmp.Diff(empty, inUse()); diff != "" {
		s.Errorf("after Delete (-want +got):\n%s", diff)
	}
}

func TestEverySwitchInBothSpellings(t *testing.T) {
	for name, options := range sim.Switches[gremlinsim.Options]() {
		t.Run(name, func(t *testing.T) {
			withStack(t, options, (*stack).wholeLife)
			options.CamelCase = !options.CamelCase
			withStack(t, options, (*stack).wholeLife)
		})
	}
}

func TestTrafficFollowsTheSpecification(t *testing.T) {
	withStack(t, gremlinsim.Options{CamelCase: true, TagsBesideAttrs: true}, func(s *stack) {
		s.front = spectest.Gremlin(s.T, s.gremlin)
		s.wholeLife()
	})
}

func TestAnyStepsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 1))
	for range 20 {
		options := gremlinsim.Options{CamelCase: r.IntN(2) == 0, TagsBesideAttrs: r.IntN(2) == 0, ShareOnlyInSampling: r.IntN(2) == 0}
		withStack(t, options, func(s *stack) {
			model := s.parse(jsonvalue.Text(randomModel(r, nil)))
			live := s.must(create(model))
			s.gremlin.TakeCalls()
			s.must(update(live, model, model))
			if drift, calls := s.drift(live, model), s.gremlin.TakeCalls(); drift != nil || slices.ContainsFunc(calls, sim.Call.Writes) {
				s.Errorf("%s drifts at %v, or an Update to itself writes: %v", jsonvalue.Text(model), drift, calls)
			}
		})
	}
}

func TestGremlinStoresWhatWasDeclared(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		steps := s.stored(s.must(create(s.input("1_update")))).Steps
		want := []gremlinsim.Node{
			{
				Type: "InfraAttack", Command: strings.Fields("cpu -l 60 -c 2 -p 80"),
				TargetType: "Host", Tags: map[string][]string{"service": {"checkout"}, "zone": {"a", "b"}}, Percentage: 25,
			},
			{Type: "Delay", Delay: 5},
			{
				Type: "InfraAttack", Command: strings.Fields("latency -l 120 -h ^api.gremlin.com -m 250"),
				TargetType: "Container", Tags: map[string][]string{"app.kubernetes.io/name": {"cart"}, "costCenter": {"42"}}, Count: 2,
			},
			{
				Type: "SynchronousStatusCheck",
				Endpoint: &gremlinsim.Endpoint{
					URL: "https://monitor.example.com/query?q=errors&last=5m", Method: "POST", Payload: `{"service": "checkout"}`,
					Headers: map[string]string{"Authorization": "Token third-example-secret"},
				},
				Evaluation: &gremlinsim.Evaluation{OkStatusCodes: []string{"200", "204"}, OkLatencyMaxMs: 2000},
			},
		}
		if diff := cmp.Diff(want, steps[:4]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

// The routes are pinned with their counts, which also shows that nothing asks for a run.
func TestCallCounts(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		const (
			lists = "GET /drafts, GET , "
			get   = "GET /{guid}, GET /archived, "
		)
		expect := func(op *registry.Operation, want string) typetest.Model {
			t.Helper()
			event, callbacks := s.run(op)
			got := ""
			for _, call := range s.gremlin.TakeCalls() {
				got += strings.Replace(call.Route, "/v1/scenarios", "", 1) + ", "
			}
			if got != want || callbacks != 0 || event.HandlerErrorCode != "" {
				t.Errorf("%s: %q and %d callbacks, want %q and none. %s", op.Action, got, callbacks, want, event.Message)
			}
			return typetest.Model{"Id": op.ID}
		}
		first, second := s.input("1_create"), s.input("1_update")
		live := expect(create(first), lists+"POST , "+lists+get)
		expect(read(live), get)
		expect(list(), lists)
		expect(update(live, first, first), get+get)
		expect(update(live, first, second), get+"PUT /{guid}, "+get)
		expect(remove(live), get+lists+"DELETE /{guid}, "+get)
	})
}

func TestTheStampIsHiddenAndSurvivesUpdates(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		const stamp = "[outboard_v1_fbeb603a994ddf210d3f02d8356e3bd6]"
		op := s.sameCreate()
		previous, live := op.Properties, s.must(op)
		if got := s.stored(live).Description; got != stamp {
			t.Errorf("stored %q, want %q", got, stamp)
		}
		s.edit(live, func(stored *gremlinsim.Scenario) { stored.Description = "Above.\n\n" + stamp + " Below." })
		if got := s.must(read(live))["Description"]; got != "Above. Below." {
			t.Errorf("read %q", got)
		}

		desired := jsonvalue.Without(previous)
		desired["Name"] = "Renamed"
		if s.must(update(live, previous, desired)); s.stored(live).Description != "Above.\n\n"+stamp+" Below." {
			t.Errorf("an undeclared description became %q", s.stored(live).Description)
		}
		desired["Description"] = "Declared."
		if got := s.must(update(live, previous, desired))["Description"]; got != "Declared." || s.stored(live).Description != "Declared.\n\n"+stamp {
			t.Errorf("read %q, stored %q", got, s.stored(live).Description)
		}
	})
}

func TestHeadersAreKeptReplacedAndNeverShown(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		const secret = "Bearer first-example-secret"
		first := s.input("1_create")
		live := s.must(create(first))
		headers := func() map[string]string { return s.stored(live).Steps[3].Endpoint.Headers }
		if shown := jsonvalue.Text(s.must(read(live))); strings.Contains(shown, secret) {
			t.Errorf("Read shows the header: %s", shown)
		}

		next := jsonvalue.Without(first, "StatusCheckHeaders")
		next["Name"] = "Renamed"
		s.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut {
				http.Error(w, "Cannot use "+secret, http.StatusBadRequest)
				return
			}
			s.gremlin.ServeHTTP(w, r)
		})
		if event := s.refused(update(live, nil, next), fault.InvalidRequest, "Cannot use"); strings.Contains(event.Message, secret) {
			t.Errorf("the refusal shows the header: %s", event.Message)
		}

		s.front = s.gremlin
		if s.must(update(live, first, next)); !maps.Equal(headers(), map[string]string{"Authorization": secret}) {
			t.Errorf("without the property the headers became %v", headers())
		}
		next["StatusCheckHeaders"] = []any{}
		if s.must(update(live, first, next)); len(headers()) != 0 {
			t.Errorf("[] left %v", headers())
		}
	})
}

func TestWhatTheTypeCannotExpressIsDriftAndIsRepaired(t *testing.T) {
	for words, edit := range map[string]func(steps []gremlinsim.Node){
		"the type Concurrent": func(steps []gremlinsim.Node) { steps[2] = gremlinsim.Node{Type: "Concurrent"} },
		"the type Kubernetes": func(steps []gremlinsim.Node) { steps[1].TargetType = "Kubernetes" },
		"chosen by hostIds":   func(steps []gremlinsim.Node) { steps[1].HostIDs = []string{"db-1"} },
		"the reply's body":    func(steps []gremlinsim.Node) { steps[0].Evaluation.Body.Predicates = []any{"any"} },
	} {
		withStack(t, gremlinsim.Options{}, func(s *stack) {
			model := s.input("1_create")
			live := s.must(create(model))
			clean := s.gremlin.Inventory()
			s.edit(live, func(stored *gremlinsim.Scenario) { edit(stored.Steps) })
			if s.drift(live, model) == nil {
				t.Errorf("%s: no drift", words)
			}
			// Cloud Control would send what it read, and must not drop the step in silence.
			s.refused(update(live, model, s.must(read(live))), fault.InvalidRequest, words)
			if s.must(update(live, model, model)); !slices.Equal(clean, s.gremlin.Inventory()) {
				t.Errorf("%s: repaired to %q", words, s.gremlin.Inventory())
			}
		})
	}
}

func TestDefaultsThatGremlinAddsAreNoDriftButArgumentsAddedByHandAre(t *testing.T) {
	withStack(t, gremlinsim.Options{DefaultArguments: true}, func(s *stack) {
		attack := func(arguments string) typetest.Model {
			return s.parse(`{"Name": "n", "Description": "d", "Steps": [{"DelaySeconds": 1},
				{"Attack": {"Type": "cpu", ` + arguments + `"Target": {"Type": "Host", "Tags": [], "Count": 1}}}]}`)
		}
		bare, spelt := attack(""), attack(`"LengthSeconds": 60, "Arguments": [{"Flag": "-c", "Value": "1"}], `)
		live := s.must(create(bare))
		expect := func(when string, model typetest.Model, paths ...string) {
			t.Helper()
			if got := s.drift(live, model); !slices.Equal(got, paths) {
				t.Errorf("%s: drift at %q, want %q", when, got, paths)
			}
		}
		expect("after the create", bare)
		if text := s.stored(live).Description; !strings.HasSuffix(text, `] [outboard_defaults_v1 {"1":["-p 100","-c 1","-l 60"]}]`) {
			t.Errorf("the description is %q", text)
		}
		s.gremlin.TakeCalls()
		s.must(update(live, bare, bare))
		if slices.ContainsFunc(s.gremlin.TakeCalls(), sim.Call.Writes) {
			t.Error("an update that changes nothing wrote")
		}

		s.edit(live, func(stored *gremlinsim.Scenario) { stored.Steps[1].Command = append(stored.Steps[1].Command, "-a") })
		expect("after an edit", bare, "Steps[1].Attack.Arguments")
		s.must(update(live, bare, bare))
		if command := s.stored(live).Steps[1].Command; slices.Contains(command, "-a") {
			t.Errorf("the repair left %q", command)
		}

		s.must(update(live, bare, spelt))
		expect("with the defaults declared", spelt)
	})
}

func TestANetworkAttackThatSparesNothingDrawsAWarning(t *testing.T) {
	for arguments, want := range map[string]string{
		"":                             "^api.gremlin.com ^53",
		"-h ^api.gremlin.com":          "^53",
		"-p ^22,^53":                   "^api.gremlin.com",
		"-h ^api.gremlin.com -p ^53":   "",
		"-h db.example.com":            "",
		"-p 5432":                      "",
		"-h a.example,api.gremlin.com": "^api.gremlin.com",
	} {
		attack := &Attack{Type: new("blackhole")}
		for pair := range slices.Chunk(strings.Fields(arguments), 2) {
			attack.Arguments = append(attack.Arguments, Argument{Flag: &pair[0], Value: &pair[1]})
		}
		got := regexp.MustCompile(`\^[\w.]+`).FindAllString(fmt.Sprint(warn(&Model{Steps: []Step{{Attack: attack}}})), -1)
		if strings.Join(got, " ") != want {
			t.Errorf("%q: told to add %q, want %q", arguments, got, want)
		}
	}
}

func TestRefusalsAreNeverAbsence(t *testing.T) {
	withStack(t, gremlinsim.Options{ScheduledIsUndeletable: true}, func(s *stack) {
		live := s.must(create(s.input("2_create")))
		s.edit(live, func(stored *gremlinsim.Scenario) { stored.Shared = true })
		s.refused(remove(live), fault.InvalidRequest, "end that in Gremlin")
		s.edit(live, func(stored *gremlinsim.Scenario) { stored.Shared, stored.Scheduled = false, true })
		s.refused(remove(live), fault.InvalidRequest, "end that in Gremlin")

		both := func(code fault.Code, words string) {
			t.Helper()
			s.refused(read(live), code, words)
			s.refused(remove(live), code, words)
		}
		for status, code := range map[int]fault.Code{404: fault.GeneralServiceException, 402: fault.ServiceLimitExceeded, 429: fault.Throttling} {
			s.gremlin.Fail(func(sim.Call) int { return status })
			both(code, http.StatusText(status))
		}
		s.gremlin.Fail(nil)
		s.config["ApiKey"] = gremlinsim.ViewerKey
		s.refused(remove(live), fault.AccessDenied, "SCENARIOS_WRITE")
		s.config["TeamId"] = "another-team"
		s.must(read(live)) // the Id has the team
		s.refused(create(s.input("1_create")), fault.AccessDenied, "in the scenario's team")
		s.config["ApiKey"] = "a-wrong-api-key"
		both(fault.InvalidCredentials, "401")
		delete(s.config, "TeamId")
		both(fault.InvalidTypeConfiguration, "Gremlin.TeamId")
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	for _, retryAfter := range []bool{false, true} {
		withStack(t, gremlinsim.Options{RetryAfter: retryAfter}, func(s *stack) {
			s.gremlin.SetRateLimit(4)
			op := s.sameCreate()
			s.must(op)
			s.expectOnly(op.ID)
		})
	}
}
