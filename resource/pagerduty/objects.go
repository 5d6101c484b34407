package pagerduty

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Paging is how every list goes on.
var Paging = rest.ByOffset("offset", "more")

// Reference is how one object names another.
type Reference struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

// Refer returns a reference to an object of a kind such as "user", or nil for no id.
func Refer(kind string, id *string) *Reference {
	if id == nil {
		return nil
	}
	return &Reference{*id, kind + "_reference"}
}

// ReferAll keeps nil and an empty list apart, and sorts, so that equal sets give equal requests.
func ReferAll(kind string, ids []string) []Reference {
	references := Each(ids, func(id string) Reference { return *Refer(kind, &id) })
	slices.SortFunc(references, func(a, b Reference) int { return strings.Compare(a.ID, b.ID) })
	return references
}

// IDs returns those of references, and never nil.
func IDs(references []Reference) []string {
	return append([]string{}, Each(references, func(r Reference) string { return r.ID })...)
}

// Each converts the items of a list, and keeps nil and an empty list apart.
func Each[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// CheckZone refuses the one name that PagerDuty is known to respell.
func CheckZone(problems *sdk.Problems, path string, zone *string) {
	if sdk.Value(zone) == "UTC" {
		problems.Add(path, `"UTC" would read back as Etc/UTC: write that`)
	}
}

// Deleter returns a Delete for objects that others can hold on to. Nothing else is edited to free one.
func Deleter[Model, Wire any](r rest.Resource[Model, Wire], advice string) func(context.Context, *Client, *sdk.Change[Model]) error {
	return func(ctx context.Context, client *Client, change *sdk.Change[Model]) error {
		err := r.Delete(ctx, client.Client, change)
		if rest.Status(err) == http.StatusBadRequest {
			return change.Blocked(fmt.Errorf("%w. %s", err, advice))
		}
		return err
	}
}

// OpenIncidents names a few of those that match a filter, or returns "".
func (c *Client) OpenIncidents(ctx context.Context, filter url.Values) (string, error) {
	filter["statuses[]"], filter["date_range"], filter["limit"] = []string{"triggered", "acknowledged"}, []string{"all"}, []string{"5"}
	incidents, _, err := rest.Page[Reference](ctx, c.Client, rest.Request{Path: []string{"incidents"}, Query: filter, Envelope: "incidents"}, rest.Paging{}, "")
	return c.Quote(strings.Join(IDs(incidents), ", ")), err
}

// ListBelow is the List of what belongs to a team or a service. Without that parent's id, a page covers a page of parents.
func ListBelow[Model any](ctx context.Context, c *Client, parents string, parent *string, token string,
	children func(parent string) ([]sdk.Object[Model], error),
) (all []sdk.Object[Model], next string, err error) {
	found := []Reference{{ID: sdk.Value(parent)}}
	if parent == nil {
		found, next, err = rest.Page[Reference](ctx, c.Client, rest.Request{Path: []string{parents}, Query: url.Values{"limit": {"10"}}, Envelope: parents}, Paging, token)
	}
	for _, parent := range found {
		some, err := children(parent.ID)
		if all = append(all, some...); err != nil && !fault.Is(err, fault.NotFound) {
			return nil, "", err
		}
	}
	return all, next, err
}
