// Package gremlinsim simulates the scenarios of Gremlin's API. It follows Gremlin's OpenAPI document
// and replies that its clients recorded, and has never been compared with Gremlin itself.
package gremlinsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// What every new simulator knows.
const (
	// APIKey may read and write scenarios, and ViewerKey only read them. They open nothing else.
	APIKey    = "sandbox-gremlin-api-key"
	ViewerKey = "sandbox-gremlin-viewer-key"
	// TeamID is the team of both.
	TeamID = "5f1d9c3e-2a47-4b68-8c05-7e9a1b3d4001"
)

const listLag = 3 * time.Second

// Server is a simulated Gremlin.
type Server struct {
	*sim.Server

	options   Options
	scenarios []*Scenario
	limit     sim.Limiter
	anyTeam   bool
}

// Scenario is a stored scenario.
type Scenario struct {
	ID                                          string
	Name, Description, Hypothesis, PassCriteria string
	Steps                                       []Node
	// Observers are health checks that run beside the steps.
	Observers []any

	Published, Archived, Shared, Scheduled bool
	// Runs counts the times that it was started, which injects faults in the real Gremlin.
	Runs int

	team    string
	created time.Time
}

// New returns a Gremlin with one team and no scenario.
func New(options Options) *Server {
	s := &Server{options: options}
	s.Server = sim.New(sim.Vendor{Finish: func(_ *sim.Request, reply *sim.Reply) {
		if reply.Refused() {
			reply.Body = reply.Reason
		}
	}})
	s.route("GET /v1/scenarios", s.list(func(c *Scenario) bool { return !c.Archived && (c.Published || options.DraftsAlsoRunnable) }))
	s.route("GET /v1/scenarios/drafts", s.list(func(c *Scenario) bool { return !c.Archived && !c.Published }))
	s.route("GET /v1/scenarios/archived", s.list(func(c *Scenario) bool { return c.Archived }))
	s.route("POST /v1/scenarios", s.create)
	s.route("GET /v1/scenarios/{guid}", s.onScenario(s.get))
	s.route("PUT /v1/scenarios/{guid}", s.onScenario(s.put))
	s.route("DELETE /v1/scenarios/{guid}", s.onScenario(s.delete))
	s.route("POST /v1/scenarios/{guid}/archive", s.change(func(c *Scenario) { c.Archived = true }))
	s.route("POST /v1/scenarios/{guid}/restore", s.change(func(c *Scenario) { c.Archived = false }))
	s.route("POST /v1/scenarios/{guid}/runs", s.change(func(c *Scenario) { c.Runs++ }))
	return s
}

// Config returns the configuration's section for a simulator served at baseURL.
func (*Server) Config(baseURL string) map[string]any {
	return sim.Object{"ApiKey": APIKey, "TeamId": TeamID, "BaseUrl": baseURL}
}

// AcceptAnyID makes the keys belong to every team.
func (s *Server) AcceptAnyID() { s.Do(func() { s.anyTeam = true }) }

// SetRateLimit admits so many requests a minute. Gremlin publishes no limit, so there is none at first.
func (s *Server) SetRateLimit(perMinute int) { s.Do(func() { s.limit.PerMinute = perMinute }) }

func teamOf(r *sim.Request) string { return r.URL.Query().Get("teamId") }

func (s *Server) route(pattern string, handler sim.Handler) {
	s.Handle(pattern, func(r *sim.Request) sim.Reply {
		key := r.Header.Get("Authorization")
		if key != "Key "+APIKey && key != "Key "+ViewerKey {
			return sim.Refuse(http.StatusUnauthorized, "The credentials are missing or malformed.")
		}
		if wait := s.limit.Admit(key, r.Now); wait > 0 {
			refusal := sim.TooMany()
			if s.options.RetryAfter {
				refusal.Header.Set("Retry-After", sim.Seconds(wait))
			}
			return refusal
		}
		switch {
		case teamOf(r) == "":
			return sim.Refuse(http.StatusBadRequest, "The query parameter teamId is required.")
		case teamOf(r) != TeamID && !s.anyTeam, key == "Key "+ViewerKey && r.Method != http.MethodGet:
			return sim.Refuse(http.StatusForbidden, "The user lacks a privilege for this team.")
		}
		return handler(r)
	})
}

