package opsgeniesim

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

func (s *Server) routeOpsgenie() {
	for pattern, handler := range map[string]sim.Handler{
		"GET /v2/account": func(*sim.Request) sim.Reply { return data(object{"name": "acme"}) },

		"GET /v2/users": s.listUsers, "POST /v2/users": s.createUser,
		"GET /v2/users/{id}":        s.on("users", func(_ *sim.Request, user object) sim.Reply { return data(user) }),
		"PATCH /v2/users/{id}":      s.on("users", s.patchUser),
		"DELETE /v2/users/{id}":     s.on("users", s.deleteUser),
		"GET /v2/users/{id}/{kind}": s.on("users", s.listHolders),

		"GET /v2/teams": s.listTeams, "POST /v2/teams": s.createTeam,
		"GET /v2/teams/{id}":                     s.on("teams", s.getTeam),
		"PATCH /v2/teams/{id}":                   s.on("teams", s.patchTeam),
		"DELETE /v2/teams/{id}":                  s.on("teams", s.deleter("teams")),
		"DELETE /v2/teams/{id}/members/{member}": s.on("teams", s.deleteMember),

		"GET /v2/integrations": s.listIntegrations, "POST /v2/integrations": s.createIntegration,
		"GET /v2/integrations/{id}":          s.on("integrations", s.getIntegration),
		"PUT /v2/integrations/{id}":          s.on("integrations", s.putIntegration),
		"DELETE /v2/integrations/{id}":       s.on("integrations", s.deleter("integrations")),
		"POST /v2/integrations/{id}/enable":  s.on("integrations", enabler(true)),
		"POST /v2/integrations/{id}/disable": s.on("integrations", enabler(false)),
	} {
		s.Handle(pattern, handler)
	}
}

func data(value any) sim.Reply { return sim.OK(object{"data": value, "expandable": []string{}}) }

func created(brief object) sim.Reply {
	return sim.Reply{Status: http.StatusCreated, Body: object{"result": "Created", "data": brief}}
}

func (s *Server) deleter(many string) func(*sim.Request, object) sim.Reply {
	return func(_ *sim.Request, o object) sim.Reply {
		s.drop(many, o["id"])
		return sim.OK(object{"result": "Deleted"})
	}
}

// listUsers gives at most three, to catch a client that stops at the first page.
func (s *Server) listUsers(r *sim.Request) sim.Reply {
	all := s.objects["users"]
	offset, _ := strconv.Atoi(r.URL.Query().Get("offset")) // absent is zero
	start, page := min(max(offset, 0), len(all)), []object{}
	for _, user := range all[start:min(start+3, len(all))] {
		brief := object{"blocked": false, "verified": true}
		take(brief, user, "id", "username", "fullName", "role", "timeZone", "locale")
		page = append(page, brief)
	}
	return sim.OK(object{"data": page, "totalCount": len(all)})
}

func (s *Server) createUser(r *sim.Request) sim.Reply {
	body := bodyOf(r)
	if refusal := s.checkName("users", "username", body["username"], nil); refusal.Refused() {
		return refusal
	}
	user := object{"username": body["username"], "timeZone": "America/Sao_Paulo", "locale": "en_US", "tags": []any{}, "details": object{}}
	if refusal := s.patchUser(r, user); refusal.Refused() {
		return refusal
	}
	return created(object{"id": s.store(r, "users", user), "name": user["username"]})
}

func (s *Server) patchUser(r *sim.Request, user object) sim.Reply {
	next := clone(user)
	take(next, bodyOf(r), "fullName", "role", "timeZone", "locale", "tags", "details")
	role := text(child(next, "role")["name"])
	if role == "" || next["fullName"] == nil {
		return sim.Refuse(http.StatusUnprocessableEntity, "A user needs a full name and a role.")
	}
	role = strings.ToUpper(role[:1]) + role[1:]
	next["role"] = object{"id": role, "name": role}
	maps.Copy(user, next)
	return sim.OK(object{"result": "Updated"})
}

func memberID(member object) string { return text(child(member, "user")["id"]) }

func hasMember(team object, id any) bool {
	return slices.ContainsFunc(children(team, "members"), func(member object) bool { return memberID(member) == id })
}

func (s *Server) teamsOf(user object) []object {
	teams := []object{}
	for _, team := range s.objects["teams"] {
		if hasMember(team, user["id"]) {
			teams = append(teams, object{"id": team["id"], "name": team["name"]})
		}
	}
	return teams
}

func (s *Server) listHolders(r *sim.Request, user object) sim.Reply {
	if r.PathValue("kind") == "teams" {
		return data(s.teamsOf(user))
	}
	return data([]object{})
}

func (s *Server) deleteUser(r *sim.Request, user object) sim.Reply {
	if len(s.teamsOf(user)) > 0 {
		return sim.Refuse(http.StatusPreconditionRequired, "User cannot be deleted while it is referenced")
	}
	return s.deleter("users")(r, user)
}

func (s *Server) listTeams(*sim.Request) sim.Reply {
	teams := []object{}
	for _, team := range s.objects["teams"] {
		teams = append(teams, object{"id": team["id"], "name": team["name"], "description": text(team["description"])})
	}
	return data(teams)
}

