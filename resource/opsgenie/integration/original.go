package integration

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// original is Opsgenie itself.
type original struct{ api *rest.Client }

type settings struct {
	Name       string      `json:"name"`
	Enabled    bool        `json:"enabled"`
	Responders []responder `json:"responders"`
	access
}

type document struct {
	Type      string     `json:"type"`
	OwnerTeam *responder `json:"ownerTeam,omitzero"`
	settings
}

type responder struct {
	Type *string `json:"type,omitzero"`
	ID   *string `json:"id,omitzero"`
}

func settingsOf(m *Model) settings {
	s := settings{Name: *m.Name, Enabled: unlessFalse(m.Enabled), Responders: []responder{}, access: accessOf(m)}
	for _, r := range m.Responders {
		s.Responders = append(s.Responders, responder{r.Type, r.Id})
	}
	return s
}

func (o original) create(ctx context.Context, m *Model) (reply made, err error) {
	body := document{Type: *m.IntegrationType, settings: settingsOf(m)}
	if m.OwnerTeamId != nil {
		body.OwnerTeam = &responder{ID: m.OwnerTeamId}
	}
	_, err = o.api.Do(ctx, rest.Request{Method: http.MethodPost, Path: []string{"v2", "integrations"}, Body: body, Envelope: "data"}, &reply)
	return reply, err
}

func (o original) read(ctx context.Context, id string) (sdk.Object[Model], error) {
	var whole json.RawMessage
	var d document
	if err := opsgenie.Call(ctx, o.api, http.MethodGet, nil, "data", &whole, "v2", "integrations", id); err != nil {
		return sdk.Object[Model]{}, err
	} else if json.Unmarshal(whole, &d) != nil || d.Type == "" {
		return sdk.Object[Model]{}, fault.New(fault.ServiceInternalError, "Opsgenie's reply is not an integration")
	}
	m := d.model()
	m.IntegrationId, m.Name, m.IntegrationType, m.Enabled, m.OwnerTeamId = &id, &d.Name, &d.Type, &d.Enabled, sdk.Value(d.OwnerTeam).ID
	for _, r := range d.Responders {
		if m.OwnerTeamId == nil || sdk.Value(r.ID) != *m.OwnerTeamId { // Opsgenie counts the owner among them.
			m.Responders = append(m.Responders, Responder{Type: r.Type, Id: r.ID})
		}
	}
	return sdk.Object[Model]{Model: m, Document: whole}, nil
}

// update lays the settings over all that the integration has, since a PUT replaces it.
func (o original) update(ctx context.Context, live sdk.Object[Model], wanted *Model) error {
	before, after := settingsOf(live.Model), settingsOf(wanted)
	toggles := before.Enabled != after.Enabled
	if before.Enabled = after.Enabled; !reflect.DeepEqual(before, after) {
		var body map[string]json.RawMessage
		var readOnly []string
		ours, err := json.Marshal(after)
		if err = cmp.Or(err, json.Unmarshal(live.Document.(json.RawMessage), &body)); err != nil {
			return err
		}
		_ = json.Unmarshal(body["_readOnly"], &readOnly) // it may be absent
		for _, name := range append(readOnly, "_readOnly") {
			delete(body, name)
		}
		if err := json.Unmarshal(ours, &body); err != nil {
			return err
		}
		if err := opsgenie.Call(ctx, o.api, http.MethodPut, body, "", nil, "v2", "integrations", *wanted.IntegrationId); err != nil {
			return err
		}
	}
	if !toggles {
		return nil
	}
	return opsgenie.Call(ctx, o.api, http.MethodPost, nil, "", nil, "v2", "integrations", *wanted.IntegrationId, map[bool]string{true: "enable", false: "disable"}[after.Enabled])
}

func (o original) remove(ctx context.Context, id string) error {
	return opsgenie.Call(ctx, o.api, http.MethodDelete, nil, "", nil, "v2", "integrations", id)
}
