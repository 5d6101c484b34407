package schedule

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
)

type schedule struct {
	ID          *string               `json:"id,omitzero"`
	Type        string                `json:"type,omitzero"`
	URL         *string               `json:"html_url,omitzero"`
	Name        *string               `json:"name,omitzero"`
	Description *string               `json:"description,omitzero"`
	TimeZone    *string               `json:"time_zone,omitzero"`
	Teams       []pagerduty.Reference `json:"teams,omitzero"`
	Layers      []layer               `json:"schedule_layers,omitzero"`
}

type layer struct {
	ID    string `json:"id,omitzero"`
	Name  string `json:"name,omitzero"`
	Start string `json:"start,omitzero"`
	// End is null, not absent, to reopen a layer.
	End          *string       `json:"end"`
	VirtualStart string        `json:"rotation_virtual_start,omitzero"`
	TurnLength   int           `json:"rotation_turn_length_seconds,omitzero"`
	Users        []turn        `json:"users,omitzero"`
	Restrictions []restriction `json:"restrictions"`
}

type turn struct {
	User pagerduty.Reference `json:"user"`
}

type restriction struct {
	Type     string  `json:"type,omitzero"`
	Day      *int    `json:"start_day_of_week,omitzero"`
	Time     *string `json:"start_time_of_day,omitzero"`
	Duration *int    `json:"duration_seconds,omitzero"`
}

// PagerDuty lists layers in the reverse of the order that it takes them in, and has once announced an end
// to that. Where a write shows that it does not, the description gets this note, since Read has no other
// way to know. It is stored, so it has a version.
const inOrderNote = " [outboard_layers_in_order_v1]"

func (s schedule) listsInOrder() bool { return strings.Contains(sdk.Value(s.Description), inOrderNote) }

// current returns the layers that have not ended, in the order of a template.
func (s schedule) current() []layer {
	layers := slices.DeleteFunc(slices.Clone(s.Layers), func(l layer) bool { return hasEnded(l.End) })
	if !s.listsInOrder() {
		slices.Reverse(layers)
	}
	return layers
}

func hasEnded(end *string) bool {
	moment, err := time.Parse(time.RFC3339, sdk.Value(end))
	return err == nil && !moment.After(time.Now())
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

// inUTC converts here, because asking PagerDuty for a zone would shift the restrictions too.
func inUTC(text string) string {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.UTC().Format(time.RFC3339)
	}
	return text
}

func toWire(m *Model) schedule {
	return schedule{
		Type: "schedule", Name: m.Name, Description: m.Description, TimeZone: m.TimeZone,
		Teams: pagerduty.ReferAll("team", m.Teams), Layers: pagerduty.Each(m.Layers, m.layerToWire),
	}
}

// startOf returns when the template has a layer begin, or "".
func (m *Model) startOf(name string) string {
	if i := slices.IndexFunc(m.LayerStarts, func(s LayerStart) bool { return sdk.Value(s.Name) == name }); i >= 0 {
		return sdk.Value(m.LayerStarts[i].Start)
	}
	return ""
}

func (m *Model) layerToWire(l Layer) layer {
	wire := layer{
		Name: *l.Name, Start: cmp.Or(m.startOf(*l.Name), now()), End: l.End, VirtualStart: *l.RotationVirtualStart, TurnLength: *l.RotationTurnLengthSeconds,
		Users:        pagerduty.Each(l.Users, func(id string) turn { return turn{*pagerduty.Refer("user", &id)} }),
		Restrictions: []restriction{},
	}
	for _, r := range l.Restrictions {
		kind := "daily_restriction"
		if r.StartDayOfWeek != nil {
			kind = "weekly_restriction"
		}
		wire.Restrictions = append(wire.Restrictions, restriction{kind, r.StartDayOfWeek, r.StartTimeOfDay, r.DurationSeconds})
	}
	return wire
}

func fromWire(s schedule) *Model {
	return &Model{
		ScheduleId: s.ID, HtmlUrl: s.URL, Name: s.Name, Description: new(strings.Replace(sdk.Value(s.Description), inOrderNote, "", 1)),
		TimeZone: s.TimeZone, Teams: pagerduty.IDs(s.Teams), Layers: slices.Concat(pagerduty.Each(s.current(), layerFromWire)),
	}
}

func layerFromWire(wire layer) Layer {
	l := Layer{
		Name: &wire.Name, RotationVirtualStart: new(inUTC(wire.VirtualStart)), RotationTurnLengthSeconds: &wire.TurnLength,
		Users: pagerduty.Each(wire.Users, func(t turn) string { return t.User.ID }),
	}
	if wire.End != nil {
		l.End = new(inUTC(*wire.End))
	}
	for _, r := range wire.Restrictions {
		l.Restrictions = append(l.Restrictions, Restriction{StartDayOfWeek: r.Day, StartTimeOfDay: r.Time, DurationSeconds: r.Duration})
	}
	return l
}
