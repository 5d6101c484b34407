// Package integration is Outboard::PagerDuty::Integration.
package integration

import (
	"context"
	_ "embed"
	"net/http"
	"net/url"
	"time"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/keysecret"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, integrations, sdk.Definition[*pagerduty.Client, Model]{
	Schema: source,
	// Names may repeat, and no other field could hold a stamp.
	Identity: sdk.Identity{Kind: sdk.Stamped, Key: []string{"ServiceId", "IntegrationId"}, Name: "Name"},
	Validate: validate, BeforeCreate: beforeCreate,
	Update: update, Delete: remove, List: list,
})

const (
	byEmail    = "generic_email_inbound_integration"
	cloudWatch = "PZQ6AUS"
)

type integration struct {
	ID      *string              `json:"id,omitzero"`
	Type    *string              `json:"type,omitzero"`
	URL     *string              `json:"html_url,omitzero"`
	Name    *string              `json:"name,omitzero"`
	Vendor  *pagerduty.Reference `json:"vendor,omitzero"`
	Key     string               `json:"integration_key,omitzero"`
	Created time.Time            `json:"created_at,omitzero"`
	email
}

var integrations = rest.Resource[Model, integration]{
	Collection: "/services/{ServiceId}/integrations", Item: "/services/{ServiceId}/integrations/{IntegrationId}",
	RequestEnvelope: "integration", ReplyEnvelope: "integration",
	UpdateMethod: http.MethodPut, Always: []string{"type", "name"},
	ToWire: func(m *Model) integration {
		return integration{Type: m.Type, Name: m.Name, Vendor: pagerduty.Refer("vendor", m.VendorId), email: emailToWire(m)}
	},
	FromWire: func(i integration) *Model {
		m := i.model()
		if m.IntegrationId, m.HtmlUrl, m.Name, m.Type = i.ID, i.URL, i.Name, i.Type; i.Vendor != nil {
			m.VendorId = &i.Vendor.ID
		}
		return m
	},
	Created: func(i integration) time.Time { return i.Created },
}

func validate(m *Model) sdk.Problems {
	problems := validateEmail(m)
	switch kind := sdk.Value(m.Type); {
	case m.Type == nil && m.VendorId == nil:
		problems.Missing("Type", "is required where there is no VendorId")
	case kind == "aws_cloudwatch_inbound_integration" && m.VendorId == nil:
		problems.Missing("VendorId", "is how PagerDuty knows CloudWatch: give %s, and leave Type out", cloudWatch)
	case kind == byEmail && m.KeySecretArn != nil:
		problems.Add("KeySecretArn", "is not for email, which has an address and no key: remove it")
	}
	return problems
}

func beforeCreate(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	if change.Desired.KeySecretArn == nil {
		return nil
	}
	return client.Keys.Check(ctx, *change.Desired.KeySecretArn)
}

// update also ends a Create, whose twins are gone by then. PagerDuty shows the key at any time, so a
// call that dies before the secret is written loses nothing.
func update(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	live, err := change.Live(ctx)
	if err != nil {
		return err
	}
	if arn, key := change.Desired.KeySecretArn, live.Document.(integration).Key; arn != nil && key == "" {
		return fault.New(fault.InvalidRequest, "KeySecretArn: PagerDuty has no key for this kind of integration: remove it")
	} else if arn != nil {
		address := "https://" + client.EventsHost + "/integration/" + url.PathEscape(key) + "/enqueue"
		err = client.Keys.Put(ctx, *arn, keysecret.Key{Owner: *change.Desired.IntegrationId, Value: key, URL: address})
	}
	if err != nil {
		return err
	}
	return integrations.Update(ctx, client.Client, change)
}

func remove(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	if arn := change.Desired.KeySecretArn; arn != nil {
		if err := client.Keys.Remove(ctx, *arn, *change.Desired.IntegrationId); err != nil {
			return err
		}
	}
	return integrations.Delete(ctx, client.Client, change)
}

// list goes through the service, since integrations have no list of their own.
func list(ctx context.Context, client *pagerduty.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return pagerduty.ListBelow(ctx, client, "services", filter.ServiceId, token, func(id string) ([]sdk.Object[Model], error) {
		var service struct{ Integrations []integration }
		_, err := client.Do(ctx, rest.Request{
			Path: []string{"services", id}, Query: url.Values{"include[]": {"integrations"}}, Envelope: "service",
			Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound},
		}, &service)
		return pagerduty.Each(service.Integrations, func(i integration) sdk.Object[Model] {
			object := integrations.Object(i)
			object.Model.ServiceId = &id
			return object
		}), err
	})
}
