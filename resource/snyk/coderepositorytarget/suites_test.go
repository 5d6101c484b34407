package coderepositorytarget

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{
		Type: Type,
		Start: func(stage *typetest.Stage) typetest.Vendor {
			snyk := newSnyk(snyksim.Options{})
			vendor := stage.Simulate(snyk)
			vendor.Drift, vendor.Random = driftCases(snyk), randomModel
			return vendor
		},
		Required: map[string]string{
			"GitLabProjectId":     "GitLab finds a repository by its id alone",
			"BitbucketProjectKey": "the project's name is not its key",
			"BitbucketRepoSlug":   "the repository's name is not its slug",
		},
	})
}

// newSnyk knows the repositories of the inputs, and scans some with names like theirs.
func newSnyk(options snyksim.Options) *snyksim.Server {
	snyk := snyksim.New(options)
	snyk.SetImportTime(time.Second)
	snyk.AddRepository(snyksim.Repository{Name: "acme/platform/ledger", GitLabID: 4207, Files: []string{"go.mod", "web/package.json"}})
	snyk.AddRepository(snyksim.Repository{Name: "Retail Web/Shop Front", ProjectKey: "WEB", RepoSlug: "shop-front", Files: []string{"package.json"}, Code: true})
	snyk.AddTarget("github-enterprise", "acme/payments-v2", "main")
	snyk.AddTarget("github-enterprise", "not-acme/payments")
	snyk.AddTarget("cli", "acme/payments", "main")
	snyk.AddTarget("gitlab", "acme/platform/ledger-ui", "main")
	return snyk
}

// driftCases each change one project only: the others still have what the template says.
func driftCases(snyk *snyksim.Server) map[string]func(typetest.Model) {
	cases := map[string]func(typetest.Model){
		"Branches": func(live typetest.Model) {
			snyk.AddTarget(live["IntegrationType"].(string), live["Repository"].(string), "by-hand")
		},
	}
	flip := func(b **bool) { *b = new(!sdk.Value(*b)) }
	toggle := func(list *[]string, item string) {
		if i := slices.Index(*list, item); i >= 0 {
			*list = slices.Delete(*list, i, i+1)
		} else {
			*list = append(*list, item)
		}
	}
	other := func(now, a, b string) string {
		if now == a {
			return b
		}
		return a
	}
	type project = *snyksim.Project
	for path, edit := range map[string]func(project){
		"ProjectTags":         func(p project) { p.Tags = append(p.Tags, snyksim.Tag{Key: "by", Value: "hand"}) },
		"BusinessCriticality": func(p project) { toggle(&p.Criticality, "low") },
		"Environment":         func(p project) { toggle(&p.Environment, "backend") },
		"Lifecycle":           func(p project) { toggle(&p.Lifecycle, "sandbox") },
		"TestFrequency":       func(p project) { p.Frequency = other(p.Frequency, weekly, daily) },
		"ProjectOwnerId":      func(p project) { p.OwnerID = other(p.OwnerID, snyksim.MemberID, snyksim.OtherMemberID) },
		"Active":              func(p project) { p.Active = !p.Active },

		"PullRequests.Checks":                 func(p project) { flip(&p.Settings.PullRequestTestEnabled) },
		"PullRequests.FailOnExistingIssues":   func(p project) { flip(&p.Settings.PullRequestFailOnAnyVulns) },
		"PullRequests.FailOnlyOnHighSeverity": func(p project) { flip(&p.Settings.PullRequestFailOnlyForHighSeverity) },
		"PullRequests.FixNewIssues":           func(p project) { flip(&p.Settings.AutoRemediationPrs.FreshPrsEnabled) },
		"PullRequests.FixBacklog":             func(p project) { flip(&p.Settings.AutoRemediationPrs.BacklogPrsEnabled) },
		"PullRequests.FixWithPatches":         func(p project) { flip(&p.Settings.AutoRemediationPrs.UsePatchRemediation) },
		"PullRequests.Upgrades":               func(p project) { flip(&p.Settings.AutoDepUpgradeEnabled) },
		"PullRequests.UpgradeLimit": func(p project) {
			p.Settings.AutoDepUpgradeLimit = new(sdk.Value(p.Settings.AutoDepUpgradeLimit)%10 + 1)
		},
		"PullRequests.UpgradeMinimumAge":          func(p project) { p.Settings.AutoDepUpgradeMinAge = nil },
		"PullRequests.UpgradeIgnoredDependencies": func(p project) { toggle(&p.Settings.AutoDepUpgradeIgnoredDependencies, "by-hand") },
		"PullRequests.Assign":                     func(p project) { flip(&p.Settings.PullRequestAssignment.Enabled) },
		"PullRequests.AssignmentType":             func(p project) { p.Settings.PullRequestAssignment.Type = nil },
		"PullRequests.Assignees":                  func(p project) { toggle(&p.Settings.PullRequestAssignment.Assignees, "by-hand") },
	} {
		cases[path] = func(live typetest.Model) { editFirst(snyk, live["Repository"].(string), edit) }
	}
	return cases
}

