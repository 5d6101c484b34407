package coderepositorytarget

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/fault"
	"github.com/outboard-cfn/outboard/internal/snyk"
)

// quiet is how long a target must gain no project for its import to count as over.
const quiet = 10 * time.Second

// deletion is a Delete's progress.
type deletion struct {
	// Projects is the number last seen, while an import may be running.
	Projects *int `json:"projects,omitzero"`
	Asked    bool `json:"asked,omitzero"`
}

func (h *handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	var progress deletion
	if err := change.Resume(&progress); err != nil {
		return err
	}
	repo := h.repository(change.Desired)
	if err := repo.mustExist(ctx); err != nil {
		return err
	}
	if !progress.Asked {
		if err := progress.awaitImport(ctx, repo, change.Desired); err != nil {
			return err
		}
	}
	progress.Asked = true
	return repo.delete(ctx)
}

// awaitImport lets the import of a cancelled Create end, since it could bring the target back. Its
// job cannot be found again, so the sign is a new target that is not yet as declared. One that
// lacks a branch is waited for; one that only lacks settings, for as long as it gains projects.
func (d *deletion) awaitImport(ctx context.Context, repo *repository, declared *Model) error {
	wish := newWish(declared, &Model{})
	suspect := !value(declared.AllowEmpty) && !every(declared.Branches, repo.hasBranch)
	switch {
	case suspect, declared.Branches == nil:
	case d.Projects == nil:
		suspect = slices.ContainsFunc(repo.projects, func(p snyk.Project) bool { return wish.edit(p, nil).needed() })
	default:
		suspect = *d.Projects != len(repo.projects)
	}
	if !suspect {
		return nil
	}
	created, err := repo.org.TargetCreated(ctx, repo.targets[0].ID)
	if err != nil || time.Since(created) >= longImport {
		return err
	}
	d.Projects = new(len(repo.projects))
	return engine.Wait(quiet, "%q is new and may still be importing, which would bring it back; waiting for that to end", repo.name)
}

// abandon removes what a Create's imports made once they have failed for good. The rollback would
// do so too, but it would first have to wait, taking the half-made target for one still importing.
func (op *operation) abandon(ctx context.Context, err error) error {
	if failure, coded := errors.AsType[*fault.Error](err); !coded || failure.Code.Passing() {
		return err
	}
	if op.repo.observe(ctx) == nil {
		_ = op.repo.delete(ctx) // the rollback tries again, and err is what the user needs to hear
	}
	return err
}
