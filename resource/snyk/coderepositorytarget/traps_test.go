package coderepositorytarget

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// The tests in this file are the ways in which Snyk's API misleads a client that takes it at its word.

var likeliest snyksim.Options

func TestBranchesAndFilesChangeInPlace(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		before := apiWith("Branches", list("main", "old"), "Files", list("package.json"))
		after := apiWith("Branches", list("main", "new"), "Files", list("go.mod"), "ExcludedFolders", list("vendor"))
		s.equal("causes of replacement", Type.Schema().Replaces(before, after), []string(nil))
		created := s.must(s.create(before))
		history := s.snyk.Projects(api)[0].ID

		updated := s.must(s.update(apiID, before, after))
		s.equal("TargetId", updated.model["TargetId"], created.model["TargetId"])
		s.equal("the first project", s.snyk.Projects(api)[0].ID, history)
		s.equal("projects", s.projects(), []string{"main:go.mod", "main:package.json", "new:go.mod"})
	})
}

func (s *stack) projects() (names []string) {
	for _, p := range s.snyk.Projects(api) {
		names = append(names, p.Branch+":"+p.File)
	}
	slices.Sort(names)
	return names
}

func TestAnExistingTargetIsNeverAdopted(t *testing.T) {
	scenario(t, "same name", func(s *stack) {
		s.snyk.AddTarget(enterprise, api, "other")
		s.failsCleanly(apiWith(), fault.AlreadyExists, apiID)
		s.equal("writes", len(s.writes()), 0)
	})
	scenario(t, "other case", func(s *stack) {
		s.snyk.AddTarget(enterprise, "acme/API", "main")
		s.failsCleanly(apiWith(), fault.AlreadyExists)
	})
	t.Run("other case, which the filter hides", func(t *testing.T) {
		simulate(t, snyksim.Options{NameFilterCaseSensitive: true}, func(s *stack) {
			s.snyk.AddRepository(snyksim.Repository{Name: "acme/API", Files: []string{"go.mod"}})
			s.snyk.AddTarget(enterprise, "acme/API", "main")
			s.failsCleanly(apiWith("ProjectTags", tags("a")), fault.InvalidRequest, `"acme/API"`, "left in place")
		})
	})
	for _, status := range []int{429, 500, 503} {
		scenario(t, fmt.Sprint("first look answered with ", status), func(s *stack) {
			s.snyk.Fail(func(sim.Call) int { return status })
			o := s.create(apiWith())
			if !fault.CodeOf(o.err).Transient() || o.id != "" || o.model != nil || len(s.writes()) > 0 {
				s.Errorf("got %+v, want a retriable failure with no Id", o)
			}
		})
	}
}

func TestACompleteJobIsNotTakenForSuccess(t *testing.T) {
	scenario(t, "failed manifests", func(s *stack) {
		files := snyksim.ManyFiles(9)
		broken := map[string]string{}
		for _, file := range files[1:] {
			broken[file] = "Lockfile out of\nsync\x1b[2J"
		}
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: files, Broken: broken})
		s.failsCleanly(apiWith("AllowEmpty", true), fault.InvalidRequest, files[1]+" (Lockfile out of sync [2J)", "and 3 more")
	})
	for _, status := range []string{"failed", "aborted"} {
		scenario(t, status, func(s *stack) {
			s.snyk.AddRepository(snyksim.Repository{Name: api, Outcome: status})
			s.failsCleanly(apiWith("AllowEmpty", true), fault.GeneralServiceException, "ended as "+status)
		})
	}
	scenario(t, "nothing to scan on one branch", func(s *stack) {
		s.snyk.AddRepository(snyksim.Repository{Name: api, Code: true, EmptyBranches: []string{"pages"}})
		s.failsCleanly(apiWith("Branches", list("main", "pages")), fault.InvalidRequest, `nothing to scan on branch "pages"`, "AllowEmpty")
	})
	scenario(t, "a job shared with a slow import that fails", func(s *stack) {
		s.snyk.SetImportTime(5 * time.Minute)
		other := make(chan outcome)
		go func() { other <- s.create(apiWith("Repository", "acme/broken")) }()
		time.Sleep(10 * time.Second)
		s.snyk.SetImportTime(5 * time.Second)
		start := time.Now()
		s.must(s.create(apiWith("Branches", list("main", "release"))))
		if took := time.Since(start); took > 20*time.Second {
			s.Errorf("Create waited %s for another repository's import", took)
		}
		s.fails(<-other, fault.InvalidRequest, "package.json")
	})
}

func TestAnEmptyTargetIsSeenThoughItHoldsNoSettings(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.snyk.AddRepository(snyksim.Repository{Name: api})
		model := apiWith("AllowEmpty", true, "ProjectTags", tags("a"), "PullRequests", object{"Checks": true})
		s.equal("ProjectIds", s.must(s.create(model)).model["ProjectIds"], list())
		s.drifts(apiID, model, "Branches", "ProjectTags", "PullRequests.Checks")
		s.fails(s.create(model), fault.AlreadyExists)
		s.equal("listed", slices.Contains(s.list(nil), apiID), true)

		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: []string{"go.mod"}})
		s.must(s.update(apiID, model, model))
		s.drifts(apiID, model)
	})
}

