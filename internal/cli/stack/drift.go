package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Status is the outcome of a resource's drift check, spelt as CloudFormation spells it.
type Status string

// The outcomes.
const (
	InSync   Status = "IN_SYNC"
	Modified Status = "MODIFIED"
	Deleted  Status = "DELETED"
	// Unread means that the vendor could not be asked, which says nothing about the object.
	Unread Status = "UNKNOWN"
)

// Drift is how one live object differs from its last deployment.
type Drift struct {
	Object
	Status      Status       `json:"status"`
	Differences []Difference `json:"differences,omitempty"`
}

// Drift checks each resource in the state file at path. Where some cannot be read, it returns the
// whole report beside the error.
func (r *Runner) Drift(ctx context.Context, path string) ([]Drift, error) {
	s, err := r.load(path)
	switch {
	case err != nil:
		return nil, err
	case s.state.Journal != nil:
		return nil, errors.New("a deployment has not ended, so there is nothing settled to compare with. If it was interrupted, deploy again")
	case s.state.empty():
		return nil, ErrNotDeployed
	}
	report := make([]Drift, len(s.state.Resources))
	findings := make([]finding, len(report))
	err = walk(ctx, s.slots, s.state.Resources, independent, func(r record) error {
		i := slices.IndexFunc(s.state.Resources, withID(r.ID))
		event, err := s.read(ctx, r.Object)
		if report[i], findings[i].stamp = s.drift(r, event.ResourceModel), event.Stamp; err != nil {
			report[i].Status = Unread
			return fmt.Errorf("%s: %w", r.Resource, err)
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, err
	}
	judged := s.judge(s.state.Resources, findings)
	for i, d := range report {
		if why := judged[d.ID].foreign; why != "" && d.Status != Deleted {
			s.emit(d.Resource, Warning, "%s counts as deleted, since %s", d.ID, why)
			report[i] = Drift{Object: d.Object, Status: Deleted}
		}
	}
	return report, err
}

func (s *stack) drift(r record, live model) Drift {
	if live == nil {
		return Drift{Object: r.Object, Status: Deleted}
	}
	s.remember(r.Resource, live)
	definition := s.schemaOf(r)
	mask := masker(definition.Root, r.Properties)
	report := Drift{Object: r.Object, Status: InSync}
	for _, d := range drifted(definition, s.unsealed(r), live) {
		report.Status = Modified
		report.Differences = append(report.Differences,
			Difference{Path: d.Path, Deployed: at(mask(r.Properties), d.Path), Live: at(mask(live), d.Path), Drifted: true})
	}
	return report
}
