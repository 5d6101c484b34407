package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func begin(action engine.Action) *operation { return &operation{Action: action, Token: rand.Text()} }

// perform runs a step's operation, new or interrupted, and returns the object's model. The step is
// on disk before each call, so whenever the process dies the next one can repeat that very call.
func (s *stack) perform(ctx context.Context, st step, live model, message string) (model, error) {
	verb := string(st.Operation.Action)
	earlier, _ := s.step(st.Resource)
	repeated := earlier.Operation != nil
	op, lost := s.request(ctx, st, live)
	if len(lost) > 0 && !repeated {
		_, err := s.resolve(ctx, s.unsealed(st.record))
		return nil, s.failed(ctx, st.Resource, verb, errors.Join(fmt.Errorf("%s cannot be resolved", lost[0]), err))
	}
	if repeated && op.Action == engine.Update {
		if err := s.checkOwn(ctx, st.record); fault.Is(err, fault.NotFound) {
			st.Operation = nil
			return nil, errors.Join(s.failed(ctx, st.Resource, verb, err), s.saveStep(st))
		} else if err != nil {
			return nil, s.failed(ctx, st.Resource, verb, err)
		}
	}
	if err := s.saveStep(st); err != nil {
		return nil, err
	}

	s.emit(st.Resource, verb+"_IN_PROGRESS", "%s", message)
	seal := translator(op.Properties, st.Properties)
	note := func() { st.ID, st.Operation = op.ID, &operation{op.Action, op.Token, seal(op.CallbackContext)} }
	event, err := s.run(ctx, op, !repeated, func(event engine.Event) error {
		if event.OperationStatus == engine.Success {
			return nil
		}
		note()
		return errors.Join(s.saveStep(st), s.progress(st.Resource, verb)(event))
	})
	note()
	if err == nil {
		err = engine.ErrorOf(event)
		if op.Action == engine.Create && fault.Is(err, fault.AlreadyExists) {
			st.ID = "" // whatever has that Id is someone else's
		}
		if err == nil {
			st.Stamp = event.Stamp
		} else if op.Action == engine.Create {
			st.record = s.withoutConsent(st.record) // as in finish
		}
		if st.ID != "" || s.madeNothing(st, err, repeated, len(lost) > 0) {
			st.Operation = nil
		}
	}
	saved := s.amend(amendment{Step: &st, RollingBack: err != nil && ctx.Err() == nil})
	if err != nil {
		return nil, errors.Join(s.failed(ctx, st.Resource, verb, err), saved)
	}
	s.emit(st.Resource, verb+"_COMPLETE", "%s", st.ID)
	return event.ResourceModel, saved
}

// request returns a step's operation, and the names of the properties that it has to do without.
func (s *stack) request(ctx context.Context, st step, live model) (op *registry.Operation, lost []string) {
	op = &registry.Operation{TypeName: st.Type, LogicalID: st.Resource, Stack: s.id(), ID: st.ID, Action: st.Operation.Action, Token: st.Operation.Token}
	op.Properties, lost = s.reveal(ctx, st.record, live)
	op.CallbackContext = translator(st.Properties, op.Properties)(st.Operation.CallbackContext)
	if op.Action == engine.Update {
		was, retired := s.origin(st.record)
		if now, _ := s.current(st.Resource); !retired || now.ID == st.ID {
			was = now
		}
		op.Previous = s.previous(ctx, was, st.record, live)
		op.Properties[engine.IDProperty], op.Previous[engine.IDProperty] = st.ID, st.ID
	}
	return op, lost
}

// previous returns the previous properties of an Update from was to now. A secret whose reference
// has changed differs in them, even if both now lead to one value: the old one may have led to another.
func (s *stack) previous(ctx context.Context, was, now record, live model) model {
	previous, _ := s.reveal(ctx, was, live)
	before, after := jsonvalue.Strings(was.Properties), jsonvalue.Strings(now.Properties)
	return s.schemaOf(was).Root.Outdate(previous, now.Properties, func(path string) bool {
		return before[path] != after[path] && (hasReference(before[path]) || hasReference(after[path]))
	})
}

// madeNothing reports whether a Create that failed without showing an Id is sure to have left nothing.
func (s *stack) madeNothing(st step, failure error, repeated, lacksSecrets bool) bool {
	code := fault.CodeOf(failure)
	if repeated {
		// The first call may have got further than this one.
		return code == fault.AlreadyExists || code == fault.InvalidRequest && !lacksSecrets
	}
	// Where the vendor chooses the id, a lost reply hides the object.
	return !code.Transient() || !s.options.Catalog.Find(st.Type).VendorChoosesID()
}

// neverBegan reports whether an interrupted Create has shown no Id, and the object it names is absent.
func (s *stack) neverBegan(ctx context.Context, st step) bool {
	if st.ID != "" {
		return false
	}
	properties, _ := s.reveal(ctx, st.record, nil)
	id, err := s.identify(ctx, s.typeOf(st.record), properties)
	if err != nil {
		return false
	}
	live, err := s.Read(ctx, Object{st.Resource, st.Type, id})
	return err == nil && live == nil
}

// finish ends an interrupted operation, as CloudFormation does before it undoes one: a vendor's job
// that is still running could make the object after its deletion.
func (s *stack) finish(ctx context.Context, st step, live model) (step, error) {
	// Handlers that keep their own stamp may be at work on something that Read does not show yet,
	// such as a draft. For the others, going on would only make an object in order to delete it.
	ownStamp := engine.DefinitionOf(s.typeOf(st.record)).Identity.OwnStamp
	if !ownStamp && s.neverBegan(ctx, st) {
		return st, nil
	}
	_, err := s.perform(ctx, st, live, "finishing, to roll back")
	if st, _ = s.step(st.Resource); st.Created {
		// Nothing of this stack has used the object, so any data in it is someone else's.
		st.record = s.withoutConsent(st.record)
	}
	// Without its password, which is not kept, it cannot go on at all.
	if st.Operation == nil || fault.Is(err, fault.InvalidRequest) && s.neverBegan(ctx, st) {
		return st, nil
	}
	return st, fmt.Errorf("%w. It may have made an object: try again with the same template and values, or give up with --retain %s", err, st.Resource)
}