func TestSimilarNamesAreOtherRepositories(t *testing.T) {
	for _, options := range []snyksim.Options{{}, {NameFilterByPrefix: true}} {
		simulate(t, options, func(s *stack) {
			s.snyk.AddTarget("cli", api, "main")
			s.snyk.AddTarget(gitHub, api, "main")
			s.snyk.AddTarget(azureRepos, api+"(old)", "main")
			s.snyk.AddTargets(azureRepos, api+"-v%d", 250)
			before := s.snyk.Inventory()
			model := apiWith("IntegrationType", azureRepos, "ProjectTags", tags("a"))
			s.rollsBack(s.must(s.create(model)).id, model, before)

			// With no project, only the last page of targets shows it.
			s.snyk.AddTarget(azureRepos, api)
			s.fails(s.create(model), fault.AlreadyExists)
		})
	}
}

func TestNoExclusionsDifferFromTheDefaultOnes(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		const target = `"target":{"owner":"acme","name":"api","branch":"main"}}`
		none, two := apiWith("ExcludedFolders", list()), apiWith("ExcludedFolders", list("a", "b c"))
		s.must(s.create(apiWith()))
		s.equal("tests/ scanned by default", slices.Contains(s.projects(), "main:tests/package.json"), false)
		s.must(s.update(apiID, apiWith(), none))
		s.equal("tests/ scanned with []", slices.Contains(s.projects(), "main:tests/package.json"), true)
		s.must(s.update(apiID, none, two))
		s.equal("imports", s.imports(), []string{`{` + target, `{"exclusionGlobs":"",` + target, `{"exclusionGlobs":"a,b c",` + target})
	})
}

func TestLostAccessIsNotAbsence(t *testing.T) {
	everyAction := func(s *stack, code fault.Code, texts ...string) {
		s.Helper()
		for _, o := range []outcome{s.read(apiID), s.delete(apiID, apiWith()), s.update(apiID, apiWith(), apiWith()), s.create(apiWith())} {
			s.fails(o, code, texts...)
		}
	}
	scenario(t, "an organisation that answers 404", func(s *stack) {
		s.snyk.SetHidden(true)
		everyAction(s, fault.AccessDenied, "Check OrgId")
	})
	scenario(t, "a wrong token", func(s *stack) {
		s.signIn("Token", "not-the-token")
		everyAction(s, fault.InvalidCredentials, "Region")
	})
	scenario(t, "a wrong OAuth secret", func(s *stack) {
		s.signIn("OAuthClientId", snyksim.OAuthClientID, "OAuthClientSecret", "not-the-secret")
		everyAction(s, fault.InvalidCredentials, "Client authentication failed")
	})
	scenario(t, "no configuration", func(s *stack) {
		s.client.Config = nil
		everyAction(s, fault.InvalidTypeConfiguration, "set-type-configuration")
	})
	scenario(t, "a 404 for the deletion alone", func(s *stack) {
		s.must(s.create(apiWith()))
		s.snyk.Fail(failing("DELETE ", 404))
		s.fails(s.delete(apiID, apiWith()), fault.NotStabilized, "still there")
	})
	scenario(t, "a service account on github", func(s *stack) {
		s.signIn("Token", snyksim.ServiceToken)
		s.failsCleanly(apiWith("IntegrationType", gitHub), fault.InvalidCredentials, "service account", "use github-enterprise")
	})
}

// failing answers with a status on each route that holds the text.
func failing(route string, status int) func(sim.Call) int {
	return func(call sim.Call) int {
		if strings.Contains(call.Route, route) {
			return status
		}
		return 0
	}
}

func TestAProjectThatSnykAddsShowsAsDriftUntilAnUpdate(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		model := apiWith("ProjectTags", tags("a"))
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: []string{"go.mod"}})
		s.must(s.create(model))
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: []string{"go.mod", "web/package.json"}})
		s.snyk.SyncContent(api)
		s.drifts(apiID, model, "ProjectTags")
		s.drifts(apiID, apiWith("ProjectTags", list()), "ProjectTags")

		s.snyk.TakeCalls()
		s.must(s.update(apiID, model, model))
		s.equal("writes", len(s.writes()), 1)
		s.drifts(apiID, model)
	})
}

func TestCredentialsNeverFollowSnyksLinks(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.snyk.SetLinkBase(s.network.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			s.Errorf("followed a link to %s", r.URL)
		})))
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(150)})
		s.equal("projects", len(s.must(s.create(apiWith())).model["ProjectIds"].([]any)), 150)
	})
}

