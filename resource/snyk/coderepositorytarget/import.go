package coderepositorytarget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

const (
	// filesPerImport is the size at which Snyk advises splitting an import.
	filesPerImport = 200
	// jobDelay is how long a new job may stay unknown to the endpoint that reports on it.
	jobDelay = 2 * time.Minute
	// longImport is how long an import that cannot be watched is taken to be running.
	longImport = 10 * time.Minute
)

// pollDelay notices the end of an import within 2 s and a tenth of its length, and within 20 s.
func pollDelay(elapsed time.Duration) time.Duration {
	return min(max(time.Second+elapsed/10, 2*time.Second), 18*time.Second).Truncate(time.Second)
}

func (a attempt) elapsed() time.Duration {
	return time.Since(time.Unix(a.Since, 0)).Truncate(time.Second)
}

// branchesToImport is an Update's plan. A branch that is new to the template is imported even if it
// has projects: they may be what a failed attempt left.
func (op *operation) branchesToImport() []string {
	now, before := op.Desired, op.Previous
	if !sameList(now.Files, before.Files) || !sameList(now.ExcludedFolders, before.ExcludedFolders) {
		return now.Branches
	}
	return slices.DeleteFunc(slices.Clone(now.Branches), func(branch string) bool {
		return op.repo.hasBranch(branch) && (before.Branches == nil || slices.Contains(before.Branches, branch))
	})
}

func sameList(a, b []string) bool { return (a == nil) == (b == nil) && slices.Equal(set(a), set(b)) }

// importQueue returns nil once the queue is empty.
func (op *operation) importQueue(ctx context.Context) (err error) {
	defer func() { op.Throttled = op.Throttled || fault.Is(err, fault.Throttling) }()
	for len(op.Queue) > 0 {
		if op.Import.Job == "" {
			return op.start(ctx)
		}
		log, mark, err := op.poll(ctx)
		if err != nil {
			return err
		}
		if err := op.judge(ctx, log); err != nil {
			return err
		}
		op.Import, op.Finished = attempt{}, mark
		if op.Part++; op.Part*filesPerImport >= len(op.Desired.Files) {
			op.Queue, op.Part = op.Queue[1:], 0
		}
	}
	return nil
}

func (op *operation) start(ctx context.Context) (err error) {
	org := op.repo.org
	if op.Integration == "" {
		if op.Integration, err = org.Integration(ctx, op.repo.integration); err != nil {
			return err
		}
	}
	files := set(op.Desired.Files)[op.Part*filesPerImport:]
	job, err := org.StartImport(ctx, op.Integration, snyk.Import{
		Source: op.source(), Files: files[:min(len(files), filesPerImport)], ExcludedFolders: op.Desired.ExcludedFolders,
	})
	if err == nil {
		op.Import.Job, op.Import.Since = job, time.Now().Unix()
		return op.pending("")
	}
	if fault.CodeOf(err).Transient() && !fault.Is(err, fault.Throttling) {
		// The request may have arrived all the same.
		op.Import.Since = cmp.Or(op.Import.Since, time.Now().Unix())
	}
	return op.outlast(op.explainRefusal(err))
}

func (op *operation) source() snyk.Source {
	owner, name := path.Split(op.repo.name)
	owner, branch := strings.TrimSuffix(owner, "/"), op.Queue[0]
	switch op.repo.integration {
	case gitLab:
		return snyk.Source{ID: sdk.Value(op.Desired.GitLabProjectId), Branch: branch}
	case bitbucketServer:
		// Snyk shows this name as it is sent, with no project in front.
		key, slug := cmp.Or(sdk.Value(op.Desired.BitbucketProjectKey), owner), cmp.Or(sdk.Value(op.Desired.BitbucketRepoSlug), name)
		return snyk.Source{ProjectKey: key, RepoSlug: slug, Name: op.repo.name, Branch: branch}
	default:
		return snyk.Source{Owner: owner, Name: name, Branch: branch}
	}
}

// explainRefusal says what a status means for an import, where the organisation has just answered.
func (op *operation) explainRefusal(err error) error {
	refusal, refused := errors.AsType[*rest.ResponseError](err)
	if !refused {
		return err
	}
	status, words := refusal.Status, refusal.Message
	refuse := func(code fault.Code, advice string) error {
		return fault.New(code, "Snyk refused to import %s (%d: %s). %s", op.subject(), status, words, advice)
	}
	switch {
	case status == http.StatusUnauthorized && op.repo.integration == gitHub:
		return refuse(fault.InvalidCredentials, "A service account cannot import through the github integration: use github-enterprise, which also serves github.com, or a person's token")
	case status == http.StatusUnauthorized:
		return refuse(fault.InvalidCredentials, "Check the integration's own credentials in Snyk and, if the configuration holds a service account's, that this integration accepts those")
	case status == http.StatusBadRequest && strings.Contains(strings.ToLower(words), "maximum"):
		return refuse(fault.ServiceLimitExceeded, "Delete projects that are not needed, or use another organisation")
	case status == http.StatusNotFound, fault.Is(err, fault.InvalidRequest):
		return refuse(fault.InvalidRequest, "Check that the repository and the branch exist under exactly these names, and that the integration may read them. "+customBranches)
	}
	return err
}

