package stack

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// state is the state file. Whatever a stack has made, or may have, is somewhere in it at all times.
type state struct {
	Version int    `json:"version"`
	Digests sealer `json:"digests"`
	// Configurations holds, by service, a hash of the configuration last deployed with, less its secrets.
	Configurations map[string]string `json:"configurations,omitempty"`
	// Resources is the last deployment that ended, in dependency order.
	Resources []record `json:"resources"`
	// Retired holds objects that were replaced or left the template, and are yet to be deleted.
	Retired []record `json:"retired,omitempty"`
	// Journal is there from a deployment's first change until it is committed or rolled back.
	Journal *journal `json:"journal,omitempty"`
}

// record is a resource as it was deployed.
type record struct {
	Object
	// Properties have their secrets sealed and their dynamic references unresolved.
	Properties          model    `json:"properties"`
	DependsOn           []string `json:"dependsOn,omitempty"`
	DeletionPolicy      string   `json:"deletionPolicy"`
	UpdateReplacePolicy string   `json:"updateReplacePolicy"`
	// Stamp is the engine.Event's when the object was last made, changed or imported.
	Stamp string `json:"stamp,omitempty"`
}

// Policies that keep an object.
const (
	retain               = "Retain"
	retainExceptOnCreate = "RetainExceptOnCreate"
)

type journal struct {
	// Fingerprint tells whether a later run deploys the same thing, and so may resume.
	Fingerprint string `json:"fingerprint"`
	RollingBack bool   `json:"rollingBack,omitempty"`
	// Steps has one for each resource that was touched, in the order they began.
	Steps []step `json:"steps"`
}

// step is what a deployment makes of one resource. It is saved before the handler is first called.
type step struct {
	record
	// Created says that undoing the step takes a Delete, not an Update.
	Created bool `json:"created,omitempty"`
	// Operation is there until the handler's last word is known.
	Operation *operation `json:"operation,omitempty"`
}

// operation is what it takes to carry on in another process.
type operation struct {
	Action          engine.Action  `json:"action"`
	Token           string         `json:"token"`
	CallbackContext map[string]any `json:"callbackContext,omitempty"`
}

func (r record) name() string { return r.Resource }

func (r record) needs(other record) bool   { return slices.Contains(r.DependsOn, other.Resource) }
func (r record) related(other record) bool { return r.needs(other) || other.needs(r) }

type named interface{ name() string }

func find[T named](list []T, name string) (item T, found bool) {
	if i := slices.IndexFunc(list, func(item T) bool { return item.name() == name }); i >= 0 {
		return list[i], true
	}
	return item, false
}

func put[T named](list []T, item T) []T {
	if i := slices.IndexFunc(list, func(other T) bool { return other.name() == item.name() }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

func withID(id string) func(record) bool { return func(r record) bool { return r.ID == id } }

func (s *state) steps() []step {
	if s.Journal == nil {
		return nil
	}
	return s.Journal.Steps
}

func (s *state) records() []record {
	records := slices.Concat(s.Resources, s.Retired)
	for _, step := range s.steps() {
		records = append(records, step.record)
	}
	return records
}

func (s *state) empty() bool { return len(s.Resources)+len(s.Retired)+len(s.steps()) == 0 }

// amendment is a change to one resource's part of the state. Its members apply in this order.
type amendment struct {
	// Undone names a step that is dropped, and Step is one that is added or replaced.
	Undone string `json:"undone,omitempty"`
	Step   *step  `json:"step,omitempty"`
	// Forgotten is the Id of an object that leaves Resources and Retired.
	Forgotten string `json:"forgotten,omitempty"`
	// Resource replaces the one of its name, or comes last. Retired replaces the one with its Id, or comes first.
	Resource    *record `json:"resource,omitempty"`
	Retired     *record `json:"retired,omitempty"`
	RollingBack bool    `json:"rollingBack,omitempty"`
}

func (s *state) apply(a amendment) {
	if a.Undone != "" {
		s.Journal.Steps = slices.DeleteFunc(s.Journal.Steps, func(st step) bool { return st.Resource == a.Undone })
	}
	if a.Step != nil {
		s.Journal.Steps = put(s.Journal.Steps, *a.Step)
	}
	if a.Forgotten != "" {
		s.Resources, s.Retired = slices.DeleteFunc(s.Resources, withID(a.Forgotten)), slices.DeleteFunc(s.Retired, withID(a.Forgotten))
	}
	if a.Resource != nil {
		s.Resources = put(s.Resources, *a.Resource)
	}
	if a.Retired != nil {
		if i := slices.IndexFunc(s.Retired, withID(a.Retired.ID)); i >= 0 {
			s.Retired[i] = *a.Retired
		} else {
			s.Retired = slices.Insert(s.Retired, 0, *a.Retired)
		}
	}
	if a.RollingBack {
		s.Journal.RollingBack = true
	}
}
