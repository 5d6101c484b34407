package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
)

// Deploy brings the live objects into line with a template, drift included, and returns its outputs.
// After a failure it rolls back. When ctx ends it stops where it is, for the next run to take up.
func (r *Runner) Deploy(ctx context.Context, path string, source Source) (outputs map[string]any, err error) {
	err = r.locked(path, func(s *stack) error {
		d, err := s.bind(ctx, source, true)
		if err != nil {
			return err
		}
		if err := d.deploy(ctx); err != nil {
			return err
		}
		outputs, err = d.outputs()
		return err
	})
	return outputs, err
}

func (d *deployment) deploy(ctx context.Context) error {
	if d.recovery() == RollBack {
		if err := d.confirm(d.made()); err != nil {
			return err
		}
		if err := d.rollBack(ctx, "an earlier deployment did not end"); err != nil {
			return err
		}
	}
	plan, err := d.plan(ctx)
	if err != nil {
		return err
	}
	if d.options.Review != nil {
		d.options.Review(plan)
	}
	d.warnOfData(plan)
	if err := d.prepare(ctx, plan); err != nil {
		return err
	}
	confirmed := plan.doomed()
	if err := d.confirm(confirmed); err != nil {
		return err
	}

	leftovers := d.inTheWay(plan)
	stuck := d.remove(ctx, leftovers)
	if err := d.applyAll(ctx, plan, len(leftovers) > 0); err != nil {
		return err
	}

	retired := slices.DeleteFunc(d.succeeded(d.state.Retired, d.committed), func(r record) bool { return slices.ContainsFunc(leftovers, withID(r.ID)) })
	// An attribute that an update changed can force a replacement which the plan did not show.
	if err = d.confirm(slices.DeleteFunc(d.doomed(retired), func(o Object) bool { return slices.Contains(confirmed, o) })); err == nil {
		err = d.remove(ctx, retired)
	}
	if err = errors.Join(stuck, err); err != nil {
		err = fmt.Errorf("the template is deployed, but old objects remain. Deploy again to retry, or let one go with --retain NAME:\n%w", err)
	}
	if len(d.doomed(retired)) > 0 && ctx.Err() == nil {
		err = errors.Join(err, d.mend(ctx))
	}
	return err
}

// applyAll takes every resource's step, and commits them or rolls them back.
func (d *deployment) applyAll(ctx context.Context, plan *Plan, outdated bool) error {
	if d.state.Journal == nil {
		d.state.Journal, d.appendable = &journal{Fingerprint: d.fingerprint}, false // saved with the first step
	}
	err := walk(ctx, d.slots, d.resources, d.follows, func(r *template.Resource) error {
		planned, _ := find(plan.Changes, r.Name)
		return d.apply(ctx, r, planned.live, outdated)
	})
	if err == nil {
		err = d.makeStandIns(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return d.abandon(ctx, err)
	}
	return d.commit()
}

// mend puts back what went with the old objects, as privileges go with the role that gave them.
func (d *deployment) mend(ctx context.Context) error {
	plan, err := d.plan(ctx)
	if err != nil {
		return fmt.Errorf("the template is deployed, but could not be checked after the old objects were deleted; deploy again:\n%w", err)
	}
	if !slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Action == Create || c.Action == Update }) {
		return nil
	}
	return d.applyAll(ctx, plan, false)
}

// prepare tries references and configuration now, so that a fault in them stops the run before it starts.
func (d *deployment) prepare(ctx context.Context, plan *Plan) error {
	for _, r := range d.resources {
		if change, _ := find(plan.Changes, r.Name); change.Action != None && !change.policiesOnly {
			if err := d.try(ctx, r, change); err != nil {
				return fmt.Errorf("%s: %w", r.Name, err)
			}
		}
	}
	return nil
}

func (d *deployment) try(ctx context.Context, r *template.Resource, change Change) error {
	if change.impossible {
		return errors.New(change.Reason)
	}
	w, err := d.wish(r)
	if err != nil {
		return err
	}
	w.plain = maps.Clone(w.plain)
	maps.DeleteFunc(w.plain, func(_ string, value any) bool { return holds(value, d.awaitsStandIn) })
	resolved, err := d.resolve(ctx, w.plain)
	if err != nil {
		return err
	}
	if s := r.Type.Schema(); change.Action == Update {
		// The handler would refuse the update, and then its rollback too.
		for _, difference := range s.Diff(typed(s.Root, resolved), change.live) {
			if name := difference.Property(); slices.Contains(s.CreateOnly, name) && holds(w.plain[name], hasReference) {
				return fmt.Errorf("%s cannot change in place, and its dynamic reference has another value now. "+
					"Put the old value back or, to replace the object, write the new value or its version in the template", name)
			}
		}
	}
	_, err = d.config(ctx, r.Type)
	return err
}

