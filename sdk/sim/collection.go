package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// IDs says who chooses the ids of a collection, and what they look like.
type IDs int

const (
	// UUIDs are chosen by the vendor. Their order says nothing of their age.
	UUIDs IDs = iota
	// Integers are chosen by the vendor, counting up.
	Integers
	// Names are chosen by the caller, in the body of a POST.
	Names
	// Upserts are chosen by the caller, in the path of a PUT that makes or replaces the object.
	Upserts
)

// Collection declares POST and GET on a path, and GET, PATCH, PUT and DELETE on each object below it.
// PATCH changes the fields that it names, PUT also resets the others, and null resets one. Bodies are
// JSON or forms.
type Collection struct {
	// Path is written as for http.ServeMux, such as "/spaces/{space}/pages".
	Path string
	// Parent, if set, must hold the object that the last wildcard of Path names. Its children go with it.
	Parent *Store

	IDs IDs
	// IDField holds the id. It is "id" if it is empty.
	IDField string
	// CreatedField, if set, holds the time of creation, as in RFC 3339.
	CreatedField string

	// Fields are those that can be written, with their defaults. Any other is refused with 400, as is
	// a value of another JSON type than its default's.
	Fields Object
	// Required fields cannot be empty. Unique ones are refused with 409 if a sibling has the value.
	// WriteOnly ones are left out of replies.
	Required, Unique, WriteOnly []string
	// Check, if set, sees each object before it is stored. It may respell or add fields, or refuse it.
	Check func(r *Request, object Object) Reply

	// RequestEnvelope is the member that a request's object comes in, ReplyEnvelope the one that a
	// reply's object goes in, and ListEnvelope the one for a list's items.
	RequestEnvelope, ReplyEnvelope, ListEnvelope string
	// Filters maps a query parameter to the field that it searches. It matches any part of the value,
	// in any case, as vendors' searches do.
	Filters map[string]string
	Paging  Paging
}

// Collect adds a collection's routes, and returns the store of its objects.
func (s *Server) Collect(c Collection) *Store {
	c.IDField = cmp.Or(c.IDField, "id")
	store := &Store{collection: c, server: s}
	s.stores = append(s.stores, store)
	routes := map[string]func(*Request, string, *record) Reply{"GET ": store.list, "POST ": store.create}
	items := map[string]func(*Request, string, *record) Reply{"GET ": store.get, "PATCH ": store.change, "PUT ": store.change, "DELETE ": store.delete}
	if c.IDs == Upserts {
		delete(routes, "POST ")
	}
	for method, handler := range routes {
		s.Handle(method+c.Path, store.route(handler))
	}
	for method, handler := range items {
		s.Handle(method+c.Path+"/{"+itemWildcard+"}", store.route(handler))
	}
	return store
}

const itemWildcard = "item"

// route finds a request's place, which is the collection's path with its wildcards filled in, and its object.
func (s *Store) route(handler func(r *Request, place string, found *record) Reply) Handler {
	return func(r *Request) Reply {
		segments := strings.Split(s.collection.Path, "/")
		var parent string
		for i, segment := range segments {
			if name := strings.Trim(segment, "{}"); name != segment {
				parent = r.PathValue(name)
				segments[i] = url.PathEscape(parent)
			}
		}
		place, id := strings.Join(segments, "/"), r.PathValue(itemWildcard)
		found := s.find(place, id)
		upserts := s.collection.IDs == Upserts && r.Method == http.MethodPut
		if p := s.collection.Parent; p != nil && p.find("", parent) == nil || id != "" && found == nil && !upserts {
			return Refuse(http.StatusNotFound, "Not found.")
		}
		return handler(r, place, found)
	}
}

func (s *Store) list(r *Request, place string, _ *record) Reply {
	items := []Object{}
	for _, stored := range s.records {
		matches := stored.place == place
		for parameter, field := range s.collection.Filters {
			matches = matches && strings.Contains(strings.ToLower(fmt.Sprint(stored.fields[field])), strings.ToLower(r.URL.Query().Get(parameter)))
		}
		if matches {
			items = append(items, s.shown(stored))
		}
	}
	return s.collection.Paging.Reply(r, s.collection.ListEnvelope, items)
}

