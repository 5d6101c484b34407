package snyksim

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

const (
	pending  = "pending"
	complete = "complete"
	failed   = "failed"
	aborted  = "aborted"

	freshFor = 2 * time.Second
)

type job struct {
	id          string
	integration string
	logs        []*importLog
}

// importLog is the import of one branch. Its files are worked off evenly over its duration.
type importLog struct {
	source
	org        *Org
	repository *Repository
	branch     string
	chosen     selection
	started    time.Time

	duration time.Duration
	files    []string
	outcome  string
	status   string
	target   *target
	results  []result
}

type result struct{ file, projectID, failure string }

// status is pending while any log is, and failed if any did, whoever's it was.
func (j *job) status() string {
	for _, status := range []string{pending, failed, aborted} {
		if slices.ContainsFunc(j.logs, func(l *importLog) bool { return l.status == status }) {
			return status
		}
	}
	return complete
}

func (o *Org) enqueue(l *importLog) *job {
	s := o.server
	l.status, l.duration, l.outcome = pending, s.importTime, cmp.Or(l.repository.Outcome, complete)
	if !l.repository.hasBranch(l.branch) {
		l.outcome = failed
	}
	if l.outcome == complete {
		l.files = s.scan(l.repository, l.branch, l.chosen)
	}
	if !s.options.TargetAppearsLate {
		l.attach(l.started)
	}
	s.running = append(s.running, l)

	j := o.latestJob[l.integration]
	if j == nil || j.status() != pending || s.options.SeparateJobs {
		j = &job{id: s.NewID(), integration: l.integration}
		o.jobs[j.id], o.latestJob[l.integration] = j, j
	}
	j.logs = append(j.logs, l)
	return j
}

func (s *Server) advance(now time.Time) {
	s.running = slices.DeleteFunc(s.running, func(l *importLog) bool {
		l.advance(now)
		return l.status != pending
	})
	for _, o := range s.orgs {
		for len(o.dying) > 0 && !now.Before(o.dying[0].goneAt) {
			o.dropTarget(o.dying[0], now)
			o.dying = o.dying[1:]
		}
	}
}

func (l *importLog) attach(now time.Time) {
	l.target = l.org.targetFor(l.source, l.branch, now)
	l.target.imports[l.branch] = l.chosen
}

func (l *importLog) advance(now time.Time) {
	options := l.org.server.options
	if l.target != nil && !l.target.goneAt.IsZero() {
		if !options.ImportRevivesTarget {
			l.status = aborted
			return
		}
		l.target = nil
	}
	elapsed := now.Sub(l.started)
	finished, due := elapsed >= l.duration, len(l.files)
	if !finished {
		due = int(int64(due) * int64(elapsed) / int64(l.duration))
	}
	if l.target == nil && (finished || due > len(l.results)) {
		l.attach(now)
	}
	for len(l.results) < due {
		l.results = append(l.results, l.importFile(l.files[len(l.results)], now))
	}
	if !finished {
		return
	}
	l.status = l.outcome
	if options.ReimportPrunes && l.status == complete {
		l.org.dropProjects(l.target, func(p *Project) bool { return p.Branch == l.branch && !slices.Contains(l.files, p.File) })
	}
}

func (l *importLog) importFile(file string, now time.Time) result {
	if failure := l.repository.failure(file); failure != "" {
		return result{file: file, failure: failure}
	}
	p := l.target.project(l.branch, file)
	if p != nil && l.org.server.options.ReimportResetsProjects {
		l.org.dropProjects(l.target, func(other *Project) bool { return other == p })
		p = nil
	}
	if p == nil {
		p = l.org.newProject(l.target, l.branch, file, now)
	}
	return result{file: file, projectID: p.ID}
}

func (o *Org) getJob(r *sim.Request) sim.Reply {
	options := o.server.options
	notFound := sim.Refuse(http.StatusNotFound, "The import job was not found.")
	j := o.jobs[r.PathValue("job")]
	if j == nil || j.integration != o.integrationOf(r) {
		return notFound
	}
	created := j.logs[0].started
	switch fresh := r.Now.Sub(created) < freshFor; {
	case fresh && options.FreshJobs404, options.JobsForgotten && j.status() != pending:
		return notFound
	case fresh && options.FreshJobs422:
		return sim.Refuse(http.StatusUnprocessableEntity, "The import job cannot be processed yet.")
	}
	logs := make([]sim.Object, len(j.logs))
	for i, l := range j.logs {
		logs[i] = l.document(cmp.Or(o.server.linkBase, "http://"+r.Host))
	}
	return sim.OK(sim.Object{"id": j.id, "status": j.status(), "created": timestamp(created), "logs": logs})
}

func (l *importLog) document(base string) sim.Object {
	options := l.org.server.options
	log := sim.Object{"name": l.source.repository, "created": timestamp(l.started), "status": l.status}
	results := l.results
	if options.LogsTruncated && len(results) > 1 {
		results, log["truncated"] = results[:1], true
	}
	projects := make([]sim.Object, len(results))
	for i, r := range results {
		entry := sim.Object{"targetFile": r.file, "success": r.failure == "", "projectUrl": ""}
		if r.failure != "" {
			entry["userMessage"] = r.failure
		} else {
			entry["projectUrl"] = base + "/org/sandbox/project/" + r.projectID
		}
		if r.failure == "" && !options.LogsOmitProjectIDs {
			entry["projectId"] = r.projectID
		}
		if r.failure != "" && options.LogsOmitFailedFiles {
			delete(entry, "targetFile")
		}
		projects[i] = entry
	}
	log["projects"] = projects
	return log
}
