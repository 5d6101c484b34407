package snyksim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

var projectFilters = []string{
	"limit", "starting_after", "ending_before", "expand",
	"target_id", "target_reference", "target_file", "ids", "types", "origins", "names", "names_start_with",
}

func onProject(handler func(*Org, *sim.Request, *Project) sim.Reply) orgHandler {
	return func(o *Org, r *sim.Request) sim.Reply {
		p := o.projects[r.PathValue("project")]
		if p == nil {
			return sim.Refuse(http.StatusNotFound, "The project was not found.")
		}
		return handler(o, r, p)
	}
}

func (o *Org) listProjects(r *sim.Request) sim.Reply {
	query := r.URL.Query()
	var projects []*Project
	for _, id := range query["target_id"] {
		if !uuidForm.MatchString(id) {
			return badRequest("The query parameter target_id must be a UUID.")
		}
		if t := o.targetsByID[id]; t != nil {
			projects = append(projects, t.projects...)
		}
	}
	prefixes := strings.Split(query.Get("names_start_with"), ",")
	if !query.Has("target_id") {
		projects = o.projectCandidates(prefixes)
	}
	slices.SortFunc(projects, func(a, b *Project) int { return cmp.Compare(a.serial, b.serial) })

	hasID, ofType, ofOrigin := anyOf(query, "ids"), anyOf(query, "types"), anyOf(query, "origins")
	named := anyOf(query, "names")
	is := func(name, value string) bool { return !query.Has(name) || query.Get(name) == value }
	return listing[*Project]{
		items: slices.Compact(projects),
		matches: func(p *Project) bool {
			return hasID(p.ID) && ofType(p.Type) && ofOrigin(p.target.integration) &&
				is("target_reference", p.Branch) && is("target_file", p.File) && named(p.name) &&
				slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.name, prefix) })
		},
		document: func(p *Project) sim.Object { return o.projectDocument(p, query.Get("expand") == "target") },
		step:     10,
	}.page(o.server, r)
}

// projectCandidates returns a short list that includes every project whose name has such a prefix.
func (o *Org) projectCandidates(prefixes []string) (projects []*Project) {
	for _, prefix := range prefixes {
		if end := strings.IndexAny(prefix, "(:"); end >= 0 {
			prefix = prefix[:end]
		}
		for _, t := range o.candidates(prefix) {
			projects = append(projects, t.projects...)
		}
	}
	return projects
}

func (o *Org) getProject(r *sim.Request, p *Project) sim.Reply {
	query := r.URL.Query()
	return sim.OK(sim.Object{
		"data":  o.projectDocument(p, query.Get("expand") == "target"),
		"links": sim.Object{"self": o.server.link(r, query)},
	})
}

func (o *Org) deleteProject(_ *sim.Request, p *Project) sim.Reply {
	o.dropProjects(p.target, func(other *Project) bool { return other == p })
	return sim.Reply{Status: http.StatusNoContent}
}

func setActive(active bool) func(*Org, *sim.Request, *Project) sim.Reply {
	return func(o *Org, _ *sim.Request, p *Project) sim.Reply {
		if p.Active == active && o.server.options.RepeatedActivationFails {
			return sim.Refuse(http.StatusUnprocessableEntity, "The project is already %s.", p.status())
		}
		p.Active = active
		return sim.OK(nil)
	}
}

func (p *Project) status() string {
	if p.Active {
		return "active"
	}
	return "inactive"
}

func (o *Org) projectDocument(p *Project, expandTarget bool) sim.Object {
	related := func(kind, id, path string) (relationship, data sim.Object) {
		data = sim.Object{"type": kind, "id": id}
		return sim.Object{"data": data, "links": sim.Object{"related": "/rest/orgs/" + o.id + path}}, data
	}
	organization, _ := related("org", o.id, "")
	target, targetData := related("target", p.target.id, "/targets/"+p.target.id)
	if expandTarget {
		targetData["attributes"] = sim.Object{"display_name": p.target.name, "url": o.urlOf(p.target)}
	}
	relationships := sim.Object{"organization": organization, "target": target}
	if p.OwnerID != "" {
		relationships["owner"], _ = related("user", p.OwnerID, "/users/"+p.OwnerID)
	}
	settings := p.Settings.restDocument()
	settings["recurring_tests"] = sim.Object{"frequency": p.Frequency}
	return sim.Object{
		"type": "project",
		"id":   p.ID,
		"attributes": sim.Object{
			"name": p.name, "type": p.Type, "origin": p.target.integration,
			"target_file": p.File, "target_reference": p.Branch,
			"created": timestamp(p.created), "status": p.status(), "read_only": false,
			"tags": orEmpty(p.Tags), "business_criticality": orEmpty(p.Criticality),
			"environment": orEmpty(p.Environment), "lifecycle": orEmpty(p.Lifecycle),
			"settings": settings,
		},
		"relationships": relationships,
	}
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
