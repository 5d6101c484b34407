//go:build live

package coderepositorytarget

import (
	"os"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
)

// TestLive runs the life cycle that the other tests run against the simulator. A repository that
// Snyk scans already fails the first Create, and is left as it is.
func TestLive(t *testing.T) {
	for _, name := range []string{"SNYK_ORG_ID", "SNYK_INTEGRATION", "SNYK_REPOSITORY"} {
		if os.Getenv(name) == "" {
			t.Fatalf("%s is not set. Pass CONFIG=FILE, or set SNYK_TOKEN, SNYK_ORG_ID, SNYK_INTEGRATION and SNYK_REPOSITORY, as manual/snyk.md describes", name)
		}
	}
	config := fromEnvironment(object{}, map[string]string{
		"Token": "SNYK_TOKEN", "OAuthClientId": "SNYK_OAUTH_CLIENT_ID", "OAuthClientSecret": "SNYK_OAUTH_CLIENT_SECRET",
		"OrgId": "SNYK_ORG_ID", "Region": "SNYK_REGION", "BaseUrl": "SNYK_BASE_URL",
	})
	repository := map[string]string{
		"IntegrationType": "SNYK_INTEGRATION", "Repository": "SNYK_REPOSITORY", "ProjectOwnerId": "SNYK_OWNER_ID",
		"GitLabProjectId": "SNYK_GITLAB_PROJECT_ID", "BitbucketProjectKey": "SNYK_BITBUCKET_PROJECT_KEY", "BitbucketRepoSlug": "SNYK_BITBUCKET_REPO_SLUG",
	}
	branches := list("main")
	if given := strings.Fields(os.Getenv("SNYK_BRANCHES")); len(given) > 0 {
		branches = nil
		for _, branch := range given {
			branches = append(branches, branch)
		}
	}
	model := func(name string, branches []any) object {
		m := with(jsonvalue.Without(input(t, name), "ProjectOwnerId"), "Branches", branches)
		// Snyk is not to open pull requests in a real repository.
		m["PullRequests"] = with(m["PullRequests"].(object), "FixNewIssues", false, "FixBacklog", false, "Upgrades", false)
		return fromEnvironment(m, repository)
	}

	s := &stack{TB: t, client: registry.Client{
		Invoke: registry.Server{Handler: Type.Handle}.Invoke, Config: jsonvalue.Raw(object{"Snyk": config}), Retries: 2,
	}}
	s.watch = func(event engine.Event) error {
		t.Log(event.OperationStatus, event.HandlerErrorCode, event.Message)
		return nil
	}
	s.lifeCycle(model("1_create", branches[:1]), model("1_update", branches))
}

func fromEnvironment(into object, variables map[string]string) object {
	for field, name := range variables {
		if text := os.Getenv(name); text != "" {
			into[field] = text
		}
	}
	return into
}
