// Package schedule is Outboard::PagerDuty::Schedule.
package schedule

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, schedules, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"ScheduleId"}, Name: "Name", StampIn: "Description"},
	Validate: validate, BeforeCreate: beforeCreate,
	Read: read, Update: update, Delete: remove,
})

var schedules = rest.Resource[Model, schedule]{
	Collection: "/schedules", Item: "/schedules/{ScheduleId}",
	Listing: "/schedules?limit=100", Search: "/schedules?limit=100&query={Name}", Paging: pagerduty.Paging,
	RequestEnvelope: "schedule", ReplyEnvelope: "schedule", ListEnvelope: "schedules",
	ToWire: toWire, FromWire: fromWire,
}

func validate(m *Model) (problems sdk.Problems) {
	pagerduty.CheckZone(&problems, "TimeZone", m.TimeZone)
	checkTime := func(path string, text *string) {
		if _, err := time.Parse(time.RFC3339, sdk.Value(text)); text != nil && err != nil {
			problems.Add(path, "%q is not a time: write one such as 2026-01-05T08:00:00Z", *text)
		}
	}
	names := map[string]bool{}
	for i, l := range m.Layers {
		if l.Name != nil && names[*l.Name] {
			problems.Add(fmt.Sprintf("Layers[%d].Name", i), "is that of another layer: give each its own")
		}
		names[sdk.Value(l.Name)] = true
		checkTime(fmt.Sprintf("Layers[%d].End", i), l.End)
		checkTime(fmt.Sprintf("Layers[%d].RotationVirtualStart", i), l.RotationVirtualStart)
	}
	for i, start := range m.LayerStarts {
		checkTime(fmt.Sprintf("LayerStarts[%d].Start", i), start.Start)
		if start.Name != nil && !names[*start.Name] {
			problems.Missing(fmt.Sprintf("LayerStarts[%d].Name", i), "must be the Name of one of Layers")
		}
	}
	return problems
}

func beforeCreate(_ context.Context, _ *pagerduty.Client, change *sdk.Change[Model]) error {
	for i, l := range change.Desired.Layers {
		if hasEnded(l.End) {
			return fault.New(fault.InvalidRequest, "Layers[%d].End: has passed, and such a layer does not read back: remove the layer", i)
		}
	}
	return nil
}

// read asks after a schedule that is absent, since one that was upgraded to shifts keeps its id and moves.
func read(ctx context.Context, client *pagerduty.Client, key *Model) (sdk.Object[Model], error) {
	live, err := schedules.Read(ctx, client.Client, key)
	if !fault.Is(err, fault.NotFound) {
		return live, err
	}
	switch _, moved := client.Do(ctx, rest.Request{Path: []string{"v3", "schedules", *key.ScheduleId}, Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound}}, nil); {
	case moved == nil:
		return live, fault.New(fault.InvalidRequest, "the schedule %s was upgraded to shifts, which this type cannot manage. "+
			"Give the resource DeletionPolicy: Retain and remove it, and list the id under ShiftSchedules in its policies", *key.ScheduleId)
	case fault.CodeOf(moved).Transient():
		return live, moved
	}
	return live, err
}

func remove(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	err := schedules.Delete(ctx, client.Client, change)
	if rest.Status(err) != http.StatusBadRequest {
		return err
	} else if !strings.Contains(err.Error(), "open incidents") {
		return change.Blocked(fmt.Errorf("%w. Take the schedule off its escalation policies, and delete again", err))
	}
	// PagerDuty does not say which. They are likeliest among its teams', and the refusal stands without them.
	live, _ := change.Live(ctx)
	if open, _ := client.OpenIncidents(ctx, url.Values{"team_ids[]": sdk.Value(live.Model).Teams}); open != "" {
		err = fmt.Errorf("%w (open now: %s)", err, open)
	}
	return fault.New(fault.InvalidRequest, "%w. Delete again once the incidents that were opened while a policy used it are resolved", err)
}
