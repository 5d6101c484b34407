// Package snyksim simulates the parts of Snyk's REST and v1 APIs that concern targets, imports and
// projects. It follows Snyk's documents, and has never been compared with Snyk itself.
package snyksim

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// What every new simulator knows.
const (
	// OrgID is the first organisation.
	OrgID = "0b7c1a52-6d3e-4f80-9a41-5e2f8c7d1001"
	// MemberID and OtherMemberID belong to every organisation, and so can own projects.
	MemberID      = "0b7c1a52-6d3e-4f80-9a41-5e2f8c7d2001"
	OtherMemberID = "0b7c1a52-6d3e-4f80-9a41-5e2f8c7d2002"
)

const (
	jsonAPI = "application/vnd.api+json"
	// The first dates at which the endpoints answer without ~beta.
	targetsSince  = "2024-02-21"
	projectsSince = "2023-02-15"
)

// Server is a simulated Snyk. The methods of its first organisation are its own.
type Server struct {
	*sim.Server
	*Org

	options      Options
	orgs         map[string]*Org
	repositories map[string]*Repository // by name in lower case
	accounts     map[string]account     // by Authorization header
	running      []*importLog
	restLimit    sim.Limiter
	v1Limit      sim.Limiter
	importTime   time.Duration
	linkBase     string
	anyID        bool
	serial       int
}

// New returns a Snyk with one organisation, which has every SCM integration and no target.
func New(options Options) *Server {
	s := &Server{
		options:      options,
		orgs:         map[string]*Org{},
		repositories: map[string]*Repository{},
		accounts:     builtInAccounts(),
		restLimit:    sim.Limiter{PerMinute: 1620, Sticky: true},
		v1Limit:      sim.Limiter{PerMinute: 2000},
		importTime:   2 * time.Second,
	}
	s.Server = sim.New(sim.Vendor{Advance: s.advance, Finish: s.finish})
	s.Org = s.AddOrg(OrgID)

	s.Handle("POST /oauth2/token", s.issueToken)
	s.Handle("POST /sandbox/snyk/repositories", s.postRepository)

	s.rest("GET /targets", targetsSince, (*Org).listTargets, targetFilters...)
	s.rest("GET /targets/{target}", targetsSince, onTarget((*Org).getTarget))
	s.rest("DELETE /targets/{target}", targetsSince, onTarget((*Org).deleteTarget))
	s.rest("GET /projects", projectsSince, (*Org).listProjects, projectFilters...)
	s.rest("GET /projects/{project}", projectsSince, onProject((*Org).getProject), "expand")
	s.rest("PATCH /projects/{project}", projectsSince, onProject((*Org).patchProject), "expand")
	s.rest("DELETE /projects/{project}", projectsSince, onProject((*Org).deleteProject))

	s.v1("GET /integrations", (*Org).listIntegrations)
	s.v1("POST /integrations/{integration}/import", (*Org).startImport)
	s.v1("GET /integrations/{integration}/import/{job}", (*Org).getJob)
	s.v1("POST /project/{project}/activate", onProject(setActive(true)))
	s.v1("POST /project/{project}/deactivate", onProject(setActive(false)))
	s.v1("GET /project/{project}/settings", onProject((*Org).getSettings))
	s.v1("PUT /project/{project}/settings", onProject((*Org).putSettings))
	s.v1("DELETE /project/{project}/settings", onProject((*Org).deleteSettings))
	s.v1("POST /project/{project}/tags", tagCall((*Org).addTag))
	s.v1("POST /project/{project}/tags/remove", tagCall((*Org).removeTag))
	s.v1("POST /project/{project}/attributes", onProject((*Org).applyAttributes))
	return s
}

// Config returns the configuration's section for a simulator served at baseURL.
func (*Server) Config(baseURL string) map[string]any {
	return sim.Object{"Token": Token, "OrgId": OrgID, "BaseUrl": baseURL}
}

// SetImportTime sets how long later imports take. It starts at two seconds.
func (s *Server) SetImportTime(d time.Duration) { s.Do(func() { s.importTime = d }) }

// SetRateLimits replaces Snyk's 1,620 and 2,000 requests a minute. Zero lifts a limit.
func (s *Server) SetRateLimits(rest, v1 int) {
	s.Do(func() { s.restLimit.PerMinute, s.v1Limit.PerMinute = rest, v1 })
}

// SetLinkBase puts a scheme and host of the caller's choice in Location and in every link.
func (s *Server) SetLinkBase(base string) { s.Do(func() { s.linkBase = base }) }

