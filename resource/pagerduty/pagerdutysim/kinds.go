package pagerdutysim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

const strategies = "escalation_rule_assignment_strategies"

func kinds() []kind {
	collection := func(many, one, unique string, fields object) kind {
		fields["type"], fields["name"], fields["description"] = one, nil, nil
		return kind{path: "/" + many, one: one, many: many, unique: unique, fields: fields}
	}
	teams := collection("teams", "team", "name", object{"default_role": "manager"})
	users := collection("users", "user", "email", object{"email": nil, "time_zone": "Africa/Nairobi", "color": "green", "role": "user", "job_title": nil, "license": nil})
	users.check, users.show = (*Server).checkUser, (*Server).showUser
	policies := collection("escalation_policies", "escalation_policy", "name", object{
		"num_loops": 0, "on_call_handoff_notifications": "if_has_services", "teams": []any{}, "escalation_rules": []any{},
	})
	policies.check, policies.show = (*Server).checkPolicy, (*Server).showPolicy
	schedules := collection("schedules", "schedule", "name", object{"time_zone": nil, "teams": []any{}, "schedule_layers": []any{}})
	schedules.check, schedules.show = (*Server).checkSchedule, (*Server).showSchedule
	services := collection("services", "service", "name", object{
		"status": "active", "escalation_policy": nil, "auto_resolve_timeout": nil, "acknowledgement_timeout": nil, "support_hours": nil, "scheduled_actions": []any{},
		"incident_urgency_rule": object{"type": "constant", "urgency": "high"}, "alert_grouping_parameters": object{"type": nil, "config": nil},
		"auto_pause_notifications_parameters": object{"enabled": false},
	})
	services.check, services.show = (*Server).checkService, (*Server).showService
	return []kind{teams, users, policies, schedules, services, integrations()}
}

func (s *Server) checkUser(r *sim.Request, next, _, old object) sim.Reply {
	switch {
	case !strings.Contains(text(next["email"]), "@"):
		return invalid("Email is invalid.")
	case old == nil && r.Header.Get("From") == "":
		return invalid("You must specify a user's email address in the \"From\" header to perform this action")
	case old == nil && s.options.LocksUsers:
		s.options.LocksUsers = false
		return invalid("Account could not be locked")
	}
	return sim.Reply{}
}

func (s *Server) showUser(_ *sim.Request, shown object) {
	delete(shown, "license")
	if email := text(shown["email"]); s.options.CapitalisesEmails {
		shown["email"] = strings.ToUpper(email[:1]) + email[1:]
	}
}

func (s *Server) checkPolicy(_ *sim.Request, next, _, old object) sim.Reply {
	rules := children(next, "escalation_rules")
	if len(rules) == 0 || len(children(next, "teams")) > 1 {
		return invalid("A policy needs a rule, and can have one team at most.")
	}
	for _, rule := range rules {
		const strategy = "escalation_rule_assignment_strategy"
		targets := children(rule, "targets")
		if len(targets) == 0 {
			return invalid("Escalation rules must have at least one target.")
		} else if rule[strategy] != nil && s.options.NoStrategies {
			return sim.Refuse(http.StatusPaymentRequired, "Required abilities are unavailable")
		}
		for _, target := range targets {
			target["type"] = strings.TrimSuffix(text(target["type"]), "_reference") + "_reference"
		}
		slices.SortFunc(targets, func(a, b object) int { return strings.Compare(text(b["id"]), text(a["id"])) }) // in an order of its own
		rule["targets"] = targets
		for _, was := range children(old, "escalation_rules") {
			if was["id"] == rule["id"] && rule[strategy] == nil && was[strategy] != nil {
				rule[strategy] = was[strategy]
			}
		}
		if child(rule, strategy)["type"] == "assign_to_everyone" {
			delete(rule, strategy)
		}
		rule["id"] = cmp.Or(text(rule["id"]), s.newID())
	}
	return sim.Reply{}
}

func (s *Server) showPolicy(r *sim.Request, shown object) {
	for _, rule := range children(shown, "escalation_rules") {
		const strategy = "escalation_rule_assignment_strategy"
		if !includes(r, strategies) {
			delete(rule, strategy)
		} else if rule[strategy] == nil {
			rule[strategy] = object{"type": "assign_to_everyone"}
		}
	}
}

func moment(value any) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text(value)) // zero for none
	return parsed
}

