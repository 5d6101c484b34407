package coderepositorytarget

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

func TestCallsAndCallbacksDoNotRise(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		// The repository has four projects, of which one takes pull request settings.
		first := apiWith("ProjectTags", tags("a"), "PullRequests", object{"Checks": true, "Upgrades": true})
		tagged := with(first, "ProjectTags", tags("b"))
		fewer := with(tagged, "PullRequests", object{"Checks": true})
		branched := with(fewer, "Branches", list("main", "release"))
		costs := func(what string, o outcome, reads, writes, callbacks int) {
			s.Helper()
			got := map[bool]int{}
			for _, call := range s.snyk.TakeCalls() {
				got[call.Writes()]++
			}
			s.equal(what+": reads, writes and callbacks", []int{got[false], got[true], len(s.must(o).events) - 1}, []int{reads, writes, callbacks})
		}
		costs("create", s.create(first), 6, 6, 2)
		costs("read", s.read(apiID), 2, 0, 0)
		costs("list", s.run(&registry.Operation{Action: engine.List}), 1, 0, 0)
		costs("update of nothing", s.update(apiID, first, first), 2, 0, 0)
		costs("update of a tag", s.update(apiID, first, tagged), 3, 4, 0)
		costs("removal of a pull request setting", s.update(apiID, tagged, fewer), 6, 2, 1)
		costs("new branch", s.update(apiID, fewer, branched), 7, 6, 1)
		costs("delete", s.delete(apiID, branched), 3, 1, 0)
	})
}

func TestReadTakesAtMostThreeCalls(t *testing.T) {
	for _, c := range []struct {
		others  string
		targets int
	}{
		{"acme/service-%d", 10},
		{"acme/service-%d", 10_000},
		{api + "-%d", 1_000},
	} {
		simulate(t, likeliest, func(s *stack) {
			s.snyk.AddTargets(enterprise, c.others, c.targets)
			s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(100)})
			target := s.snyk.AddTarget(enterprise, api, "main")
			live := s.must(s.read(apiID)).model
			s.equal("target and projects", list(live["TargetId"], live["DisplayName"], len(live["ProjectIds"].([]any))), list(target, api, 100))
			if calls := s.snyk.TakeCalls(); len(calls) > 3 {
				s.Errorf("among %d named %s: %v", c.targets, c.others, calls)
			}
		})
	}
}

func TestUndeclaredSettingsStay(t *testing.T) { simulate(t, likeliest, undeclaredSettingsStay) }

func undeclaredSettingsStay(s *stack) {
	s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(resetsPerCall + 2)})
	s.snyk.AddTarget(enterprise, api, "main")
	n := 0
	s.snyk.EditProjects(api, func(p *snyksim.Project) {
		n++
		p.Tags, p.Criticality = []snyksim.Tag{{Key: "n", Value: fmt.Sprint(n)}}, []string{"low"}
		p.Frequency, p.OwnerID, p.Active = never, snyksim.MemberID, n%2 == 0
		p.Settings = snyksim.Settings{AutoDepUpgradeMinAge: new(n), AutoRemediationPrs: &snyksim.Remediation{BacklogPrsEnabled: new(n%2 == 0)}}
	})
	byHand := s.snyk.Inventory()

	// After a resource import, the previous properties may be the template's or none at all.
	s.must(s.update(apiID, object{}, apiWith()))
	s.must(s.update(apiID, apiWith(), apiWith()))
	s.equal("writes", len(s.writes()), 0)

	declared := apiWith("Lifecycle", list("sandbox"), "PullRequests", object{"Checks": true, "FixNewIssues": true})
	s.must(s.update(apiID, apiWith(), declared))
	// Each project's settings are reset, and the first attempt to put the others back fails.
	refused := map[string]bool{}
	s.snyk.Fail(func(call sim.Call) int {
		if call.Method != http.MethodPut || refused[call.URL] {
			return 0
		}
		refused[call.URL] = true
		return http.StatusServiceUnavailable
	})
	s.must(s.update(apiID, declared, apiWith()))
	s.equal("Snyk", s.snyk.Inventory(), byHand)
}

func TestAProjectWithoutABranchKeepsItsHistory(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.must(s.create(apiWith()))
		editFirst(s.snyk, api, func(p *snyksim.Project) { p.Branch = "" })
		s.must(s.update(apiID, apiWith(), apiWith("Active", false)))
		s.equal("the first project", s.projects()[0], ":package.json")
	})
}

func TestAValueThatSnykIgnoresFailsByName(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPut {
				s.snyk.ServeHTTP(w, r)
			}
		}))
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(projectsPerCall + 1)})
		s.failsCleanly(apiWith("PullRequests", object{"Checks": true}), fault.NotStabilized, "PullRequests.Checks")
	})
}

