package snyk

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Patch is a change to a project. Whatever is nil or empty in it is left alone, but for an empty
// list, which clears the project's, and an Owner of "", which removes the owner.
type Patch struct {
	Attributes
	Owner *string
}

type object = map[string]any

// PatchProject takes one call if REST's lists behave as v1's do, which Snyk does not document. So
// it sends the lists that stay too, and has v1 remove whatever the reply shows to have survived.
func (o Org) PatchProject(ctx context.Context, p Project, patch Patch) error {
	want := patch.Attributes
	want.Tags = orElse(want.Tags, p.Tags)
	want.BusinessCriticality = orElse(want.BusinessCriticality, p.BusinessCriticality)
	want.Environment = orElse(want.Environment, p.Environment)
	want.Lifecycle = orElse(want.Lifecycle, p.Lifecycle)
	got, err := o.patch(ctx, p.ID, want, patch.Owner)
	if patch.Owner == nil && rest.Status(err) == http.StatusBadRequest {
		// Snyk may insist on an owner. The present one is not sent at first, since that user may have left.
		got, err = o.patch(ctx, p.ID, want, &p.Owner)
	}
	switch {
	case rest.Status(err) == http.StatusBadRequest && cmp.Or(sdk.Value(patch.Owner), p.Owner) == "" && strings.Contains(strings.ToLower(err.Error()), "owner"):
		return fmt.Errorf("%w. If Snyk wants the project to have an owner, set ProjectOwnerId", err)
	case err != nil:
		return unlessGone(err)
	}
	return unlessGone(o.removeSurvivors(ctx, p.ID, patch.Attributes, got))
}

func (o Org) patch(ctx context.Context, id string, want Attributes, owner *string) (got Attributes, _ error) {
	relationships := object{}
	if owner != nil {
		user := object{"type": "user", "id": nil}
		if *owner != "" {
			user["id"] = *owner
		}
		relationships["owner"] = object{"data": user}
	}
	body := object{"data": object{"type": "project", "id": id, "attributes": want, "relationships": relationships}}
	var reply struct{ Data wireProject }
	err := o.rest(ctx, request(http.MethodPatch, body, "projects", id), &reply)
	return reply.Data.Attributes.Attributes, err
}

func orElse[T any](given, live []T) []T {
	if given == nil && len(live) > 0 {
		return live
	}
	return given
}

func (o Org) removeSurvivors(ctx context.Context, id string, want, got Attributes) error {
	for _, tag := range got.Tags {
		if want.Tags == nil || slices.Contains(want.Tags, tag) {
			continue
		}
		switch _, err := o.v1(ctx, request(http.MethodPost, tag, "project", id, "tags", "remove"), nil); {
		case rest.Status(err) == http.StatusUnprocessableEntity: // The tag has gone already.
		case rest.Status(err) == http.StatusForbidden:
			return fault.New(fault.AccessDenied, "Snyk kept the tag %s, and removing it by itself takes the Group Admin role: "+
				"give the configured credentials that role, or remove the tag in Snyk and deploy again", o.Quote(tag.Key+"="+tag.Value))
		case err != nil:
			return err
		}
	}
	lists := object{}
	for name, list := range map[string]struct{ want, got []string }{
		"criticality": {want.BusinessCriticality, got.BusinessCriticality},
		"environment": {want.Environment, got.Environment},
		"lifecycle":   {want.Lifecycle, got.Lifecycle},
	} {
		if list.want != nil && len(list.got) > len(list.want) {
			lists[name] = list.want
		}
	}
	if len(lists) == 0 {
		return nil
	}
	_, err := o.v1(ctx, request(http.MethodPost, lists, "project", id, "attributes"), nil)
	return err
}
