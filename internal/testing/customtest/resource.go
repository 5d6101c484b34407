package customtest

import (
	"fmt"
	"time"
)

// Resource is what a stack knows of one custom resource. Give it a Type and a LogicalID; the
// stack's methods keep the rest.
type Resource struct {
	Type, LogicalID string
	// ID is empty while the stack holds no object.
	ID         string
	Properties map[string]any
	Data       map[string]string
}

// Create creates r, and rolls back if that fails. It returns the Create's error; a failed rollback
// fails the test.
func (s *Stack) Create(r *Resource, properties map[string]any) error {
	s.t.Helper()
	answer := s.Send(s.Request("Create", r, "", properties, nil))
	if err := answer.Err(); err != nil {
		s.mustDelete("the rollback", r, answer.ID, properties)
		return err
	}
	r.ID, r.Properties, r.Data = answer.ID, properties, answer.Data
	return nil
}

// CancelCreate starts a Create and gives it up after the delay, as when another resource fails.
// Whatever the answer was or will be, the rollback's Delete has an id that CloudFormation invents.
func (s *Stack) CancelCreate(r *Resource, properties map[string]any, after time.Duration) {
	s.t.Helper()
	s.Post(s.Request("Create", r, "", properties, nil))
	time.Sleep(after)
	s.mustDelete("the rollback", r, s.InventID(r), properties)
}

// InventID returns an id like those that CloudFormation gives a Create whose answer it did not take.
func (s *Stack) InventID(r *Resource) string {
	return fmt.Sprintf("test-%s-1A2B3C%06d", r.LogicalID, s.serial.Add(1))
}

// Update updates r and then deletes what that replaced, or rolls back if it fails. It returns the
// Update's error; a failed rollback or clean-up fails the test.
func (s *Stack) Update(r *Resource, properties map[string]any) error {
	s.t.Helper()
	answer := s.Send(s.Request("Update", r, r.ID, properties, r.Properties))
	if err := answer.Err(); err != nil {
		s.rollBack(r, r.ID, properties)
		return err
	}
	if answer.ID != r.ID {
		s.mustDelete("the clean-up", r, r.ID, r.Properties)
	}
	r.ID, r.Properties, r.Data = answer.ID, properties, answer.Data
	return nil
}

// CancelUpdate starts an Update and gives it up after the delay, without taking its answer.
func (s *Stack) CancelUpdate(r *Resource, properties map[string]any, after time.Duration) {
	s.t.Helper()
	s.Post(s.Request("Update", r, r.ID, properties, r.Properties))
	time.Sleep(after)
	s.rollBack(r, r.ID, properties)
}

// UpdateAndRollBack is an Update that succeeds before another resource fails. Reports differ on
// whether a replacement then gets a swapped Update before its Delete, so the caller chooses.
func (s *Stack) UpdateAndRollBack(r *Resource, properties map[string]any, swapped bool) {
	s.t.Helper()
	answer := s.Send(s.Request("Update", r, r.ID, properties, r.Properties))
	if err := answer.Err(); err != nil {
		s.t.Fatalf("the Update of %s: %v", r.LogicalID, err)
	}
	if swapped || answer.ID == r.ID {
		s.rollBack(r, answer.ID, properties)
	} else {
		s.mustDelete("the rollback", r, answer.ID, properties)
	}
}

// rollBack sends the swapped Update, which nothing marks as a rollback.
func (s *Stack) rollBack(r *Resource, id string, abandoned map[string]any) {
	s.t.Helper()
	answer := s.Send(s.Request("Update", r, id, r.Properties, abandoned))
	if err := answer.Err(); err != nil {
		s.t.Fatalf("UPDATE_ROLLBACK_FAILED for %s: %v", r.LogicalID, err)
	}
	if answer.ID != id {
		s.mustDelete("the rollback's clean-up", r, id, abandoned)
	}
	r.ID, r.Data = answer.ID, answer.Data
}

// Delete deletes r.
func (s *Stack) Delete(r *Resource) error {
	s.t.Helper()
	err := s.Send(s.Request("Delete", r, r.ID, r.Properties, nil)).Err()
	if err == nil {
		r.ID, r.Properties, r.Data = "", nil, nil
	}
	return err
}

// mustDelete tries three times, as CloudFormation does in a clean-up.
func (s *Stack) mustDelete(when string, r *Resource, id string, properties map[string]any) {
	s.t.Helper()
	var err error
	for range 3 {
		if err = s.Send(s.Request("Delete", r, id, properties, nil)).Err(); err == nil {
			return
		}
	}
	s.t.Errorf("%s of %s could not delete %s: %v", when, r.LogicalID, id, err)
}
