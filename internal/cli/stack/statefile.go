package stack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// A state file is one JSON document. While a command runs, and after it was killed, a line for each
// amendment follows, so that a step costs the same in a stack of any size.
//
// Version 1 had no such lines, and no groups among its digests. A new format needs a new version, and
// readState must go on reading the earlier ones.
const stateVersion = 2

// readState takes a missing file for an empty stack, and nothing else.
func readState(path string, options Options) (state, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Version: stateVersion, Digests: newSealer(options.Throwaway), Resources: []record{}}, nil
	} else if err != nil {
		return state{}, err
	}
	var s state
	var document json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err = decoder.Decode(&document); err == nil {
		err = jsonvalue.Convert(document, &s)
	}
	if s.Version > stateVersion {
		return state{}, fmt.Errorf("%s was written by a later release of outboard (format %d); use that release", path, s.Version)
	}
	if err == nil {
		err = cmp.Or(s.replay(text[decoder.InputOffset():]), s.check(options.Catalog))
	}
	if err != nil {
		return state{}, fmt.Errorf("%s is not a usable state file: %w. Restore it, or move it away and import the resources", path, err)
	}
	s.Version = stateVersion
	return s, nil
}

// replay passes over a last line without its end. That write never returned, so nothing was done on its word.
func (s *state) replay(lines []byte) error {
	for line := range bytes.Lines(lines) {
		if !bytes.HasSuffix(line, []byte("\n")) || len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var a amendment
		if jsonvalue.Convert(json.RawMessage(line), &a) != nil || a == (amendment{}) || s.Journal == nil && (a.Undone != "" || a.Step != nil || a.RollingBack) {
			return errors.New("a line after its first document is damaged")
		}
		s.apply(a)
	}
	return nil
}

func (s *state) check(catalog engine.Catalog) error {
	if s.Version < 1 || len(s.Digests.Salt) == 0 || s.Digests.Rounds < 1 {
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

// stateFile writes a state file. With durable, each write outlasts a power cut.
type stateFile struct {
	path    string
	durable bool
}

// checkWritable finds out whether replace would work, and leaves the file as it is.
func (f stateFile) checkWritable() error {
	if err := cmp.Or(os.WriteFile(f.path+".new", []byte("{}"), 0o600), os.Remove(f.path+".new")); err != nil {
		return fmt.Errorf("the state cannot be saved, so nothing was changed: %w. Make its folder writable, or copy the file elsewhere and name it with --state", err)
	}
	return nil
}

// replace works in one step, so that a crash leaves the old state or the new. No text removes the file.
func (f stateFile) replace(text []byte) error {
	if text == nil {
		if err := os.Remove(f.path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := f.write(f.path+".new", os.O_CREATE|os.O_TRUNC, text); err != nil {
		return err
	}
	if err := os.Rename(f.path+".new", f.path); err != nil || !f.durable {
		return err
	}
	// This makes the rename outlast a power cut, on systems that can sync a folder.
	if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = folder.Sync()
		return folder.Close()
	}
	return nil
}

func (f stateFile) append(lines []byte) error { return f.write(f.path, os.O_APPEND, lines) }

func (f stateFile) write(path string, flags int, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(text); err == nil && f.durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
