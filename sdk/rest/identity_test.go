package rest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/memnet"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

type model = map[string]any

// forge plays CloudFormation against one vendor, in virtual time.
type forge struct {
	*testing.T
	*sim.Server
	hooks *sim.Store
	kind  *sdk.Type
	// front is what requests reach. A test may put its own before the simulator.
	front http.Handler
}

func atForge(t *testing.T, v vendor, test func(*forge)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, hooks := v.simulator()
		test(&forge{T: t, Server: server, hooks: hooks, kind: v.define(), front: server})
	})
}

func (f *forge) run(op *registry.Operation) engine.Event {
	f.Helper()
	network := new(memnet.Network)
	client := registry.Client{
		Invoke: registry.Server{Handler: f.kind.Handle, Env: engine.Env{Transport: network}}.Invoke,
		Config: jsonvalue.Raw(model{"Forge": f.Config(network.Serve(f.front))}),
	}
	event, err := client.Run(f.Context(), op, nil)
	if err != nil {
		f.Error(err)
	}
	return event
}

func named(name string, more model) model {
	m := model{"Org": 7, "Team": 8, "Name": name}
	maps.Copy(m, more)
	return m
}

func create(m model) *registry.Operation {
	return &registry.Operation{Action: engine.Create, Properties: m, Token: "the creation of " + jsonvalue.Text(m)}
}

func (f *forge) update(id string, previous, desired model) engine.Event {
	desired = jsonvalue.Without(desired)
	desired["Id"] = id
	return f.run(&registry.Operation{Action: engine.Update, Previous: previous, Properties: desired})
}

func (f *forge) expect(event engine.Event, code fault.Code, words string) {
	f.Helper()
	if event.HandlerErrorCode != code || !strings.Contains(event.Message, words) {
		f.Errorf("got %s %q, want %s with %q", event.HandlerErrorCode, event.Message, code, words)
	}
}

func (f *forge) writes() (calls []string) {
	for _, call := range f.TakeCalls() {
		if call.Writes() {
			calls = append(calls, call.Method+" "+call.Body)
		}
	}
	return calls
}

func TestIntegersMakeAnId(t *testing.T) {
	atForge(t, vendors["stamped with ages, by link"], func(f *forge) {
		for m, want := range map[*model]string{new(named("a", nil)): "forge-hook:v1:7:8:", new(named("a", model{"Org": 8})): "forge-hook:v1:8:8:"} {
			live := f.run(create(*m)).ResourceModel
			if id := engine.IDOf(live); id != fmt.Sprint(want, live["HookId"]) || !f.kind.Owns(id) {
				t.Errorf("the Id of %v is %q", live, id)
			}
		}
		for _, id := range []string{"forge-hook:v1:07:8:5", "forge-hook:v1:7:8:x", "forge-hook:v1:7:8:", "forge-hook:v1:7.0:8:5"} {
			if f.kind.Owns(id) {
				t.Errorf("%s is taken for an Id", id)
			}
		}
	})
}

func TestAnObjectWhoseIdWasNotReturnedIsFoundByItsMark(t *testing.T) {
	for name, v := range vendors {
		if v.identity.Key[2] == "Name" {
			continue
		}
		atForge(t, v, func(f *forge) {
			f.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					w = httptest.NewRecorder()
				}
				f.ServeHTTP(w, r)
			})
			before := len(f.hooks.Objects())
			if event := f.run(create(named("a", nil))); !f.kind.Owns(engine.IDOf(event.ResourceModel)) || len(f.hooks.Objects()) != before+1 {
				t.Errorf("%s: got %+v, and the vendor has %v", name, event, f.hooks.Objects())
			}
		})
	}
}

func TestACreateThatLeavesNoTraceNeverSucceeds(t *testing.T) {
	atForge(t, vendors["stamped with ages, by link"], func(f *forge) {
		posts := 0
		f.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				posts++
				return
			}
			f.ServeHTTP(w, r)
		})
		op := create(named("a", nil))
		if f.expect(f.run(op), fault.ResourceConflict, "did not set the new object's id"); op.ID != "" || posts != 1 {
			t.Errorf("showed %q after %d POSTs", op.ID, posts)
		}
	})
}

