package stack

import (
	"context"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// replacedBy returns r as it is retired: the new template's UpdateReplacePolicy decides its fate.
func (r record) replacedBy(successor record) record {
	r.DeletionPolicy = successor.UpdateReplacePolicy
	return r
}

// retiring lists the objects that the template has no place for, given the steps taken so far.
func (d *deployment) retiring() (records []record) {
	for _, was := range d.state.Resources {
		if st, stepped := d.step(was.Resource); stepped && st.ID != "" && st.ID != was.ID {
			records = append(records, was.replacedBy(st.record))
		} else if d.resource(was.Resource) == nil {
			records = append(records, was)
		}
	}
	return append(records, d.state.Retired...)
}

// wished returns a resource as the template has it, if it does.
func (d *deployment) wished(name string) (record, bool) {
	if r := d.resource(name); r != nil {
		w, err := d.wish(r) // bind has seen it succeed
		return w.record, err == nil
	}
	return record{}, false
}

// succeeded returns retired records with what their resources have said about deletion since: that
// replaced objects stay, and write-only settings such as ReassignOwnedTo. Consent to destroy data is
// not handed on, because it was given for another object.
func (s *stack) succeeded(retired []record, successorOf func(name string) (record, bool)) []record {
	records := slices.Clone(retired)
	for i, r := range records {
		successor, exists := successorOf(r.Resource)
		if !exists || successor.Type != r.Type {
			continue
		}
		if successor.UpdateReplacePolicy == retain {
			records[i].DeletionPolicy = retain
		}
		definition := s.schemaOf(r)
		settings := jsonvalue.Without(jsonvalue.Only(s.withoutConsent(successor).Properties, definition.WriteOnly...), definition.CreateOnly...)
		records[i].Properties = jsonvalue.Without(r.Properties)
		maps.Copy(records[i].Properties, settings)
	}
	return records
}

// reclaim returns the retired object that a wish names again, with its live properties, or none.
func (d *deployment) reclaim(ctx context.Context, w wish) (record, model, error) {
	t, definition := d.typeOf(w.record), d.schemaOf(w.record)
	d.mu.Lock()
	candidates := slices.DeleteFunc(slices.Clone(d.state.Retired), func(r record) bool { return r.Type != w.Type })
	d.mu.Unlock()
	if len(candidates) == 0 || !schema.Known(jsonvalue.Only(w.plain, definition.CreateOnly...)) {
		return record{}, nil, nil
	}
	// A relay keeps the configuration that an Id may take, and then the properties have to tell.
	id, _ := d.identify(ctx, t, jsonvalue.Only(w.plain, slices.Concat(definition.CreateOnly, definition.Root.Required)...))
	for _, r := range candidates {
		causes := definition.Replaces(definition.WithDefaults(d.unsealed(r), nil), definition.WithDefaults(w.plain, nil))
		if r.ID == id {
			causes = slices.DeleteFunc(causes, func(name string) bool { return slices.Contains(t.Key(), name) })
		}
		if len(causes) > 0 || id != "" && r.ID != id || t.VendorChoosesID() && r.Resource != w.Resource {
			continue
		}
		if live, _, err := d.readOwn(ctx, r); live != nil || err != nil {
			return r, live, err
		}
	}
	return record{}, nil, nil
}

// inTheWay returns what earlier runs left that must go before this one makes anything, since a new
// object may need its name. The rest goes last, as does all that the deployment may yet take back.
func (d *deployment) inTheWay(plan *Plan) []record {
	return slices.DeleteFunc(d.succeeded(d.state.Retired, d.wished), func(r record) bool {
		wanted := false
		for _, c := range plan.Changes {
			switch makes := c.Type == r.Type && (c.Action == Create || c.Action == Replace); {
			case c.reclaims == r.ID, makes && c.uncertain:
				return true
			case makes && c.reclaims == "":
				wanted = true
			}
		}
		return !wanted || slices.ContainsFunc(d.state.steps(), func(st step) bool { return st.ID == r.ID })
	})
}
