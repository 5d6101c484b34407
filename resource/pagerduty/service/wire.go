package service

import (
	"cmp"
	"slices"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
)

// service lacks alert_grouping_parameters: sending that pulls a service out of a shared grouping.
type service struct {
	ID          *string              `json:"id,omitzero"`
	Type        string               `json:"type,omitzero"`
	URL         *string              `json:"html_url,omitzero"`
	Name        *string              `json:"name,omitzero"`
	Description *string              `json:"description,omitzero"`
	Status      string               `json:"status,omitzero"`
	Policy      *pagerduty.Reference `json:"escalation_policy,omitzero"`
	// Null turns a timeout off. So does 0 on paper, but it once resolved incidents at once.
	AutoResolve     *int          `json:"auto_resolve_timeout"`
	Acknowledgement *int          `json:"acknowledgement_timeout"`
	Urgency         *urgencyRule  `json:"incident_urgency_rule,omitzero"`
	Hours           *supportHours `json:"support_hours,omitzero"`
	Actions         []action      `json:"scheduled_actions,omitzero"`
	AutoPause       *autoPause    `json:"auto_pause_notifications_parameters,omitzero"`
}

type urgencyRule struct {
	Type    string       `json:"type,omitzero"`
	Urgency *string      `json:"urgency,omitzero"`
	During  *urgencyRule `json:"during_support_hours,omitzero"`
	Outside *urgencyRule `json:"outside_support_hours,omitzero"`
}

type supportHours struct {
	Type     string  `json:"type,omitzero"`
	TimeZone *string `json:"time_zone,omitzero"`
	Start    *string `json:"start_time,omitzero"`
	End      *string `json:"end_time,omitzero"`
	Days     []int   `json:"days_of_week,omitzero"`
}

type action struct {
	Type      string `json:"type,omitzero"`
	At        moment `json:"at,omitzero"`
	ToUrgency string `json:"to_urgency,omitzero"`
}

type moment struct {
	Type string `json:"type,omitzero"`
	Name string `json:"name,omitzero"`
}

type autoPause struct {
	Enabled bool `json:"enabled"`
	Timeout int  `json:"timeout,omitzero"`
}

const disabled = "disabled"

func toWire(m *Model) service {
	unlessZero := func(seconds *int) *int {
		if sdk.Value(seconds) == 0 {
			return nil
		}
		return seconds
	}
	constant := func(urgency *string) *urgencyRule {
		return &urgencyRule{Type: "constant", Urgency: cmp.Or(urgency, new("high"))}
	}
	s := service{
		Type: "service", Name: m.Name, Description: m.Description, Policy: pagerduty.Refer("escalation_policy", m.EscalationPolicyId),
		AutoResolve: unlessZero(m.AutoResolveTimeout), Acknowledgement: unlessZero(m.AcknowledgementTimeout), Urgency: constant(m.Urgency),
	}
	if m.Enabled != nil {
		s.Status = map[bool]string{true: "active", false: disabled}[*m.Enabled]
	}
	if m.AutoPauseSeconds != nil {
		s.AutoPause = &autoPause{*m.AutoPauseSeconds > 0, *m.AutoPauseSeconds}
	}
	if hours := m.SupportHours; hours != nil {
		s.Urgency = &urgencyRule{Type: "use_support_hours", During: constant(hours.Urgency), Outside: s.Urgency}
		s.Hours = &supportHours{"fixed_time_per_day", hours.TimeZone, hours.StartTime, hours.EndTime, slices.Sorted(slices.Values(hours.DaysOfWeek))}
		s.Actions = []action{} // which support hours need, and any other rule forbids
		for _, name := range hours.RaiseUrgencyAt {
			s.Actions = append(s.Actions, action{"urgency_change", moment{"named_time", name}, "high"})
		}
	}
	return s
}

func fromWire(s service) *Model {
	rule := sdk.Value(s.Urgency)
	m := &Model{
		ServiceId: s.ID, HtmlUrl: s.URL, Name: s.Name, Description: new(sdk.Value(s.Description)), EscalationPolicyId: new(sdk.Value(s.Policy).ID),
		Enabled:            new(s.Status != disabled), // The other states come and go with incidents and maintenance.
		AutoResolveTimeout: new(sdk.Value(s.AutoResolve)), AcknowledgementTimeout: new(sdk.Value(s.Acknowledgement)),
		Urgency: rule.Urgency, AutoPauseSeconds: new(0),
	}
	if pause := sdk.Value(s.AutoPause); pause.Enabled {
		m.AutoPauseSeconds = &pause.Timeout
	}
	if rule.Outside != nil && s.Hours != nil {
		m.Urgency, m.SupportHours = rule.Outside.Urgency, &SupportHours{
			TimeZone: s.Hours.TimeZone, StartTime: s.Hours.Start, EndTime: s.Hours.End, DaysOfWeek: s.Hours.Days, Urgency: sdk.Value(rule.During).Urgency,
			RaiseUrgencyAt: append([]string{}, pagerduty.Each(s.Actions, func(a action) string { return a.At.Name })...),
		}
	}
	return m
}