func (s *Server) onScenario(handler func(*sim.Request, *Scenario) sim.Reply) sim.Handler {
	return func(r *sim.Request) sim.Reply {
		if c := s.find(r.PathValue("guid")); c != nil && c.team == teamOf(r) {
			return handler(r, c)
		}
		return notFound()
	}
}

func notFound() sim.Reply { return sim.Refuse(http.StatusNotFound, "The scenario was not found.") }

func (s *Server) find(id string) *Scenario {
	if i := slices.IndexFunc(s.scenarios, func(c *Scenario) bool { return c.ID == id }); i >= 0 {
		return s.scenarios[i]
	}
	return nil
}

func (s *Server) change(edit func(*Scenario)) sim.Handler {
	return s.onScenario(func(_ *sim.Request, c *Scenario) sim.Reply {
		edit(c)
		return sim.OK(nil)
	})
}

// list puts the newest first, since the document promises no order.
func (s *Server) list(includes func(*Scenario) bool) sim.Handler {
	return func(r *sim.Request) sim.Reply {
		documents := []sim.Object{}
		for _, c := range slices.Backward(s.scenarios) {
			lagging := s.options.ListsLag && !c.Archived && r.Now.Sub(c.created) < listLag
			if c.team == teamOf(r) && includes(c) && !lagging {
				documents = append(documents, s.document(c))
			}
		}
		return sim.OK(documents)
	}
}

func (s *Server) get(_ *sim.Request, c *Scenario) sim.Reply {
	if c.Archived && s.options.ArchivedIs404 {
		return notFound()
	}
	return sim.OK(s.document(c))
}

func (s *Server) create(r *sim.Request) sim.Reply {
	c := &Scenario{ID: s.NewID(), Published: s.options.PublishedAtOnce, team: teamOf(r), created: r.Now}
	if refusal := s.put(r, c); refusal.Refused() {
		return refusal
	}
	s.scenarios = append(s.scenarios, c)
	if s.options.QuotedID {
		return sim.OK(`"` + c.ID + "\"\n")
	}
	return sim.OK(c.ID)
}

func (s *Server) put(r *sim.Request, c *Scenario) sim.Reply {
	if r.MediaType() != "application/json" {
		return sim.Refuse(http.StatusUnsupportedMediaType, "The body must be application/json.")
	}
	var body sim.Object
	if err := json.Unmarshal(r.Content, &body); err != nil {
		return sim.Refuse(http.StatusBadRequest, "The body is not a JSON object.")
	}
	next := *c
	if s.options.PutClearsOmitted {
		next.Name, next.Description, next.Hypothesis, next.PassCriteria, next.Steps, next.Observers = "", "", "", "", nil, nil
	}
	if err := s.parse(body, &next); err != nil {
		return sim.Refuse(http.StatusBadRequest, "The scenario is invalid: %v.", err)
	}
	next.PassCriteria = cmp.Or(next.PassCriteria, "ALL_PASS")
	taken := slices.ContainsFunc(s.scenarios, func(other *Scenario) bool {
		return other != c && other.team == c.team && other.Name == next.Name && !other.Archived
	})
	switch {
	case taken && s.options.UniqueNames400:
		return sim.Refuse(http.StatusBadRequest, "A scenario of this name exists.")
	case taken && s.options.UniqueNames409:
		return sim.Refuse(http.StatusConflict, "A scenario of this name exists.")
	}
	*c = next
	return sim.OK(nil)
}

func (s *Server) delete(_ *sim.Request, c *Scenario) sim.Reply {
	switch {
	case c.Shared:
		return sim.Refuse(http.StatusBadRequest, "A shared scenario cannot be deleted.")
	case c.Scheduled && s.options.ScheduledIsUndeletable:
		return sim.Refuse(http.StatusBadRequest, "A scheduled scenario cannot be deleted.")
	case s.options.DeleteArchives:
		c.Archived = true
	default:
		s.scenarios = slices.DeleteFunc(s.scenarios, func(other *Scenario) bool { return other == c })
	}
	if s.options.DeleteIs204 {
		return sim.Reply{Status: http.StatusNoContent}
	}
	return sim.OK(nil)
}
