package snyksim

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

const deleteLag = 3 * time.Second

var targetFilters = []string{
	"limit", "starting_after", "ending_before", "count",
	"display_name", "exclude_empty", "source_types", "is_private", "created_gte", "url",
}

func onTarget(handler func(*Org, *sim.Request, *target) sim.Reply) orgHandler {
	return func(o *Org, r *sim.Request) sim.Reply {
		t := o.targetsByID[r.PathValue("target")]
		if t == nil {
			return sim.Refuse(http.StatusNotFound, "The target was not found.")
		}
		return handler(o, r, t)
	}
}

func (o *Org) listTargets(r *sim.Request) sim.Reply {
	query := r.URL.Query()
	for _, name := range []string{"count", "exclude_empty", "is_private"} {
		if value := query.Get(name); query.Has(name) && value != "true" && value != "false" {
			return badRequest("The query parameter %q must be true or false.", name)
		}
	}
	since, err := time.Parse(time.RFC3339, query.Get("created_gte"))
	if err != nil && query.Has("created_gte") {
		return badRequest("The query parameter created_gte must be a date and time.")
	}
	showEmpty, onlyPublic := query.Get("exclude_empty") == "false", query.Get("is_private") == "false"
	name, address, ofType := query.Get("display_name"), query.Get("url"), anyOf(query, "source_types")
	return listing[*target]{
		items: o.candidates(name),
		matches: func(t *target) bool {
			return (showEmpty || len(t.projects) > 0) && !onlyPublic && ofType(t.integration) && !t.created.Before(since) &&
				o.nameMatches(t, name) && o.urlMatches(t, address)
		},
		document: o.targetDocument,
		step:     1,
	}.page(o.server, r)
}

func (o *Org) nameMatches(t *target, filter string) bool {
	name := t.name
	if !o.server.options.NameFilterCaseSensitive {
		name, filter = t.lowerName, strings.ToLower(filter)
	}
	if o.server.options.NameFilterByPrefix {
		return strings.HasPrefix(name, filter)
	}
	return strings.Contains(name, filter)
}

func (o *Org) urlMatches(t *target, filter string) bool {
	if filter == "" {
		return true
	}
	address := o.urlOf(t)
	return address != nil && (*address == filter || o.server.options.URLFilterBySubstring && strings.Contains(*address, filter))
}

func (o *Org) urlOf(t *target) *string {
	if o.server.options.NullURLs {
		return nil
	}
	return new((&url.URL{Scheme: "https", Host: t.integration + ".example", Path: t.repository}).String())
}

func (o *Org) getTarget(r *sim.Request, t *target) sim.Reply {
	return sim.OK(sim.Object{"data": o.targetDocument(t), "links": sim.Object{"self": o.server.link(r, r.URL.Query())}})
}

func (o *Org) deleteTarget(r *sim.Request, t *target) sim.Reply {
	switch {
	case !o.server.options.DeleteLags:
		o.dropTarget(t, r.Now)
	case t.goneAt.IsZero():
		t.goneAt = r.Now.Add(deleteLag)
		o.dying = append(o.dying, t)
	}
	return sim.Reply{Status: http.StatusNoContent}
}

func (o *Org) targetDocument(t *target) sim.Object {
	integration := sim.Object{"type": "integration", "id": nil, "attributes": sim.Object{"integration_type": t.integration}}
	if id, connected := o.integrations[t.integration]; connected {
		integration["id"] = id
	}
	return sim.Object{
		"type": "target",
		"id":   t.id,
		"attributes": sim.Object{
			"display_name": t.name, "url": o.urlOf(t), "is_private": true, "created_at": timestamp(t.created),
		},
		"relationships": sim.Object{
			"organization": sim.Object{"data": sim.Object{"type": "organization", "id": o.id}},
			"integration":  sim.Object{"data": integration},
		},
	}
}