func TestAListingThatLagsBehindAnImportIsWaitedFor(t *testing.T) {
	for lag, code := range map[time.Duration]fault.Code{20 * time.Second: "", time.Hour: fault.NotStabilized} {
		simulate(t, likeliest, func(s *stack) {
			caughtUp := time.Now().Add(lag)
			s.serve(rewriting(s.snyk, func(r *http.Request, body []byte) []byte {
				if strings.HasSuffix(r.URL.Path, "/projects") && time.Now().Before(caughtUp) {
					return []byte(`{"data": [], "links": {}}`)
				}
				return body
			}))
			// Taking the target for empty would succeed with no tags.
			model := apiWith("AllowEmpty", true, "ProjectTags", tags("a"))
			if s.fails(s.create(model), code); code == "" {
				s.drifts(apiID, model)
			}
		})
	}
}

func TestALogUnderAnotherNameIsKnownByItsProjects(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.serve(rewriting(s.snyk, func(r *http.Request, body []byte) []byte {
			if strings.Contains(r.URL.Path, "/import/") {
				return bytes.ReplaceAll(body, []byte(`"acme/`), []byte(`"unheard of `))
			}
			return body
		}))
		other := make(chan outcome)
		go func() { other <- s.create(apiWith("Repository", "acme/broken")) }()
		s.must(s.create(apiWith()))
		s.fails(<-other, fault.InvalidRequest, "Could not parse package.json")
	})
}

func TestManyFilesAreImportedInParts(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		var files []any
		for _, file := range snyksim.ManyFiles(filesPerImport + 1) {
			files = append(files, file)
		}
		s.must(s.create(apiWith("Branches", list("main", "release"), "Files", files)))
		var sizes []int
		for _, body := range s.imports() {
			sizes = append(sizes, strings.Count(body, `"path"`))
		}
		s.equal("files in each import", sizes, []int{200, 1, 200, 1})
		s.equal("projects", len(s.projects()), 402)
	})
}

func TestMistakesAreNamed(t *testing.T) {
	for want, model := range map[string]object{
		"GitLabProjectId: is required":                   apiWith("IntegrationType", gitLab),
		"GitLabProjectId: is for IntegrationType gitlab": apiWith("GitLabProjectId", 7),
		"BitbucketRepoSlug: is for":                      apiWith("BitbucketRepoSlug", "api"),
		"Repository: has two parts":                      apiWith("Repository", "github.com/acme/api"),
		"Repository":                                     apiWith("Repository", "api"),
		"Files[1]: is a path from":                       apiWith("Files", list("go.mod", "./web/package.json")),
		"ExcludedFolders[0]":                             apiWith("ExcludedFolders", list("a,b")),
		"nope/go.mod (The file was not found":            apiWith("IntegrationType", gitLab, "Repository", "acme/platform/ledger", "GitLabProjectId", 4207, "Files", list("nope/go.mod")),
		"no github integration: connect one":             apiWith("IntegrationType", gitHub),
		"changing the project acme/api":                  apiWith("ProjectOwnerId", snyksim.OrgID),
	} {
		scenario(t, want, func(s *stack) {
			s.snyk.RemoveIntegration(gitHub)
			s.failsCleanly(model, fault.InvalidRequest, want)
		})
	}
	scenario(t, "no organisation", func(s *stack) {
		s.client.Config = jsonvalue.Raw(object{"Snyk": object{"Token": snyksim.Token, "BaseUrl": s.url}})
		s.failsCleanly(apiWith(), fault.InvalidRequest, "Snyk.OrgId")
	})
	scenario(t, "a full organisation", func(s *stack) {
		s.snyk.SetProjectLimit(1)
		s.failsCleanly(apiWith(), fault.ServiceLimitExceeded, "maximum")
	})
	scenario(t, "a broken integration", func(s *stack) {
		s.snyk.BreakIntegration(enterprise)
		s.failsCleanly(apiWith(), fault.InvalidCredentials, "the integration's own credentials")
	})
	scenario(t, "a token that may only read", func(s *stack) {
		s.signIn("Token", snyksim.ViewerToken)
		s.failsCleanly(apiWith(), fault.AccessDenied)
	})
}

// An operation can outlast the release that began it.
func TestProgressKeepsItsForm(t *testing.T) {
	for text, want := range map[string]any{
		`{"planned":true,"queue":["main"],"part":1,"integration":"i","import":{"since":5,"job":"j","repeated":true,"looks":2},` +
			`"finished":{"job":"f","logs":1},"settled":"p","kept":{"q":{"autoDepUpgradeLimit":"3"}}}`: progress{
			Planned: true, Queue: []string{"main"}, Part: 1, Integration: "i", Import: attempt{Since: 5, Job: "j", Repeated: true, Looks: 2},
			Finished: jobMark{"f", 1}, Settled: "p", Kept: map[string]snyk.Settings{"q": {"autoDepUpgradeLimit": "3"}},
		},
		`{"projects":0,"asked":true}`: deletion{Projects: new(0), Asked: true},
	} {
		if got, _ := json.Marshal(want); string(got) != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}
