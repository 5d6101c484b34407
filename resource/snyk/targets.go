package snyk

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Target is a repository that an integration has imported.
type Target struct {
	ID, Name, URL string
	// Integration is the integration's type, such as "gitlab".
	Integration string
}

type wireTarget struct {
	ID         string
	Attributes struct {
		DisplayName string `json:"display_name"`
		URL         string
		CreatedAt   time.Time `json:"created_at"`
	}
	Relationships struct {
		Integration struct {
			Data struct {
				Attributes struct {
					Type string `json:"integration_type"`
				}
			}
		}
	}
}

func (w wireTarget) target() Target {
	return Target{ID: w.ID, Name: w.Attributes.DisplayName, URL: w.Attributes.URL, Integration: w.Relationships.Integration.Data.Attributes.Type}
}

// TargetFilter narrows a listing of targets.
type TargetFilter struct {
	Integrations []string
	// Name, if set, keeps the targets whose names resemble it. The match is never exact.
	Name string
}

func (f TargetFilter) query() url.Values {
	query := url.Values{"exclude_empty": {"false"}, "source_types": {strings.Join(f.Integrations, ",")}}
	if f.Name != "" {
		query.Set("display_name", f.Name)
	}
	return query
}

// TargetPage returns the page of targets at a cursor, empty ones included, and the next cursor.
func (o Org) TargetPage(ctx context.Context, filter TargetFilter, cursor string) ([]Target, string, error) {
	wire, next, err := rest.Page[wireTarget](ctx, o.client.api, o.listing("targets", filter.query()), paging, cursor)
	targets := make([]Target, len(wire))
	for i, w := range wire {
		targets[i] = w.target()
	}
	return targets, next, err
}

// Targets returns every target from a cursor on.
func (o Org) Targets(ctx context.Context, filter TargetFilter, cursor string) ([]Target, error) {
	return all(ctx, o, "targets", filter.query(), cursor, wireTarget.target)
}

// TargetCreated returns when a target was made, or the zero time if it is gone or Snyk does not say.
func (o Org) TargetCreated(ctx context.Context, id string) (time.Time, error) {
	var reply struct{ Data wireTarget }
	err := o.rest(ctx, request(http.MethodGet, nil, "targets", id), &reply)
	return reply.Data.Attributes.CreatedAt, unlessGone(err)
}

// DeleteTarget deletes a target with its projects and their history.
func (o Org) DeleteTarget(ctx context.Context, id string) error {
	return unlessGone(o.rest(ctx, request(http.MethodDelete, nil, "targets", id), nil))
}
