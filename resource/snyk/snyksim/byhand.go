package snyksim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// The methods in this file do what a person in Snyk's console would, with no request. Those that
// take a repository's name act on its targets under every SCM integration.

// AddOrg adds an organisation with every SCM integration.
func (s *Server) AddOrg(id string) (o *Org) {
	s.Do(func() { o = s.newOrg(id) })
	return o
}

// SetHidden takes away, or gives back, every credential's access to the organisation.
func (o *Org) SetHidden(hidden bool) { o.server.Do(func() { o.hidden = hidden }) }

// SetFreePlan moves the organisation to a plan without the API, or back.
func (o *Org) SetFreePlan(free bool) { o.server.Do(func() { o.freePlan = free }) }

// SetProjectLimit replaces the 25,000 projects at which imports are refused.
func (o *Org) SetProjectLimit(n int) { o.server.Do(func() { o.projectLimit = n }) }

// RemoveIntegration disconnects an SCM. Its targets stay, with a null integration id.
func (o *Org) RemoveIntegration(integration string) {
	o.server.Do(func() { delete(o.integrations, integration) })
}

// BreakIntegration makes the SCM refuse the integration's credentials.
func (o *Org) BreakIntegration(integration string) {
	o.server.Do(func() { o.broken[integration] = true })
}

// AddTarget imports branches at once and returns the target's id. With no branch the target is
// empty. The integration may also be "cli".
func (o *Org) AddTarget(integration, repository string, branches ...string) (id string) {
	o.server.Do(func() {
		now, from, r := time.Now(), source{integration, repository}, o.server.repository(repository)
		if len(branches) == 0 {
			id = o.targetFor(from, r.defaultBranch(), now).id
		}
		for _, branch := range branches {
			l := &importLog{org: o, source: from, repository: r, branch: branch, chosen: everything(), started: now, outcome: complete}
			l.files = o.server.scan(r, branch, l.chosen)
			l.advance(now)
			id = l.target.id
		}
	})
	return id
}

// AddTargets adds n targets of one project each, named by a format such as "acme/service-%d".
func (o *Org) AddTargets(integration, format string, n int) {
	o.server.Do(func() {
		now := time.Now()
		for i := range n {
			t := o.targetFor(source{integration, fmt.Sprintf(format, i)}, "main", now)
			o.newProject(t, "main", "package.json", now)
		}
	})
}

func (o *Org) eachTarget(repository string, visit func(*target)) {
	o.server.Do(func() {
		for _, integration := range SCMs {
			for _, t := range slices.Clone(o.bySource[source{integration, repository}]) {
				visit(t)
			}
		}
	})
}

// TargetIDs returns the ids of a repository's targets.
func (o *Org) TargetIDs(repository string) (ids []string) {
	o.eachTarget(repository, func(t *target) { ids = append(ids, t.id) })
	return ids
}

// DeleteTarget deletes a repository's targets and their projects.
func (o *Org) DeleteTarget(repository string) {
	o.eachTarget(repository, func(t *target) { o.dropTarget(t, time.Now()) })
}

// Projects returns copies of a repository's projects, oldest first.
func (o *Org) Projects(repository string) (projects []Project) {
	o.EditProjects(repository, func(p *Project) { projects = append(projects, p.clone()) })
	return projects
}

// EditProjects calls edit for each of a repository's projects. It must not call the simulator.
func (o *Org) EditProjects(repository string, edit func(*Project)) {
	o.eachTarget(repository, func(t *target) {
		for _, p := range t.projects {
			edit(p)
		}
	})
}

// DeleteProjects deletes the projects that drop picks. The target stays, even if it is empty.
func (o *Org) DeleteProjects(repository string, drop func(*Project) bool) {
	o.eachTarget(repository, func(t *target) { o.dropProjects(t, drop) })
}

// SyncContent does what Snyk's content sync does after a push. On each branch that has projects, it
// adds one for every manifest that lacks it, and deactivates those whose file is gone.
func (o *Org) SyncContent(repository string) {
	o.eachTarget(repository, func(t *target) {
		r := o.server.repository(repository)
		for _, branch := range slices.Sorted(maps.Keys(t.imports)) {
			first := slices.IndexFunc(t.projects, func(p *Project) bool { return p.Branch == branch })
			if first < 0 && !o.server.options.SyncRevivesBranches || r.Missing {
				continue
			}
			sibling := Project{target: t, Branch: branch}
			if first >= 0 {
				sibling = *t.projects[first]
			}
			for _, file := range o.server.scan(r, branch, selection{excluded: t.imports[branch].excluded}) {
				if t.project(branch, file) == nil && r.failure(file) == "" {
					o.addSynced(sibling.clone(), file)
				}
			}
			for _, p := range t.projects {
				p.Active = p.Active && (p.Branch != branch || r.hasFile(p.File))
			}
		}
	})
}

func (o *Org) addSynced(sibling Project, file string) {
	p := o.newProject(sibling.target, sibling.Branch, file, time.Now())
	if o.server.options.SyncCopiesSettings {
		p.Tags, p.OwnerID, p.Settings = sibling.Tags, sibling.OwnerID, sibling.Settings
		p.Criticality, p.Environment, p.Lifecycle = sibling.Criticality, sibling.Environment, sibling.Lifecycle
	}
}

// Inventory describes every target and project, a line each, sorted. It shows no id or time that
// the simulator chose, so equal states give equal lines.
func (s *Server) Inventory() (lines []string) {
	s.Do(func() {
		for _, o := range s.orgs {
			for _, t := range o.targets {
				place := fmt.Sprintf("%s %s %s", o.id, t.integration, t.name)
				lines = append(lines, "snyk target "+place)
				for _, p := range t.projects {
					lines = append(lines, "snyk project "+place+" "+p.describe())
				}
			}
		}
	})
	slices.Sort(lines)
	return lines
}

func (p *Project) describe() string {
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	var tags []string
	for _, tag := range p.Tags {
		tags = append(tags, tag.Key+"="+tag.Value)
	}
	return fmt.Sprintf("branch=%q file=%q type=%s %s %s owner=%q tags=%v criticality=%v environment=%v lifecycle=%v settings=%s",
		p.Branch, p.File, p.Type, p.status(), p.Frequency, p.OwnerID,
		sorted(tags), sorted(p.Criticality), sorted(p.Environment), sorted(p.Lifecycle), sim.JSON(p.Settings))
}
