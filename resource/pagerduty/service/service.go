// Package service is Outboard::PagerDuty::Service.
package service

import (
	"cmp"
	"context"
	_ "embed"
	"net/http"
	"net/url"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, services, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"ServiceId"}, Name: "Name", StampIn: "Description"},
	Consent:  "ForceDelete",
	Validate: func(m *Model) (problems sdk.Problems) {
		pagerduty.CheckZone(&problems, "SupportHours.TimeZone", sdk.Value(m.SupportHours).TimeZone)
		return problems
	},
	Create: create, Read: read, Delete: remove,
})

var services = rest.Resource[Model, service]{
	Collection: "/services", Item: "/services/{ServiceId}",
	Listing: "/services?limit=100", Search: "/services?limit=100&name={Name}", Paging: pagerduty.Paging,
	RequestEnvelope: "service", ReplyEnvelope: "service", ListEnvelope: "services",
	ToWire: toWire, FromWire: fromWire, UpdateMethod: http.MethodPut,
	// PagerDuty checks the last three against each other as they are sent.
	Always: []string{"type", "escalation_policy", "incident_urgency_rule", "support_hours", "scheduled_actions"},
}

func read(ctx context.Context, client *pagerduty.Client, key *Model) (sdk.Object[Model], error) {
	detailed := services
	detailed.Item += "?include[]=auto_pause_notifications_parameters"
	return detailed.Read(ctx, client.Client, key)
}

// create leaves it to Update to disable the service, which can only be made active.
func create(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	disabled := change.Desired.Enabled != nil && !*change.Desired.Enabled
	change.Desired.Enabled = nil
	if err := services.Create(ctx, client.Client, change); err != nil || !disabled || change.Desired.ServiceId == nil {
		return err
	}
	return sdk.Wait(0, "made; disabling it")
}

// remove disables the service before its last look for incidents, so that none can open after that.
func remove(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	if sdk.Value(change.Desired.ForceDelete) {
		return services.Delete(ctx, client.Client, change)
	}
	var progress struct {
		// Disabling is on record first, so that no crash leaves a service deaf which then turns out to stay.
		Disabling bool `json:"disabling,omitzero"`
	}
	live, err := change.Live(ctx)
	if err = cmp.Or(err, change.Resume(&progress)); err != nil {
		return err
	}
	setStatus := func(status string) error {
		body := map[string]any{"type": "service", "escalation_policy": live.Document.(service).Policy, "status": status}
		_, err := client.Do(ctx, rest.Request{
			Method: http.MethodPut, Path: []string{"services", *live.Model.ServiceId}, Body: map[string]any{"service": body},
			Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound},
		}, nil)
		return err
	}
	if progress.Disabling {
		if err := setStatus(disabled); err != nil {
			return err
		}
	}
	open, err := client.OpenIncidents(ctx, url.Values{"service_ids[]": {*live.Model.ServiceId}})
	switch {
	case err != nil:
	case open != "":
		err = sdk.NeedsConsent(fault.New(fault.InvalidRequest, "the service %s has open incidents (%s), so it was not deleted", *live.Model.ServiceId, open))
	case *live.Model.Enabled && !progress.Disabling:
		progress.Disabling = true
		return sdk.Wait(0, "it has no open incidents; disabling it")
	default:
		err = services.Delete(ctx, client.Client, change)
	}
	if err != nil && progress.Disabling {
		return cmp.Or(setStatus("active"), err)
	}
	return err
}
