package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// abandon rolls back after a failure, and returns the error that says how things stand.
func (s *stack) abandon(ctx context.Context, cause error) error {
	if err := s.rollBack(ctx, ""); err != nil {
		return fmt.Errorf("the deployment failed:\n%w\n%w", cause, err)
	}
	return fmt.Errorf("the deployment failed and was rolled back:\n%w", cause)
}

// rollBack undoes the journal's steps, the latest first. An object that will not go back stays in
// the state as it may now be, for the next deployment to put right, so a stack is never stuck.
func (s *stack) rollBack(ctx context.Context, reason string) error {
	if err := s.save(func(state *state) { state.Journal.RollingBack = true }); err != nil {
		return err
	}
	s.emit("", "ROLLBACK_IN_PROGRESS", "%s", reason)
	steps := slices.Clone(s.state.steps())
	slices.Reverse(steps)
	var made []record
	for _, st := range steps {
		if st.Created && st.Operation == nil && st.ID != "" {
			made = append(made, st.record)
		}
	}
	findings := s.survey(ctx, made)
	var failures []error
	var mu sync.Mutex
	err := walk(ctx, s.slots, steps, func(a, b step) bool { return a.related(b.record) }, func(st step) error {
		err := s.undo(ctx, st, findings[st.ID])
		mu.Lock()
		defer mu.Unlock()
		failures = append(failures, err)
		return nil
	})
	if err == nil && len(s.state.steps()) == 0 {
		err = s.save(func(state *state) { state.Journal = nil })
	}
	if err = errors.Join(append(failures, err)...); err != nil {
		return fmt.Errorf("the rollback is incomplete, and the next deploy or delete takes it up:\n%w", s.failed(ctx, "", "ROLLBACK", err))
	}
	s.emit("", "ROLLBACK_COMPLETE", "")
	return nil
}

// made lists the objects that a rollback would delete.
func (s *stack) made() []Object {
	var records []record
	for _, st := range s.state.steps() {
		if st.Created {
			records = append(records, st.unwanted())
		}
	}
	return s.doomed(records)
}

// unwanted returns what the step created, with the policy that holds in a rollback.
func (st step) unwanted() record {
	if st.DeletionPolicy != retain {
		st.DeletionPolicy = "Delete"
	}
	return st.record
}

func (s *stack) undo(ctx context.Context, st step, found finding) (err error) {
	var live model
	if st.ID != "" && !st.Created {
		live, _, _ = s.readOwn(ctx, st.record) // only to recover NoEcho values; Update reports any fault
		s.remember(st.Resource, live)
	}
	if st.Operation != nil && !st.isAmong(s.options.Retain) {
		if st, err = s.finish(ctx, st, live); err != nil {
			return err
		}
	}

	committed, existed := s.committed(st.Resource)
	was, retired := s.origin(st.record)
	switch {
	case !st.Created:
		was, err = s.restore(ctx, st.record, was, live)
	case st.ID != "":
		err = s.dispose(ctx, st.unwanted(), found)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	outcome := amendment{Undone: st.Resource}
	switch {
	case !st.Created && retired:
		outcome.Retired = &was
	case !st.Created:
		outcome.Resource = &was
	case err == nil:
	// The object stays. Any other record with its Id is of one that had vanished.
	case existed && committed.ID != st.ID:
		outcome.Forgotten, outcome.Retired = st.ID, new(st.unwanted())
	default:
		outcome.Forgotten, outcome.Resource = st.ID, new(s.between(record{}, st.record))
	}
	return errors.Join(err, s.amend(outcome))
}

// restore updates an object from now back to was, and returns the record of what it then has.
func (s *stack) restore(ctx context.Context, now, was record, live model) (record, error) {
	const verb = "UPDATE_ROLLBACK"
	op := &registry.Operation{TypeName: was.Type, Action: engine.Update, LogicalID: was.Resource, Stack: s.id()}
	var lost []string
	op.Properties, lost = s.reveal(ctx, was, live)
	op.Previous = s.previous(ctx, now, was, live)
	op.Properties[engine.IDProperty], op.Previous[engine.IDProperty] = was.ID, was.ID

	restored, definition := was, s.schemaOf(was)
	restored.Properties = maps.Clone(was.Properties)
	var unrestored []string
	for _, change := range definition.Changes(was.Properties, now.Properties) {
		name := change.Property()
		// An absent secret means "unchanged", so a first one cannot be taken back either.
		if slices.Contains(lost, name) || was.Properties[name] == nil && definition.Root.Child(name).Secret() {
			unrestored = append(unrestored, name)
			restored.Properties[name] = uncertain
		}
	}
	for _, name := range lost {
		if op.Properties[name] == nil {
			delete(op.Previous, name) // lest it look removed, and be reset
		}
	}

	s.emit(was.Resource, verb+"_IN_PROGRESS", "")
	err := s.checkOwn(ctx, now)
	if err == nil {
		_, err = s.call(ctx, op, s.progress(was.Resource, verb))
	}
	if fault.Is(err, fault.NotFound) {
		s.emit(was.Resource, Warning, "there is nothing to roll back: %v", err)
		return was, nil
	} else if err != nil {
		return s.between(was, now), s.failed(ctx, was.Resource, verb, err)
	}
	for _, name := range slices.Compact(unrestored) {
		s.emit(was.Resource, Warning, "%s could not be restored, since its earlier value is secret and is not kept. "+
			"It may have the new value; the next deploy sets it again", name)
	}
	s.emit(was.Resource, verb+"_COMPLETE", "")
	return restored, nil
}

// between returns the record of an object that may have anything from was to now. It declares all
// that either did, so that the next deployment resets what its template lacks.
func (s *stack) between(was, now record) record {
	definition := s.schemaOf(now)
	properties := jsonvalue.Without(was.Properties)
	maps.Copy(properties, now.Properties)
	for _, change := range definition.Changes(was.Properties, now.Properties) {
		switch name := change.Property(); {
		case slices.Contains(definition.CreateOnly, name):
		case slices.Contains(definition.WriteOnly, name):
			properties[name] = uncertain
		default:
			properties = jsonvalue.Rewrite(properties, func(path string, leaf any) any {
				if within(path, change.Path) && definition.WriteOnly.Cover(path) {
					return uncertain
				}
				return leaf
			})
		}
	}
	now.Properties = properties
	return now
}
