package scenario

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// racy are the Gremlins that differ in what overlapping Creates can see.
var racy = map[string]gremlinsim.Options{
	"as recorded":     {},
	"lagging lists":   {ListsLag: true},
	"whole seconds":   {WholeSeconds: true},
	"published":       {PublishedAtOnce: true},
	"names taken 400": {UniqueNames400: true},
	"names taken 409": {UniqueNames409: true},
}

// sameCreate returns one more call of the one operation that these tests repeat.
func (s *stack) sameCreate() *registry.Operation {
	op := create(s.input("2_create"))
	op.Token = "one-operation"
	return op
}

// expectOnly fails unless each Id is that of the one scenario which sameCreate has left.
func (s *stack) expectOnly(ids ...string) {
	s.Helper()
	var made []string
	for _, scenario := range s.gremlin.Scenarios() {
		if scenario.Name == "Lose a host" && !scenario.Archived {
			made = append(made, "gremlin-scenario:v1:"+gremlinsim.TeamID+":"+scenario.ID)
		}
	}
	if !slices.Equal(made, slices.Compact(ids)) {
		s.Errorf("Gremlin has %q, but the calls reported %q", made, ids)
	}
}

func TestARepeatedCreateFindsItsScenario(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		first := s.must(s.sameCreate())
		s.edit(first, func(stored *gremlinsim.Scenario) { stored.Published = true })
		time.Sleep(time.Hour)
		s.gremlin.TakeCalls()
		s.expectOnly(engine.IDOf(first), engine.IDOf(s.must(s.sameCreate())))
		if calls := s.gremlin.TakeCalls(); slices.ContainsFunc(calls, sim.Call.Writes) {
			t.Errorf("the second call wrote: %v", calls)
		}
	})
}

func TestTwinCreatesAgreeOnOneScenario(t *testing.T) {
	for name, options := range racy {
		t.Run(name, func(t *testing.T) {
			overlaps := 0
			for seed := range uint64(10) {
				withStack(t, options, func(s *stack) {
					var mu sync.Mutex
					r := rand.New(rand.NewPCG(seed, 1))
					lag := func() {
						mu.Lock()
						delay := pick(r, 0, 0, time.Millisecond, 300*time.Millisecond, 2*time.Second)
						mu.Unlock()
						time.Sleep(delay)
					}
					s.front = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
						lag()
						s.gremlin.ServeHTTP(w, request)
						lag()
					})
					var twins sync.WaitGroup
					ids := make([]string, 3)
					for i := range ids {
						op := s.sameCreate()
						twins.Go(func() {
							if event, _ := s.run(op); event.OperationStatus != engine.Success {
								s.Errorf("seed %d: %s", seed, event.Message)
							}
							ids[i] = op.ID
						})
					}
					twins.Wait()
					s.expectOnly(ids...)
					if len(slices.DeleteFunc(s.gremlin.TakeCalls(), func(c sim.Call) bool { return c.Method != http.MethodPost })) > 1 {
						overlaps++
					}
				})
			}
			if overlaps < 3 {
				t.Errorf("the twins overlapped in only %d runs", overlaps)
			}
		})
	}
}

// The slow twin looks before the fast one has made anything, and then makes its own in the same second.
func TestASlowTwinNeverDeletesAReportedScenario(t *testing.T) {
	for earlierIDs := range 8 { // so that either scenario gets the lower id
		withStack(t, gremlinsim.Options{WholeSeconds: true}, func(s *stack) {
			for range earlierIDs {
				s.gremlin.Add(gremlinsim.Scenario{Archived: true})
			}
			slow := *s
			slow.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					time.Sleep(900 * time.Millisecond)
				}
				s.gremlin.ServeHTTP(w, r)
			})
			var twin sync.WaitGroup
			late := s.sameCreate()
			twin.Go(func() { slow.run(late) })
			time.Sleep(time.Millisecond)
			first := engine.IDOf(s.must(s.sameCreate()))
			twin.Wait()
			s.expectOnly(first, late.ID)
		})
	}
}

func TestALostReplyMakesNoSecondScenario(t *testing.T) {
	for name, options := range racy {
		for lost := 1; lost <= 7; lost++ {
			t.Run(fmt.Sprint(name, " reply ", lost), func(t *testing.T) {
				withStack(t, options, func(s *stack) {
					requests := 0
					s.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						if requests++; requests == lost {
							w.WriteHeader(http.StatusBadGateway)
							w = httptest.NewRecorder()
						}
						s.gremlin.ServeHTTP(w, r)
					})
					s.expectOnly(engine.IDOf(s.must(s.sameCreate())))
					if requests <= lost {
						t.Errorf("no reply was lost in %d requests", requests)
					}
				})
			})
		}
	}
}

func TestAnOutageShowsAnIdOnlyOnceSomethingIsMade(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		s.gremlin.Fail(func(sim.Call) int { return http.StatusServiceUnavailable })
		before := s.sameCreate()
		if s.refused(before, fault.ServiceInternalError, `If Gremlin saved "Lose a host"`); before.ID != "" {
			t.Errorf("showed %s with nothing made", before.ID)
		}

		status := 0
		s.gremlin.Fail(func(call sim.Call) int {
			now := status
			if call.Writes() {
				status = http.StatusServiceUnavailable
			}
			return now
		})
		after := s.sameCreate()
		s.refused(after, fault.ServiceInternalError, "503")
		s.expectOnly(after.ID)

		s.gremlin.Fail(nil)
		s.must(remove(typetest.Model{"Id": after.ID}))
		s.expectOnly()
	})
}

func TestDeleteRemovesADeadTwinsScenarioButNoCopy(t *testing.T) {
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		live := s.must(s.sameCreate())
		duplicate := s.stored(live)
		renamed := duplicate
		renamed.Name = "Copy of it"
		s.gremlin.Add(renamed)
		time.Sleep(time.Hour)
		s.gremlin.Add(duplicate)
		withCopies := s.gremlin.Inventory()

		s.must(s.sameCreate())
		if got := s.gremlin.Inventory(); !slices.Equal(got, withCopies) {
			t.Errorf("a repeated Create left %q, want %q", got, withCopies)
		}
		before := len(s.gremlin.Scenarios())
		if s.must(remove(live)); len(s.gremlin.Scenarios()) != before-1 {
			t.Errorf("Delete took a copy with it: %q", s.gremlin.Inventory())
		}
	})
	withStack(t, gremlinsim.Options{}, func(s *stack) {
		live := s.must(s.sameCreate())
		s.gremlin.Add(s.stored(live))
		time.Sleep(time.Hour)
		s.must(remove(live))
		s.expectOnly()
	})
}

func TestATakenNameIsRefusedWithNoId(t *testing.T) {
	for code, options := range map[fault.Code]gremlinsim.Options{
		fault.InvalidRequest: {UniqueNames400: true},
		fault.AlreadyExists:  {UniqueNames409: true},
	} {
		withStack(t, options, func(s *stack) {
			first := s.must(create(s.input("2_create")))
			second := s.sameCreate()
			if s.refused(second, code, "of this name exists"); second.ID != "" {
				t.Errorf("showed %s", second.ID)
			}
			s.expectOnly(engine.IDOf(first))
		})
	}
}
