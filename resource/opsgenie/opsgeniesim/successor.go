package opsgeniesim

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// AccountID returns the Atlassian account that an Opsgenie user becomes.
func AccountID(userID string) string { return "712020:" + userID }

// Migrate turns Opsgenie off. Teams and integrations keep their ids, members get new ones, and users and responders go.
func (s *Server) Migrate() {
	s.Do(func() {
		s.migrated = true
		delete(s.objects, "users")
		for _, team := range s.objects["teams"] {
			members := children(team, "members")
			for i, member := range members {
				members[i] = object{"user": object{"id": AccountID(memberID(member))}}
			}
			team["members"] = members
		}
		for _, integration := range s.objects["integrations"] {
			integration["responders"] = []object{}
		}
	})
}

func (s *Server) routeSuccessor() {
	const teams = " /gateway/api/public/teams/v1/org/" + OrgID + "/teams"
	s.Handle("GET"+teams, s.listPlatformTeams)
	s.Handle("POST"+teams, s.createPlatformTeam)
	s.Handle("GET"+teams+"/{id}", s.on("teams", func(r *sim.Request, team object) sim.Reply {
		if r.URL.Query().Get("siteId") != CloudID {
			return sim.Refuse(http.StatusNotFound, "TEAM_NOT_FOUND")
		}
		return sim.OK(platformTeam(team))
	}))
	s.Handle("PATCH"+teams+"/{id}", s.on("teams", patchPlatformTeam))
	s.Handle("DELETE"+teams+"/{id}", s.on("teams", s.silentDeleter("teams")))
	s.Handle("POST"+teams+"/{id}/members", s.on("teams", listAccounts))
	s.Handle("POST"+teams+"/{id}/members/{verb}", s.on("teams", changeAccounts))

	for _, base := range []string{" /jsm/ops/api/" + CloudID + "/v1", " /compass/cloud/" + CloudID + "/ops/v1"} {
		s.Handle("GET"+base+"/teams", s.listEnabled)
		s.Handle("POST"+base+"/teams/{id}/enable-ops", s.on("teams", s.enableOps))
		s.Handle("GET"+base+"/teams/{id}/requests/{request}", s.on("teams", func(r *sim.Request, team object) sim.Reply {
			return sim.OK(object{"status": map[bool]string{true: "successful", false: "in-progress"}[s.isEnabled(r, team)]})
		}))
		s.Handle("GET"+base+"/integrations", s.listOperations)
		s.Handle("POST"+base+"/integrations", s.createOperations)
		s.Handle("GET"+base+"/integrations/{id}", s.on("integrations", getOperations))
		s.Handle("PATCH"+base+"/integrations/{id}", s.on("integrations", s.patchOperations))
		s.Handle("DELETE"+base+"/integrations/{id}", s.on("integrations", s.silentDeleter("integrations")))
	}
}

func (s *Server) silentDeleter(many string) func(*sim.Request, object) sim.Reply {
	return func(_ *sim.Request, o object) sim.Reply {
		s.drop(many, o["id"])
		return sim.Reply{Status: http.StatusNoContent}
	}
}

// pageAt gives two items from a position, and the next position or "".
func pageAt(items []object, position string) (page []object, next string) {
	start, _ := strconv.Atoi(position) // absent is zero
	start = min(max(start, 0), len(items))
	if start+2 < len(items) {
		next = strconv.Itoa(start + 2)
	}
	return append([]object{}, items[start:min(start+2, len(items))]...), next
}

func platformTeam(team object) object {
	return object{"teamId": team["id"], "displayName": team["name"], "description": text(team["description"]), "teamType": "MEMBER_INVITE"}
}

func (s *Server) listPlatformTeams(r *sim.Request) sim.Reply {
	page, next := pageAt(s.objects["teams"], r.URL.Query().Get("cursor"))
	for i := range page {
		page[i] = platformTeam(page[i])
	}
	return sim.OK(object{"entities": page, "cursor": map[bool]any{true: next}[next != ""]})
}

// createPlatformTeam lets names repeat.
func (s *Server) createPlatformTeam(r *sim.Request) sim.Reply {
	body := bodyOf(r)
	if text(body["displayName"]) == "" || body["teamType"] == nil || body["siteId"] != CloudID {
		return sim.Refuse(http.StatusBadRequest, "A team needs a displayName, a teamType and a siteId.")
	}
	team := object{"name": body["displayName"], "description": text(body["description"]), "members": []object{{"user": object{"id": Creator}}}}
	s.enabling[s.store(r, "teams", team)] = time.Time{}
	return sim.Reply{Status: http.StatusCreated, Body: platformTeam(team)}
}

