package coderepositorytarget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// Snyk's listings get this many looks, this far apart, to show what an import made.
	mostLooks = 12
	lookDelay = 5 * time.Second
	// mostNamed keeps a message about failed manifests short enough for a stack's events.
	mostNamed = 5
)

// judge decides whether an import that has ended did what was asked. "Complete" alone does not say.
func (op *operation) judge(ctx context.Context, log snyk.Log) error {
	op.repo.forget()
	if err := op.repo.observe(ctx); err != nil {
		return err
	}
	if err := op.checkTarget(ctx, log); err != nil {
		return err
	}
	failed := op.failedManifests(log)
	switch {
	case log.Status.Failed():
		return fault.New(fault.GeneralServiceException, "Snyk's import of %s ended as %s: %s", op.subject(), log.Status,
			cmp.Or(failed, "Snyk gives no reason; see the organisation's import log"))
	case failed != "":
		return fault.New(fault.InvalidRequest, "Snyk could not import all of %s: %s. Repair the files, or leave them out with Files or ExcludedFolders", op.subject(), failed)
	case log.Truncated:
		return fault.New(fault.ServiceLimitExceeded, "Snyk cut the import of %s short after %s: list the manifests in Files, or leave some out with ExcludedFolders",
			op.subject(), count(len(log.Manifests), "manifest"))
	case op.repo.hasBranch(op.Queue[0]):
		return nil
	case len(log.Manifests) > 0:
		return fault.New(fault.InvalidRequest, "Snyk imported another branch in place of %s. %s: ask Snyk's support for it", op.subject(), customBranches)
	case !sdk.Value(op.Desired.AllowEmpty):
		return fault.New(fault.InvalidRequest, "Snyk found nothing to scan on %s: check Branches, Files and ExcludedFolders, or set AllowEmpty to accept that", op.subject())
	}
	return nil
}

func (op *operation) failedManifests(log snyk.Log) string {
	var failed []string
	for _, m := range log.Manifests {
		if !m.Success {
			failed = append(failed, op.repo.org.Quote(fmt.Sprintf("%s (%s)", cmp.Or(m.TargetFile, "an unnamed file"), cmp.Or(m.UserMessage, "no reason given"))))
		}
	}
	if len(failed) > mostNamed {
		failed = append(failed[:mostNamed], fmt.Sprintf("and %d more", len(failed)-mostNamed))
	}
	return strings.Join(failed, ", ")
}

// checkTarget makes sure that what the import made is where the Id leads. It is not if the
// repository has been renamed, or if GitLabProjectId or the Bitbucket names belong to another.
func (op *operation) checkTarget(ctx context.Context, log snyk.Log) error {
	repo := op.repo
	unseen := slices.IndexFunc(log.Manifests, func(m snyk.Manifest) bool {
		return m.Success && m.Project() != "" && !repo.hasProject(m.Project())
	})
	if unseen >= 0 {
		project, err := repo.org.Project(ctx, log.Manifests[unseen].Project())
		if err != nil {
			return err
		}
		if project != nil && !hasTarget(repo.targets, project.Target.ID) {
			if name, _ := cutBranch(project.Target.Name); name != repo.name && project.Target.Name != repo.name {
				return op.strayed(ctx, log, project.Target)
			}
		}
		if op.Import.Looks++; op.Import.Looks > mostLooks {
			return fault.New(fault.NotStabilized, "Snyk reports that it imported %s, but does not list the projects", op.subject())
		}
		return sdk.Wait(lookDelay, "imported %s; waiting for Snyk to list the projects", op.subject())
	}
	if repo.hasBranch(op.Queue[0]) || log.Name == "" || sameName(log.Name, repo.name) {
		return nil
	}
	// With no project to lead to the target, the log's name has to.
	other := &repository{org: repo.org, integration: repo.integration, name: log.Name}
	targets, err := other.search(ctx)
	if err != nil || len(targets) == 0 {
		return err
	}
	return op.strayed(ctx, log, targets[0])
}

// strayed removes a target that no Id would find, if this import made it, and reports the mistake.
func (op *operation) strayed(ctx context.Context, log snyk.Log, target snyk.Target) error {
	org := op.repo.org
	created, err := org.TargetCreated(ctx, target.ID)
	if err != nil {
		return err
	}
	fate := "That target seems older than the import, so it was left in place"
	if !log.Created.IsZero() && !created.Before(log.Created) {
		if err := org.DeleteTarget(ctx, target.ID); err != nil {
			return err
		}
		fate = "That target has been removed"
	}
	return fault.New(fault.InvalidRequest,
		"Snyk imported %s into the target %q (%s). %s. Set Repository to that name if it is the repository you mean; if not, correct GitLabProjectId or the Bitbucket names",
		op.subject(), org.Quote(target.Name), org.Quote(target.ID), fate)
}
