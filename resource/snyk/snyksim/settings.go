package snyksim

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// Settings are a project's pull request settings, under v1's names. Nil inherits the integration's.
type Settings struct {
	PullRequestTestEnabled             *bool        `json:"pullRequestTestEnabled,omitzero"`
	PullRequestFailOnAnyVulns          *bool        `json:"pullRequestFailOnAnyVulns,omitzero"`
	PullRequestFailOnlyForHighSeverity *bool        `json:"pullRequestFailOnlyForHighSeverity,omitzero"`
	AutoDepUpgradeEnabled              *bool        `json:"autoDepUpgradeEnabled,omitzero"`
	AutoDepUpgradeLimit                *int         `json:"autoDepUpgradeLimit,omitzero"`
	AutoDepUpgradeMinAge               *int         `json:"autoDepUpgradeMinAge,omitzero"`
	AutoDepUpgradeIgnoredDependencies  []string     `json:"autoDepUpgradeIgnoredDependencies,omitzero"`
	AutoRemediationPrs                 *Remediation `json:"autoRemediationPrs,omitzero"`
	PullRequestAssignment              *Assignment  `json:"pullRequestAssignment,omitzero"`
}

// Remediation says which fix pull requests Snyk opens.
type Remediation struct {
	FreshPrsEnabled     *bool `json:"freshPrsEnabled,omitzero"`
	BacklogPrsEnabled   *bool `json:"backlogPrsEnabled,omitzero"`
	UsePatchRemediation *bool `json:"usePatchRemediation,omitzero"`
}

// Assignment says to whom they are assigned.
type Assignment struct {
	Enabled   *bool    `json:"enabled,omitzero"`
	Type      *string  `json:"type,omitzero"`
	Assignees []string `json:"assignees,omitzero"`
}

// merge copies what given sets. A nested object is replaced whole.
func (s *Settings) merge(given Settings) {
	take(&s.PullRequestTestEnabled, given.PullRequestTestEnabled)
	take(&s.PullRequestFailOnAnyVulns, given.PullRequestFailOnAnyVulns)
	take(&s.PullRequestFailOnlyForHighSeverity, given.PullRequestFailOnlyForHighSeverity)
	take(&s.AutoDepUpgradeEnabled, given.AutoDepUpgradeEnabled)
	take(&s.AutoDepUpgradeLimit, given.AutoDepUpgradeLimit)
	take(&s.AutoDepUpgradeMinAge, given.AutoDepUpgradeMinAge)
	take(&s.AutoRemediationPrs, given.AutoRemediationPrs)
	take(&s.PullRequestAssignment, given.PullRequestAssignment)
	if given.AutoDepUpgradeIgnoredDependencies != nil {
		s.AutoDepUpgradeIgnoredDependencies = slices.Clone(given.AutoDepUpgradeIgnoredDependencies)
	}
}

func take[T any](field **T, given *T) {
	if given != nil {
		*field = new(*given)
	}
}

func (s Settings) valid() bool {
	within := func(n *int, most int) bool { return n == nil || *n >= 1 && *n <= most }
	if a := s.PullRequestAssignment; a != nil && a.Type != nil && *a.Type != "auto" && *a.Type != "manual" {
		return false
	}
	return within(s.AutoDepUpgradeLimit, 10) && within(s.AutoDepUpgradeMinAge, 365)
}

func (o *Org) getSettings(_ *sim.Request, p *Project) sim.Reply {
	if !o.server.options.SettingsAsStrings {
		return sim.OK(p.Settings)
	}
	quoted := struct {
		Settings
		Remediation string `json:"autoRemediationPrs,omitzero"`
		Assignment  string `json:"pullRequestAssignment,omitzero"`
	}{Settings: p.Settings}
	if nested := p.Settings.AutoRemediationPrs; nested != nil {
		quoted.Remediation = sim.JSON(nested)
	}
	if nested := p.Settings.PullRequestAssignment; nested != nil {
		quoted.Assignment = sim.JSON(nested)
	}
	return sim.OK(quoted)
}

func (o *Org) putSettings(r *sim.Request, p *Project) sim.Reply {
	var body struct {
		Settings
		Remediation json.RawMessage `json:"autoRemediationPrs"`
		Assignment  json.RawMessage `json:"pullRequestAssignment"`
	}
	if r.Decode("application/json", &body) != nil || decodeNested(body.Remediation, &body.AutoRemediationPrs) != nil ||
		decodeNested(body.Assignment, &body.PullRequestAssignment) != nil || !body.valid() {
		return invalidParameter()
	}
	options := o.server.options
	if !p.hasDependencies() && options.SettingsRefusedForCode || p.Type == secretsType || p.Type == FutureType {
		return badRequest("A project of type %s has no pull request settings.", p.Type)
	}
	if p.hasDependencies() || !options.SettingsIgnoredForCode {
		p.Settings.merge(body.Settings)
	}
	return o.getSettings(r, p)
}

// decodeNested takes an object, or the JSON inside a string that the specification shows.
func decodeNested(data json.RawMessage, into any) error {
	if data == nil {
		return nil
	}
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
	}
	return sim.DecodeStrictly(data, into)
}

func (o *Org) deleteSettings(_ *sim.Request, p *Project) sim.Reply {
	p.Settings = Settings{}
	return sim.Reply{Status: http.StatusNoContent}
}

// restDocument shows the same settings as REST names them, without those that are inherited.
func (s Settings) restDocument() sim.Object {
	checks := sim.Object{}
	show(checks, "is_enabled", s.PullRequestTestEnabled)
	if all := s.PullRequestFailOnAnyVulns; all != nil {
		checks["policy"] = map[bool]string{true: "all", false: "only_new"}[*all]
	}
	if high := s.PullRequestFailOnlyForHighSeverity; high != nil {
		checks["severity_threshold"] = map[bool]string{true: "high", false: "low"}[*high]
	}
	document := sim.Object{"pull_requests": checks}

	upgrades := sim.Object{}
	show(upgrades, "is_enabled", s.AutoDepUpgradeEnabled)
	show(upgrades, "limit", s.AutoDepUpgradeLimit)
	show(upgrades, "minimum_age", s.AutoDepUpgradeMinAge)
	if s.AutoDepUpgradeIgnoredDependencies != nil {
		upgrades["ignored_dependencies"] = s.AutoDepUpgradeIgnoredDependencies
	}
	if len(upgrades) > 0 {
		document["auto_dependency_upgrade"] = upgrades
	}
	if r := s.AutoRemediationPrs; r != nil {
		fixes := sim.Object{}
		show(fixes, "is_fresh_prs_enabled", r.FreshPrsEnabled)
		show(fixes, "is_backlog_prs_enabled", r.BacklogPrsEnabled)
		show(fixes, "is_patch_remediation_enabled", r.UsePatchRemediation)
		document["auto_remediation_prs"] = fixes
	}
	if a := s.PullRequestAssignment; a != nil {
		assignment := sim.Object{}
		show(assignment, "is_enabled", a.Enabled)
		show(assignment, "type", a.Type)
		if a.Assignees != nil {
			assignment["assignees"] = a.Assignees
		}
		document["pull_request_assignment"] = assignment
	}
	return document
}

func show[T any](document sim.Object, key string, value *T) {
	if value != nil {
		document[key] = *value
	}
}
