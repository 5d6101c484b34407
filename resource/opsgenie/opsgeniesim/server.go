// Package opsgeniesim simulates Opsgenie's API from its specification, and its successor's from what
// Atlassian's own clients send. No recording of a write to either was to be had.
package opsgeniesim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// The credentials and ids that the simulator knows.
const (
	APIKey   = "sandbox-opsgenie-key" //nolint:gosec // not a real one
	Email    = "admin@example.com"
	APIToken = "sandbox-atlassian-token" //nolint:gosec // not a real one
	CloudID  = "cloud-1"
	OrgID    = "org-1"
	// Creator is the account that Email logs in to.
	Creator = "712020:creator"
)

// Options choose between readings of what is not documented. The zero value is the likeliest Opsgenie.
type Options struct {
	// Duplicates422 answers a name that is taken with 422, not 409.
	Duplicates422 bool
	// Lags hides each new object from reads by id for two seconds.
	Lags bool
	// PatchOnlyAdds keeps the members that a team's PATCH leaves out.
	PatchOnlyAdds bool
	// PutIgnoresEnabled leaves enabling to its own two calls.
	PutIgnoresEnabled bool
}

type object = sim.Object

// Server is one account, before or after its migration.
type Server struct {
	*sim.Server
	options Options
	// objects holds the "users", "teams" and "integrations", oldest first.
	objects  map[string][]object
	born     map[string]time.Time
	migrated bool
	// enabling holds when each team's request to turn Operations on will end.
	enabling map[string]time.Time
}

// New returns an empty Opsgenie account.
func New(options Options) *Server {
	s := &Server{options: options, objects: map[string][]object{}, born: map[string]time.Time{}, enabling: map[string]time.Time{}}
	s.Server = sim.New(sim.Vendor{Admit: s.admit, Finish: finish})
	s.routeOpsgenie()
	s.routeSuccessor()
	s.Handle("/v2/", func(r *sim.Request) sim.Reply {
		return sim.Refuse(http.StatusNotFound, "No handler found for %s %s", r.Method, r.URL.Path)
	})
	for _, gateway := range []string{"/jsm/", "/compass/", "/gateway/"} {
		s.Handle(gateway, func(r *sim.Request) sim.Reply {
			return sim.Reply{Status: http.StatusNotFound, Body: object{"timestamp": r.Now, "path": r.URL.Path, "status": 404, "error": "Not Found"}}
		})
	}
	return s
}

// Config returns a configuration for whichever back end is in service.
func (s *Server) Config(baseURL string) (section sim.Object) {
	s.Do(func() {
		if section = (object{"ApiKey": APIKey, "BaseUrl": baseURL}); s.migrated {
			section = object{"Site": "acme.atlassian.net", "CloudId": CloudID, "OrgId": OrgID, "Email": Email, "ApiToken": APIToken, "BaseUrl": baseURL}
		}
	})
	return section
}

func (s *Server) admit(r *sim.Request) sim.Reply {
	email, token, _ := r.BasicAuth()
	isOpsgenie := strings.HasPrefix(r.URL.Path, "/v")
	if isOpsgenie && (s.migrated || r.Header.Get("Authorization") != "GenieKey "+APIKey) || !isOpsgenie && (!s.migrated || email != Email || token != APIToken) {
		return sim.Refuse(http.StatusUnauthorized, "Could not authenticate")
	}
	return sim.Reply{}
}

func finish(r *sim.Request, reply *sim.Reply) {
	if !strings.HasPrefix(r.URL.Path, "/v") {
		if reply.Reason != "" {
			reply.Body = object{"errors": []object{{"title": reply.Reason, "code": fmt.Sprint(reply.Status)}}}
		}
		return
	}
	if reply.Reason != "" {
		reply.Body = object{"message": reply.Reason}
	}
	if body, ok := reply.Body.(object); ok {
		body["took"], body["requestId"] = 0.01, "a-request"
	}
}

func clone(o object) (copied object) {
	_ = json.Unmarshal([]byte(sim.JSON(o)), &copied) // it was just encoded
	return copied
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func child(o object, name string) object {
	inner, _ := o[name].(object)
	return inner
}

func children(o object, name string) []object {
	var items []object
	_ = json.Unmarshal([]byte(sim.JSON(o[name])), &items) // anything else has none
	return append([]object{}, items...)
}

func bodyOf(r *sim.Request) (body object) {
	_ = json.Unmarshal(r.Content, &body) // what it lacks is refused
	return body
}

// take copies those of the named fields that from has.
func take(to, from object, names ...string) {
	for _, name := range names {
		if from[name] != nil {
			to[name] = from[name]
		}
	}
}

func (s *Server) find(many, id string) object {
	if i := slices.IndexFunc(s.objects[many], func(o object) bool { return o["id"] == id || o["username"] == id }); i >= 0 {
		return s.objects[many][i]
	}
	return nil
}

// on is for a route about one object.
func (s *Server) on(many string, handler func(*sim.Request, object) sim.Reply) sim.Handler {
	return func(r *sim.Request) sim.Reply {
		found := s.find(many, r.PathValue("id"))
		if found == nil || s.options.Lags && r.Now.Sub(s.born[text(found["id"])]) < 2*time.Second {
			return sim.Refuse(http.StatusNotFound, "No %s exists with id [%s]", strings.TrimSuffix(many, "s"), r.PathValue("id"))
		}
		return handler(r, found)
	}
}

// checkName refuses a name that is empty, or another object's than self.
func (s *Server) checkName(many, field string, name, self any) sim.Reply {
	if text(name) == "" {
		return sim.Refuse(http.StatusUnprocessableEntity, "Request body is not processable. Please check the errors.")
	} else if slices.ContainsFunc(s.objects[many], func(o object) bool { return o["id"] != self && strings.EqualFold(text(o[field]), text(name)) }) {
		return sim.Refuse(map[bool]int{false: 409, true: 422}[s.options.Duplicates422], "One with the %s [%s] already exists", field, name)
	}
	return sim.Reply{}
}

func (s *Server) store(r *sim.Request, many string, o object) string {
	id := s.NewID()
	o["id"], s.objects[many], s.born[id] = id, append(s.objects[many], o), r.Now
	return id
}

func (s *Server) drop(many string, id any) {
	s.objects[many] = slices.DeleteFunc(s.objects[many], func(o object) bool { return o["id"] == id })
}

// Add stores an object of one of the kinds "users", "teams" and "integrations", in Opsgenie's shape.
func (s *Server) Add(many string, o sim.Object) {
	s.Do(func() { s.objects[many] = append(s.objects[many], clone(o)) })
}

// Get returns a copy of an object as it is stored, or nil.
func (s *Server) Get(many, id string) (found sim.Object) {
	s.Do(func() { found = clone(s.find(many, id)) })
	return found
}

// Set changes fields of an object, as a person in the web app would.
func (s *Server) Set(many, id string, fields sim.Object) {
	s.Do(func() { maps.Copy(s.find(many, id), clone(fields)) })
}

// Remove deletes an object, whatever depends on it.
func (s *Server) Remove(many, id string) { s.Do(func() { s.drop(many, id) }) }

// Inventory describes every object, less its id and its key.
func (s *Server) Inventory() (lines []string) {
	s.Do(func() {
		for _, many := range slices.Sorted(maps.Keys(s.objects)) {
			for _, o := range s.objects[many] {
				o = clone(o)
				delete(o, "id")
				delete(o, "apiKey")
				lines = append(lines, "opsgenie "+many+" "+sim.JSON(o))
			}
		}
	})
	return lines
}
