package coderepositorytarget

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// losingFirstReplyTo lets the first request for a path take effect unheard. If a twin made it, the
// caller's own request follows; otherwise the caller gets a 502.
func losingFirstReplyTo(next http.Handler, suffix string, twin bool) http.Handler {
	var lost atomic.Bool
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, suffix) && lost.CompareAndSwap(false, true) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			if !twin {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func aLostReplyIsSurvived(s *stack) {
	before := s.snyk.Inventory()
	s.snyk.SetImportTime(7 * time.Minute)
	s.serve(losingFirstReplyTo(s.snyk, "/import", false))
	s.must(s.create(apiWith()))
	s.equal("targets", len(s.snyk.TargetIDs(api)), 1)
	s.rollsBack(apiID, apiWith(), before)
}

func TestAFailedCreateOutlastsItsImport(t *testing.T) {
	for status, code := range map[int]fault.Code{401: fault.InvalidCredentials, 503: fault.ServiceInternalError, 429: fault.Throttling} {
		simulate(t, snyksim.Options{ImportRevivesTarget: true, TargetAppearsLate: true}, func(s *stack) {
			before := s.snyk.Inventory()
			s.snyk.SetImportTime(9 * time.Minute)
			s.snyk.Fail(failing("/import/", status))
			s.rollsBack(s.fails(s.create(apiWith()), code).id, object{}, before)
		})
	}
}

func TestACancelledCreateIsRolledBackForGood(t *testing.T) {
	model := apiWith("Branches", list("main", "release"), "ProjectTags", tags("a"))
	for _, options := range []snyksim.Options{{}, {ImportRevivesTarget: true}, {ImportRevivesTarget: true, DeleteLags: true}} {
		// Each import takes half a minute, so these are before, within and between both.
		for _, after := range []time.Duration{0, time.Second, 15 * time.Second, 32 * time.Second, 50 * time.Second} {
			simulate(t, options, func(s *stack) {
				before, start := s.snyk.Inventory(), time.Now()
				s.snyk.SetImportTime(30 * time.Second)
				s.watch = func(engine.Event) error {
					if time.Since(start) >= after {
						return context.Canceled
					}
					return nil
				}
				cancelled := s.create(model)
				s.watch = nil
				s.equal("the last event", cancelled.events[len(cancelled.events)-1].OperationStatus, engine.InProgress)
				s.rollsBack(cancelled.id, model, before)
			})
		}
	}
}

func TestDeleteWaitsOnlyForWhatMayBeImporting(t *testing.T) {
	model := apiWith("Branches", list("main", "release"))
	for name, prepare := range map[string]func(*stack){
		"a Create that succeeded":     func(s *stack) { s.must(s.create(model)) },
		"an Update to other branches": func(s *stack) { s.must(s.create(apiWith("Branches", list("other")))) },
		"a Create that failed": func(s *stack) {
			s.snyk.AddRepository(snyksim.Repository{Name: api, Branches: []string{"main"}, Code: true})
			s.fails(s.create(model), fault.GeneralServiceException)
		},
		"an old target without projects": func(s *stack) {
			s.snyk.AddTarget(enterprise, api)
			time.Sleep(longImport)
		},
	} {
		scenario(t, name, func(s *stack) {
			prepare(s)
			s.equal("calls", len(s.delete(apiID, model).events), 1)
			s.equal("targets", len(s.snyk.TargetIDs(api)), 0)
		})
	}
}

func TestAnImportOfAnotherRepositoryIsUndone(t *testing.T) {
	model := apiWith("IntegrationType", gitLab, "GitLabProjectId", 7, "AllowEmpty", true)
	for name, other := range map[string]snyksim.Repository{"with projects": {Code: true}, "empty": {}} {
		other.Name, other.GitLabID = "acme/other", 7
		scenario(t, name, func(s *stack) {
			s.snyk.AddRepository(other)
			s.failsCleanly(model, fault.InvalidRequest, `"acme/other"`, "has been removed", "GitLabProjectId")
		})
		scenario(t, name+", scanned already", func(s *stack) {
			s.snyk.AddRepository(other)
			s.snyk.AddTarget(gitLab, other.Name, "main")
			s.failsCleanly(model, fault.InvalidRequest, `"acme/other"`, "left in place")
		})
	}
}