func (s *Store) get(_ *Request, _ string, found *record) Reply {
	return OK(inEnvelope(s.collection.ReplyEnvelope, s.shown(found)))
}

func (s *Store) create(r *Request, place string, _ *record) Reply {
	made := s.newRecord(place, r.Now)
	if refusal := s.write(r, made, nil); refusal.Refused() {
		return refusal
	}
	s.records = append(s.records, made)
	return Reply{Status: http.StatusCreated, Body: inEnvelope(s.collection.ReplyEnvelope, s.shown(made))}
}

func (s *Store) change(r *Request, place string, found *record) Reply {
	if found == nil {
		return s.create(r, place, nil)
	}
	next := &record{place, maps.Clone(found.fields)}
	if r.Method == http.MethodPut {
		maps.Copy(next.fields, s.defaults())
	}
	if refusal := s.write(r, next, found); refusal.Refused() {
		return refusal
	}
	*found = *next
	return s.get(r, place, found)
}

// write applies a request's body to the record that is to take the place of old, which may be nil.
func (s *Store) write(r *Request, next, old *record) Reply {
	c := s.collection
	body, err := c.body(r)
	if err != nil {
		return Refuse(http.StatusBadRequest, "The body is invalid: %v.", err)
	}
	defaults := s.defaults()
	for _, name := range slices.Sorted(maps.Keys(body)) {
		switch fallback, known := defaults[name]; {
		case !known:
			return Refuse(http.StatusBadRequest, "The field %s is unknown.", name)
		case body[name] == nil:
			next.fields[name] = fallback
		case fallback != nil && jsonvalue.Kind(fallback) != jsonvalue.Kind(body[name]):
			return Refuse(http.StatusBadRequest, "The field %s must be %s.", name, jsonvalue.Kind(fallback))
		default:
			next.fields[name] = body[name]
		}
	}
	if c.IDs == Upserts {
		next.fields[c.IDField] = r.PathValue(itemWildcard)
	}
	if c.Check != nil {
		if refusal := c.Check(r, next.fields); refusal.Refused() {
			return refusal
		}
	}
	return s.checkConstraints(next, old)
}

func (s *Store) checkConstraints(next, old *record) Reply {
	c := s.collection
	for _, name := range c.Required {
		if value := next.fields[name]; value == nil || value == "" {
			return Refuse(http.StatusBadRequest, "The field %s is required.", name)
		}
	}
	for _, name := range append([]string{c.IDField}, c.Unique...) {
		if slices.ContainsFunc(s.records, func(other *record) bool {
			return other != old && other.place == next.place && JSON(other.fields[name]) == JSON(next.fields[name])
		}) {
			return Refuse(http.StatusConflict, "The %s is taken.", name)
		}
	}
	return Reply{}
}

func (s *Store) delete(_ *Request, _ string, found *record) Reply {
	s.remove(found)
	return Reply{Status: http.StatusNoContent}
}

// body reads a request's object. A form has only text, so its fields take their defaults' types.
func (c Collection) body(r *Request) (Object, error) {
	if r.MediaType() != "application/x-www-form-urlencoded" {
		if r.MediaType() != "application/json" {
			return nil, errors.New("it must be JSON or a form")
		}
		body, err := jsonvalue.Object(r.Content)
		if inner, wrapped := body[c.RequestEnvelope].(Object); wrapped {
			return inner, nil
		} else if c.RequestEnvelope != "" && err == nil {
			err = fmt.Errorf("it lacks %s", c.RequestEnvelope)
		}
		return body, err
	}
	form, err := url.ParseQuery(string(r.Content))
	body := Object{}
	for name, values := range form {
		name, isList := strings.CutSuffix(name, "[]")
		if c.RequestEnvelope != "" {
			name = strings.TrimSuffix(strings.TrimPrefix(name, c.RequestEnvelope+"["), "]")
		}
		var value any = values[0]
		if _, isText := c.Fields[name].(string); isList {
			_ = jsonvalue.Convert(values, &value) // text always converts
		} else if !isText && jsonvalue.Unmarshal([]byte(cmp.Or(values[0], "null")), &value) != nil {
			value = values[0]
		}
		body[name] = value
	}
	return body, err
}

func inEnvelope(name string, body any) any {
	if name == "" {
		return body
	}
	return Object{name: body}
}
