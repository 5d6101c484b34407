package snyksim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/spectest"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// tour visits every route and every point that a switch decides, with well-formed requests only.
func (c *caller) tour() {
	c.AddRepository(Repository{Name: "a/b/c", GitLabID: 1, ProjectKey: "A", RepoSlug: "c"})
	c.start("gitlab", `"id":1,"branch":"main"`, "")
	c.start("bitbucket-server", `"projectKey":"A","repoSlug":"c"`, "")
	c.start("azure-repos", github("api", "main"), `,"exclusionGlobs":"infra"`)
	c.start("github", github("missing", "main"), "")
	_, poll := c.start("github", github("broken", "main"), "")
	c.start("github", github("broken", "main"), "")
	poll()
	c.names("exclude_empty=false")
	time.Sleep(2 * time.Second)
	poll()
	c.imported(github("broken", "next"), "")
	c.imported(github("broken", "main"), `,"files":[{"path":"Dockerfile"}]`)
	for _, query := range []string{"exclude_empty=false", "display_name=broken", "display_name=ACME", "url=example", "limit=1&count=true"} {
		c.names(query)
	}
	c.get("/projects?limit=100&expand=target")

	target := "/targets/" + c.AddTarget("github", "acme/web", "main")
	for _, p := range c.Projects("acme/web") {
		c.tourProject(p.ID)
	}
	c.AddRepository(Repository{Name: "acme/web", Files: []string{"go.mod"}})
	c.SyncContent("acme/web")
	c.get("/projects?names_start_with=acme/web")
	c.rest("DELETE", "/projects/"+c.Projects("acme/web")[0].ID, "")
	c.DeleteProjects("acme/web", func(*Project) bool { return true })
	c.SyncContent("acme/web")
	c.get("/projects?names_start_with=acme/web")
	c.start("github", github("web", "main"), "")
	c.get(target)
	c.rest("DELETE", target, "")
	c.get(target)
	time.Sleep(time.Minute)
	c.RemoveIntegration("gitlab")
	c.names("exclude_empty=false")

	c.authorization = "token " + ServiceToken
	c.start("github-cloud-app", github("api", "main"), "")
	c.SetRateLimits(1, 2)
	for range 2 {
		c.old("GET", "/integrations", "")
		c.get("/targets")
	}
}

func (c *caller) tourProject(id string) {
	var tags []string
	for i := range 11 {
		tags = append(tags, fmt.Sprintf(`{"key":"k","value":"%d"}`, i))
	}
	c.patch(id, `"tags":[`+strings.Join(tags, ",")+`]`, "")
	c.patch(id, `"tags":[{"key":"k","value":"`+strings.Repeat("v", 51)+`"}],"lifecycle":["sandbox"]`, "")
	c.patch(id, `"lifecycle":[]`, `"owner":{"data":{"type":"user","id":"`+MemberID+`"}}`)
	c.patch(id, `"test_frequency":"daily"`, "")
	project := "/project/" + id
	c.old("POST", project+"/activate", "")
	c.old("POST", project+"/deactivate", "")
	c.old("POST", project+"/attributes", `{"criticality":["high"]}`)
	c.old("POST", project+"/tags", `{"key":"a","value":"b"}`)
	c.old("POST", project+"/tags/remove", `{"key":"a","value":"b"}`)
	c.old("DELETE", project+"/settings", "")
	c.old("PUT", project+"/settings", `{"pullRequestTestEnabled":true,"pullRequestFailOnAnyVulns":true,"pullRequestFailOnlyForHighSeverity":false,
		"autoDepUpgradeEnabled":true,"autoDepUpgradeLimit":2,"autoDepUpgradeMinAge":9,"autoDepUpgradeIgnoredDependencies":[],
		"autoRemediationPrs":{"freshPrsEnabled":true},"pullRequestAssignment":{"enabled":true,"type":"manual","assignees":["a"]}}`)
	c.old("GET", project+"/settings", "")
	c.get("/projects/" + id + "?expand=target")
}

func TestEverySwitchMakesADifference(t *testing.T) {
	transcript := func(options Options) (text string) {
		simulate(t, options, func(c *caller) {
			c.tour()
			text = c.transcript.String()
		})
		return text
	}
	usual := transcript(Options{})
	if usual != transcript(Options{}) {
		t.Fatal("two runs of one simulator differ")
	}
	for name, options := range sim.Switches[Options]() {
		if transcript(options) == usual {
			t.Errorf("%s changes no reply", name)
		}
	}
}

func TestRepliesFollowTheSpecification(t *testing.T) {
	for _, options := range []Options{{}, {
		NextAsObject: true, NextOnLastPage: true, NullURLs: true, ErrorRefs: true, DailyIs422: true,
		LogsTruncated: true, LogsOmitProjectIDs: true, LogsOmitFailedFiles: true, SettingsAsStrings: true,
	}} {
		simulate(t, options, func(c *caller) {
			c.front = spectest.Snyk(c.t, c.Server)
			c.tour()
		})
	}
}
