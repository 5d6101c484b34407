package coderepositorytarget

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
)

const (
	// A call changes this many projects, so many at a time: some 15 s at three slow writes each.
	projectsPerCall = 100
	writers         = 8
	// resetsPerCall is lower, since each project's settings pass through the callback context.
	resetsPerCall = 25
)

// settle brings a batch of projects into line, and returns nil after the last. Each has one turn,
// so a value that Snyk ignores ends in a failed read-back and not in an endless loop.
func (op *operation) settle(ctx context.Context) error {
	if err := op.repo.observe(ctx); err != nil {
		return err
	}
	wish := newWish(op.Desired, op.Previous)
	edits := op.edits(wish)
	size := projectsPerCall
	if slices.ContainsFunc(edits, func(e edit) bool { return e.reset }) {
		size = resetsPerCall
	}
	batch := edits[:min(len(edits), size)]
	if err := op.keepSettings(ctx, batch); err != nil {
		return err
	}

	op.repo.current = op.repo.current && len(batch) == 0
	done, err := inParallel(len(batch), func(i int) error { return batch[i].apply(ctx, op.repo.org) })
	for _, e := range batch[:done] {
		op.Settled = e.project.ID
		delete(op.Kept, e.project.ID)
	}
	switch {
	case err != nil:
		return err
	case len(batch) < len(edits):
		return sdk.Wait(0, "changing the projects of %q (%d of %d to go)", op.repo.name, len(edits)-len(batch), len(op.repo.projects))
	}
	// Should the read-back find more to do, such as a project that Snyk has just added, all have a new turn.
	op.Settled, op.Kept = "", nil
	op.exemptUnobservable(wish)
	return nil
}

func (op *operation) edits(wish wish) (edits []edit) {
	for _, project := range op.repo.projects {
		if project.ID <= op.Settled {
			continue
		}
		if e := wish.edit(project, op.Kept); e.needed() {
			edits = append(edits, e)
		}
	}
	return edits
}

// keepSettings saves what a reset would lose, in a call of its own. To drop one setting, Snyk must
// drop them all, and a call that died before putting the others back would lose those set by hand.
func (op *operation) keepSettings(ctx context.Context, batch []edit) error {
	unsaved := slices.DeleteFunc(slices.Clone(batch), func(e edit) bool { return !e.reset || op.Kept[e.project.ID] != nil })
	if len(unsaved) == 0 {
		return nil
	}
	own := make([]snyk.Settings, len(unsaved))
	done, err := inParallel(len(unsaved), func(i int) (err error) {
		own[i], err = op.repo.org.OwnSettings(ctx, unsaved[i].project.ID)
		return err
	})
	kept := make(map[string]snyk.Settings)
	maps.Copy(kept, op.Kept)
	for i, e := range unsaved[:done] {
		kept[e.project.ID] = own[i]
	}
	if op.Kept = kept; err != nil {
		return err
	}
	return sdk.Wait(0, "returning pull request settings of %s to the integration's", count(len(unsaved), "project"))
}

// exemptUnobservable names what no project of the target is known to hold.
func (op *operation) exemptUnobservable(wish wish) {
	projects := slices.DeleteFunc(slices.Clone(op.repo.projects), func(p snyk.Project) bool { return !wish.keeps(p) })
	if sdk.Value(op.Desired.AllowEmpty) && !every(op.Desired.Branches, op.repo.hasBranch) {
		op.Unobservable("Branches")
	}
	if !slices.ContainsFunc(projects, snyk.Project.Known) {
		op.Unobservable("ProjectTags", "BusinessCriticality", "Environment", "Lifecycle", "ProjectOwnerId", "Active")
	}
	tested := slices.DeleteFunc(slices.Clone(projects), func(p snyk.Project) bool { return !p.HasKnownFrequencies() })
	if len(tested) == 0 || sdk.Value(op.Desired.TestFrequency) == daily && every(tested, snyk.Project.CodeOrIaC) {
		op.Unobservable("TestFrequency")
	}
	if !slices.ContainsFunc(projects, snyk.Project.OpenSource) {
		op.Unobservable("PullRequests")
	}
}

// inParallel runs n tasks, starting none after one has failed, and returns how many from the first
// on succeeded. Those under way are left to finish: a write that is cut off may still land later.
func inParallel(n int, task func(i int) error) (done int, err error) {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(writers)
	succeeded := make([]bool, n+1)
	for i := range n {
		group.Go(func() (err error) {
			// The engine recovers only on its own goroutine.
			defer func() {
				if panicked := recover(); panicked != nil {
					err = fmt.Errorf("the provider has a bug: %v", panicked)
				}
				failed.CompareAndSwap(false, err != nil)
			}()
			if i == 0 || !failed.Load() { // Progress is counted from the first, however late its goroutine starts.
				err = task(i)
				succeeded[i] = err == nil
			}
			return err
		})
	}
	err = group.Wait()
	return slices.Index(succeeded, false), err
}
