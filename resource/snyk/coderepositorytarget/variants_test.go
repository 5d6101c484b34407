package coderepositorytarget

import (
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/spectest"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

func (s *stack) lifeCycles(sets ...string) {
	s.Helper()
	before := s.snyk.Inventory()
	for _, set := range sets {
		s.lifeCycle(input(s, set+"_create"), input(s, set+"_update"))
	}
	s.equal("Snyk afterwards", s.snyk.Inventory(), before)
}

func TestRequestsAndRepliesFollowTheSpecifications(t *testing.T) {
	// This Snyk has the client make every request that it knows, v1's tags and attributes too.
	simulate(t, snyksim.Options{PatchAddsTags: true, PatchIgnoresEmptyLists: true}, func(s *stack) {
		s.serve(spectest.Snyk(s.TB.(*testing.T), s.snyk))
		s.lifeCycles("1", "2", "3")
		s.failsCleanly(apiWith("IntegrationType", gitLab, "GitLabProjectId", 9), fault.InvalidRequest)
		s.snyk.AddTargets(enterprise, api+"-%d", 101)
		s.fails(s.read(apiID), fault.NotFound)
		s.snyk.AddTarget(enterprise, api, "main")
		s.must(s.read(apiID))
	})
}

func TestEveryIntegrationTypeImports(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.equal("integration types", slices.Sorted(slices.Values(integrationTypes)), slices.Sorted(slices.Values(snyksim.SCMs)))
		s.snyk.AddRepository(snyksim.Repository{Name: api, GitLabID: 7, Code: true})
		for _, integration := range integrationTypes {
			model := apiWith("IntegrationType", integration)
			if integration == gitLab {
				model["GitLabProjectId"] = 7
			}
			s.lifeCycle(model, with(model, "Branches", list("next")))
		}
	})
}

func TestOAuthClientsWork(t *testing.T) {
	simulate(t, likeliest, func(s *stack) {
		s.signIn("OAuthClientId", snyksim.OAuthClientID, "OAuthClientSecret", snyksim.OAuthClientSecret)
		s.snyk.SetImportTime(6 * longImport) // as long as a token lasts
		s.lifeCycle(apiWith(), apiWith("Active", false))
	})
}

