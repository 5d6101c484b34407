package coderepositorytarget

import (
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// repository is what Snyk holds under one key.
type repository struct {
	org               snyk.Org
	integration, name string

	// targets holds one target, unless Snyk has given each branch its own.
	targets []snyk.Target
	// projects is in order of id.
	projects []snyk.Project
	// current is set while projects is what Snyk last showed, with nothing written since.
	current bool
}

// observe brings targets and projects up to date. Absence is a listing that lacks the name, never a
// 404, which Snyk also gives for an organisation that the credentials may not see.
func (r *repository) observe(ctx context.Context) (err error) {
	if r.current {
		return nil
	}
	if len(r.targets) == 0 {
		if r.targets, err = r.search(ctx); err != nil || len(r.targets) == 0 {
			return err
		}
	}
	if r.projects, err = r.org.Projects(ctx, r.targets); err != nil {
		return err
	}
	r.dropNamesakes()
	slices.SortFunc(r.projects, func(a, b snyk.Project) int { return strings.Compare(a.ID, b.ID) })
	r.current = true
	return nil
}

func (r *repository) mustExist(ctx context.Context) error {
	if err := r.observe(ctx); err != nil || len(r.targets) > 0 {
		return err
	}
	return fault.New(fault.NotFound, "Snyk has no target %q on the %s integration", r.name, r.integration)
}

// search finds the targets by name, mostly in one call.
func (r *repository) search(ctx context.Context) ([]snyk.Target, error) {
	stem := strings.TrimSuffix(r.name, ".git")
	filter := snyk.TargetFilter{Integrations: []string{r.integration}, Name: stem}
	first, more, err := r.org.TargetPage(ctx, filter, "")
	found := r.own(first)
	if err != nil || more == "" || slices.ContainsFunc(found, func(t snyk.Target) bool { return t.Name == r.name }) {
		return found, err
	}

	// Over a page of names resemble this one. Projects' names go on after the repository's, so a
	// prefix singles them out.
	projects, err := r.org.ProjectsNamed(ctx, r.integration, stem+":", stem+"(", stem+".git")
	if err != nil {
		return nil, err
	}
	var named []snyk.Target
	for _, project := range projects {
		if !r.isNamesake(project.Target, project) {
			named = append(named, project.Target)
		}
	}
	if len(r.own(named)) == 0 {
		// An empty target has no project to be found by.
		named, err = r.org.Targets(ctx, filter, more)
	}
	return r.own(append(found, named...)), err
}

// own returns those of the targets that have this repository's name and integration, each once.
func (r *repository) own(targets []snyk.Target) (own []snyk.Target) {
	for _, t := range targets {
		if t.Integration == r.integration && sameName(t.Name, r.name) && !hasTarget(own, t.ID) {
			own = append(own, t)
		}
	}
	return own
}

// isNamesake tells the target "demo(old)", another repository, from "demo(main)", a branch of demo,
// by one of its projects. A project's name has the repository's and then, perhaps, its own branch.
func (r *repository) isNamesake(t snyk.Target, p snyk.Project) bool {
	_, branch := cutBranch(t.Name)
	return !sameStem(t.Name, r.name) && p.Branch != branch && strings.HasPrefix(p.Name, t.Name)
}

func (r *repository) dropNamesakes() {
	r.targets = slices.DeleteFunc(r.targets, func(t snyk.Target) bool {
		return slices.ContainsFunc(r.projects, func(p snyk.Project) bool { return p.Target.ID == t.ID && r.isNamesake(t, p) })
	})
	r.projects = slices.DeleteFunc(r.projects, func(p snyk.Project) bool { return !hasTarget(r.targets, p.Target.ID) })
}

func (r *repository) hasBranch(branch string) bool {
	return slices.ContainsFunc(r.projects, func(p snyk.Project) bool { return p.Branch == branch })
}

func (r *repository) hasProject(id string) bool {
	_, found := slices.BinarySearchFunc(r.projects, id, func(p snyk.Project, id string) int { return strings.Compare(p.ID, id) })
	return found
}

// forget makes the next observation start afresh, since an import may have added a target.
func (r *repository) forget() { r.targets, r.projects, r.current = nil, nil, false }

func (r *repository) delete(ctx context.Context) error {
	for _, target := range r.targets {
		if err := r.org.DeleteTarget(ctx, target.ID); err != nil {
			return err
		}
	}
	return nil
}

func hasTarget(targets []snyk.Target, id string) bool {
	return slices.ContainsFunc(targets, func(t snyk.Target) bool { return t.ID == id })
}

// sameName reports whether Snyk's name for something is that of the repository or of its branch.
func sameName(shown, repository string) bool {
	bare, _ := cutBranch(shown)
	return sameStem(shown, repository) || sameStem(bare, repository)
}

// sameStem ignores case, as source control systems do: both spellings import into one target.
func sameStem(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, ".git"), strings.TrimSuffix(b, ".git"))
}

// cutBranch splits "owner/name(branch)". Any other name comes back whole.
func cutBranch(shown string) (name, branch string) {
	if inner, closed := strings.CutSuffix(shown, ")"); closed {
		if open := strings.LastIndex(inner, "("); open > 0 {
			return inner[:open], inner[open+1:]
		}
	}
	return shown, ""
}