func (s *Server) getTeam(_ *sim.Request, team object) sim.Reply {
	shown, members := object{"id": team["id"], "name": team["name"], "description": text(team["description"])}, children(team, "members")
	for _, member := range members {
		member["user"] = object{"id": memberID(member), "username": text(s.find("users", memberID(member))["username"])}
	}
	if len(members) > 0 {
		shown["members"] = members
	}
	return data(shown)
}

func (s *Server) createTeam(r *sim.Request) sim.Reply {
	team := object{"description": "", "members": []object{}}
	if refusal := s.patchTeam(r, team); refusal.Refused() {
		return refusal
	}
	return created(object{"id": s.store(r, "teams", team), "name": team["name"]})
}

func setMembers(team object, members []object) {
	slices.SortStableFunc(members, func(a, b object) int { return strings.Compare(memberID(a), memberID(b)) })
	team["members"] = slices.CompactFunc(members, func(a, b object) bool { return memberID(a) == memberID(b) })
}

// patchTeam takes an empty list of members for none given.
func (s *Server) patchTeam(r *sim.Request, team object) sim.Reply {
	body, next := bodyOf(r), clone(team)
	take(next, body, "name", "description")
	if refusal := s.checkName("teams", "name", next["name"], team["id"]); refusal.Refused() {
		return refusal
	}
	members := children(body, "members")
	if len(members) == 0 || s.options.PatchOnlyAdds {
		members = append(members, children(team, "members")...)
	}
	setMembers(next, members)
	maps.Copy(team, next)
	return sim.OK(object{"result": "Updated"})
}

func (s *Server) deleteMember(r *sim.Request, team object) sim.Reply {
	if !hasMember(team, r.PathValue("member")) {
		return sim.Refuse(http.StatusNotFound, "No member exists with id [%s]", r.PathValue("member"))
	}
	setMembers(team, slices.DeleteFunc(children(team, "members"), func(member object) bool { return memberID(member) == r.PathValue("member") }))
	return sim.OK(object{"result": "Removed"})
}

var accessFlags = []string{"allowReadAccess", "allowWriteAccess", "allowDeleteAccess", "allowConfigurationAccess", "suppressNotifications"}

// settingsIn gives what a body leaves out a default that is of no use to anyone.
func settingsIn(body object) object {
	settings := object{"tags": []any{}}
	for _, flag := range accessFlags {
		settings[flag] = false
	}
	take(settings, body, append([]string{"name", "tags"}, accessFlags...)...)
	responders := children(body, "responders")
	slices.SortFunc(responders, func(a, b object) int { return strings.Compare(text(a["id"]), text(b["id"])) })
	settings["responders"] = responders
	return settings
}

func brief(integration object) object {
	shown := object{}
	take(shown, integration, "id", "name", "type", "enabled", "teamId")
	return shown
}

func (s *Server) listIntegrations(*sim.Request) sim.Reply {
	all := []object{}
	for _, integration := range s.objects["integrations"] {
		all = append(all, brief(integration))
	}
	return data(all)
}

// addIntegration returns the one reply that has the key.
func (s *Server) addIntegration(r *sim.Request, body, settings object, team any) (object, sim.Reply) {
	if refusal := s.checkName("integrations", "name", body["name"], nil); refusal.Refused() {
		return nil, refusal
	} else if text(body["type"]) == "" || team != nil && s.find("teams", text(team)) == nil {
		return nil, sim.Refuse(http.StatusUnprocessableEntity, "An integration needs a type, and its team must exist.")
	}
	settings["name"], settings["type"], settings["enabled"], settings["teamId"], settings["apiKey"] = body["name"], body["type"], body["enabled"] == true, team, rand.Text()
	s.store(r, "integrations", settings)
	reply := brief(settings)
	reply["apiKey"] = settings["apiKey"]
	return reply, sim.Reply{}
}

func (s *Server) createIntegration(r *sim.Request) sim.Reply {
	body := bodyOf(r)
	reply, refusal := s.addIntegration(r, body, settingsIn(body), child(body, "ownerTeam")["id"])
	if refusal.Refused() {
		return refusal
	}
	return created(reply)
}

func (s *Server) getIntegration(_ *sim.Request, integration object) sim.Reply {
	shown := clone(integration)
	delete(shown, "apiKey")
	delete(shown, "teamId")
	if team := integration["teamId"]; team != nil {
		shown["ownerTeam"] = object{"id": team, "name": text(s.find("teams", text(team))["name"])}
		shown["responders"] = append(children(shown, "responders"), object{"type": "team", "id": team})
	}
	shown["isGlobal"], shown["_readOnly"] = integration["teamId"] == nil, []string{"isGlobal", "id"}
	return data(shown)
}

// putIntegration replaces all but the type and the team.
func (s *Server) putIntegration(r *sim.Request, integration object) sim.Reply {
	body := bodyOf(r)
	if body["type"] != integration["type"] || body["isGlobal"] != nil {
		return sim.Refuse(http.StatusUnprocessableEntity, "The type must be given, and read-only fields must not.")
	} else if refusal := s.checkName("integrations", "name", body["name"], integration["id"]); refusal.Refused() {
		return refusal
	}
	if maps.Copy(integration, settingsIn(body)); !s.options.PutIgnoresEnabled {
		integration["enabled"] = body["enabled"] == true
	}
	return data(brief(integration))
}

func enabler(enabled bool) func(*sim.Request, object) sim.Reply {
	return func(_ *sim.Request, integration object) sim.Reply {
		integration["enabled"] = enabled
		return created(brief(integration))
	}
}
