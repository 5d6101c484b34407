package stack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// stateVersion is part of every state file. A new format needs a new version, and readState must go
// on reading this one.
const stateVersion = 1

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

func (s *state) dropStep(name string) {
	s.Journal.Steps = slices.DeleteFunc(s.Journal.Steps, func(st step) bool { return st.Resource == name })
}

func (s *state) records() []record {
	records := slices.Concat(s.Resources, s.Retired)
	for _, step := range s.steps() {
		records = append(records, step.record)
	}
	return records
}

// clone copies the lists. Records are replaced, never changed, so they may be shared.
func (s *state) clone() *state {
	c := *s
	c.Resources, c.Retired = slices.Clone(s.Resources), slices.Clone(s.Retired)
	if s.Journal != nil {
		c.Journal = &journal{s.Journal.Fingerprint, s.Journal.RollingBack, slices.Clone(s.Journal.Steps)}
	}
	return &c
}

func (s *state) empty() bool { return len(s.records()) == 0 }

// readState takes a missing file for an empty stack, and nothing else.
func readState(path string, options Options) (state, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Version: stateVersion, Digests: newSealer(options.Throwaway), Resources: []record{}}, nil
	} else if err != nil {
		return state{}, err
	}
	var s state
	err = json.Unmarshal(text, new(any)) // for its message: Convert's would speak of marshalling
	if err == nil {
		err = jsonvalue.Convert(json.RawMessage(text), &s)
	}
	if s.Version > stateVersion {
		return state{}, fmt.Errorf("%s was written by a later release of outboard (format %d); use that release", path, s.Version)
	}
	if err == nil {
		err = s.check(options.Catalog)
	}
	if err != nil {
		return state{}, fmt.Errorf("%s is not a usable state file: %w. Restore it, or move it away and import the resources", path, err)
	}
	return s, nil
}

func (s *state) check(catalog engine.Catalog) error {
	if s.Version != stateVersion || len(s.Digests.Salt) == 0 || s.Digests.Rounds < 1 {
		return errors.New(`it lacks "version" or "digests"`)
	}
	for _, r := range s.records() {
		if t := catalog.Find(r.Type); t == nil {
			return fmt.Errorf("%s has the type %q, which this release lacks", r.Resource, r.Type)
		} else if r.ID != "" && !t.Owns(r.ID) {
			return fmt.Errorf("%s has the Id %q, which is not of the form %s", r.Resource, r.ID, t.IDForm())
		}
	}
	return nil
}

// checkWritable finds out whether write would work, and leaves the file as it is.
func checkWritable(path string) error {
	if err := cmp.Or(os.WriteFile(path+".new", []byte("{}"), 0o600), os.Remove(path+".new")); err != nil {
		return fmt.Errorf("the state cannot be saved, so nothing was changed: %w. Make its folder writable, or copy the file elsewhere and name it with --state", err)
	}
	return nil
}

// write replaces the file in one step, so that a crash leaves the old state or the new.
func (s *state) write(path string, durable bool) error {
	if s.empty() {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = draft.Write(append(text, '\n')); err == nil && durable {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil || !durable {
		return err
	}
	// This makes the rename outlast a power cut, on systems that can sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		return folder.Close()
	}
	return nil
}
