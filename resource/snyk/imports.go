package snyk

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Integration returns the id of the organisation's integration of a type. It reads the whole map,
// since the endpoint for one type does not know the app integrations.
func (o Org) Integration(ctx context.Context, kind string) (string, error) {
	ids, err := o.integrations(ctx)
	if err != nil {
		return "", err
	}
	id, _ := ids[kind].(string)
	if id == "" {
		return "", fault.New(fault.InvalidRequest,
			"the Snyk organisation %s has no %s integration: connect one in Snyk under Integrations, or choose one that it has (%s)", o.id, kind, o.namesOf(ids))
	}
	return id, nil
}

func (o Org) integrations(ctx context.Context) (ids map[string]any, err error) {
	_, err = o.v1(ctx, request(http.MethodGet, nil, "integrations"), &ids)
	return ids, err
}

func (o Org) namesOf(integrations map[string]any) string {
	return o.Quote(cmp.Or(strings.Join(slices.Sorted(maps.Keys(integrations)), ", "), "none"))
}

// Import asks for one branch of a repository.
type Import struct {
	Source Source
	// Files are all found by Snyk if there are none.
	Files []string
	// ExcludedFolders is Snyk's own list if nil, and nothing if empty.
	ExcludedFolders []string
}

// Source names a branch. Each integration takes its own fields and refuses the others.
type Source struct {
	Owner      string `json:"owner,omitzero"`
	Name       string `json:"name,omitzero"`
	ID         int    `json:"id,omitzero"`
	ProjectKey string `json:"projectKey,omitzero"`
	RepoSlug   string `json:"repoSlug,omitzero"`
	Branch     string `json:"branch"`
}

// StartImport returns the id of the job that will carry out the import, perhaps with others.
func (o Org) StartImport(ctx context.Context, integration string, i Import) (string, error) {
	body := map[string]any{"target": i.Source}
	if len(i.Files) > 0 {
		files := make([]map[string]string, len(i.Files))
		for n, file := range i.Files {
			files[n] = map[string]string{"path": file}
		}
		body["files"] = files
	}
	if i.ExcludedFolders != nil {
		body["exclusionGlobs"] = strings.Join(i.ExcludedFolders, ",")
	}
	header, err := o.v1(ctx, request(http.MethodPost, body, "integrations", integration, "import"), nil)
	if err != nil {
		return "", err
	}
	// Only the id is kept: the address's prefix varies, and its host must not be given the credentials.
	job := lastSegment(header.Get("Location"))
	if job == "" {
		return "", fault.New(fault.ServiceInternalError, "Snyk accepted an import without naming its job")
	}
	return job, nil
}

func lastSegment(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || strings.Trim(parsed.Path, "/") == "" {
		return ""
	}
	return path.Base(parsed.Path)
}

// Status is the state of a job or of one of its logs.
type Status string

// Ended reports whether nothing more will happen. A state that is not known has not ended.
func (s Status) Ended() bool { return s == "complete" || s.Failed() }

// Failed reports whether the work was given up. Work that was not can still hold failed manifests.
func (s Status) Failed() bool { return s == "failed" || s == "aborted" }

// Job is the work on one import, or on several that Snyk has put together.
type Job struct {
	Status Status
	Logs   []Log
}

// Log is the work on one import.
type Log struct {
	// Name is the repository's.
	Name      string
	Created   time.Time
	Status    Status
	Truncated bool
	Manifests []Manifest `json:"projects"`
}

// Manifest is the outcome for one file.
type Manifest struct {
	TargetFile  string
	Success     bool
	UserMessage string
	ProjectID   string
	ProjectURL  string
}

// Project returns the id of the project that the manifest became, or "".
func (m Manifest) Project() string { return cmp.Or(m.ProjectID, lastSegment(m.ProjectURL)) }

// Job returns an import job, or nil if Snyk does not know it yet, or any more.
func (o Org) Job(ctx context.Context, integration, id string) (*Job, error) {
	var job Job
	_, err := o.v1(ctx, request(http.MethodGet, nil, "integrations", integration, "import", id), &job)
	if status := rest.Status(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &job, nil
}
