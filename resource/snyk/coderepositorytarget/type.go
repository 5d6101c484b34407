// Package coderepositorytarget is Outboard::Snyk::CodeRepositoryTarget: one repository on one
// integration, with all its branches. Snyk has no call that creates or changes a target. An import
// makes it, and its branches and settings are those of its projects.
package coderepositorytarget

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var schemaJSON []byte

// Type is the resource type.
var Type = engine.Define(engine.Definition[snyk.Config, Model]{
	Schema:   schemaJSON,
	Key:      []string{"OrgId", "IntegrationType", "Repository"},
	Validate: validate,
	Open:     open,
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

func validate(m *Model) (problems schema.Problems) {
	for i, file := range m.Files {
		if strings.HasPrefix(file, "/") || strings.HasPrefix(file, "./") {
			problems.Add(jsonvalue.Index("Files", i), "is a path from the repository's root: write it without the leading / or ./")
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
	if integration != gitLab && strings.Count(value(m.Repository), "/") > 1 {
		problems.Add("Repository", "has two parts on %s, such as acme/payments", integration)
	}
	return problems
}

type handlers struct {
	client     *snyk.Client
	defaultOrg string
	// changed is the repository that this call's Create or Update has worked on. The read-back need
	// not search for its targets again.
	changed *repository
}

func open(env engine.Env, config snyk.Config) (engine.Handlers[Model], error) {
	client, err := snyk.Open(env, config)
	if err != nil {
		return nil, err
	}
	return &handlers{client: client, defaultOrg: config.OrgId}, nil
}

func (h *handlers) Complete(m *Model) error {
	if m.OrgId == nil && h.defaultOrg == "" {
		return fault.New(fault.InvalidRequest, "OrgId: is missing; set it on the resource, or as Snyk.OrgId in the configuration")
	}
	if m.OrgId == nil {
		m.OrgId = &h.defaultOrg
	}
	return nil
}

func (h *handlers) repository(key *Model) *repository {
	return &repository{org: h.client.Org(*key.OrgId), integration: *key.IntegrationType, name: *key.Repository}
}

func (h *handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	op, err := h.resume(change)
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

func (h *handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	repo := h.changed
	if repo == nil {
		repo = h.repository(key)
	}
	if err := repo.mustExist(ctx); err != nil {
		return nil, err
	}
	return repo.model(), nil
}

func (h *handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	op, err := h.resume(change)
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

func (h *handlers) List(ctx context.Context, filter *Model, token string) ([]*Model, string, error) {
	integrations := integrationTypes
	if filter.IntegrationType != nil {
		integrations = []string{*filter.IntegrationType}
	}
	targets, next, err := h.client.Org(*filter.OrgId).TargetPage(ctx, snyk.TargetFilter{Integrations: integrations}, token)
	var keys []*Model
	for _, target := range targets {
		name := target.Name
		// Only on Azure can brackets be part of a repository's own name.
		if target.Integration != azureRepos {
			name, _ = cutBranch(name)
		}
		if !slices.ContainsFunc(keys, func(k *Model) bool { return *k.Repository == name && *k.IntegrationType == target.Integration }) {
			keys = append(keys, &Model{OrgId: filter.OrgId, IntegrationType: &target.Integration, Repository: &name})
		}
	}
	return keys, next, err
}

// value returns what p points to, or the zero value for nil.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
