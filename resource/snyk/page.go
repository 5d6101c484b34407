package snyk

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"

	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// link is a URL, given as a string or as {"href": ...}.
type link struct{ Href string }

func (l *link) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &l.Href) == nil {
		return nil
	}
	type object link
	return json.Unmarshal(text, (*object)(l))
}

// page returns one page of a collection and the next one's cursor, or "". Only the cursor is taken
// from the link: its prefix varies, and its host must not be given the credentials.
func page[T any](ctx context.Context, o Org, collection string, filter url.Values, cursor string) ([]T, string, error) {
	query := url.Values{"limit": {"100"}}
	maps.Copy(query, filter)
	if cursor != "" {
		query.Set("starting_after", cursor)
	}
	var reply struct {
		Data  []T
		Links *struct{ Next link }
	}
	if err := o.rest(ctx, rest.Request{Method: http.MethodGet, Path: []string{collection}, Query: query}, &reply); err != nil {
		return nil, "", err
	}
	switch {
	case reply.Data == nil && reply.Links == nil:
		return nil, "", fault.New(fault.ServiceInternalError, "Snyk's reply is not a list of %s", collection)
	case len(reply.Data) == 0, reply.Links == nil, reply.Links.Next.Href == "":
		return reply.Data, "", nil
	}
	next, err := url.Parse(reply.Links.Next.Href)
	if err != nil || !next.Query().Has("starting_after") {
		return nil, "", fault.New(fault.ServiceInternalError, "Snyk's link to more %s has no cursor", collection)
	}
	if following := next.Query().Get("starting_after"); following != cursor {
		return reply.Data, following, nil
	}
	return reply.Data, "", nil
}

// all returns a collection from a cursor on, or whole for "". Each item is converted as its page
// arrives, so that a long list takes little memory.
func all[W, T any](ctx context.Context, o Org, collection string, filter url.Values, cursor string, convert func(W) T) ([]T, error) {
	var items []T
	for seen := map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		wire, next, err := page[W](ctx, o, collection, filter, cursor)
		if err != nil {
			return nil, err
		}
		for _, item := range wire {
			items = append(items, convert(item))
		}
		if next == "" {
			return items, nil
		}
		cursor = next
	}
	return nil, fault.New(fault.ServiceInternalError, "Snyk's pages of %s go round in a circle", collection)
}
