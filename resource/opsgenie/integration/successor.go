package integration

import (
	"context"
	"net/http"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// successor is the Operations API of Jira Service Management or Compass.
type successor struct{ api *rest.Client }

type operations struct {
	Name    string  `json:"name"`
	Enabled bool    `json:"enabled"`
	Access  access  `json:"typeSpecificProperties"`
	Type    *string `json:"type,omitzero"`
	TeamID  *string `json:"teamId,omitzero"`
}

func operationsOf(m *Model) operations {
	return operations{Name: *m.Name, Enabled: unlessFalse(m.Enabled), Access: accessOf(m)}
}

func (s successor) create(ctx context.Context, m *Model) (reply made, err error) {
	body := operationsOf(m)
	body.Type, body.TeamID = m.IntegrationType, m.OwnerTeamId
	_, err = s.api.Do(ctx, rest.Request{Method: http.MethodPost, Path: []string{"v1", "integrations"}, Body: body}, &reply)
	return reply, err
}

func (s successor) read(ctx context.Context, id string) (sdk.Object[Model], error) {
	var live operations
	err := opsgenie.Call(ctx, s.api, http.MethodGet, nil, "", &live, "v1", "integrations", id)
	m := live.Access.model()
	m.IntegrationId, m.Name, m.IntegrationType, m.Enabled, m.OwnerTeamId = &id, &live.Name, new(sdk.Value(live.Type)), &live.Enabled, live.TeamID
	return sdk.Object[Model]{Model: m}, err
}

func (s successor) update(ctx context.Context, live sdk.Object[Model], wanted *Model) error {
	if operationsOf(live.Model) == operationsOf(wanted) {
		return nil
	}
	return opsgenie.Call(ctx, s.api, http.MethodPatch, operationsOf(wanted), "", nil, "v1", "integrations", *wanted.IntegrationId)
}

func (s successor) remove(ctx context.Context, id string) error {
	return opsgenie.Call(ctx, s.api, http.MethodDelete, nil, "", nil, "v1", "integrations", id)
}
