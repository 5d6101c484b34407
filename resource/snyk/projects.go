package snyk

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Project is one manifest on one branch, or the branch's source code.
type Project struct {
	ID, Name, Type, Branch string
	// Target has only an ID, except where a method says otherwise.
	Target Target
	Attributes
	// Owner is a user's id, or "".
	Owner  string
	Active bool
	// Settings holds the pull request settings that have a value.
	Settings Settings
}

// Attributes are what a Patch can set, besides the owner.
type Attributes struct {
	Tags                []Tag    `json:"tags,omitzero"`
	BusinessCriticality []string `json:"business_criticality,omitzero"`
	Environment         []string `json:"environment,omitzero"`
	Lifecycle           []string `json:"lifecycle,omitzero"`
	TestFrequency       string   `json:"test_frequency,omitzero"`
}

// Tag is a project tag.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type wireProject struct {
	ID         string
	Attributes struct {
		Attributes
		Name, Type, Origin, Status string
		TargetReference            string `json:"target_reference"`
		Settings                   wireSettings
	}
	Relationships struct {
		Target struct{ Data wireTarget }
		Owner  struct{ Data struct{ ID string } }
	}
}

func (w wireProject) project() Project {
	a := w.Attributes
	p := Project{
		ID: w.ID, Name: a.Name, Type: a.Type, Branch: a.TargetReference, Target: w.Relationships.Target.Data.target(), Attributes: a.Attributes,
		Owner: w.Relationships.Owner.Data.ID, Active: a.Status == "active", Settings: a.Settings.pullRequests().Settings(),
	}
	p.TestFrequency = a.Settings.RecurringTests.Frequency
	p.Target.Integration = a.Origin
	return p
}

// Projects returns the projects of the targets, of which there must be at least one.
func (o Org) Projects(ctx context.Context, targets []Target) ([]Project, error) {
	filter := url.Values{}
	for _, target := range targets {
		filter.Add("target_id", target.ID)
	}
	return all(ctx, o, "projects", filter, "", wireProject.project)
}

// ProjectsNamed returns an integration's projects whose names start with one of the prefixes, each
// with its whole Target.
func (o Org) ProjectsNamed(ctx context.Context, integration string, prefixes ...string) ([]Project, error) {
	filter := url.Values{"origins": {integration}, "names_start_with": {strings.Join(prefixes, ",")}, "expand": {"target"}}
	return all(ctx, o, "projects", filter, "", wireProject.project)
}

// Project returns a project with its whole Target, or nil if Snyk does not show it.
func (o Org) Project(ctx context.Context, id string) (*Project, error) {
	var reply struct{ Data wireProject }
	r := rest.Request{Method: http.MethodGet, Path: []string{"projects", id}, Query: url.Values{"expand": {"target"}}}
	if err := o.rest(ctx, r, &reply); err != nil {
		return nil, unlessGone(err)
	}
	return new(reply.Data.project()), nil
}

// SetActive starts or stops a project's monitoring.
func (o Org) SetActive(ctx context.Context, id string, active bool) error {
	action := "deactivate"
	if active {
		action = "activate"
	}
	_, err := o.v1(ctx, request(http.MethodPost, nil, "project", id, action), nil)
	if !fault.Is(err, fault.InvalidRequest) {
		return unlessGone(err)
	}
	// Snyk may refuse to repeat what a twin call has just done.
	if project, lookErr := o.Project(ctx, id); lookErr != nil || project == nil || project.Active == active {
		return lookErr
	}
	return err
}

// DeleteProject deletes a project with its history.
func (o Org) DeleteProject(ctx context.Context, id string) error {
	return unlessGone(o.rest(ctx, request(http.MethodDelete, nil, "projects", id), nil))
}
