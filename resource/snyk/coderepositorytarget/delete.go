package coderepositorytarget

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// quiet is how long a target must gain no project for its import to count as over.
const quiet = 10 * time.Second

// deletion is a Delete's progress.
type deletion struct {
	// Projects is the number last seen, while an import may be running.
	Projects *int `json:"projects,omitzero"`
	Asked    bool `json:"asked,omitzero"`
}

func remove(ctx context.Context, client *snyk.Client, change *sdk.Change[Model]) error {
	var progress deletion
	if err := change.Resume(&progress); err != nil {
		return err
	}
	repo := repositoryOf(client, change.Desired)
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

// awaitImport lets the import of a cancelled Create end, since it could bring the target back.
func (d *deletion) awaitImport(ctx context.Context, repo *repository, declared *Model) error {
	if !d.mayBeImporting(repo, declared) {
		return nil
	}
	created, err := repo.org.TargetCreated(ctx, repo.targets[0].ID)
	if err != nil || time.Since(created) >= longImport {
		return err
	}
	d.Projects = new(len(repo.projects))
	return sdk.Wait(quiet, "%q is new and may still be importing, which would bring it back; waiting for that to end, for at most %s",
		repo.name, (longImport - time.Since(created)).Round(time.Second))
}

// mayBeImporting goes by signs, since a job cannot be found again: the projects are as an import
// leaves them, and not yet all that was declared.
func (d *deletion) mayBeImporting(repo *repository, declared *Model) bool {
	justImported := func(p snyk.Project) bool {
		return slices.Contains(declared.Branches, p.Branch) && len(p.Tags)+len(p.BusinessCriticality)+len(p.Environment)+len(p.Lifecycle) == 0
	}
	switch {
	case !every(repo.projects, justImported):
		return false
	case !sdk.Value(declared.AllowEmpty) && !every(declared.Branches, repo.hasBranch):
		return true
	case d.Projects != nil:
		return *d.Projects != len(repo.projects)
	}
	wish := newWish(declared, &Model{})
	return slices.ContainsFunc(repo.projects, func(p snyk.Project) bool { return wish.edit(p, nil).needed() })
}

// abandon removes what a Create's imports made once they have failed for good. The rollback would
// do so too, but it would first have to wait, taking the half-made target for one still importing.
func (op *operation) abandon(ctx context.Context, err error) error {
	if failure, coded := errors.AsType[*fault.Error](err); !coded || failure.Code.Transient() {
		return err
	}
	if op.repo.observe(ctx) == nil {
		_ = op.repo.delete(ctx) // the rollback tries again, and err is what the user needs to hear
	}
	return err
}