func TestDailyMeansWeeklyForCodeAndInfrastructure(t *testing.T) {
	frequencies := func(s *stack) map[string]string {
		byType := map[string]string{}
		for _, p := range s.snyk.Projects(api) {
			byType[p.Type] = p.Frequency
		}
		return byType
	}
	off, on := apiWith("TestFrequency", never), apiWith("TestFrequency", daily)
	scenario(t, "beside other projects", func(s *stack) {
		s.must(s.create(off))
		s.must(s.update(apiID, off, on))
		s.equal("frequencies", frequencies(s), map[string]string{"npm": daily, "dockerfile": daily, "sast": weekly, "terraformconfig": weekly})
		s.drifts(apiID, on)
		s.snyk.EditProjects(api, func(p *snyksim.Project) {
			if p.Type == "sast" {
				p.Frequency = never
			}
		})
		s.drifts(apiID, on, "TestFrequency")
	})
	scenario(t, "alone", func(s *stack) {
		s.snyk.AddRepository(snyksim.Repository{Name: api, Code: true})
		s.must(s.create(with(on, "PullRequests", object{"Checks": true})))
		s.drifts(apiID, apiWith("TestFrequency", weekly))
	})
}

func TestManyProjectsAreChangedOverCallbacksThroughThrottling(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(230)})
		s.snyk.SetRateLimits(90, 2000)
		s.serve(slow(s.snyk, 300*time.Millisecond))
		throttled := false
		s.watch = func(event engine.Event) error {
			throttled = throttled || strings.Contains(event.Message, "429")
			if context := jsonvalue.Text(event.CallbackContext); len(context) > 500 {
				s.Errorf("the callback context has grown: %s", context)
			}
			return nil
		}
		s.must(s.create(apiWith("Lifecycle", list("production"))))
		patched := slices.DeleteFunc(s.writes(), func(call sim.Call) bool { return call.Method != http.MethodPatch || call.Status != http.StatusOK })
		s.equal("projects patched", len(patched), 230)
		s.equal("throttled", throttled, true)
	})
}

// slow has each request spend the latency on its way.
func slow(next http.Handler, latency time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		next.ServeHTTP(w, r)
	})
}

func TestRenamesLeaveNoStaleProjects(t *testing.T) {
	scenario(t, "the default branch", func(s *stack) {
		old := apiWith("Branches", list("master"))
		s.snyk.AddRepository(snyksim.Repository{Name: api, Branches: []string{"master"}, Files: []string{"go.mod"}})
		s.must(s.create(old))
		s.fails(s.update(apiID, old, apiWith()), fault.GeneralServiceException, `branch "main"`)
		s.equal("projects before the new branch has any", s.projects(), []string{"master:go.mod"})

		s.snyk.AddRepository(snyksim.Repository{Name: api, Branches: []string{"main"}, Files: []string{"go.mod"}})
		s.must(s.update(apiID, old, apiWith()))
		s.equal("projects", s.projects(), []string{"main:go.mod"})
	})
	scenario(t, "the repository, found by its id", func(s *stack) {
		old := apiWith("IntegrationType", gitLab, "GitLabProjectId", 7)
		s.snyk.AddRepository(snyksim.Repository{Name: api, GitLabID: 7, Code: true})
		id := s.must(s.create(old)).id
		before := s.snyk.Inventory()
		s.snyk.AddRepository(snyksim.Repository{Name: api, Missing: true})
		s.snyk.AddRepository(snyksim.Repository{Name: "acme/gateway", GitLabID: 7, Code: true})
		s.fails(s.update(id, old, with(old, "Branches", list("next"))), fault.InvalidRequest, `"acme/gateway"`, "has been removed", "Set Repository")
		s.equal("Snyk", s.snyk.Inventory(), before)

		// The replacement that a new Repository causes.
		s.must(s.create(with(old, "Repository", "acme/gateway")))
		s.must(s.delete(id, old))
		s.equal("stale projects", s.projects(), []string(nil))
		s.equal("new projects", len(s.snyk.Projects("acme/gateway")), 1)
	})
}

func TestUnknownFieldsInRepliesAreIgnored(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.serve(rewriting(s.snyk, func(r *http.Request, body []byte) []byte {
			if strings.HasSuffix(r.URL.Path, "/integrations") {
				return bytes.Replace(body, []byte(`{"`), []byte(`{"added":{"next":[1]},"`), 1)
			}
			return bytes.ReplaceAll(body, []byte(`{"`), []byte(`{"added":{"next":[1]},"`))
		}))
		s.must(s.create(input(s, "1_update")))
	})
}

// rewriting changes the body of each reply.
func rewriting(next http.Handler, rewrite func(r *http.Request, body []byte) []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.Header()["Location"] = reply.Header()["Location"]
		w.WriteHeader(reply.Code)
		_, _ = w.Write(rewrite(r, reply.Body.Bytes()))
	})
}