// editFirst edits a repository's oldest project, which is a package manager's.
func editFirst(snyk *snyksim.Server, repository string, edit func(*snyksim.Project)) {
	first := snyk.Projects(repository)[0].ID
	snyk.EditProjects(repository, func(p *snyksim.Project) {
		if p.ID == first {
			edit(p)
		}
	})
}

func randomModel(r *rand.Rand, previous typetest.Model) typetest.Model {
	pick := func(choices ...any) any { return choices[r.IntN(len(choices))] }
	some := func(choices ...any) []any {
		r.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
		return choices[:r.IntN(len(choices)+1)]
	}
	half := func(all typetest.Model, order ...string) typetest.Model {
		chosen := typetest.Model{}
		for _, name := range order {
			if all[name] != nil && r.IntN(2) == 0 {
				chosen[name] = all[name]
			}
		}
		return chosen
	}
	flag := func() any { return pick(true, false) }
	tag := func(key, value string) any { return typetest.Model{"Key": key, "Value": value} }
	root := Type.Schema().Root

	m := half(typetest.Model{
		"ProjectTags":         some(tag("team", "a"), tag("team", "b"), tag("url", "a:/?#@&+=%~"), tag("n", "010")),
		"BusinessCriticality": some("critical", "high", "medium", "low"),
		"Environment":         some("frontend", "backend", "saas"),
		"Lifecycle":           some("production", "development", "sandbox"),
		"TestFrequency":       pick(daily, weekly, never),
		"ProjectOwnerId":      pick(snyksim.MemberID, snyksim.OtherMemberID),
		"Active":              flag(),
		"AllowEmpty":          flag(),
		"ExcludedFolders":     append(some("vendor", "old code"), "tests"),
	}, root.Names()...)
	if settings := half(typetest.Model{
		"Checks": flag(), "FailOnExistingIssues": flag(), "FailOnlyOnHighSeverity": flag(),
		"FixNewIssues": flag(), "FixBacklog": flag(), "FixWithPatches": flag(),
		"Upgrades": flag(), "UpgradeLimit": 1 + r.IntN(10), "UpgradeMinimumAge": 1 + r.IntN(365),
		"UpgradeIgnoredDependencies": some("lodash", "@scope/name", "a<b>&c"),
		"Assign":                     flag(), "AssignmentType": pick("auto", "manual"), "Assignees": some("owners", "on-call"),
	}, root.Child("PullRequests").Names()...); len(settings) > 0 && r.IntN(4) > 0 {
		m["PullRequests"] = settings
	}
	m["Branches"] = append(some("release/1.0", "fix #7 & more"), pick("main", "trunk"))

	if previous != nil {
		m["IntegrationType"], m["Repository"] = previous["IntegrationType"], previous["Repository"]
		return m
	}
	m["IntegrationType"] = pick(gitHub, "github-cloud-app", "bitbucket-cloud", bitbucketServer, azureRepos)
	m["Repository"] = pick("acme/api", "Team 105/goof.git", "acme/a:b%20|é")
	return m
}
