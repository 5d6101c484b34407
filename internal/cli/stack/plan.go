package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// Action is what a deployment does with a resource.
type Action string

// The actions.
const (
	None    Action = "none"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Skip is for a resource that is not Outboard's.
	Skip Action = "skip"
)

// Recovery is what a deployment first does about an earlier one that did not end.
type Recovery string

// The same template and parameters resume; anything else rolls back.
const (
	Resume   Recovery = "resume"
	RollBack Recovery = "rollback"
)

// Plan is what a deployment would do.
type Plan struct {
	Recovery Recovery `json:"recovery,omitempty"`
	Changes  []Change `json:"resources"`
}

// Change is a plan's entry for one resource.
type Change struct {
	Object
	Action Action `json:"action"`
	// Reason explains an action that the differences do not.
	Reason string `json:"reason,omitempty"`
	// Retains says that the object which is replaced or deleted stays at the vendor.
	Retains bool `json:"retains,omitempty"`
	// Properties are what the handler would receive, with secrets masked.
	Properties  model        `json:"properties,omitempty"`
	Differences []Difference `json:"differences,omitempty"`

	live model
	// policiesOnly marks an update that the vendor has no part in.
	policiesOnly bool
	// impossible marks a replacement that is bound to fail, in CloudFormation too.
	impossible bool
	// reclaims is the Id of the retired object that is taken back instead of a new one being made.
	reclaims string
	// uncertain says that which object the resource names is not known yet.
	uncertain bool
}

func (c Change) name() string { return c.Resource }

// Pending reports whether a deployment would do anything.
func (p *Plan) Pending() bool {
	return p.Recovery != "" || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action != None && c.Action != Skip })
}

func (p *Plan) doomed() (objects []Object) {
	for _, c := range p.Changes {
		if (c.Action == Replace || c.Action == Delete) && !c.Retains {
			objects = append(objects, c.Object)
		}
	}
	return objects
}

// Plan compares a template with the state file at path and with the live objects. It changes nothing.
func (r *Runner) Plan(ctx context.Context, path string, source Source) (*Plan, error) {
	s, err := r.load(path)
	if err != nil {
		return nil, err
	}
	d, err := s.bind(ctx, source, false)
	if err != nil {
		return nil, err
	}
	recovery := d.recovery()
	if recovery == RollBack {
		s.state.Journal = nil // plan from where the rollback will end
	}
	plan, err := d.plan(ctx)
	if err != nil {
		return nil, err
	}
	d.warnOfData(plan)
	// Only a warning, since whoever may plan need not be allowed to read the secrets.
	if err := d.prepare(ctx, plan); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		r.emit("", Warning, "deploy would refuse to start: %v", err)
	}
	plan.Recovery = recovery
	return plan, nil
}

func (d *deployment) recovery() Recovery {
	switch journal := d.state.Journal; {
	case journal == nil:
		return ""
	case journal.Fingerprint == d.fingerprint && !journal.RollingBack:
		return Resume
	default:
		return RollBack
	}
}

func (d *deployment) plan(ctx context.Context) (*Plan, error) {
	plan := &Plan{Recovery: d.recovery(), Changes: make([]Change, len(d.resources))}
	err := walk(ctx, d.slots, d.resources, d.follows, func(r *template.Resource) (err error) {
		plan.Changes[slices.Index(d.resources, r)], err = d.examine(ctx, r)
		return err
	})
	for _, r := range d.succeeded(d.retiring(), d.wished) {
		if now, _ := d.current(r.Resource); slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.reclaims == r.ID }) || now.ID == r.ID && d.resource(r.Resource) != nil {
			continue
		}
		change := Change{Object: r.Object, Action: Delete, Retains: d.retains(r), Reason: "it is no longer in the template"}
		if d.resource(r.Resource) != nil {
			change.Reason = "it is an earlier object of this resource"
		}
		plan.Changes = append(plan.Changes, change)
	}
	for _, object := range d.skipped {
		plan.Changes = append(plan.Changes, Change{Object: object, Action: Skip})
	}
	return plan, err
}