// apply decides afresh, since what the resource depends on now exists. After a failure anywhere,
// operations under way run to their end and no new one starts.
func (d *deployment) apply(ctx context.Context, r *template.Resource, live model, outdated bool) (err error) {
	if !d.goesOn(true) {
		return nil
	}
	defer func() { d.goesOn(err == nil || ctx.Err() != nil) }()

	w, err := d.settled(r)
	if err = cmp.Or(err, d.makeStandIns(ctx)); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	st, err := d.resumable(ctx, r.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	if st.Operation != nil {
		if live, err = d.perform(ctx, st, live, "resuming"); err != nil {
			return err
		}
	} else if was, _ := d.current(r.Name); live != nil && (outdated || slices.ContainsFunc(w.DependsOn, d.stepped)) {
		// A change to what it depends on can show in it, as a database's new owner does in a grant.
		if live, _, err = d.readOwn(ctx, was); err != nil {
			return fmt.Errorf("%s: %w", r.Name, err)
		}
	}
	switch change := d.compare(w, live); {
	case change.Action == None || change.policiesOnly:
	case change.Action == Update:
		was, _ := d.current(r.Name)
		w.ID, w.Stamp = was.ID, was.Stamp
		live, err = d.perform(ctx, step{w.record, st.Created, begin(engine.Update)}, live, "")
	case st.Created && live != nil:
		err = fmt.Errorf("%s: a value changed while the deployment was interrupted; deploy again", r.Name)
	default:
		live, err = d.obtain(ctx, w, change)
	}
	d.attributes.Store(r.Name, live)
	return err
}

// resumable returns a resource's step. It forgets an interrupted Update whose object has gone since.
func (d *deployment) resumable(ctx context.Context, name string) (step, error) {
	st, _ := d.step(name)
	if st.Operation == nil || st.Created {
		return st, nil
	}
	if live, _, err := d.readOwn(ctx, st.record); live != nil || err != nil {
		return st, err
	}
	return step{}, d.amend(amendment{Undone: name})
}

func (d *deployment) stepped(name string) bool {
	_, found := d.step(name)
	return found
}

// obtain gives a resource another object: an earlier one that has not been deleted yet, or else a new one.
func (d *deployment) obtain(ctx context.Context, w wish, change Change) (model, error) {
	switch former, live, err := d.reclaim(ctx, w); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", w.Resource, err)
	case live != nil:
		w.ID, w.Stamp = former.ID, former.Stamp
		return d.perform(ctx, step{w.record, false, begin(engine.Update)}, live, "taking back "+former.ID)
	case change.Action == Replace:
		change.Reason = "the change takes a new object"
	}
	return d.perform(ctx, step{w.record, true, begin(engine.Create)}, nil, change.Reason)
}

// goesOn notes whether a step went well, and reports whether all have.
func (d *deployment) goesOn(well bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.Journal.RollingBack = d.state.Journal.RollingBack || !well
	return !d.state.Journal.RollingBack
}

// commit is the point of no return: one write makes the deployment the last one, and retires what
// it has replaced or dropped.
func (d *deployment) commit() error {
	resources := make([]record, len(d.resources))
	for i, r := range d.resources {
		w, err := d.wish(r)
		if err != nil {
			return err
		}
		now, _ := d.current(r.Name)
		resources[i] = w.record
		resources[i].ID, resources[i].Stamp = now.ID, now.Stamp
	}
	// An object that vanished and was made anew, perhaps under another logical id, has its old Id.
	retired := slices.DeleteFunc(d.retiring(), func(r record) bool { return slices.ContainsFunc(resources, withID(r.ID)) })
	return d.save(func(state *state) {
		state.Resources, state.Retired, state.Journal = resources, retired, nil
		state.Configurations, state.Digests.Groups = d.configurations(), d.groups
	})
}
