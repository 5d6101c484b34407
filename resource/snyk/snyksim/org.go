package snyksim

import (
	"slices"
	"strings"
	"time"
)

const projectLimit = 25000

// SCMs lists the integration types that import repositories.
var SCMs = []string{
	"github", "github-enterprise", "github-cloud-app", "github-server-app", "gitlab",
	"bitbucket-cloud", "bitbucket-connect-app", "bitbucket-server", "azure-repos",
}

// Org is a Snyk organisation.
type Org struct {
	server       *Server
	id           string
	hidden       bool
	freePlan     bool
	projectLimit int
	integrations map[string]string // type to id
	broken       map[string]bool   // by type
	jobs         map[string]*job
	latestJob    map[string]*job // by integration type

	targets     []*target // oldest first, as is every list here
	targetsByID map[string]*target
	bySource    map[source][]*target
	byTrigram   map[string][]*target // for the inexact name filter
	projects    map[string]*Project
	dying       []*target
}

// source is where a target was imported from.
type source struct{ integration, repository string }

type target struct {
	source
	id        string
	serial    int
	name      string
	suffix    string // of name, where that ends in a branch
	lowerName string
	created   time.Time
	projects  []*Project
	imports   map[string]selection // by branch, for content sync
	goneAt    time.Time            // set once a delete was accepted
}

// Tag is a project tag.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Project is one scanned manifest, or Snyk Code, on one branch.
type Project struct {
	ID string
	// Type is a package manager, "sast" for Snyk Code, or another product's, such as "dockerfile".
	Type   string
	File   string
	Branch string

	Active      bool
	Frequency   string
	OwnerID     string
	Tags        []Tag
	Criticality []string
	Environment []string
	Lifecycle   []string
	Settings    Settings

	target  *target
	name    string
	serial  int
	created time.Time
}

func (s *Server) newOrg(id string) *Org {
	o := &Org{
		server: s, id: id, projectLimit: projectLimit,
		integrations: map[string]string{}, broken: map[string]bool{},
		jobs: map[string]*job{}, latestJob: map[string]*job{},
		targetsByID: map[string]*target{}, bySource: map[source][]*target{}, byTrigram: map[string][]*target{},
		projects: map[string]*Project{},
	}
	for _, kind := range SCMs {
		o.integrations[kind] = s.NewID()
	}
	o.integrations["docker-hub"] = s.NewID()
	s.orgs[id] = o
	return o
}

func (s *Server) nextSerial() int {
	s.serial++
	return s.serial
}

// targetFor returns the target that an import of the branch lands on, which it makes if need be.
func (o *Org) targetFor(from source, branch string, now time.Time) *target {
	options := o.server.options
	for _, t := range o.bySource[from] {
		_, imported := t.imports[branch]
		if t.goneAt.IsZero() && (imported || !options.TargetPerBranch) && (!imported || !options.ReimportMakesTarget) {
			return t
		}
	}
	name := from.repository
	if parts := strings.Split(name, "/"); options.SubgroupsDropped && from.integration == "gitlab" && len(parts) > 2 {
		name = parts[0] + "/" + parts[len(parts)-1]
	}
	if options.GitSuffix && from.integration == "azure-repos" {
		name += ".git"
	}
	suffix := ""
	if options.BranchSuffix || options.TargetPerBranch {
		suffix = "(" + branch + ")"
	}
	name += suffix
	t := &target{
		source: from, id: o.server.NewID(), serial: o.server.nextSerial(),
		name: name, suffix: suffix, lowerName: strings.ToLower(name), created: now, imports: map[string]selection{},
	}
	o.targets = append(o.targets, t)
	o.targetsByID[t.id] = t
	o.bySource[from] = append(o.bySource[from], t)
	for i := range len(t.lowerName) - 2 {
		trigram := t.lowerName[i : i+3]
		if list := o.byTrigram[trigram]; len(list) == 0 || list[len(list)-1] != t {
			o.byTrigram[trigram] = append(list, t)
		}
	}
	return t
}

func (o *Org) dropTarget(t *target, now time.Time) {
	t.goneAt = now
	for _, p := range t.projects {
		delete(o.projects, p.ID)
	}
	t.projects = nil
	delete(o.targetsByID, t.id)
	o.targets = without(o.targets, t)
	o.bySource[t.source] = without(o.bySource[t.source], t)
	for i := range len(t.lowerName) - 2 {
		trigram := t.lowerName[i : i+3]
		o.byTrigram[trigram] = without(o.byTrigram[trigram], t)
	}
}

func without(list []*target, t *target) []*target {
	if i, found := slices.BinarySearchFunc(list, t.serial, bySerial); found {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// candidates returns a short list that includes every target whose name holds text, in any case.
func (o *Org) candidates(text string) []*target {
	text = strings.ToLower(text)
	shortest := o.targets
	for i := range len(text) - 2 {
		if list := o.byTrigram[text[i:i+3]]; len(list) < len(shortest) {
			shortest = list
		}
	}
	return shortest
}

func (t *target) project(branch, file string) *Project {
	for _, p := range t.projects {
		if p.File == file && p.Branch == branch {
			return p
		}
	}
	return nil
}

func (o *Org) newProject(t *target, branch, file string, now time.Time) *Project {
	p := &Project{
		ID: o.server.NewID(), Type: projectType(file), File: file, Branch: branch, Active: true, Frequency: "daily",
		target: t, serial: o.server.nextSerial(), created: now,
	}
	p.name = strings.TrimSuffix(t.name, t.suffix)
	if branch != "main" {
		p.name += "(" + branch + ")"
	}
	if file != codeFile {
		p.name += ":" + file
	}
	if !p.hasDependencies() {
		p.Frequency = "weekly"
	}
	t.projects = append(t.projects, p)
	o.projects[p.ID] = p
	return p
}

func (o *Org) dropProjects(t *target, drop func(*Project) bool) {
	t.projects = slices.DeleteFunc(t.projects, func(p *Project) bool {
		if !drop(p) {
			return false
		}
		delete(o.projects, p.ID)
		return true
	})
}

// hasDependencies tells Open Source and Container projects from the others.
func (p *Project) hasDependencies() bool {
	return !slices.Contains([]string{codeType, iacType, "iac", secretsType, FutureType}, p.Type)
}

func (p *Project) clone() Project {
	c := *p
	c.Tags, c.Criticality = slices.Clone(p.Tags), slices.Clone(p.Criticality)
	c.Environment, c.Lifecycle = slices.Clone(p.Environment), slices.Clone(p.Lifecycle)
	c.Settings = Settings{}
	c.Settings.merge(p.Settings)
	return c
}
