package snyksim

import (
	"strings"
	"testing"
	"time"
)

func TestEverySCMHasItsOwnImportBody(t *testing.T) {
	for _, try := range []struct{ integration, target, name string }{
		{"github", github("api", ""), "acme/api"},
		{"github-cloud-app", github("KNOWN", "main"), "acme/Known"},
		{"bitbucket-server", `"projectKey":"AC","repoSlug":"known","name":"A label"`, "A label"},
		{"azure-repos", `"owner":"Test 105","name":"goof","branch":"main"`, "Test 105/goof"},
		{"bitbucket-cloud", `"owner":"acme","name":"api"`, "acme/api"},
		{"bitbucket-server", `"projectKey":"AC","repoSlug":"known"`, "acme/Known"},
		{"bitbucket-server", `"projectKey":"AC","repoSlug":"known","name":"A label"`, "A label"},
		{"gitlab", `"id":7,"branch":"main"`, "acme/Known"},
		{"bitbucket-server", `"projectKey":"AC","repoSlug":"known","name":"A label"`, "A label"},
		{"gitlab", `"id":8,"branch":"main"`, "gitlab/project-8"},

		{"github", `"owner":"acme","name":"api"`, ""},
		{"azure-repos", github("api", ""), ""},
		{"bitbucket-cloud", `"owner":"acme","name":"api","id":1`, ""},
		{"bitbucket-server", github("api", "main"), ""},
		{"gitlab", `"id":"7","branch":"main"`, ""},
	} {
		simulate(t, Options{}, func(c *caller) {
			c.AddRepository(Repository{Name: "acme/Known", GitLabID: 7, ProjectKey: "AC", RepoSlug: "known"})
			started, _ := c.start(try.integration, try.target, "")
			c.expect(try.target, c.names("exclude_empty=false"), try.name)
			c.expect(try.target+" is invalid", started.at("name") == "invalidParamData", try.name == "")
		})
	}
}

func TestUsersCanDescribeARepository(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		post := func(body string) int {
			return c.send("POST", "/sandbox/snyk/repositories", "application/json", body).status
		}
		c.expect("no name", post(`{"GitLabId": 42}`), 400)
		c.expect("an unknown key", post(`{"Name": "a/b", "Manifests": []}`), 400)
		c.expect("a name and an id", post(`{"Name": "acme/group/api", "GitLabId": 42}`), 204)
		c.start("gitlab", `"id":42,"branch":"main"`, "")
		time.Sleep(time.Minute)
		c.expect("projects", len(c.Projects("acme/group/api")), 4)
	})
}

func TestJobsAreAsynchronousAndShared(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		c.AddRepository(Repository{Name: "acme/doomed", Outcome: failed})
		first, poll := c.start("github", github("api", "main"), "")
		location := first.header.Get("Location")
		c.expect("Location cannot be followed", c.send("GET", location, "", "").status, 404)
		time.Sleep(time.Second)
		c.expect("half-way", poll().at("logs.status")+" "+poll().at("logs.projects.targetFile"), "pending package.json Dockerfile")

		second, _ := c.start("github", github("doomed", "main"), "")
		c.expect("the second import's job", second.header.Get("Location"), location)
		time.Sleep(time.Second)
		c.expect("one log done", poll().at("status")+": "+poll().at("logs.status"), "pending: complete pending")
		time.Sleep(time.Second)
		c.expect("both done", poll().at("status")+": "+poll().at("logs.status"), "failed: complete failed")
		c.expect("what is left", c.names("exclude_empty=false"), "acme/api acme/doomed")

		third, _ := c.start("github", github("api", "next"), "")
		c.expect("a later import gets a new job", third.header.Get("Location") != location, true)
	})
}

func TestWhatAnImportFinds(t *testing.T) {
	for _, try := range []struct{ name, rest, files, successes string }{
		{"api", ``, "package.json Dockerfile infra/main.tf ", "true true true true"},
		{"api", `,"exclusionGlobs":""`, "package.json Dockerfile infra/main.tf tests/package.json ", "true true true true true"},
		{"api", `,"exclusionGlobs":"infra, tests"`, "package.json Dockerfile infra/main.tf ", "true true true true"},
		{"api", `,"files":[{"path":"a/go.mod"},{"path":"README.md"}]`, "a/go.mod README.md", "true false"},
		{"broken-api", ``, "package.json Dockerfile infra/main.tf ", "false true true true"},
		{"empty-api", ``, "", ""},
	} {
		simulate(t, Options{}, func(c *caller) {
			job := c.imported(github(try.name, "main"), try.rest)
			c.expect("status", job.at("status"), complete)
			c.expect(try.name+try.rest, job.at("logs.projects.targetFile"), try.files)
			c.expect(try.name+try.rest, job.at("logs.projects.success"), try.successes)
			c.expect("a reason", job.at("logs.projects.userMessage") != "", strings.Contains(try.successes, "false"))
			c.expect("projects", len(c.Projects("acme/"+try.name)), strings.Count(try.successes, "true"))
		})
	}
}

