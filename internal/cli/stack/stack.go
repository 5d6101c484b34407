package stack

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// ErrNotDeployed says that a state file holds nothing.
var ErrNotDeployed = errors.New("nothing is deployed")

// stack is a state file, open for one command.
type stack struct {
	*Runner
	file   stateFile
	sealer *sealer

	mu    sync.Mutex
	state state
	// seen holds, for each resource, the plain properties that this run has met. Sealed values can
	// be recovered only from them.
	seen map[string][]model
	// pending holds the lines that the file lacks, and appendable says that it lacks nothing else.
	pending    []byte
	appendable bool
	// changes counts the changes to state.
	changes int

	writing sync.Mutex
	// written is how many of the changes are on disk, and amended says that some are there as lines.
	written int
	amended bool
}

// load opens a state file for reading. That takes no lock, since a line that is half written does not count.
func (r *Runner) load(path string) (*stack, error) {
	state, err := readState(path, r.options)
	if err != nil {
		return nil, err
	}
	s := &stack{Runner: r, file: stateFile{path, !r.options.Throwaway}, state: state, seen: map[string][]model{}}
	s.sealer = &s.state.Digests
	s.sealer.known, s.sealer.worked = new(sync.Map), new(atomic.Int64)
	// An Id names an object within a configuration. Under another, it may name someone else's.
	now := s.configurations()
	for _, service := range slices.Sorted(maps.Keys(now)) {
		if was := state.Configurations[service]; was != "" && was != now[service] {
			r.emit("", Warning, "the %s configuration is not that of the last deployment. "+
				"If it names another account or server, stop, and give that one a --state file of its own", service)
		}
	}
	return s, nil
}

func (s *stack) configurations() map[string]string {
	document, _ := jsonvalue.Object(s.options.Config) // the first call reports a faulty one
	hashes := map[string]string{}
	for _, r := range s.state.Resources {
		t := s.options.Catalog.Find(r.Type)
		section, _ := t.CheckConfig(t.Schema().Config.Masked(document))
		hashes[t.Service()] = hash(section)
	}
	return hashes
}

func hash(value any) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(jsonvalue.Text(value)))) }

// locked opens a state file for the length of change. The system releases a dead process's lock.
func (r *Runner) locked(path string, change func(*stack) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // so that one file has one lock, and a rename does not replace the link
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("making the state file's folder: %w", err)
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil {
		return fmt.Errorf("locking the state file: %w", err)
	} else if !free {
		return fmt.Errorf("another outboard is working on %s; wait for it to end", path)
	}
	s, err := r.load(path)
	if err != nil {
		return err
	}
	// A slip in a name must not delete what was meant to stay.
	for flag, names := range map[string][]string{"--retain": r.options.Retain, "--force-delete": r.options.ForceDelete} {
		for _, name := range names {
			if !slices.ContainsFunc(s.state.records(), func(r record) bool { return r.isAmong([]string{name}) }) {
				return fmt.Errorf("%s names %s, which is not in %s", flag, name, path)
			}
		}
	}
	if err := s.file.checkWritable(); err != nil {
		return err
	}
	if err = change(s); s.amended {
		_ = s.save(func(*state) {}) // only to leave plain JSON: the file is whole either way
	}
	return err
}

// save changes the state at will, and returns once all of it is on disk.
func (s *stack) save(change func(*state)) error {
	return s.persist(func() {
		change(&s.state)
		s.appendable = false
	})
}

// amend makes a small change, and returns once that is on disk.
func (s *stack) amend(a amendment) error {
	return s.persist(func() {
		a.RollingBack = a.RollingBack || s.state.Journal != nil && s.state.Journal.RollingBack // which goesOn does not save
		s.state.apply(a)
		s.pending = append(append(s.pending, jsonvalue.Raw(a)...), '\n')
	})
}

// persist lets the changes that are made during one write share the next.
func (s *stack) persist(change func()) error {
	s.mu.Lock()
	change()
	s.changes++
	own := s.changes
	s.mu.Unlock()

	s.writing.Lock()
	defer s.writing.Unlock()
	if s.written >= own {
		return nil
	}
	text, whole, changes, err := s.unwritten()
	if err == nil && whole {
		err = s.file.replace(text)
	} else if err == nil {
		err = s.file.append(text)
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.appendable = false // the file may end in half a line
		return fmt.Errorf("saving the state: %w", err)
	}
	s.written, s.amended = changes, !whole
	return nil
}

// unwritten takes the lines that the file lacks, or else the whole of its text.
func (s *stack) unwritten() (text []byte, whole bool, changes int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	empty := s.state.empty()
	text, whole = s.pending, !s.appendable || empty
	if empty {
		text = nil
	} else if whole {
		text, err = json.MarshalIndent(s.state, "", "  ")
		text = append(text, '\n')
	}
	s.pending, s.appendable = nil, !empty
	return text, whole, s.changes, err
}

func (s *stack) saveStep(st step) error { return s.amend(amendment{Step: &st}) }

// step returns what the unfinished deployment has done to a resource.
func (s *stack) step(name string) (step, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return find(s.state.steps(), name)
}

// committed returns a resource as the last deployment that ended left it.
func (s *stack) committed(name string) (record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return find(s.state.Resources, name)
}

// current returns a resource as it stands, with any step that has ended.
func (s *stack) current(name string) (record, bool) {
	if st, found := s.step(name); found && st.Operation == nil && st.ID != "" {
		return st.record, true
	}
	return s.committed(name)
}

// origin returns the record of the object that an Update step changes. That is a retired one if the
// step takes it back.
func (s *stack) origin(st record) (was record, retired bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.state.Retired, withID(st.ID)); i >= 0 {
		return s.state.Retired[i], true
	}
	was, _ = find(s.state.Resources, st.Resource)
	return was, false
}

func (s *stack) remember(name string, plain model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[name] = append(s.seen[name], plain)
}

// unsealed returns a record's properties, with each secret that this run has met back in place.
func (s *stack) unsealed(r record) model {
	s.mu.Lock()
	seen := slices.Clone(s.seen[r.Resource])
	s.mu.Unlock()
	return s.sealer.unseal(s.schemaOf(r).Root, r.Properties, seen)
}

func (r *Runner) typeOf(of record) *engine.Type     { return r.options.Catalog.Find(of.Type) }
func (r *Runner) schemaOf(of record) *schema.Schema { return r.typeOf(of).Schema() }