func patchPlatformTeam(r *sim.Request, team object) sim.Reply {
	body := bodyOf(r)
	take(team, object{"name": body["displayName"], "description": body["description"]}, "name", "description")
	return sim.OK(platformTeam(team))
}

func listAccounts(r *sim.Request, team object) sim.Reply {
	page, next := pageAt(children(team, "members"), text(bodyOf(r)["after"]))
	for i := range page {
		page[i] = object{"accountId": memberID(page[i])}
	}
	return sim.OK(object{"results": page, "pageInfo": object{"hasNextPage": next != "", "endCursor": next}})
}

// changeAccounts succeeds even for accounts that do not exist, and lists those.
func changeAccounts(r *sim.Request, team object) sim.Reply {
	members, refused := children(team, "members"), []object{}
	for _, account := range children(bodyOf(r), "members") {
		id := text(account["accountId"])
		members = slices.DeleteFunc(members, func(member object) bool { return memberID(member) == id })
		if !strings.HasPrefix(id, AccountID("")) {
			refused = append(refused, object{"accountId": id, "code": "INVALID_ACCOUNT", "message": "The account does not exist."})
		} else if r.PathValue("verb") == "add" {
			members = append(members, object{"user": object{"id": id}})
		}
	}
	setMembers(team, members)
	return sim.OK(object{"errors": refused})
}

func (s *Server) isEnabled(r *sim.Request, team object) bool {
	end, isNew := s.enabling[text(team["id"])]
	return !isNew || !end.IsZero() && !r.Now.Before(end)
}

func (s *Server) listEnabled(r *sim.Request) sim.Reply {
	teams := []object{}
	for _, team := range s.objects["teams"] {
		if s.isEnabled(r, team) {
			teams = append(teams, object{"teamId": team["id"], "teamName": team["name"]})
		}
	}
	return sim.OK(object{"platformTeams": teams})
}

// enableOps learns of a new team after three seconds, and works on one at a time for five.
func (s *Server) enableOps(r *sim.Request, team object) sim.Reply {
	admins, _ := bodyOf(r)["adminAccountIds"].([]any)
	switch {
	case s.isEnabled(r, team):
		return sim.Refuse(http.StatusConflict, "Team already exists")
	case r.Now.Sub(s.born[text(team["id"])]) < 3*time.Second:
		return sim.Refuse(http.StatusNotFound, "Team not found")
	case len(admins) == 0:
		return sim.Refuse(http.StatusUnprocessableEntity, "A team needs an admin.")
	}
	for _, end := range s.enabling {
		if r.Now.Before(end) {
			return sim.Refuse(http.StatusBadRequest, "A request is already being processed")
		}
	}
	s.enabling[text(team["id"])] = r.Now.Add(5 * time.Second)
	return sim.Reply{Status: http.StatusAccepted, Body: object{"requestId": s.NewID()}}
}

func (s *Server) listOperations(r *sim.Request) sim.Reply {
	page, next := pageAt(s.objects["integrations"], r.URL.Query().Get("offset"))
	for i := range page {
		page[i] = brief(page[i])
	}
	links := object{}
	if next != "" {
		links["next"] = "/v1/integrations?size=2&offset=" + next
	}
	return sim.OK(object{"values": page, "links": links})
}

func (s *Server) createOperations(r *sim.Request) sim.Reply {
	body := bodyOf(r)
	reply, refusal := s.addIntegration(r, body, settingsIn(child(body, "typeSpecificProperties")), body["teamId"])
	if refusal.Refused() {
		return refusal
	}
	return sim.Reply{Status: http.StatusCreated, Body: reply}
}

func getOperations(_ *sim.Request, integration object) sim.Reply {
	shown, flags := brief(integration), object{}
	take(flags, integration, accessFlags...)
	shown["typeSpecificProperties"] = flags
	return sim.OK(shown)
}

func (s *Server) patchOperations(r *sim.Request, integration object) sim.Reply {
	body := bodyOf(r)
	if refusal := s.checkName("integrations", "name", body["name"], integration["id"]); body["name"] != nil && refusal.Refused() {
		return refusal
	}
	take(integration, body, "name", "enabled")
	take(integration, child(body, "typeSpecificProperties"), accessFlags...)
	return getOperations(r, integration)
}
