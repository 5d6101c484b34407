package coderepositorytarget

import (
	"github.com/outboard-cfn/outboard/resource/snyk"
	"github.com/outboard-cfn/outboard/sdk"
)

// operation is one call's share of a Create or an Update. Both import the branches in the queue,
// one at a time, and then settle each project.
type operation struct {
	*sdk.Change[Model]
	progress
	repo *repository
}

// progress is what one call tells the next. Its size does not depend on the number of projects.
type progress struct {
	Planned bool `json:"planned,omitzero"`
	// Queue holds the branches still to import. The first is in hand.
	Queue []string `json:"queue,omitempty"`
	// Part counts the imports that this branch has had, where Files is too long for one.
	Part        int     `json:"part,omitzero"`
	Integration string  `json:"integration,omitzero"`
	Import      attempt `json:"import,omitzero"`
	// Finished is the last import that ended. Snyk may put the next one into the same job.
	Finished jobMark `json:"finished,omitzero"`
	// Throttled says that the key is short of requests, so polls keep to the rounds of the shared pause.
	Throttled bool `json:"throttled,omitzero"`
	// Settled is the id up to which projects have had their turn.
	Settled string `json:"settled,omitzero"`
	// Kept holds, for each project about to have its settings reset, those to put back.
	Kept map[string]snyk.Settings `json:"kept,omitempty"`
}

// attempt is the import in hand.
type attempt struct {
	// Since is the Unix time from which it may have been running, or 0 if it is not.
	Since int64  `json:"since,omitzero"`
	Job   string `json:"job,omitzero"`
	// Repeated is set if Snyk lost an earlier job for the same import.
	Repeated bool `json:"repeated,omitzero"`
	// Looks counts the listings that did not yet show what it made.
	Looks int `json:"looks,omitzero"`
}

// jobMark says how many of a job's logs for this repository have been dealt with.
type jobMark struct {
	Job  string `json:"job"`
	Logs int    `json:"logs"`
}

func resume(client *snyk.Client, change *sdk.Change[Model]) (*operation, error) {
	op := &operation{Change: change, repo: repositoryOf(client, change.Desired)}
	client.Changed = op.repo
	return op, change.Resume(&op.progress)
}
