package snyk

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// PullRequests are a project's pull request settings, each tagged with its name in v1, which alone
// can write them. A nil one follows the integration's.
type PullRequests struct {
	Checks                     *bool    `json:"pullRequestTestEnabled,omitzero"`
	FailOnExistingIssues       *bool    `json:"pullRequestFailOnAnyVulns,omitzero"`
	FailOnlyOnHighSeverity     *bool    `json:"pullRequestFailOnlyForHighSeverity,omitzero"`
	FixNewIssues               *bool    `json:"autoRemediationPrs.freshPrsEnabled,omitzero"`
	FixBacklog                 *bool    `json:"autoRemediationPrs.backlogPrsEnabled,omitzero"`
	FixWithPatches             *bool    `json:"autoRemediationPrs.usePatchRemediation,omitzero"`
	Upgrades                   *bool    `json:"autoDepUpgradeEnabled,omitzero"`
	UpgradeLimit               *int     `json:"autoDepUpgradeLimit,omitzero"`
	UpgradeMinimumAge          *int     `json:"autoDepUpgradeMinAge,omitzero"`
	UpgradeIgnoredDependencies []string `json:"autoDepUpgradeIgnoredDependencies,omitzero"`
	Assign                     *bool    `json:"pullRequestAssignment.enabled,omitzero"`
	AssignmentType             *string  `json:"pullRequestAssignment.type,omitzero"`
	Assignees                  []string `json:"pullRequestAssignment.assignees,omitzero"`
}

// Settings maps the names of v1 settings to their values as JSON text, so that == compares two.
// A member of one of v1's objects is named "object.member".
type Settings map[string]string

// Settings returns those that are set, with their lists in order.
func (p PullRequests) Settings() Settings {
	for _, list := range []*[]string{&p.UpgradeIgnoredDependencies, &p.Assignees} {
		*list = slices.Clone(*list)
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return flatten(recast[map[string]json.RawMessage](p))
}

// PullRequests is the reverse of PullRequests.Settings.
func (s Settings) PullRequests() PullRequests {
	values := make(map[string]json.RawMessage, len(s))
	for name, value := range s {
		values[name] = json.RawMessage(value)
	}
	return recast[PullRequests](values)
}

// recast converts between two forms of settings, all of which JSON can hold.
func recast[T any](from any) (to T) {
	text, _ := json.Marshal(from)
	_ = json.Unmarshal(text, &to)
	return to
}

// Group returns the v1 setting that a name is, or is a member of. A write replaces a group whole.
func Group(name string) string {
	group, _, _ := strings.Cut(name, ".")
	return group
}

func flatten(values map[string]json.RawMessage) Settings {
	settings := make(Settings, len(values))
	for name, value := range values {
		// The specification types the objects as strings, so one may come as JSON inside a string.
		object, inner := []byte(value), ""
		if json.Unmarshal(value, &inner) == nil {
			object = []byte(inner)
		}
		var members map[string]json.RawMessage
		if json.Unmarshal(object, &members) != nil {
			settings[name] = string(value)
		}
		for member, value := range members {
			settings[name+"."+member] = string(value)
		}
	}
	return settings
}

// OwnSettings returns the settings that a project has in place of its integration's, those that
// PullRequests lacks included.
func (o Org) OwnSettings(ctx context.Context, project string) (Settings, error) {
	var values map[string]json.RawMessage
	_, err := o.v1(ctx, request(http.MethodGet, nil, "project", project, "settings"), &values)
	return flatten(values), unlessGone(err)
}

// PutSettings sets some of a project's settings.
func (o Org) PutSettings(ctx context.Context, project string, settings Settings) error {
	body := map[string]any{}
	for name, value := range settings {
		group, member, nested := strings.Cut(name, ".")
		members, isGroup := body[group].(map[string]any)
		switch {
		case nested && isGroup:
			members[member] = json.RawMessage(value)
		case nested:
			body[group] = map[string]any{member: json.RawMessage(value)}
		case !isGroup:
			body[name] = json.RawMessage(value)
		}
	}
	_, err := o.v1(ctx, request(http.MethodPut, body, "project", project, "settings"), nil)
	return unlessGone(err)
}

// ResetSettings returns all of a project's settings to its integration's. Snyk cannot reset one.
func (o Org) ResetSettings(ctx context.Context, project string) error {
	_, err := o.v1(ctx, request(http.MethodDelete, nil, "project", project, "settings"), nil)
	return unlessGone(err)
}

// wireSettings is how REST shows settings. Reading them there costs no call for each project.
type wireSettings struct {
	RecurringTests struct{ Frequency string } `json:"recurring_tests"`
	Checks         struct {
		Enabled   *bool `json:"is_enabled"`
		Policy    string
		Threshold string `json:"severity_threshold"`
	} `json:"pull_requests"`
	Fixes struct {
		Fresh   *bool `json:"is_fresh_prs_enabled"`
		Backlog *bool `json:"is_backlog_prs_enabled"`
		Patches *bool `json:"is_patch_remediation_enabled"`
	} `json:"auto_remediation_prs"`
	Upgrades struct {
		Enabled    *bool `json:"is_enabled"`
		Limit      *int
		MinimumAge *int     `json:"minimum_age"`
		Ignored    []string `json:"ignored_dependencies"`
	} `json:"auto_dependency_upgrade"`
	Assignment struct {
		Enabled   *bool `json:"is_enabled"`
		Type      *string
		Assignees []string
	} `json:"pull_request_assignment"`
}

func (w wireSettings) pullRequests() PullRequests {
	return PullRequests{
		Checks:                     w.Checks.Enabled,
		FailOnExistingIssues:       either(w.Checks.Policy, "all", "only_new"),
		FailOnlyOnHighSeverity:     either(w.Checks.Threshold, "high", "low"),
		FixNewIssues:               w.Fixes.Fresh,
		FixBacklog:                 w.Fixes.Backlog,
		FixWithPatches:             w.Fixes.Patches,
		Upgrades:                   w.Upgrades.Enabled,
		UpgradeLimit:               within(w.Upgrades.Limit, 10),
		UpgradeMinimumAge:          within(w.Upgrades.MinimumAge, 365),
		UpgradeIgnoredDependencies: w.Upgrades.Ignored,
		Assign:                     w.Assignment.Enabled,
		AssignmentType:             w.Assignment.Type,
		Assignees:                  w.Assignment.Assignees,
	}
}

// either is nil for a value that v1's boolean cannot express, such as a threshold of medium.
func either(value, yes, no string) *bool {
	if value != yes && value != no {
		return nil
	}
	return new(value == yes)
}

// within is nil for a number that could not be written back.
func within(number *int, most int) *int {
	if number == nil || *number < 1 || *number > most {
		return nil
	}
	return number
}