// Snyk's documents leave each of the simulator's switches open. On either side of one, the type
// works, or fails with the reason and leaves nothing behind.
func TestEitherSideOfEachUnconfirmedFact(t *testing.T) {
	twoBranches := apiWith("Branches", list("main", "release"))
	azure := apiWith("IntegrationType", azureRepos, "ProjectTags", tags("a"))
	azureWorks := func(s *stack) {
		before := s.snyk.Inventory()
		id := s.must(s.create(with(azure, "Branches", list("main", "release")))).id
		s.fails(s.create(azure), fault.AlreadyExists)
		next := with(azure, "Branches", list("release"))
		s.must(s.update(id, azure, next))
		s.drifts(id, next)
		for _, listed := range s.list(nil) {
			s.must(s.read(listed))
		}
		s.rollsBack(id, next, before)
	}
	refusalsAreExplained := func(s *stack) {
		s.failsCleanly(apiWith("Repository", "acme/missing"), fault.InvalidRequest, "was not found", "Check that the repository")
	}
	// These cannot pass the common life cycle.
	instead := map[string]func(*stack){
		"OtherBranchesRefused": func(s *stack) { s.failsCleanly(twoBranches, fault.InvalidRequest, "custom branch feature") },
		"OtherBranchesReplaced": func(s *stack) {
			s.failsCleanly(twoBranches, fault.InvalidRequest, "another branch in place of", "custom branch feature")
		},
		"LogsTruncated": func(s *stack) { s.failsCleanly(apiWith(), fault.ServiceLimitExceeded, "short after 1 manifest") },
		"JobsForgotten": func(s *stack) { s.failsCleanly(apiWith(), fault.GeneralServiceException, "twice lost the job") },
		"SubgroupsDropped": func(s *stack) {
			s.failsCleanly(input(s, "2_create"), fault.InvalidRequest, `"acme/ledger"`, "Set Repository")
			s.lifeCycle(with(input(s, "2_create"), "Repository", "acme/ledger"), with(input(s, "2_update"), "Repository", "acme/ledger"))
		},
		"PatchNeedsOwnerID": func(s *stack) {
			tagged := apiWith("ProjectTags", tags("a"))
			s.failsCleanly(tagged, fault.InvalidRequest, "set ProjectOwnerId")
			owned := with(tagged, "ProjectOwnerId", snyksim.MemberID)
			s.must(s.create(owned))
			s.must(s.update(apiID, owned, with(owned, "ProjectTags", tags("b"))))
		},
		"SlugsAsNames": func(s *stack) {
			s.failsCleanly(input(s, "3_create"), fault.InvalidRequest, `"WEB/shop-front"`, "Set Repository")
			s.lifeCycle(with(input(s, "3_create"), "Repository", "WEB/shop-front"), with(input(s, "3_update"), "Repository", "WEB/shop-front"))
		},
	}
	// These show only in a case of their own.
	also := map[string]func(*stack){
		"GitSuffix": azureWorks, "BranchSuffix": azureWorks, "TargetPerBranch": azureWorks,
		"RefusalsAre400": refusalsAreExplained, "RefusalLeavesTarget": refusalsAreExplained,
		"NextWithRESTPrefix": pagesAreFollowed, "NextAsObject": pagesAreFollowed, "NextOnLastPage": pagesAreFollowed,
		"RetryAfterSeconds": throttlingPasses, "RetryAfterDate": throttlingPasses, "RateLimitReset": throttlingPasses,
		"ReimportMakesTarget": reimportConverges, "ReimportResetsProjects": reimportConverges, "ReimportPrunes": reimportConverges,
		"ReimportConflicts": aLostReplyIsSurvived, "ErrorRefs": refusalsAreExplained,
		"SyncRevivesBranches": func(s *stack) {
			s.must(s.create(twoBranches))
			s.must(s.update(apiID, twoBranches, apiWith()))
			s.snyk.SyncContent(api)
			s.drifts(apiID, apiWith(), "Branches")
			s.must(s.update(apiID, apiWith(), apiWith()))
			s.drifts(apiID, apiWith())
		},
		"AppsRefuseServiceAccounts": func(s *stack) {
			s.signIn("Token", snyksim.ServiceToken)
			s.failsCleanly(apiWith("IntegrationType", "github-cloud-app"), fault.InvalidCredentials, "service account")
		},
		"LogsOmitFailedFiles": func(s *stack) {
			s.failsCleanly(apiWith("Repository", "acme/broken"), fault.InvalidRequest, "an unnamed file (Could not parse")
		},
		"ShortTagValues": func(s *stack) {
			s.failsCleanly(apiWith("ProjectTags", tags(strings.Repeat("a", 51))), fault.InvalidRequest, "changing the project acme/api")
		},
		"FewTags": func(s *stack) {
			var many []any
			for value := range strings.SplitSeq("abcdefghijk", "") {
				many = append(many, tags(value)...)
			}
			s.failsCleanly(apiWith("ProjectTags", many), fault.InvalidRequest, "changing the project acme/api")
		},
		"PatchClearsOmitted": undeclaredSettingsStay, "SettingsAsStrings": undeclaredSettingsStay,
		"RepeatedActivationFails": func(s *stack) {
			s.must(s.create(apiWith()))
			s.serve(losingFirstReplyTo(s.snyk, "/deactivate", true))
			s.must(s.update(apiID, apiWith(), apiWith("Active", false)))
		},
	}
	scenario(t, "Likeliest", func(s *stack) {
		for _, run := range []func(*stack){azureWorks, refusalsAreExplained, throttlingPasses, reimportConverges, aLostReplyIsSurvived, pagesAreFollowed} {
			run(s)
		}
	})
	for name, options := range sim.Switches[snyksim.Options]() {
		t.Run(name, func(t *testing.T) {
			if run := instead[name]; run != nil {
				simulate(t, options, run)
			} else {
				simulate(t, options, func(s *stack) { s.lifeCycles("1") })
			}
			if run := also[name]; run != nil {
				simulate(t, options, run)
			}
		})
		delete(instead, name)
		delete(also, name)
	}
	if len(instead)+len(also) > 0 {
		t.Errorf("cases name no switch: %v, %v", instead, also)
	}
}