func ended(layer object) bool { return layer["end"] != nil && !moment(layer["end"]).After(time.Now()) }

func (s *Server) checkSchedule(r *sim.Request, next, sent, old object) sim.Reply {
	if text(next["time_zone"]) == "" || len(children(next, "schedule_layers")) == 0 {
		return invalid("A schedule needs a time zone and a layer.")
	}
	if sent["schedule_layers"] == nil {
		return sim.Reply{}
	}
	layers, kept := children(sent, "schedule_layers"), children(old, "schedule_layers")
	for i, layer := range layers {
		if moment(layer["start"]).IsZero() || moment(layer["rotation_virtual_start"]).IsZero() || len(children(layer, "users")) == 0 {
			return invalid("A layer needs a start, a virtual start and a user.")
		}
		if j := slices.IndexFunc(kept, func(was object) bool { return was["id"] == layer["id"] }); j >= 0 {
			if _, given := layer["end"]; !given {
				layer["end"] = kept[j]["end"]
			}
			kept = slices.Delete(kept, j, j+1)
		} else {
			layer["id"] = s.newID()
		}
		if moment(layer["start"]).Before(r.Now) {
			layer["start"] = r.Now.UTC().Format(time.RFC3339)
		}
		for _, name := range []string{"start", "end", "rotation_virtual_start"} {
			if layer[name] != nil {
				layer[name] = moment(layer[name]).UTC().Format(time.RFC3339)
			}
		}
		if layer["end"] == nil {
			layer["end"] = nil // shown as null
		}
		layer["name"], layer["restrictions"] = cmp.Or(text(layer["name"]), "Schedule Layer "+sim.JSON(i+1)), append([]object{}, children(layer, "restrictions")...)
	}
	next["schedule_layers"] = append(kept, layers...) // A layer that is left out stays.
	return sim.Reply{}
}

func (s *Server) showSchedule(_ *sim.Request, shown object) {
	zone := time.FixedZone("", -5*60*60) // Any offset tests a client as well as the right one.
	if shown["time_zone"] == "Etc/UTC" {
		zone = time.UTC
	}
	layers := children(shown, "schedule_layers")
	for _, layer := range layers {
		for _, name := range []string{"start", "end", "rotation_virtual_start"} {
			if layer[name] != nil {
				layer[name] = moment(layer[name]).In(zone).Format(time.RFC3339)
			}
		}
	}
	if !s.options.LayersInOrder {
		slices.Reverse(layers)
	}
	shown["schedule_layers"], shown["http_cal_url"] = layers, "https://"+Subdomain+".pagerduty.com/private/calendar-secret/feed/"+text(shown["id"])
}

func (s *Server) getShifts(r *sim.Request) sim.Reply {
	if found := s.find("shifts", r.PathValue("id")); found != nil {
		return sim.OK(object{"schedule": found})
	}
	return notFound()
}

func (s *Server) checkService(_ *sim.Request, next, sent, old object) sim.Reply {
	byHours := child(next, "incident_urgency_rule")["type"] == "use_support_hours"
	switch {
	case next["escalation_policy"] == nil:
		return invalid("Escalation policy must be given.")
	case old == nil && next["status"] != "active":
		return invalid("A service can only be created active.")
	case sent["incident_urgency_rule"] != nil && byHours && (sent["scheduled_actions"] == nil || sent["support_hours"] == nil):
		return invalid("Support hours and scheduled actions must be given with this urgency rule.")
	case !byHours && sent["scheduled_actions"] != nil:
		return invalid("Scheduled actions are only allowed with support hours.")
	}
	return sim.Reply{}
}

func (s *Server) showService(r *sim.Request, shown object) {
	if !includes(r, "auto_pause_notifications_parameters") {
		delete(shown, "auto_pause_notifications_parameters")
	}
	own := func(o object) bool { return child(o, "service")["id"] == shown["id"] }
	if shown["status"] == "active" && slices.ContainsFunc(s.objects["incidents"], own) {
		shown["status"] = "critical"
	}
	listed := []object{}
	for _, integration := range s.objects["integrations"] {
		if own(integration) && includes(r, "integrations") {
			listed = append(listed, s.shown(r, integrations(), integration))
		} else if own(integration) {
			listed = append(listed, object{"id": integration["id"], "type": text(integration["type"]) + "_reference", "summary": integration["name"]})
		}
	}
	shown["integrations"] = listed
}
