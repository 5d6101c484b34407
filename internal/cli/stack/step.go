package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/internal/engine"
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
	if err := s.saveStep(st); err != nil {
		return nil, err
	}

	s.emit(st.Resource, verb+"_IN_PROGRESS", "%s", message)
	seal := translator(op.Properties, st.Properties)
	note := func() { st.ID, st.Operation = op.ID, &operation{op.Action, op.Token, seal(op.CallbackContext)} }
	event, err := s.run(ctx, op, func(event engine.Event) error {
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
		if st.ID != "" || s.madeNothing(st, err, repeated, len(lost) > 0) {
			st.Operation = nil
		}
	}
	saved := s.save(func(state *state) {
		state.Journal.Steps = put(state.Journal.Steps, st)
		state.Journal.RollingBack = state.Journal.RollingBack || err != nil && ctx.Err() == nil
	})
	if err != nil {
		return nil, errors.Join(s.failed(ctx, st.Resource, verb, err), saved)
	}
	s.emit(st.Resource, verb+"_COMPLETE", "%s", st.ID)
	return event.ResourceModel, saved
}

// request returns a step's operation, and the names of the properties that it has to do without.
func (s *stack) request(ctx context.Context, st step, live model) (op *registry.Operation, lost []string) {
	op = &registry.Operation{TypeName: st.Type, LogicalID: st.Resource, ID: st.ID, Action: st.Operation.Action, Token: st.Operation.Token}
	op.Properties, lost = s.reveal(ctx, st.record, live)
	op.CallbackContext = translator(st.Properties, op.Properties)(st.Operation.CallbackContext)
	if op.Action == engine.Update {
		was, _ := s.current(st.Resource)
		op.Previous, _ = s.reveal(ctx, was, live)
		op.Properties[engine.IDProperty], op.Previous[engine.IDProperty] = st.ID, st.ID
	}
	return op, lost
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
// Finishing it would make an object only to delete it.
func (s *stack) neverBegan(ctx context.Context, st step) bool {
	if st.ID != "" {
		return false
	}
	properties, _ := s.reveal(ctx, st.record, nil)
	id, err := s.identify(ctx, s.options.Catalog.Find(st.Type), properties)
	if err != nil {
		return false
	}
	live, err := s.Read(ctx, Object{st.Resource, st.Type, id})
	return err == nil && live == nil
}
