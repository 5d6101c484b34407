package pagerdutysim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

func membership(r *sim.Request) string { return r.PathValue("team") + " " + r.PathValue("user") }

func (s *Server) listMembers(r *sim.Request) sim.Reply {
	if s.find("teams", r.PathValue("team")) == nil && !s.anyID {
		return notFound()
	}
	var members []object
	for _, member := range s.objects["members"] {
		if member["team"] == r.PathValue("team") && !s.lags(text(member["id"])) {
			members = append(members, object{"user": object{"id": member["user"], "type": "user_reference"}, "role": member["role"]})
		}
	}
	return page(r, "members", members)
}

func (s *Server) putMember(r *sim.Request) sim.Reply {
	var body struct{ Role string }
	user := s.find("users", r.PathValue("user"))
	switch {
	case (user == nil || s.find("teams", r.PathValue("team")) == nil) && !s.anyID:
		return notFound()
	case len(r.Content) > 0 && json.Unmarshal(r.Content, &body) != nil, !slices.Contains([]string{"", "observer", "responder", "manager"}, body.Role):
		return invalid("Role is not included in the list.")
	case user["role"] == "read_only_user":
		return invalid("A stakeholder cannot be added to a team.")
	}
	member := s.find("members", membership(r))
	if member == nil {
		member = object{"id": membership(r), "team": r.PathValue("team"), "user": r.PathValue("user")}
		s.objects["members"], s.born[membership(r)] = append(s.objects["members"], member), r.Now
	}
	member["role"] = cmp.Or(body.Role, "manager")
	return sim.Reply{Status: http.StatusNoContent}
}

func (s *Server) deleteMember(r *sim.Request) sim.Reply {
	if s.find("members", membership(r)) == nil {
		return notFound()
	}
	for _, policy := range s.objects["escalation_policies"] {
		if used := references(policy); used[r.PathValue("team")] != "" && used[r.PathValue("user")] != "" {
			return invalid("User cannot be removed as they belong to the escalation policy %s on this team.", policy["name"])
		}
	}
	s.drop("members", func(member object) bool { return member["id"] == membership(r) })
	return sim.Reply{Status: http.StatusNoContent}
}

// listIncidents has only open ones. Without date_range, PagerDuty would show the last month's alone, and these are older.
func (s *Server) listIncidents(r *sim.Request) sim.Reply {
	var incidents []object
	for _, incident := range s.objects["incidents"] {
		if services := r.URL.Query()["service_ids[]"]; r.URL.Query().Get("date_range") == "all" && (services == nil || slices.Contains(services, text(child(incident, "service")["id"]))) {
			incidents = append(incidents, object{"id": incident["id"], "type": "incident", "status": "triggered", "service": incident["service"]})
		}
	}
	return page(r, "incidents", incidents)
}