func TestOverlappingCreatesAgreeOnOneObject(t *testing.T) {
	for name, v := range vendors {
		for seed := range uint64(20) {
			atForge(t, v, func(f *forge) {
				var mu sync.Mutex
				r := rand.New(rand.NewPCG(seed, 2))
				f.front = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					mu.Lock()
					lag := []time.Duration{0, 0, time.Millisecond, 50 * time.Millisecond, 150 * time.Millisecond}[r.IntN(5)]
					mu.Unlock()
					time.Sleep(lag)
					f.ServeHTTP(w, request)
				})
				before, ids := len(f.hooks.Objects()), make([]string, 3)
				var twins sync.WaitGroup
				for i := range ids {
					twins.Go(func() { ids[i] = engine.IDOf(f.run(create(named("a", nil))).ResourceModel) })
				}
				twins.Wait()
				read := f.run(&registry.Operation{Action: engine.Read, Properties: model{"Id": ids[0]}})
				if len(slices.Compact(ids)) != 1 || read.ResourceModel["Name"] != "a" || len(f.hooks.Objects()) != before+1 {
					t.Errorf("%s, seed %d: the calls reported %q, and the vendor has %v", name, seed, ids, f.hooks.Objects()[before:])
				}
			})
		}
	}
}

func TestATakenNameIsRefusedAtOnce(t *testing.T) {
	for _, name := range []string{"unique and stamped, by offset", "unique with no room for a stamp, searched"} {
		atForge(t, vendors[name], func(f *forge) {
			op := create(named("deploy-old", nil))
			if f.expect(f.run(op), fault.AlreadyExists, "import it with the Id forge-hook:v1:7:8:"); op.ID != "" || f.writes() != nil {
				t.Errorf("%s: showed %q, or wrote", name, op.ID)
			}
			id := engine.IDOf(f.run(create(named("a", nil))).ResourceModel)
			f.expect(f.update(id, named("a", nil), named("dep", nil)), fault.AlreadyExists, "Choose another Name")
		})
	}
}

func TestADraftWhoseNameIsTakenMeanwhileCanBeRolledBack(t *testing.T) {
	atForge(t, vendors["unique with no room for a stamp, searched"], func(f *forge) {
		f.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if f.ServeHTTP(w, r); r.Method == http.MethodPost {
				f.hooks.Add("/orgs/7/teams/8/hooks", sim.Object{"name": "a"})
			}
		})
		event := f.run(create(named("a", nil)))
		if f.expect(event, fault.InvalidRequest, "Choose another Name"); engine.IDOf(event.ResourceModel) != "forge-hook:v1:7:8:5" {
			t.Errorf("the failure does not name the draft: %+v", event)
		}
	})
}

func TestAnUpdateSendsOnlyWhatDiffers(t *testing.T) {
	atForge(t, vendors["unique and stamped, by offset"], func(f *forge) {
		first := named("a", model{"Note": "n", "Events": []any{"push", "tag"}, "Config": model{"Url": "u", "Secret": "a secret"}})
		live := f.run(create(first)).ResourceModel
		f.hooks.Edit(live["Uuid"], func(o sim.Object) { o["active"] = false })
		stamp := strings.TrimPrefix(f.hooks.Objects()[4]["note"].(string), "n ")
		previous := first
		for _, step := range []struct {
			changes model
			want    string
		}{
			{model{"Events": []any{"tag", "push"}}, `PATCH {"secret":"a secret"}`}, // nothing else explains it
			{model{"Events": []any{}}, `PATCH {"events":[]}`},
			{model{"Note": ""}, `PATCH {"note":"` + stamp + `"}`},
			{model{"Config": model{"Url": "u", "Secret": "another secret"}}, `PATCH {"secret":"another secret"}`},
			{model{"Config": model{}}, `PATCH {"url":null}`},
		} {
			desired := jsonvalue.Without(previous)
			maps.Copy(desired, step.changes)
			f.TakeCalls()
			f.expect(f.update(engine.IDOf(live), previous, desired), "", "")
			if got := strings.Join(f.writes(), ", "); got != step.want {
				t.Errorf("%v sent %q, want %q", step.changes, got, step.want)
			}
			previous = desired
		}
	})
}

func TestAWebPageIsNotAbsence(t *testing.T) {
	atForge(t, vendors["upsert"], func(f *forge) {
		read := &registry.Operation{Action: engine.Read, Properties: model{"Id": "forge-hook:v1:7:8:none"}}
		f.expect(f.run(read), fault.NotFound, "404")
		f.front = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>Not here</html>", http.StatusNotFound)
		})
		f.expect(f.run(read), fault.ServiceInternalError, "check BaseUrl")
		f.expect(f.run(&registry.Operation{Action: engine.List, Properties: model{"Org": 7}}), fault.InvalidRequest, "Team: is needed")
	})
}
