package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Delete removes all that the state file at path holds, or fails with ErrNotDeployed.
func (r *Runner) Delete(ctx context.Context, path string) error {
	return r.locked(path, func(s *stack) error {
		if s.state.empty() {
			return ErrNotDeployed
		}
		all := func() []record { return slices.Concat(s.state.Resources, s.state.Retired) }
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

func (s *stack) retains(r record) bool {
	return r.DeletionPolicy == retain || r.DeletionPolicy == retainExceptOnCreate || slices.Contains(s.options.Retain, r.Resource)
}

func (s *stack) doomed(records []record) (objects []Object) {
	for _, r := range records {
		if !s.retains(r) {
			objects = append(objects, r.Object)
		}
	}
	return objects
}

// remove disposes of records, given in dependency order, and forgets each only once it is gone.
func (s *stack) remove(ctx context.Context, records []record) error {
	records = slices.Clone(records)
	slices.Reverse(records)
	return walk(ctx, records, record.related, func(r record) error {
		if err := s.dispose(ctx, r); err != nil {
			return err
		}
		return s.save(func(state *state) {
			state.Resources = slices.DeleteFunc(state.Resources, withID(r.ID))
			state.Retired = slices.DeleteFunc(state.Retired, withID(r.ID))
		})
	})
}

// dispose deletes an object, or lets it go. It keeps no journal, since a Delete can start afresh.
func (s *stack) dispose(ctx context.Context, r record) error {
	if s.retains(r) {
		s.emit(r.Resource, "DELETE_SKIPPED", "%s is retained, and no longer belongs to this stack", r.ID)
		return nil
	}
	// No Delete needs a password, so none is fetched.
	r.Properties = maps.Clone(r.Properties)
	maps.DeleteFunc(r.Properties, func(name string, _ any) bool {
		node := s.schemaOf(r).Root.Child(name)
		return node == nil || node.Secret()
	})
	op := &registry.Operation{TypeName: r.Type, Action: engine.Delete, LogicalID: r.Resource}
	op.Properties, _ = s.reveal(ctx, r, nil)
	op.Properties[engine.IDProperty] = r.ID

	s.emit(r.Resource, "DELETE_IN_PROGRESS", "%s", r.ID)
	event, err := s.run(ctx, op, s.progress(r.Resource, "DELETE"))
	if failure := engine.ErrorOf(event); !fault.Is(failure, fault.NotFound) {
		err = errors.Join(err, failure)
	}
	if err != nil {
		return s.failed(ctx, r.Resource, "DELETE", err)
	}
	s.emit(r.Resource, "DELETE_COMPLETE", "")
	return nil
}
