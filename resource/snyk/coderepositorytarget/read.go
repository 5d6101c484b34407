package coderepositorytarget

import (
	"cmp"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
)

// model reports a setting only if every project has it. Any value that some project lacked might be
// the very one in the template, and hide the drift; no value at all differs from every template.
func (r *repository) model() *Model {
	target := r.targets[0]
	m := &Model{TargetId: &target.ID, DisplayName: &target.Name, Url: &target.URL, ProjectIds: []string{}}
	if len(r.projects) == 0 {
		return m
	}
	for _, p := range r.projects {
		m.ProjectIds = append(m.ProjectIds, p.ID)
		if p.Branch != "" && !slices.Contains(m.Branches, p.Branch) {
			m.Branches = append(m.Branches, p.Branch)
		}
	}
	slices.Sort(m.Branches)
	known := preferring(r.projects, snyk.Project.Known)
	m.BusinessCriticality = sharedList(known, func(p snyk.Project) []string { return set(p.BusinessCriticality) })
	m.Environment = sharedList(known, func(p snyk.Project) []string { return set(p.Environment) })
	m.Lifecycle = sharedList(known, func(p snyk.Project) []string { return set(p.Lifecycle) })
	if tags := sharedList(known, func(p snyk.Project) []snyk.Tag { return tagSet(p.Tags) }); tags != nil {
		m.ProjectTags = make([]ProjectTag, len(tags))
		for i, tag := range tags {
			m.ProjectTags[i] = ProjectTag{Key: &tag.Key, Value: &tag.Value}
		}
	}
	m.Active = shared(known, func(p snyk.Project) bool { return p.Active })
	if owner := shared(known, func(p snyk.Project) string { return p.Owner }); sdk.Value(owner) != "" {
		m.ProjectOwnerId = owner
	}
	// Weekly comes first: it is also what daily means for some projects.
	for _, frequency := range []string{weekly, never, daily} {
		if every(preferring(known, snyk.Project.HasKnownFrequencies), func(p snyk.Project) bool { return isTested(p, frequency) }) {
			m.TestFrequency = &frequency
			break
		}
	}
	if settings := sharedSettings(r.projects); len(settings) > 0 {
		m.PullRequests = new(PullRequests(settings.PullRequests()))
	}
	return m
}

// preferring returns the projects that have a say in a setting: those that are known to take it, or
// all where there are none such.
func preferring(projects []snyk.Project, takes func(snyk.Project) bool) []snyk.Project {
	if !slices.ContainsFunc(projects, takes) {
		return projects
	}
	return slices.DeleteFunc(slices.Clone(projects), func(p snyk.Project) bool { return !takes(p) })
}

const (
	daily  = "daily"
	weekly = "weekly"
	never  = "never"
)

// frequencyFor gives weekly in place of daily to Snyk Code, which lacks it, and to infrastructure
// as code, which may.
func frequencyFor(p snyk.Project, frequency string) string {
	if frequency == daily && p.CodeOrIaC() {
		return weekly
	}
	return frequency
}

func isTested(p snyk.Project, frequency string) bool {
	return p.TestFrequency == frequency || p.TestFrequency == frequencyFor(p, frequency)
}

func sharedSettings(projects []snyk.Project) (settings snyk.Settings) {
	for _, p := range projects {
		if !p.OpenSource() {
			continue
		}
		if settings == nil {
			settings = maps.Clone(p.Settings)
		}
		maps.DeleteFunc(settings, func(name, value string) bool { return p.Settings[name] != value })
	}
	return settings
}

func shared[T comparable](projects []snyk.Project, get func(snyk.Project) T) *T {
	first := get(projects[0])
	if every(projects, func(p snyk.Project) bool { return get(p) == first }) {
		return &first
	}
	return nil
}

func sharedList[T comparable](projects []snyk.Project, get func(snyk.Project) []T) []T {
	first := get(projects[0])
	if every(projects, func(p snyk.Project) bool { return slices.Equal(get(p), first) }) {
		return first
	}
	return nil
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// set returns the items in order, each once. It is never nil.
func set(items []string) []string { return distinct(items, cmp.Compare) }

func tagSet(tags []snyk.Tag) []snyk.Tag {
	return distinct(tags, func(a, b snyk.Tag) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) })
}

func distinct[T comparable](items []T, compare func(a, b T) int) []T {
	sorted := append([]T{}, items...)
	slices.SortFunc(sorted, compare)
	return slices.Compact(sorted)
}
