package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// id stands in for CloudFormation's id of a stack. The salt is made with the state file, and lasts as long.
func (s *stack) id() string { return fmt.Sprintf("outboard:%x", s.state.Digests.Salt) }

// owns reports whether the live object with r's Id, which has the given stamp, is the one that r stands for.
func (s *stack) owns(r record, stamp string) bool {
	switch {
	case stamp == "", stamp == r.Stamp, engine.MarkedBy(stamp, s.id()):
		return true
	case r.Stamp == "":
		return !engine.MarkedByAnother(stamp, s.id())
	default:
		return false
	}
}

const madeAnew = "someone else has made another of that name"

// readOwn is Read for a stack's object. That is gone, too, if another has taken its name.
func (s *stack) readOwn(ctx context.Context, r record) (live model, taken bool, err error) {
	event, err := s.read(ctx, r.Object)
	if err != nil || !s.owns(r, event.Stamp) {
		return nil, err == nil, err
	}
	return event.ResourceModel, false, nil
}

// checkOwn keeps an Update, which would take the mark over, from someone else's object.
func (s *stack) checkOwn(ctx context.Context, r record) error {
	if !engine.HasMarks(s.typeOf(r)) {
		return nil
	}
	_, taken, err := s.readOwn(ctx, r)
	if taken {
		return fault.New(fault.NotFound, "%s is gone, and %s", r.ID, madeAnew)
	}
	return err
}

// finding is what is known of whose an object is.
type finding struct {
	stamp string
	// foreign, if set, says why the object is not taken for this stack's.
	foreign string
	// err says why that could not be found out.
	err error
}

// survey finds out, by Id, whose the objects of one deployment are.
func (s *stack) survey(ctx context.Context, records []record) map[string]finding {
	findings := make([]finding, len(records))
	_ = walk(ctx, s.slots, records, independent, func(r record) error { // each finding has its own error
		if engine.HasMarks(s.typeOf(r)) {
			event, err := s.read(ctx, r.Object)
			findings[slices.IndexFunc(records, withID(r.ID))] = finding{stamp: event.Stamp, err: err}
		}
		return nil
	})
	return s.judge(records, findings)
}

// judge goes by the stamps. An object that can bear none, such as a grant, goes with what it was made
// for. Where another stack has made that anew, so it has whatever else hangs together with it.
func (s *stack) judge(records []record, findings []finding) map[string]finding {
	var spread func(from record, cause string, follows func(r, from record) bool)
	spread = func(from record, cause string, follows func(r, from record) bool) {
		for i, r := range records {
			if f := &findings[i]; f.foreign == "" && follows(r, from) && !engine.IsStamp(f.stamp) && !engine.IsStamp(r.Stamp) && !s.typeOf(r).VendorChoosesID() {
				f.foreign = "it bears no stamp, and goes with " + cause + ", which someone else has made anew"
				spread(r, cause, follows)
			}
		}
	}
	for i, r := range records {
		if stamp := findings[i].stamp; !s.owns(r, stamp) {
			findings[i].foreign = madeAnew
			if engine.IsStamp(stamp) {
				spread(r, r.Resource, record.related)
			} else {
				spread(r, r.Resource, record.needs)
			}
		}
	}
	byID := map[string]finding{}
	for i, r := range records {
		byID[r.ID] = findings[i]
	}
	return byID
}