// AcceptAnyID makes every UUID an organisation and a member, so that real templates run unchanged.
func (s *Server) AcceptAnyID() { s.Do(func() { s.anyID = true }) }

type orgHandler func(o *Org, r *sim.Request) sim.Reply

func (s *Server) rest(route, since string, handler orgHandler, parameters ...string) {
	s.Handle(strings.Replace(route, " ", " /rest/orgs/{org}", 1), func(r *sim.Request) sim.Reply {
		if refusal := s.admit(r, &s.restLimit); refusal.Refused() {
			return refusal
		}
		if refusal := checkREST(r, since, parameters); refusal.Refused() {
			return refusal
		}
		return s.inOrg(r, handler)
	})
}

func (s *Server) v1(route string, handler orgHandler) {
	s.Handle(strings.Replace(route, " ", " /v1/org/{org}", 1), func(r *sim.Request) sim.Reply {
		if refusal := s.admit(r, &s.v1Limit); refusal.Refused() {
			return refusal
		}
		return s.inOrg(r, handler)
	})
}

func (s *Server) inOrg(r *sim.Request, handler orgHandler) sim.Reply {
	id := r.PathValue("org")
	o := s.orgs[id]
	if o == nil && s.anyID && uuidForm.MatchString(id) {
		o = s.newOrg(id)
	}
	if o == nil || o.hidden {
		return sim.Refuse(http.StatusNotFound, "Org %s was not found or you may not have the correct permissions to access it.", id)
	}
	if o.freePlan {
		return sim.Refuse(http.StatusForbidden, "The org %s is not entitled for API access. Please upgrade your plan.", id)
	}
	return handler(o, r)
}

var (
	uuidForm    = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	versionForm = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(~beta|~experimental)?$`)
)

func checkREST(r *sim.Request, since string, parameters []string) sim.Reply {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badRequest("The query is malformed: %v.", err)
	}
	version := versionForm.FindStringSubmatch(query.Get("version"))
	if version == nil {
		return badRequest("The version parameter is required, as YYYY-MM-DD.")
	}
	if version[1] < since && version[2] == "" {
		return sim.Refuse(http.StatusNotFound, "Not found.")
	}
	for name, values := range query {
		if name != "version" && !slices.Contains(parameters, name) {
			return badRequest("The query parameter %q is unknown.", name)
		}
		if len(values) > 1 && name != "target_id" {
			return badRequest("The query parameter %q may be given only once.", name)
		}
	}
	for _, name := range []string{"org", "target", "project"} {
		if id := r.PathValue(name); id != "" && !uuidForm.MatchString(id) {
			return badRequest("The path parameter %s_id must be a UUID.", name)
		}
	}
	return sim.Reply{}
}

func badRequest(format string, args ...any) sim.Reply {
	return sim.Refuse(http.StatusBadRequest, format, args...)
}

// invalidParameter is v1's third error format, which does not say what was wrong.
func invalidParameter() sim.Reply {
	return sim.Reply{Status: http.StatusBadRequest, Body: sim.Object{
		"ok": false, "code": http.StatusBadRequest, "message": "Invalid parameter format.", "name": "invalidParamData",
	}}
}

func (s *Server) finish(r *sim.Request, reply *sim.Reply) {
	reference := s.NewID()
	reply.Header.Set("Snyk-Request-Id", reference)
	isREST := strings.HasPrefix(r.URL.Path, "/rest/")
	switch {
	case reply.Reason == "":
	case isREST:
		reply.Body = sim.Object{"errors": []sim.Object{{
			"id": reference, "status": strconv.Itoa(reply.Status), "title": http.StatusText(reply.Status), "detail": reply.Reason,
		}}}
	case strings.HasPrefix(r.URL.Path, "/oauth2/"):
		reply.Body = oauthError(reply.Status, "server_error", reply.Reason).Body
	default:
		reply.Header.Set("X-Error-Reference", reference)
		reply.Body = sim.Object{"code": reply.Status, "message": reply.Reason, "error": reply.Reason}
		if s.options.ErrorRefs {
			reply.Body = sim.Object{"code": reply.Status, "message": reply.Reason, "errorRef": reference}
		}
	}
	if document, ok := reply.Body.(sim.Object); ok && isREST {
		document["jsonapi"] = sim.Object{"version": "1.0"}
		reply.Header.Set("Content-Type", jsonAPI)
	}
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
