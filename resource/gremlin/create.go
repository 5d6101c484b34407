package gremlin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

const (
	// settling is how long a Create waits before it picks the oldest scenario. Whatever a twin makes
	// after that has a later time, even on a clock that counts whole seconds, so the pick stands.
	settling = time.Second
	// overlap bounds how far apart duplicates are made: both calls saw none, and a call lasts under a minute.
	overlap = 2 * time.Minute
)

// Create leaves exactly one scenario with the stamp, and sets s.ID to its id. Gremlin chooses ids
// and has no idempotency key, so repeated and overlapping calls may each make one; they all keep the
// oldest. s.ID is set as soon as there is something to roll back. Pass it to the next try.
func (c *Client) Create(ctx context.Context, s *Scenario, stamp string) error {
	s.stamp = stamp
	err := c.create(ctx, s)
	if s.ID == "" && fault.CodeOf(err).Transient() {
		// This try or an earlier one may have lost only the reply, and there is no id to roll back.
		return fmt.Errorf("%w. If Gremlin saved %q all the same, delete it there: its description ends in [%s]", err, s.Name, stamp)
	}
	return err
}

func (c *Client) create(ctx context.Context, s *Scenario) error {
	made := s.ID
	var refusal error
	if made == "" {
		switch earlier, err := c.stamped(ctx, s.stamp); {
		case err != nil:
			return err
		case len(earlier) > 0:
			s.ID = earlier[0].ID
		default:
			made, refusal = c.post(ctx, s)
			s.ID = made
		}
	}
	// Where names must be unique, it may be a twin's scenario that has taken this one.
	if status := rest.Status(refusal); refusal != nil && status != http.StatusBadRequest && status != http.StatusConflict {
		return refusal
	}

	if err := retry.Sleep(ctx, settling); err != nil {
		return err
	}
	stamped, err := c.stamped(ctx, s.stamp)
	switch {
	case err != nil:
		return err
	case len(stamped) == 0 && rest.Status(refusal) == http.StatusConflict:
		return fault.New(fault.AlreadyExists, "%w. Choose another Name", refusal)
	case len(stamped) == 0 && refusal != nil:
		return refusal
	case len(stamped) == 0:
		return fault.New(fault.ResourceConflict, "Gremlin does not list the new scenario %s yet", s.ID)
	}
	oldest := stamped[0]
	if made != "" && !slices.ContainsFunc(stamped, hasID(made)) {
		// Not listed yet, or removed by the twin: either way it is the younger.
		if err := c.remove(ctx, made); err != nil {
			return err
		}
	}
	s.ID = oldest.ID
	return c.removeDuplicates(ctx, oldest, stamped)
}

func (c *Client) post(ctx context.Context, s *Scenario) (string, error) {
	var reply string
	if err := c.do(ctx, http.MethodPost, s.encode(), &reply); err != nil {
		return "", err
	}
	id := strings.Trim(reply, "\" \r\n")
	if id == "" || strings.Trim(strings.ToLower(id), "0123456789abcdefghijklmnopqrstuvwxyz_-") != "" {
		return "", fault.New(fault.ServiceInternalError, "Gremlin's reply to a new scenario is not an id")
	}
	return id, nil
}

// stamped returns the scenarios that bear a stamp, oldest first.
func (c *Client) stamped(ctx context.Context, stamp string) ([]*Scenario, error) {
	scenarios, err := c.List(ctx)
	return slices.DeleteFunc(scenarios, func(s *Scenario) bool { return s.stamp != stamp }), err
}

func (c *Client) removeDuplicates(ctx context.Context, kept *Scenario, stamped []*Scenario) error {
	for _, s := range stamped {
		// A copy made in Gremlin's console has the stamp too, and is not ours.
		if s.ID == kept.ID || s.Name != kept.Name || s.created.Sub(kept.created).Abs() > overlap {
			continue
		}
		if err := c.remove(ctx, s.ID); err != nil {
			return err
		}
	}
	return nil
}

func byAge(a, b *Scenario) int {
	return cmp.Or(a.created.Compare(b.created), strings.Compare(a.ID, b.ID))
}
