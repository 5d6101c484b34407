// Package integration is Outboard::Opsgenie::Integration.
package integration

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"strings"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/keysecret"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(opsgenie.Service, sdk.Definition[*opsgenie.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"IntegrationId"}, Name: "Name"},
	Validate: validate, BeforeCreate: beforeCreate, IsWhole: isWhole,
	Create: create, Update: update, Delete: remove, List: list,
	Read: func(ctx context.Context, client *opsgenie.Client, key *Model) (sdk.Object[Model], error) {
		return backEndOf(client).read(ctx, *key.IntegrationId)
	},
})

// backEnd is Opsgenie, or its successor.
type backEnd interface {
	create(ctx context.Context, m *Model) (made, error)
	read(ctx context.Context, id string) (sdk.Object[Model], error)
	update(ctx context.Context, live sdk.Object[Model], wanted *Model) error
	remove(ctx context.Context, id string) error
}

// made is the only reply that has the key.
type made struct{ ID, APIKey string }

func backEndOf(client *opsgenie.Client) backEnd {
	if client.Migrated() {
		return successor{client.Client}
	}
	return original{client.Client}
}

// access is spelt alike on both back ends. Each is always sent, since their own defaults can leave a key useless.
type access struct {
	Read          bool `json:"allowReadAccess"`
	Write         bool `json:"allowWriteAccess"`
	Delete        bool `json:"allowDeleteAccess"`
	Configuration bool `json:"allowConfigurationAccess"`
	Suppress      bool `json:"suppressNotifications"`
}

func unlessFalse(flag *bool) bool { return flag == nil || *flag }

func accessOf(m *Model) access {
	return access{
		sdk.Value(m.AllowReadAccess), unlessFalse(m.AllowWriteAccess), sdk.Value(m.AllowDeleteAccess),
		sdk.Value(m.AllowConfigurationAccess), sdk.Value(m.SuppressNotifications),
	}
}

func (a access) model() *Model {
	return &Model{
		AllowReadAccess: &a.Read, AllowWriteAccess: &a.Write, AllowDeleteAccess: &a.Delete, AllowConfigurationAccess: &a.Configuration,
		SuppressNotifications: &a.Suppress, Responders: []Responder{},
	}
}

func validate(m *Model) (problems sdk.Problems) {
	for i, r := range m.Responders {
		if r.Id != nil && *r.Id == sdk.Value(m.OwnerTeamId) {
			problems.Add(fmt.Sprintf("Responders[%d]", i), "is the owner team, which responds anyway: remove it")
		}
	}
	return problems
}

func checkResponders(client *opsgenie.Client, m *Model) error {
	if client.Migrated() && len(m.Responders) > 0 {
		return fault.New(fault.InvalidRequest, "Responders: Opsgenie's successor has none: remove the property, and route alerts from the owner team")
	}
	return nil
}

func beforeCreate(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	if err := checkResponders(client, change.Desired); err != nil || change.Desired.KeySecretArn == nil {
		return err
	}
	return client.Keys.Check(ctx, *change.Desired.KeySecretArn)
}

func keyOf(client *opsgenie.Client, kind, id, value string) keysecret.Key {
	address := client.AlarmsURL + strings.ToLower(kind) + "?apiKey=" + url.QueryEscape(value)
	if kind == "API" { // Such a key goes in a header.
		address = strings.TrimSuffix(client.AlarmsURL, "v1/json/") + "v2/alerts"
	}
	return keysecret.Key{Owner: id, Value: value, URL: address}
}

// create names the id only once the key is safe. An integration whose key was lost is of no use.
func create(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	reply, err := backEndOf(client).create(ctx, change.Desired)
	if err != nil {
		return err
	} else if reply.ID == "" {
		return fault.New(fault.ServiceInternalError, "Opsgenie's reply to a new integration has no id")
	}
	if arn := change.Desired.KeySecretArn; arn != nil {
		err = fault.New(fault.InvalidRequest, "KeySecretArn: Opsgenie gave no key for this kind of integration: remove it")
		if reply.APIKey != "" {
			err = client.Keys.PutOnce(ctx, *arn, keyOf(client, *change.Desired.IntegrationType, reply.ID, reply.APIKey), change.Stamp)
		}
	}
	if err == nil {
		change.Desired.IntegrationId = &reply.ID
	} else if !fault.CodeOf(err).Transient() { // After a passing fault, isWhole decides.
		if failure := backEndOf(client).remove(ctx, reply.ID); failure != nil && !fault.Is(failure, fault.NotFound) {
			change.Desired.IntegrationId = &reply.ID // for the rollback
		}
	}
	return err
}

func isWhole(ctx context.Context, client *opsgenie.Client, m *Model) (bool, error) {
	if m.KeySecretArn == nil {
		return true, nil
	}
	key, err := client.Keys.Get(ctx, *m.KeySecretArn, *m.IntegrationId)
	return key.Value != "", err
}

func update(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	live, err := change.Live(ctx)
	if err = cmp.Or(err, checkResponders(client, change.Desired)); err != nil {
		return err
	}
	if err := keepKey(ctx, client, change, *live.Model.IntegrationType); err != nil {
		return err
	}
	_, wanted := change.Merge(live.Model)
	return backEndOf(client).update(ctx, live, wanted)
}

// keepKey copies the key to a new KeySecretArn, and brings its url up to date after a migration.
func keepKey(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model], kind string) error {
	arn, id := change.Desired.KeySecretArn, *change.Desired.IntegrationId
	if arn == nil {
		return nil
	}
	key, err := client.Keys.Get(ctx, *arn, id)
	if former := change.Previous.KeySecretArn; err == nil && key.Value == "" && former != nil && *former != *arn {
		key, err = client.Keys.Get(ctx, *former, id)
	}
	if err != nil {
		return err
	} else if key.Value == "" {
		return fault.New(fault.InvalidRequest, "KeySecretArn: %s lacks the key, which Opsgenie shows only when it makes an integration. "+
			"Remove KeySecretArn, or have a new integration made by giving the resource another logical id and Name", *arn)
	}
	return client.Keys.Put(ctx, *arn, keyOf(client, kind, id, key.Value))
}

func remove(ctx context.Context, client *opsgenie.Client, change *sdk.Change[Model]) error {
	if arn := change.Desired.KeySecretArn; arn != nil {
		if err := client.Keys.Remove(ctx, *arn, *change.Desired.IntegrationId); err != nil {
			return err
		}
	}
	return backEndOf(client).remove(ctx, *change.Desired.IntegrationId)
}

func list(ctx context.Context, client *opsgenie.Client, _ *Model, _ string) (objects []sdk.Object[Model], _ string, _ error) {
	all, err := client.Integrations(ctx)
	for _, integration := range all {
		objects = append(objects, sdk.Object[Model]{Model: &Model{IntegrationId: &integration.ID, Name: &integration.Name}})
	}
	return objects, "", err
}
