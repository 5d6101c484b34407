package snyksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// importTarget is the union of every SCM's target object.
type importTarget struct {
	Owner, Name, Branch  string
	ProjectKey, RepoSlug string
	ID                   int64
}

// targetKeys returns the keys that an integration's target object must have, and those it may.
func targetKeys(integration string) (required, optional []string) {
	switch integration {
	case "gitlab":
		return []string{"id", "branch"}, nil
	case "bitbucket-cloud", "bitbucket-connect-app":
		return []string{"owner", "name"}, []string{"branch"}
	case "bitbucket-server":
		return []string{"projectKey", "repoSlug"}, []string{"name", "branch"}
	default:
		return []string{"owner", "name", "branch"}, nil
	}
}

func decodeImport(r *sim.Request, integration string) (wanted importTarget, chosen selection, ok bool) {
	var body struct {
		Target         json.RawMessage
		Files          []struct{ Path string }
		ExclusionGlobs *string
	}
	var keys map[string]any
	if r.Decode("application/json", &body) != nil ||
		json.Unmarshal(body.Target, &keys) != nil || json.Unmarshal(body.Target, &wanted) != nil {
		return wanted, chosen, false
	}
	required, optional := targetKeys(integration)
	for _, key := range required {
		// An empty branch means the default one, except on Azure.
		if keys[key] == nil || keys[key] == "" && (key != "branch" || integration == "azure-repos") {
			return wanted, chosen, false
		}
	}
	for key := range keys {
		if !slices.Contains(required, key) && !slices.Contains(optional, key) {
			return wanted, chosen, false
		}
	}

	chosen = everything()
	for _, file := range body.Files {
		if file.Path == "" {
			return wanted, chosen, false
		}
		chosen.files = append(chosen.files, file.Path)
	}
	if body.ExclusionGlobs != nil {
		chosen.excluded = nil
		for folder := range strings.SplitSeq(*body.ExclusionGlobs, ",") {
			chosen.excluded = append(chosen.excluded, strings.TrimSpace(folder))
		}
	}
	tooLong := slices.ContainsFunc(chosen.excluded, func(folder string) bool { return len(folder) > 100 })
	return wanted, chosen, len(chosen.excluded) <= 10 && !tooLong
}

// locate finds the repository, and the name by which Snyk will know it.
func (s *Server) locate(integration string, wanted importTarget) (*Repository, source) {
	var r *Repository
	switch integration {
	case "gitlab":
		r = s.findRepository(func(r *Repository) bool { return r.GitLabID != 0 && r.GitLabID == wanted.ID },
			fmt.Sprintf("gitlab/project-%d", wanted.ID))
	case "bitbucket-server":
		r = s.findRepository(func(r *Repository) bool { return r.ProjectKey == wanted.ProjectKey && r.RepoSlug == wanted.RepoSlug },
			wanted.ProjectKey+"/"+wanted.RepoSlug)
		if s.options.SlugsAsNames {
			return r, source{integration, wanted.ProjectKey + "/" + wanted.RepoSlug}
		}
		return r, source{integration, cmp.Or(wanted.Name, r.Name)}
	default:
		r = s.repository(wanted.Owner + "/" + wanted.Name)
	}
	return r, source{integration, r.Name}
}

func (o *Org) listIntegrations(*sim.Request) sim.Reply { return sim.OK(o.integrations) }

func (o *Org) integrationOf(r *sim.Request) string {
	for _, kind := range SCMs {
		if o.integrations[kind] == r.PathValue("integration") {
			return kind
		}
	}
	return ""
}

func (o *Org) startImport(r *sim.Request) sim.Reply {
	s, options := o.server, o.server.options
	integration := o.integrationOf(r)
	if integration == "" {
		return sim.Refuse(http.StatusNotFound, "The integration was not found.")
	}
	wanted, chosen, ok := decodeImport(r, integration)
	if !ok {
		return invalidParameter()
	}
	isApp := integration == "github-cloud-app" || integration == "github-server-app"
	if a, _ := s.accountOf(r); a.service && (integration == "github" || isApp && options.AppsRefuseServiceAccounts) {
		return sim.Refuse(http.StatusUnauthorized, "Invalid credentials.")
	}
	if len(o.projects) >= o.projectLimit {
		return badRequest("This organization has reached its maximum of %d projects.", o.projectLimit)
	}

	repository, from := s.locate(integration, wanted)
	branch := cmp.Or(wanted.Branch, repository.defaultBranch())
	if options.OtherBranchesReplaced {
		branch = repository.defaultBranch()
	}
	if refusal := o.askSCM(integration, repository, branch); refusal.Refused() {
		if options.RefusalsAre400 {
			refusal.Status = http.StatusBadRequest
		}
		if options.RefusalLeavesTarget {
			o.targetFor(from, branch, r.Now)
		}
		return refusal
	}
	if options.ReimportConflicts && slices.ContainsFunc(s.running, func(l *importLog) bool {
		return l.org == o && l.source == from && l.branch == branch
	}) {
		return sim.Refuse(http.StatusConflict, "This branch is already being imported.")
	}

	j := o.enqueue(&importLog{org: o, source: from, repository: repository, branch: branch, chosen: chosen, started: r.Now})
	// Snyk's Location has /api/v1 where the API has /v1, so it cannot be followed here.
	location := cmp.Or(s.linkBase, "http://"+r.Host) + "/api" + r.URL.Path + "/" + j.id
	return sim.Reply{Status: http.StatusCreated, Header: http.Header{"Location": {location}}}
}

// askSCM refuses what the SCM would before a job starts. A branch that does not exist fails later.
func (o *Org) askSCM(integration string, r *Repository, branch string) sim.Reply {
	switch {
	case o.broken[integration]:
		return sim.Refuse(http.StatusUnauthorized, "The credentials of the %s integration are invalid.", integration)
	case r.Missing:
		return sim.Refuse(http.StatusNotFound, "The repository %s was not found.", r.Name)
	case r.Branches != nil && len(r.Branches) == 0:
		return badRequest("The repository %s has no default branch.", r.Name)
	case o.server.options.OtherBranchesRefused && branch != r.defaultBranch():
		return badRequest("Only the default branch can be imported. Contact support to enable custom branches.")
	default:
		return sim.Reply{}
	}
}
