package snyk

import (
	"context"
	"net/http"
	"slices"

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
	relationships := object{}
	if patch.Owner != nil {
		user := object{"type": "user", "id": nil}
		if *patch.Owner != "" {
			user["id"] = *patch.Owner
		}
		relationships["owner"] = object{"data": user}
	}
	body := object{"data": object{"type": "project", "id": p.ID, "attributes": want, "relationships": relationships}}
	var reply struct{ Data wireProject }
	if err := o.rest(ctx, request(http.MethodPatch, body, "projects", p.ID), &reply); err != nil {
		return unlessGone(err)
	}
	return unlessGone(o.removeSurvivors(ctx, p.ID, patch.Attributes, reply.Data.Attributes.Attributes))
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
		// 422 says that the tag has gone already.
		_, err := o.v1(ctx, request(http.MethodPost, tag, "project", id, "tags", "remove"), nil)
		if err != nil && rest.Status(err) != http.StatusUnprocessableEntity {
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