func TestATagThatOnlyAGroupAdminCanRemove(t *testing.T) {
	simulate(t, snyksim.Options{PatchAddsTags: true, TagCallsNeedGroupAdmin: true}, func(s *stack) {
		first, second := apiWith("ProjectTags", tags("a")), apiWith("ProjectTags", tags("b"))
		s.must(s.create(first))
		s.fails(s.update(apiID, first, second), fault.AccessDenied, "team=a", "Group Admin", "remove the tag in Snyk")
		s.snyk.EditProjects(api, func(p *snyksim.Project) { p.Tags = nil })
		s.must(s.update(apiID, first, second))
	})
}

func TestBitbucketServerShowsTheNameAsSent(t *testing.T) {
	for _, name := range []string{"BB/shop", "shop", "Shop (legacy)", "a/b/c"} {
		simulate(t, likeliest, func(s *stack) {
			model := apiWith("IntegrationType", bitbucketServer, "Repository", name, "BitbucketProjectKey", "WEB", "BitbucketRepoSlug", "shop-front")
			made := s.must(s.create(model))
			s.equal("the name in Snyk", made.model["DisplayName"], name)
			s.equal("listed", slices.Contains(s.list(nil), made.id), true)
		})
	}
	simulate(t, likeliest, func(s *stack) {
		s.fails(s.create(apiWith("IntegrationType", bitbucketServer, "Repository", "shop")), fault.InvalidRequest, "BitbucketProjectKey: is required")
		s.fails(s.create(apiWith("Repository", "shop")), fault.InvalidRequest, "Repository: has two parts")
	})
}

func TestProjectsOfOtherProductsNeitherFailNorDrift(t *testing.T) {
	simulate(t, snyksim.Options{SettingsRefusedForCode: true}, func(s *stack) {
		s.snyk.AddRepository(snyksim.Repository{Name: api, Files: []string{"go.mod", "a.iac", "a.secrets", "a.future"}})
		model := apiWith("ProjectTags", tags("a"), "TestFrequency", "daily", "PullRequests", object{"Checks": true})
		s.must(s.create(model))
		s.drifts(apiID, model)
		s.equal("writes of pull request settings", len(slices.DeleteFunc(s.writes(), func(call sim.Call) bool { return !strings.HasSuffix(call.Route, "/settings") })), 1)

		s.snyk.EditProjects(api, func(p *snyksim.Project) {
			if p.Type == "secrets" {
				p.Tags = nil
			}
		})
		s.drifts(apiID, model, "ProjectTags")
		s.must(s.update(apiID, model, model))

		s.snyk.AddRepository(snyksim.Repository{Name: "acme/odd", Files: []string{"a.future"}})
		s.must(s.create(with(model, "Repository", "acme/odd")))
	})
}

func pagesAreFollowed(s *stack) {
	listed := len(s.list(nil))
	s.snyk.AddTargets(gitHub, "acme/service-%d", 205)
	s.equal("targets listed", len(s.list(nil)), listed+205)
	s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(101)})
	s.snyk.AddTarget(enterprise, api, "main")
	s.equal("projects read", len(s.must(s.read(apiID)).model["ProjectIds"].([]any)), 101)
}

func throttlingPasses(s *stack) {
	s.snyk.SetRateLimits(6, 2)
	s.must(s.create(apiWith("Lifecycle", list("sandbox"), "PullRequests", object{"Checks": true})))
	s.equal("throttled", slices.ContainsFunc(s.snyk.TakeCalls(), func(call sim.Call) bool { return call.Status == 429 }), true)
	s.snyk.SetRateLimits(0, 0)
	s.must(s.delete(apiID, object{}))
}

func reimportConverges(s *stack) {
	before := s.snyk.Inventory()
	first, second := apiWith("ProjectTags", tags("a")), apiWith("ProjectTags", tags("a"), "Files", list("package.json", "go.mod"))
	s.must(s.create(first))
	s.must(s.update(apiID, first, second))
	s.drifts(apiID, second)
	s.rollsBack(apiID, second, before)
}