const customBranches = "Any branch but the repository's default needs Snyk's custom branch feature"

// poll returns the import's log once it has ended.
func (op *operation) poll(ctx context.Context) (snyk.Log, jobMark, error) {
	mark := jobMark{Job: op.Import.Job}
	job, err := op.repo.org.Job(ctx, op.Integration, op.Import.Job)
	if err != nil {
		return snyk.Log{}, mark, op.outlast(err)
	} else if job == nil {
		return snyk.Log{}, mark, op.unknownJob()
	}

	logs, err := op.ownLogs(ctx, job)
	if err != nil {
		return snyk.Log{}, mark, err
	}
	mark.Logs = len(logs)
	// Where the job also held the last import, this one's log may be yet to come.
	stale := op.Finished == mark && !job.Status.Ended()
	switch {
	case len(logs) == 0 && job.Status.Ended():
		return snyk.Log{}, mark, fault.New(fault.GeneralServiceException,
			"Snyk's import job %s ended as %s with no log for %s: check that Repository is the name that Snyk shows, and look in the organisation's import log for a target made under another",
			op.repo.org.Quote(op.Import.Job), job.Status, op.subject())
	case len(logs) == 0, stale:
		return snyk.Log{}, mark, op.pending("")
	}
	log := logs[len(logs)-1]
	if !log.Status.Ended() && job.Status.Failed() {
		log.Status = job.Status
	}
	if !log.Status.Ended() {
		return log, mark, op.pending(fmt.Sprintf(", %s so far", count(len(log.Manifests), "manifest")))
	}
	return log, mark, nil
}

// ownLogs picks this repository's logs out of a job that it may share with others.
func (op *operation) ownLogs(ctx context.Context, job *snyk.Job) ([]snyk.Log, error) {
	source := op.source()
	logs := slices.DeleteFunc(slices.Clone(job.Logs), func(log snyk.Log) bool {
		return !sameName(log.Name, op.repo.name) && !sameName(log.Name, source.ProjectKey+"/"+source.RepoSlug) && log.Name != strconv.Itoa(source.ID)
	})
	switch {
	case len(logs) > 0 || !job.Status.Ended():
		return logs, nil
	case len(job.Logs) <= 1:
		return job.Logs, nil // the job was not shared, whatever Snyk calls the repository
	}
	// No name fits, but a log that made one of the target's projects is its own.
	op.repo.forget()
	err := op.repo.observe(ctx)
	return slices.DeleteFunc(job.Logs, func(log snyk.Log) bool {
		return !slices.ContainsFunc(log.Manifests, func(m snyk.Manifest) bool { return op.repo.hasProject(m.Project()) })
	}), err
}

// unknownJob gives a new job time to appear, and asks once more for an import whose job is lost.
func (op *operation) unknownJob() error {
	switch {
	case op.Import.elapsed() < jobDelay:
		return op.pending("")
	case op.Import.Repeated:
		return op.outlast(fault.New(fault.GeneralServiceException, "Snyk has twice lost the job that imports %s, or the credentials have lost access to the organisation", op.subject()))
	}
	op.Import.Job, op.Import.Repeated = "", true
	return sdk.Wait(0, "Snyk no longer knows the job that imports %s; importing again", op.subject())
}

// outlast holds back a failure while the import may be running. Nothing can stop an import, so it
// would put back what the rollback removes. Throttling has a longer budget of its own.
func (op *operation) outlast(err error) error {
	if op.Import.Since == 0 || op.Import.elapsed() >= longImport || fault.Is(err, fault.Throttling) {
		return err
	}
	return sdk.Wait(max(pollDelay(op.Import.elapsed()), fault.RetryAfter(err)), "waiting for the import of %s, which may still be running: %v", op.subject(), err)
}

func (op *operation) pending(detail string) error {
	if more := len(op.Queue) - 1; more > 0 {
		detail += fmt.Sprintf("; %d more to follow", more)
	}
	delay := pollDelay(op.Import.elapsed())
	if op.Throttled {
		delay = snyk.UntilRound(time.Now(), delay)
	}
	return sdk.Wait(delay, "importing %s (%s%s)", op.subject(), op.Import.elapsed(), detail)
}

func (op *operation) subject() string {
	return fmt.Sprintf("branch %q of %q", op.Queue[0], op.repo.name)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