func TestImportsRefusedAtOnce(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		status := func(integration, target, rest string) int {
			started, _ := c.start(integration, target, rest)
			return started.status
		}
		c.AddRepository(Repository{Name: "acme/bare", Branches: []string{}})
		c.AddRepository(Repository{Name: "Acme/api"})
		c.BreakIntegration("github-enterprise")
		c.expect("missing", status("github", github("missing", "main"), ""), 404)
		c.expect("the owner's case", status("github", github("api", "main"), ""), 404)
		c.expect("no default branch", status("github", github("bare", "main"), ""), 400)
		c.expect("bad SCM credentials", status("github-enterprise", github("web", "main"), ""), 401)
		c.expect("11 exclusions", status("github", github("web", "main"), `,"exclusionGlobs":"a,b,c,d,e,f,g,h,i,j,k"`), 400)
		c.SetProjectLimit(0)
		c.expect("a full organisation", status("github", github("web", "main"), ""), 400)
		c.expect("objects left", len(c.Inventory()), 0)
	})
}

func TestReimportDeleteAndContentSync(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		files := func() string {
			projects := c.get("/projects")
			return projects.at("data.attributes.target_file") + ": " + projects.at("data.attributes.status") + ": " + projects.at("data.attributes.tags.key")
		}
		c.AddRepository(Repository{Name: "acme/api", Files: []string{"go.mod", "pom.xml"}})
		ids := strings.Fields(c.imported(github("api", "main"), "").at("logs.projects.projectId"))
		c.patch(ids[0], `"tags":[{"key":"k","value":"v"}]`, "")
		c.expect("deleting a project", c.rest("DELETE", "/projects/"+ids[1], "").status, 204)
		again := strings.Fields(c.imported(github("api", "main"), "").at("logs.projects.projectId"))
		c.expect("only the deleted project is new", again[0] == ids[0] && again[1] != ids[1], true)

		c.AddRepository(Repository{Name: "acme/api", Files: []string{"go.mod", "Gemfile"}})
		c.SyncContent("acme/api")
		c.expect("after a push", files(), "go.mod pom.xml Gemfile: active inactive active: k")

		_, poll := c.start("github", github("api", "next"), "")
		target := "/targets/" + c.TargetIDs("acme/api")[0]
		c.expect("delete", c.rest("DELETE", target, "").status, 204)
		c.expect("delete again", c.rest("DELETE", target, "").status, 404)
		time.Sleep(time.Minute)
		c.expect("the running import", poll().at("status"), aborted)
		c.expect("its project", c.get("/projects/"+ids[0]).status, 404)
		c.expect("objects left", len(c.Inventory()), 0)
	})
}

func TestProjectSettings(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		c.AddTarget("github", "acme/api", "main")
		projects, before := c.Projects("acme/api"), strings.Join(c.Inventory(), "\n")
		npm, code := projects[0].ID, projects[3].ID
		c.expect("defaults", c.get("/projects").at("data.attributes.settings.recurring_tests.frequency"), "daily daily weekly weekly")
		c.expect("daily for Code", c.patch(code, `"lifecycle":["sandbox"],"test_frequency":"daily"`, "").status, 400)
		c.expect("a tag with a space", c.patch(npm, `"tags":[{"key":"a","value":"b c"}]`, "").status, 400)
		c.expect("an unknown value", c.patch(npm, `"environment":["moon"]`, "").status, 400)
		c.expect("a stranger as owner", c.patch(npm, "", `"owner":{"data":{"type":"user","id":"`+OrgID+`"}}`).status, 400)
		c.expect("a limit of 11", c.old("PUT", "/project/"+npm+"/settings", `{"autoDepUpgradeLimit":11}`).status, 400)
		c.expect("refusals change nothing", strings.Join(c.Inventory(), "\n"), before)

		c.patch(npm, `"lifecycle":["sandbox"],"environment":["saas"]`, `"owner":{"data":{"type":"user","id":"`+MemberID+`"}}`)
		patched := c.patch(npm, `"lifecycle":[]`, "")
		c.expect("omitted stays, [] clears", patched.at("data.attributes.environment")+patched.at("data.attributes.lifecycle"), "saas")
		c.expect("the owner", patched.at("data.relationships.owner.data.id"), MemberID)
		c.patch(npm, `"environment":[]`, `"owner":{"data":{"type":"user","id":null}}`)

		c.old("PUT", "/project/"+npm+"/settings", `{"pullRequestFailOnAnyVulns":false,"autoRemediationPrs":"{\"freshPrsEnabled\":true}"}`)
		c.expect("v1 merges", c.old("PUT", "/project/"+npm+"/settings", `{"autoDepUpgradeLimit":3}`).at("autoRemediationPrs.freshPrsEnabled"), "true")
		c.expect("REST shows it", c.get("/projects/"+npm).at("data.attributes.settings.pull_requests.policy"), "only_new")
		c.old("DELETE", "/project/"+npm+"/settings", "")
		for _, address := range []string{"/tags", "/tags/remove"} {
			c.expect(address, c.old("POST", "/project/"+npm+address, `{"key":"a","value":"b"}`).status, 200)
			c.expect(address+" again", c.old("POST", "/project/"+npm+address, `{"key":"a","value":"b"}`).status, 422)
		}
		c.expect("all undone", strings.Join(c.Inventory(), "\n"), before)
	})
}

func TestATargetOutlivesItsProjectsAndStaysInItsOrganisation(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		theirs := c.AddOrg(MemberID).AddTarget("github", "acme/api", "main")
		c.expect("another organisation's target", c.get("/targets/"+theirs).status, 404)

		c.AddTarget("github", "acme/api", "main")
		c.DeleteProjects("acme/api", func(*Project) bool { return true })
		c.expect("by default", c.names(""), "")
		c.expect("with empty ones", c.names("exclude_empty=false"), "acme/api")
		c.expect("projects", c.get("/projects").at("data.id"), "")
	})
}
