package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Import makes existing objects resources of the stack, all of them or none, and changes nothing at
// the vendor. ids gives an Id for each logical id, or "" for the object that the template names.
// If it is empty, it stands for every resource that is not yet deployed.
func (r *Runner) Import(ctx context.Context, path string, source Source, ids map[string]string) error {
	return r.locked(path, func(s *stack) error {
		if s.state.Journal != nil {
			return errors.New("a deployment has not ended; deploy again or delete before importing")
		}
		d, err := s.bind(ctx, source, true)
		if err != nil {
			return err
		}
		plan, err := d.plan(ctx) // also for the attributes of what is deployed
		if err != nil {
			return err
		}
		if ids, err = d.candidates(ids, plan); err != nil {
			return err
		}
		found := make([]record, len(d.resources))
		err = walk(ctx, d.slots, d.resources, d.follows, func(r *template.Resource) (err error) {
			if id, wanted := ids[r.Name]; wanted {
				if found[slices.Index(d.resources, r)], err = d.locate(ctx, r, id); err != nil {
					return fmt.Errorf("%s: %w", r.Name, err)
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("nothing was imported:\n%w", err)
		}
		return d.adopt(plan, slices.DeleteFunc(found, withID("")))
	})
}

// candidates lets a resource be imported wherever a deployment would make a new object for it, since
// that is when its Create can find the name taken.
func (d *deployment) candidates(ids map[string]string, plan *Plan) (map[string]string, error) {
	free, undeployed := map[string]string{}, map[string]string{}
	for _, r := range d.resources {
		if change, _ := find(plan.Changes, r.Name); change.Action == Create || change.Action == Replace {
			free[r.Name] = ""
		}
		if _, deployed := d.committed(r.Name); !deployed {
			undeployed[r.Name] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		if d.resource(name) == nil {
			return nil, fmt.Errorf("the template has no Outboard resource named %s%s", name, schema.Suggest(name, slices.Sorted(maps.Keys(free))))
		} else if _, isFree := free[name]; !isFree {
			return nil, fmt.Errorf("%s is already deployed", name)
		}
	}
	switch {
	case len(ids) > 0:
		return ids, nil
	case len(undeployed) > 0:
		return undeployed, nil
	case len(free) > 0:
		return free, nil
	default:
		return nil, errors.New("every Outboard resource of the template is already deployed")
	}
}

// locate returns the record that r has once it owns the object.
func (d *deployment) locate(ctx context.Context, r *template.Resource, id string) (record, error) {
	w, err := d.settled(r)
	if err != nil {
		return record{}, err
	}
	definition := r.Type.Schema()
	if w.ID = id; id == "" {
		if w.ID, err = d.identify(ctx, r.Type, w.plain); err != nil {
			return record{}, fmt.Errorf("its Id does not follow from the template (%w); give it as %s=ID, from `outboard list`", err, r.Name)
		}
	}
	if !r.Type.Owns(w.ID) {
		return record{}, fmt.Errorf("%q is not of the form %s; `outboard list` shows Ids", w.ID, r.Type.IDForm())
	}
	event, err := d.read(ctx, w.Object)
	live := event.ResourceModel
	if w.Stamp = event.Stamp; err != nil {
		return record{}, err
	} else if live == nil {
		return record{}, fmt.Errorf("%s does not exist. Name only the resources to import, and deploy the others", w.ID)
	}
	for _, difference := range drifted(definition, definition.WithDefaults(w.plain, nil), live) {
		if slices.Contains(definition.CreateOnly, difference.Property()) {
			return record{}, fmt.Errorf("%s has another %s than the template, and that cannot change in place", w.ID, difference.Path)
		}
	}
	d.attributes.Store(r.Name, live)
	// Nothing shows that the object has the template's write-only values, so the next deploy sets them.
	seeds := jsonvalue.Only(w.Properties, definition.CreateOnly...)
	w.Properties = definition.WriteOnly.Omit(w.Properties)
	maps.Copy(w.Properties, seeds)
	return w.record, nil
}

func (d *deployment) adopt(plan *Plan, records []record) error {
	resources, retired := slices.Clone(d.state.Resources), slices.Clone(d.state.Retired)
	for _, r := range records {
		if was, deployed := find(resources, r.Resource); deployed {
			resources, retired = slices.DeleteFunc(resources, withID(was.ID)), append(retired, was.replacedBy(r))
		}
		// An object can move from a resource that the template has dropped, or has given another.
		resources = slices.DeleteFunc(resources, func(holder record) bool {
			change, _ := find(plan.Changes, holder.Resource)
			justImported := slices.ContainsFunc(records, func(other record) bool { return other.Object == holder.Object })
			return holder.ID == r.ID && change.Action != None && change.Action != Update && !justImported
		})
		if i := slices.IndexFunc(resources, withID(r.ID)); i >= 0 {
			return fmt.Errorf("%s: %s already belongs to %s, so nothing was imported", r.Resource, r.ID, resources[i].Resource)
		}
		resources = append(resources, r)
	}
	place := func(r record) int { return slices.Index(d.resources, d.resource(r.Resource)) }
	slices.SortStableFunc(resources, func(a, b record) int { return place(a) - place(b) })
	err := d.save(func(state *state) {
		state.Resources = resources
		state.Configurations = d.configurations()
		state.Retired = slices.DeleteFunc(retired, func(r record) bool { return slices.ContainsFunc(records, withID(r.ID)) })
	})
	if err != nil {
		return err
	}
	for _, r := range records {
		d.emit(r.Resource, "IMPORT_COMPLETE", "%s", r.ID)
		if !d.retains(r) {
			d.emit(r.Resource, Warning, "deleting the stack now deletes this object; DeletionPolicy: Retain would keep it")
		}
	}
	return nil
}
