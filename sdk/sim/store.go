package sim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Store holds the objects of a [Collection]. Its methods do what a person in the vendor's console
// would, between requests. Numbers in its objects are json.Number.
type Store struct {
	collection Collection
	server     *Server
	records    []*record
	serial     int
}

type record struct {
	// place is the path of the collection that holds it.
	place  string
	fields Object
}

// Add stores an object at a place such as "/spaces/eng/pages", and returns its id. Fields that it
// lacks get their defaults.
func (s *Store) Add(place string, object Object) (id string) {
	s.server.Do(func() {
		made := s.newRecord(place, time.Now())
		maps.Copy(made.fields, copyOf(object))
		s.records, id = append(s.records, made), s.idOf(made)
	})
	return id
}

// Edit changes the object with an id, and reports whether there is one. The function must not call
// the simulator.
func (s *Store) Edit(id any, edit func(Object)) (exists bool) {
	s.server.Do(func() {
		if found := s.find("", fmt.Sprint(id)); found != nil {
			edit(found.fields)
			exists = true
		}
	})
	return exists
}

// Objects returns copies of all objects, oldest first.
func (s *Store) Objects() (objects []Object) {
	s.server.Do(func() {
		for _, stored := range s.records {
			objects = append(objects, copyOf(stored.fields))
		}
	})
	return objects
}

func copyOf(object Object) Object {
	copied := Object{}
	if err := jsonvalue.Unmarshal([]byte(JSON(object)), &copied); err != nil || copied == nil {
		return Object{}
	}
	return copied
}

func (s *Store) defaults() Object { return copyOf(s.collection.Fields) }

func (s *Store) newRecord(place string, now time.Time) *record {
	c, made := s.collection, &record{place, s.defaults()}
	switch s.serial++; c.IDs {
	case UUIDs:
		made.fields[c.IDField] = s.server.NewID()
	case Integers:
		made.fields[c.IDField] = json.Number(strconv.Itoa(s.serial))
	}
	if c.CreatedField != "" {
		made.fields[c.CreatedField] = now.UTC().Format(time.RFC3339)
	}
	return made
}

func (s *Store) idOf(r *record) string { return fmt.Sprint(r.fields[s.collection.IDField]) }

// find looks in every place if place is "".
func (s *Store) find(place, id string) *record {
	for _, stored := range s.records {
		if s.idOf(stored) == id && (place == "" || stored.place == place) {
			return stored
		}
	}
	return nil
}

func (s *Store) remove(gone *record) {
	s.records = slices.DeleteFunc(s.records, func(r *record) bool { return r == gone })
	below := gone.place + "/" + url.PathEscape(s.idOf(gone)) + "/"
	for _, other := range s.server.stores {
		other.records = slices.DeleteFunc(other.records, func(r *record) bool { return strings.HasPrefix(r.place, below) })
	}
}

func (s *Store) shown(r *record) Object {
	return jsonvalue.Without(r.fields, s.collection.WriteOnly...)
}

// describe leaves out what differs between equal states, and shows only a digest of what may be secret.
func (s *Store) describe() (lines []string) {
	c := s.collection
	for _, stored := range s.records {
		fields := jsonvalue.Without(stored.fields, c.CreatedField)
		if c.IDs == UUIDs || c.IDs == Integers {
			delete(fields, c.IDField)
		}
		for _, name := range c.WriteOnly {
			fields[name] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(JSON(fields[name]))))
		}
		lines = append(lines, stored.place+" "+JSON(fields))
	}
	return lines
}
