// Package pagerdutysim simulates PagerDuty's REST API, from its specification and recorded traffic.
package pagerdutysim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// The credentials that the simulator knows.
const (
	Token        = "sandbox-pagerduty-token" //nolint:gosec // not a real one
	ClientID     = "sandbox-client"
	ClientSecret = "sandbox-pagerduty-secret" //nolint:gosec // not a real one
	Subdomain    = "acme"
)

// Options choose between readings of what is not documented. The zero value is the likeliest PagerDuty.
type Options struct {
	// LayersInOrder lists a schedule's layers as they were sent, not in reverse.
	LayersInOrder bool
	// RepeatedNames lets teams, policies and schedules share a name.
	RepeatedNames bool
	// Lags hides each new object and membership from reads by id for two seconds.
	Lags bool
	// NoStrategies is a plan that answers 403 when asked for the rules' assignment strategies.
	NoStrategies bool
	// BareThrottling answers 429 with neither headers nor a body.
	BareThrottling bool
	// BadKeyIs404 answers an unknown key with a web page.
	BadKeyIs404 bool
	// LocksUsers refuses the first request to make a user, as when several arrive at once.
	LocksUsers bool
	// CapitalisesEmails shows a user's address with a capital.
	CapitalisesEmails bool
}

type object = sim.Object

// Server is one PagerDuty account.
type Server struct {
	*sim.Server
	options Options
	limit   sim.Limiter
	// objects holds each kind's, oldest first, by the kind's plural.
	objects map[string][]object
	born    map[string]time.Time
	// scopes holds those of each access token.
	scopes map[string][]string
	serial int
	anyID  bool
}

// New returns an empty account.
func New(options Options) *Server {
	s := &Server{options: options, limit: sim.Limiter{PerMinute: 960}, objects: map[string][]object{}, born: map[string]time.Time{}, scopes: map[string][]string{}}
	s.Server = sim.New(sim.Vendor{Admit: s.admit, Finish: s.finish, Config: func(baseURL string) object {
		return object{"Token": Token, "From": "admin@example.com", "BaseUrl": baseURL}
	}})
	s.Handle("POST /oauth/token", s.issueToken)
	s.Handle("GET /abilities", func(*sim.Request) sim.Reply { return sim.OK(object{"abilities": []string{"teams", "urgencies"}}) })
	s.Handle("GET /incidents", s.listIncidents)
	s.Handle("GET /v3/schedules/{id}", s.getShifts)
	s.Handle("GET /teams/{team}/members", s.listMembers)
	s.Handle("PUT /teams/{team}/users/{user}", s.putMember)
	s.Handle("DELETE /teams/{team}/users/{user}", s.deleteMember)
	for _, k := range kinds() {
		s.route(k)
	}
	return s
}

// AcceptAnyID takes any id for that of an existing user, team, schedule or policy where one is referred
// to, so that real templates run unchanged.
func (s *Server) AcceptAnyID() { s.Do(func() { s.anyID = true }) }

// SetRateLimit replaces PagerDuty's 960 requests a minute.
func (s *Server) SetRateLimit(perMinute int) { s.Do(func() { s.limit.PerMinute = perMinute }) }

func (s *Server) issueToken(r *sim.Request) sim.Reply {
	form, _ := url.ParseQuery(string(r.Content)) // what is missing is refused below
	scopes := strings.Fields(form.Get("scope"))
	if form.Get("grant_type") != "client_credentials" || form.Get("client_id") != ClientID || form.Get("client_secret") != ClientSecret ||
		!slices.Contains(scopes, "as_account-us."+Subdomain) && !slices.Contains(scopes, "as_account-eu."+Subdomain) {
		return sim.Reply{Status: http.StatusUnauthorized, Body: object{"error": "invalid_client"}}
	}
	token := "pdus+_" + s.NewID()
	s.scopes["Bearer "+token] = scopes
	return sim.OK(object{"access_token": token, "token_type": "bearer", "expires_in": 86400, "scope": form.Get("scope")})
}

func (s *Server) admit(r *sim.Request) sim.Reply {
	path, credential := strings.Split(strings.TrimPrefix(r.URL.Path, "/v3"), "/"), r.Header.Get("Authorization")
	scope := path[1] + map[bool]string{true: ".read", false: ".write"}[r.Method == http.MethodGet]
	scopes, isOAuth := s.scopes[credential]
	switch {
	case path[1] == "oauth":
		return sim.Reply{}
	case credential != "Token token="+Token && !isOAuth && s.options.BadKeyIs404:
		return sim.Reply{Status: http.StatusNotFound, Body: "<!DOCTYPE html><html><body>Page not found</body></html>"}
	case credential != "Token token="+Token && !isOAuth:
		return sim.Reply{Status: http.StatusUnauthorized}
	case isOAuth && !slices.Contains(scopes, scope):
		return sim.Refuse(http.StatusForbidden, "Token missing required scopes")
	}
	wait := s.limit.Admit(cmp.Or(map[bool]string{true: ClientID}[isOAuth], Token), r.Now)
	if wait == 0 {
		return sim.Reply{}
	} else if s.options.BareThrottling {
		return sim.Reply{Status: http.StatusTooManyRequests}
	}
	refusal := sim.TooMany()
	refusal.Header.Set("Ratelimit-Remaining", "0")
	refusal.Header.Set("Ratelimit-Reset", sim.Seconds(wait))
	return refusal
}

func (s *Server) finish(_ *sim.Request, reply *sim.Reply) {
	switch code := cmp.Or(map[int]int{403: 2010, 404: 2100, 429: 2020}[reply.Status], 2001); {
	case reply.Reason == "":
	case reply.Status == http.StatusBadRequest:
		reply.Body = object{"error": object{"message": "Invalid Input Provided", "code": code, "errors": []string{reply.Reason}}}
	default:
		reply.Body = object{"error": object{"message": reply.Reason, "code": code}}
	}
}

func invalid(format string, args ...any) sim.Reply {
	return sim.Refuse(http.StatusBadRequest, format, args...)
}

func notFound() sim.Reply { return sim.Refuse(http.StatusNotFound, "Not Found") }

// page gives at most three items, whatever the limit, to catch a client that stops at the first page.
func page(r *sim.Request, envelope string, items []object) sim.Reply {
	offset, _ := strconv.Atoi(r.URL.Query().Get("offset")) // absent is zero
	start := min(max(offset, 0), len(items))
	end := min(start+3, len(items))
	return sim.OK(object{envelope: append([]object{}, items[start:end]...), "limit": 3, "offset": offset, "more": end < len(items), "total": nil})
}

func (s *Server) newID() string {
	s.serial++
	return fmt.Sprintf("P%06X", s.serial*0x9E3779%0x1000000)
}
