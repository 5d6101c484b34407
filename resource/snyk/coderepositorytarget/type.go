// Package coderepositorytarget is Outboard::Snyk::CodeRepositoryTarget: one repository on one
// integration, with all its branches. Snyk has no call that creates or changes a target. An import
// makes it, and its branches and settings are those of its projects.
package coderepositorytarget

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var schemaJSON []byte

// Type is the resource type.
var Type = sdk.Define(snyk.Service, sdk.Definition[*snyk.Client, Model]{
	Schema:   schemaJSON,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"OrgId", "IntegrationType", "Repository"}},
	Validate: validate, Complete: complete,
	Create: create, Read: read, Update: update, Delete: remove, List: listTargets,
})

// The integrations that differ from the rest.
const (
	azureRepos      = "azure-repos"
	bitbucketServer = "bitbucket-server"
	gitHub          = "github"
	gitLab          = "gitlab"
)

var integrationTypes = []string{
	gitHub, "github-enterprise", "github-cloud-app", "github-server-app", gitLab,
	"bitbucket-cloud", "bitbucket-connect-app", bitbucketServer, azureRepos,
}

func validate(m *Model) (problems sdk.Problems) {
	for i, file := range m.Files {
		if strings.HasPrefix(file, "/") || strings.HasPrefix(file, "./") {
			problems.Add(fmt.Sprintf("Files[%d]", i), "is a path from the repository's root: write it without the leading / or ./")
		}
	}
	if m.IntegrationType == nil {
		return problems
	}
	integration := *m.IntegrationType
	only := func(owner, property string, given bool) {
		if given && integration != owner {
			problems.Add(property, "is for IntegrationType %s only: remove it", owner)
		}
	}
	only(gitLab, "GitLabProjectId", m.GitLabProjectId != nil)
	only(bitbucketServer, "BitbucketProjectKey", m.BitbucketProjectKey != nil)
	only(bitbucketServer, "BitbucketRepoSlug", m.BitbucketRepoSlug != nil)
	if integration == gitLab && m.GitLabProjectId == nil {
		problems.Missing("GitLabProjectId", "is required for IntegrationType gitlab: GitLab shows it under Settings, General")
	}
	switch parts := strings.Count(sdk.Value(m.Repository), "/") + 1; {
	case m.Repository == nil, parts == 2, parts > 2 && integration == gitLab:
	case integration != bitbucketServer:
		problems.Add("Repository", "has two parts on %s, such as acme/payments", integration)
	case m.BitbucketProjectKey == nil:
		problems.Missing("BitbucketProjectKey", "is required where Repository is not of the form project/name")
	}
	return problems
}

func complete(client *snyk.Client, m *Model) error {
	if m.OrgId == nil && client.DefaultOrg == "" {
		return fault.New(fault.InvalidRequest, "OrgId: is missing; set it on the resource, or as Snyk.OrgId in the configuration")
	}
	if m.OrgId == nil {
		m.OrgId = &client.DefaultOrg
	}
	return nil
}

func repositoryOf(client *snyk.Client, key *Model) *repository {
	return &repository{org: client.Org(*key.OrgId), integration: *key.IntegrationType, name: *key.Repository}
}

func create(ctx context.Context, client *snyk.Client, change *sdk.Change[Model]) error {
	op, err := resume(client, change)
	if err != nil {
		return err
	}
	if !op.Planned {
		op.Planned, op.Queue = true, change.Desired.Branches
	}
	if err := op.importQueue(ctx); err != nil {
		return op.abandon(ctx, err)
	}
	return op.settle(ctx)
}

func read(ctx context.Context, client *snyk.Client, key *Model) (sdk.Object[Model], error) {
	// A read-back need not search for the targets again.
	repo, changed := client.Changed.(*repository)
	if !changed {
		repo = repositoryOf(client, key)
	}
	if err := repo.mustExist(ctx); err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: repo.model()}, nil
}

func update(ctx context.Context, client *snyk.Client, change *sdk.Change[Model]) error {
	op, err := resume(client, change)
	if err != nil {
		return err
	}
	if !op.Planned {
		if err := op.repo.mustExist(ctx); err != nil {
			return err
		}
		op.Planned, op.Queue = true, op.branchesToImport()
	}
	if err := op.importQueue(ctx); err != nil {
		return err
	}
	return op.settle(ctx)
}

func listTargets(ctx context.Context, client *snyk.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	integrations := integrationTypes
	if filter.IntegrationType != nil {
		integrations = []string{*filter.IntegrationType}
	}
	targets, next, err := client.Org(*filter.OrgId).TargetPage(ctx, snyk.TargetFilter{Integrations: integrations}, token)
	var objects []sdk.Object[Model]
	for _, target := range targets {
		name := target.Name
		// Only on these can brackets be part of a repository's own name.
		if target.Integration != azureRepos && target.Integration != bitbucketServer {
			name, _ = cutBranch(name)
		}
		objects = append(objects, sdk.Object[Model]{Model: &Model{IntegrationType: &target.Integration, Repository: &name}})
	}
	return objects, next, err
}
