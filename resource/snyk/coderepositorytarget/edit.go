package coderepositorytarget

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// wish is what a Create or an Update asks of every project, in Snyk's terms.
type wish struct {
	*Model
	tags []snyk.Tag
	// owner is "" if the property was removed.
	owner    *string
	settings snyk.Settings
	// removed names the pull request settings that were declared and no longer are.
	removed []string
}

func newWish(desired, previous *Model) wish {
	w := wish{Model: desired, owner: desired.ProjectOwnerId, settings: settingsOf(desired)}
	if desired.ProjectTags != nil {
		w.tags = make([]snyk.Tag, len(desired.ProjectTags))
		for i, tag := range desired.ProjectTags {
			w.tags[i] = snyk.Tag{Key: *tag.Key, Value: *tag.Value}
		}
	}
	if w.owner == nil && previous.ProjectOwnerId != nil {
		w.owner = new("")
	}
	for name := range settingsOf(previous) {
		if w.settings[name] == "" {
			w.removed = append(w.removed, name)
		}
	}
	return w
}

func settingsOf(m *Model) snyk.Settings {
	return snyk.PullRequests(sdk.Value(m.PullRequests)).Settings()
}

// keeps spares a project whose branch Snyk does not name: no template could ask for it.
func (w wish) keeps(p snyk.Project) bool {
	return p.Branch == "" || slices.Contains(w.Branches, p.Branch)
}

// edit is the writes that one project needs.
type edit struct {
	project snyk.Project
	delete  bool
	// offer is a frequency that the project may not have. It goes by itself, so that a refusal costs nothing else.
	offer string
	patch snyk.Patch
	// reset comes before settings are put.
	reset    bool
	settings snyk.Settings
	active   *bool
}

// edit compares a project with the wish. kept holds projects' own settings, from before any reset.
func (w wish) edit(p snyk.Project, kept map[string]snyk.Settings) edit {
	if !w.keeps(p) {
		return edit{project: p, delete: true}
	}
	e := edit{project: p}
	e.patch.Tags = ifDifferent(w.tags, p.Tags, tagSet)
	e.patch.BusinessCriticality = ifDifferent(w.BusinessCriticality, p.BusinessCriticality, set)
	e.patch.Environment = ifDifferent(w.Environment, p.Environment, set)
	e.patch.Lifecycle = ifDifferent(w.Lifecycle, p.Lifecycle, set)
	switch {
	case w.TestFrequency == nil || isTested(p, *w.TestFrequency):
	case p.HasKnownFrequencies():
		e.patch.TestFrequency = frequencyFor(p, *w.TestFrequency)
	default:
		e.offer = *w.TestFrequency
	}
	if w.owner != nil && *w.owner != p.Owner {
		e.patch.Owner = w.owner
	}
	if w.Active != nil && *w.Active != p.Active {
		e.active = w.Active
	}
	if !p.OpenSource() {
		return e
	}

	own := kept[p.ID]
	e.reset = own != nil || slices.ContainsFunc(w.removed, func(name string) bool { return p.Settings[name] != "" })
	if e.reset {
		e.settings = snyk.Settings{}
		maps.Copy(e.settings, own)
		maps.DeleteFunc(e.settings, func(name, _ string) bool { return slices.Contains(w.removed, name) })
		maps.Copy(e.settings, w.settings)
	} else {
		e.settings = w.settingsToPut(p.Settings)
	}
	return e
}

// settingsToPut returns the groups that differ. Their undeclared members keep their values.
func (w wish) settingsToPut(live snyk.Settings) snyk.Settings {
	differs := map[string]bool{}
	for name, value := range w.settings {
		if live[name] != value {
			differs[snyk.Group(name)] = true
		}
	}
	settings := maps.Clone(live)
	maps.Copy(settings, w.settings)
	maps.DeleteFunc(settings, func(name, _ string) bool { return !differs[snyk.Group(name)] })
	return settings
}

func ifDifferent[T comparable](wanted, live []T, asSet func([]T) []T) []T {
	if slices.Equal(asSet(wanted), asSet(live)) {
		return nil
	}
	return wanted
}

func (e edit) patches() bool { return !reflect.ValueOf(e.patch).IsZero() }

func (e edit) needed() bool {
	return e.delete || e.offer != "" || e.patches() || e.reset || len(e.settings) > 0 || e.active != nil
}

// apply activates first and deactivates last, so that a project is changed while it is active.
func (e edit) apply(ctx context.Context, org snyk.Org) error {
	id, unknown := e.project.ID, !e.project.Known()
	offer := snyk.Patch{Attributes: snyk.Attributes{TestFrequency: e.offer}}
	for _, write := range []struct {
		needed, mayBeRefused bool
		do                   func() error
	}{
		{e.delete, false, func() error { return org.DeleteProject(ctx, id) }},
		{e.active != nil && *e.active, unknown, func() error { return org.SetActive(ctx, id, true) }},
		{e.offer != "", true, func() error { return org.PatchProject(ctx, e.project, offer) }},
		{e.patches(), unknown, func() error { return org.PatchProject(ctx, e.project, e.patch) }},
		{e.reset, false, func() error { return org.ResetSettings(ctx, id) }},
		{len(e.settings) > 0, false, func() error { return org.PutSettings(ctx, id, e.settings) }},
		{e.active != nil && !*e.active, unknown, func() error { return org.SetActive(ctx, id, false) }},
	} {
		if !write.needed {
			continue
		}
		if err := write.do(); err != nil && (!write.mayBeRefused || fault.CodeOf(err).Transient()) {
			return fmt.Errorf("changing the project %s: %w", org.Quote(e.project.Name), err)
		}
	}
	return nil
}
