package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Delete removes all that the state file at path holds, or fails with ErrNotDeployed.
func (r *Runner) Delete(ctx context.Context, path string) error {
	return r.locked(path, func(s *stack) error {
		if s.state.empty() {
			return ErrNotDeployed
		}
		all := func() []record { return slices.Concat(s.state.Resources, s.succeeded(s.state.Retired, s.committed)) }
		if err := s.confirm(append(s.doomed(all()), s.made()...)); err != nil {
			return err
		}
		if s.state.Journal != nil {
			// What merely failed to go back is among the resources now, and goes with them.
			if err := s.rollBack(ctx, "an earlier deployment did not end"); s.state.Journal != nil {
				return err
			}
		}
		if err := s.remove(ctx, all()); err != nil {
			return fmt.Errorf("some resources remain. Delete again to retry, or let one go with --retain NAME:\n%w", err)
		}
		return nil
	})
}

func (r record) isAmong(names []string) bool {
	return slices.Contains(names, r.Resource) || r.ID != "" && slices.Contains(names, r.ID)
}

func (s *stack) retains(r record) bool {
	return r.DeletionPolicy == retain || r.DeletionPolicy == retainExceptOnCreate || r.isAmong(s.options.Retain)
}

func (s *stack) doomed(records []record) (objects []Object) {
	for _, r := range records {
		if !s.retains(r) {
			objects = append(objects, r.Object)
		}
	}
	return objects
}

// remove disposes of records, dependents first, and forgets each only once it is gone. An object can
// be held by one that it was never said to depend on, so a refusal is tried again once others have gone.
func (s *stack) remove(ctx context.Context, records []record) error {
	if len(records) == 0 {
		return nil
	}
	findings := s.survey(ctx, s.state.Resources)
	maps.Copy(findings, s.survey(ctx, s.state.Retired))
	records = dependentsFirst(records)
	var mu sync.Mutex
	failures := map[string]error{}
	for {
		err := walk(ctx, s.slots, records, func(r, earlier record) bool { return earlier.needs(r) }, func(r record) error {
			mu.Lock()
			err := failures[r.ID]
			mu.Unlock()
			if err == nil || mayPass(err) {
				err = s.forget(ctx, r, findings[r.ID])
			}
			mu.Lock()
			defer mu.Unlock()
			failures[r.ID] = err
			return err
		})
		before := len(records)
		records = slices.DeleteFunc(records, func(r record) bool { return !slices.ContainsFunc(s.state.records(), withID(r.ID)) })
		if err == nil || ctx.Err() != nil || len(records) == before {
			return err
		}
	}
}

// mayPass reports whether another object's deletion could have cured a failure.
func mayPass(err error) bool {
	_, holdsData := errors.AsType[dataError](err)
	return fault.Is(err, fault.InvalidRequest) && !holdsData
}

// dependentsFirst sorts records of any deployments. Where those disagree on the order, the earlier record decides.
func dependentsFirst(records []record) (sorted []record) {
	met := map[string]bool{}
	var place func(r record)
	place = func(r record) {
		if met[r.ID] {
			return
		}
		met[r.ID] = true
		for _, other := range records {
			if r.needs(other) {
				place(other)
			}
		}
		sorted = append(sorted, r)
	}
	for _, r := range records {
		place(r)
	}
	slices.Reverse(sorted)
	return sorted
}

func (s *stack) forget(ctx context.Context, r record, found finding) error {
	if err := s.dispose(ctx, r, found); err != nil {
		return err
	}
	return s.amend(amendment{Forgotten: r.ID})
}

// dispose deletes an object, or lets it go. It keeps no journal, since a Delete can start afresh.
func (s *stack) dispose(ctx context.Context, r record, found finding) error {
	switch {
	case s.retains(r):
		s.emit(r.Resource, "DELETE_SKIPPED", "%s is retained, and no longer belongs to this stack", r.ID)
		return nil
	case found.foreign != "":
		s.emit(r.Resource, Warning, "%s is left alone, since %s. If it is this stack's after all, import it and delete again", r.ID, found.foreign)
		s.emit(r.Resource, "DELETE_SKIPPED", "%s no longer belongs to this stack", r.ID)
		return nil
	case found.err != nil:
		return s.failed(ctx, r.Resource, "DELETE", found.err)
	}
	// No Delete needs a password, so none is fetched.
	r.Properties = maps.Clone(r.Properties)
	maps.DeleteFunc(r.Properties, func(name string, _ any) bool {
		node := s.schemaOf(r).Root.Child(name)
		return node == nil || node.Secret()
	})
	op := &registry.Operation{TypeName: r.Type, Action: engine.Delete, LogicalID: r.Resource, Stack: s.id()}
	if engine.MarkedByAnother(found.stamp, s.id()) {
		op.Stack = "" // It was imported with that mark.
	}
	op.Properties, _ = s.reveal(ctx, r, nil)
	op.Properties[engine.IDProperty] = r.ID
	if consent := s.consentOf(r); consent != "" && r.isAmong(s.options.ForceDelete) {
		op.Properties[consent] = true
	}

	s.emit(r.Resource, "DELETE_IN_PROGRESS", "%s", r.ID)
	event, err := s.run(ctx, op, true, s.progress(r.Resource, "DELETE"))
	if failure := engine.ErrorOf(event); !fault.Is(failure, fault.NotFound) {
		err = errors.Join(err, s.advise(r, failure))
	}
	if err != nil {
		return s.failed(ctx, r.Resource, "DELETE", err)
	}
	s.emit(r.Resource, "DELETE_COMPLETE", "")
	return nil
}

// consentOf names the property that lets a Delete of r destroy data, if its type can hold any.
func (s *stack) consentOf(r record) string { return engine.DefinitionOf(s.typeOf(r)).Consent }

// withoutConsent returns r with nothing that lets its data be destroyed.
func (s *stack) withoutConsent(r record) record {
	r.Properties = jsonvalue.Without(r.Properties, s.consentOf(r))
	return r
}

// dataError is a Delete's refusal to destroy data.
type dataError struct{ error }

func (e dataError) Unwrap() error { return e.error }

// advise replaces advice that is meant for CloudFormation.
func (s *stack) advise(r record, failure error) error {
	if failure == nil {
		return nil
	}
	refusal, holdsData := strings.CutSuffix(failure.Error(), engine.ConsentAdvice(s.typeOf(r)))
	if !holdsData {
		return failure
	}
	// The logical id could name more than one object.
	advice := fmt.Sprintf("To delete it with its data, run the same command with --force-delete %s. To keep it, run it with --retain %[1]s", shellescape.Quote(r.ID))
	if _, retired := s.origin(r); retired {
		advice = "It is an earlier object of " + r.Resource + ", which the template's properties do not reach. " + advice + ". To use it again, deploy the template that named it"
	} else {
		advice = "It was not deployed with " + s.consentOf(r) + ": true. " + advice
	}
	return dataError{fault.New(fault.CodeOf(failure), "%s. %s", refusal, advice)}
}