func (d *deployment) examine(ctx context.Context, r *template.Resource) (Change, error) {
	w, err := d.wish(r)
	if err != nil {
		return Change{}, err
	}
	var live model
	var taken bool
	if was, deployed := d.current(r.Name); deployed {
		if live, taken, err = d.readOwn(ctx, was); err != nil {
			return Change{}, fmt.Errorf("%s: %w", r.Name, err)
		}
		d.remember(r.Name, live)
	}
	change := d.compare(w, live)
	if change.Action == None || change.Action == Update {
		d.attributes.Store(r.Name, live)
		return change, nil
	}
	if taken {
		change.Reason += ", and " + madeAnew
	}
	change.uncertain = !schema.Known(jsonvalue.Only(w.plain, r.Type.Schema().CreateOnly...))
	former, formerLive, err := d.reclaim(ctx, w)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w", r.Name, err)
	} else if formerLive != nil {
		change.reclaims, change.Reason = former.ID, "it takes back its earlier object, "+former.ID
		d.attributes.Store(r.Name, formerLive)
	}
	return change, nil
}

// warnOfData speaks before an object that can hold data is replaced, since the new one starts empty.
func (d *deployment) warnOfData(plan *Plan) {
	for _, c := range plan.Changes {
		was, _ := d.committed(c.Resource)
		if c.Action != Replace || c.impossible || was.ID != c.ID || d.consentOf(was) == "" {
			continue
		}
		fate := "stays in the state until it is empty, retained or deleted with --force-delete"
		if consent := was.Properties[d.consentOf(was)]; c.Retains {
			fate = "is retained"
		} else if consent != nil && consent != false || was.isAmong(d.options.ForceDelete) {
			fate = "is deleted with all its data; UpdateReplacePolicy: Retain would keep it"
		}
		d.emit(c.Resource, Warning, "a replacement copies no data. The old object, %s, %s", c.ID, fate)
	}
}

// compare decides what it takes to get from the live object, which may be nil, to the wish.
func (d *deployment) compare(w wish, live model) Change {
	s := d.schemaOf(w.record)
	was, deployed := d.current(w.Resource)
	change := Change{Object: w.Object, Action: Create, live: live, Properties: jsonvalue.Stringify(masker(s.Root, w.Properties)(w.plain))}
	if live == nil {
		if deployed {
			change.Reason = "it was deleted outside this stack"
		}
		return change
	}

	change.ID = was.ID
	change.Differences = threeWay(s, w, was, d.unsealed(was), live)
	change.policiesOnly = len(change.Differences) == 0
	for _, policy := range []Difference{
		{Path: "DeletionPolicy", Template: w.DeletionPolicy, Deployed: was.DeletionPolicy, WriteOnly: true},
		{Path: "UpdateReplacePolicy", Template: w.UpdateReplacePolicy, Deployed: was.UpdateReplacePolicy, WriteOnly: true},
	} {
		if policy.Template != policy.Deployed {
			change.Differences = append(change.Differences, policy)
		}
	}
	switch {
	case slices.ContainsFunc(change.Differences, func(d Difference) bool { return d.Replaces }):
		change.Action, change.Retains = Replace, d.retains(was.replacedBy(w.record))
		if !slices.ContainsFunc(change.Differences, func(d Difference) bool { return d.Replaces && d.Template != any(Unknown) }) {
			change.Reason = "only if the value that is not yet known differs"
		} else if t := d.options.Catalog.Find(w.Type); keepsID(t, w, change.Differences) {
			change.Reason = "this cannot be deployed: adding, removing or changing a create-only property takes a new object, " +
				"which would have the old one's Id. Undo that edit, or else one of " + strings.Join(t.Key(), ", ") + " must change too"
			change.impossible = true
		}
	case len(change.Differences) > 0:
		change.Action = Update
	default:
		change.Action = None
	}
	return change
}

// keepsID reports whether a replacement would name the very object that it is to replace.
func keepsID(t *engine.Type, w wish, differences []Difference) bool {
	defaults := jsonvalue.Stringify(t.Schema().WithDefaults(w.plain, nil))
	return !t.VendorChoosesID() && !slices.ContainsFunc(differences, func(d Difference) bool {
		wanted := cmp.Or(d.Template, defaults[d.Path])
		return slices.Contains(t.Key(), d.Path) && (fmt.Sprint(wanted) != fmt.Sprint(d.Live) || d.Live == any(redact.Mask))
	})
}
