package pagerdutysim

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

// kind is a collection.
type kind struct {
	path, one, many string
	// fields holds those that can be written, with their defaults. Any other is ignored.
	fields object
	// unique is the field that a search goes by, and that may not repeat.
	unique string
	// check sees an object before it is stored, and the fields that were sent. old is nil for a new one.
	check func(s *Server, r *sim.Request, next, sent, old object) sim.Reply
	// show adds to or takes from a copy of an object.
	show func(s *Server, r *sim.Request, shown object)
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

func children(o object, name string) (items []object) {
	list, _ := o[name].([]any)
	for _, item := range list {
		if inner, ok := item.(object); ok {
			items = append(items, inner)
		}
	}
	return items
}

func (s *Server) find(many string, id any) object {
	if i := slices.IndexFunc(s.objects[many], func(o object) bool { return o["id"] == id }); i >= 0 {
		return s.objects[many][i]
	}
	return nil
}

func (s *Server) lags(id string) bool {
	return s.options.Lags && time.Since(s.born[id]) < 2*time.Second
}

func (s *Server) drop(many string, gone func(object) bool) {
	s.objects[many] = slices.DeleteFunc(s.objects[many], gone)
}

func (s *Server) route(k kind) {
	item := func(handler func(*sim.Request, kind, object) sim.Reply) sim.Handler {
		return func(r *sim.Request) sim.Reply {
			found := s.find(k.many, r.PathValue("id"))
			if found == nil || s.lags(r.PathValue("id")) || text(child(found, "service")["id"]) != r.PathValue("service") {
				return notFound()
			}
			return handler(r, k, found)
		}
	}
	if k.unique != "" {
		s.Handle("GET "+k.path, func(r *sim.Request) sim.Reply { return s.list(r, k) })
	}
	s.Handle("POST "+k.path, func(r *sim.Request) sim.Reply { return s.write(r, k, nil) })
	s.Handle("GET "+k.path+"/{id}", item(s.get))
	s.Handle("PUT "+k.path+"/{id}", item(s.write))
	s.Handle("DELETE "+k.path+"/{id}", item(s.delete))
}

func (s *Server) shown(r *sim.Request, k kind, o object) object {
	shown := clone(o)
	address := "/" + k.many + "/" + text(o["id"])
	shown["summary"], shown["self"], shown["html_url"] = o["name"], "https://api.pagerduty.com"+address, "https://"+Subdomain+".pagerduty.com"+address
	if k.show != nil {
		k.show(s, r, shown)
	}
	return shown
}

func includes(r *sim.Request, part string) bool {
	return slices.Contains(r.URL.Query()["include[]"], part)
}

func (s *Server) get(r *sim.Request, k kind, o object) sim.Reply {
	if s.options.NoStrategies && includes(r, strategies) {
		return sim.Refuse(http.StatusForbidden, "Access Denied")
	}
	return sim.OK(object{k.one: s.shown(r, k, o)})
}

func (s *Server) list(r *sim.Request, k kind) sim.Reply {
	var items []object
	query := r.URL.Query()
	for _, o := range s.objects[k.many] {
		if name := text(o[k.unique]); strings.Contains(strings.ToLower(name), strings.ToLower(query.Get("query"))) && (!query.Has("name") || name == query.Get("name")) {
			shown := s.shown(r, k, o)
			delete(shown, "schedule_layers")
			items = append(items, shown)
		}
	}
	return page(r, k.many, items)
}

// write changes only the fields that are sent.
func (s *Server) write(r *sim.Request, k kind, old object) sim.Reply {
	var body object
	if json.Unmarshal(r.Content, &body) != nil || child(body, k.one) == nil || r.MediaType() != "application/json" {
		return invalid("The body must be JSON with the member %s.", k.one)
	}
	sent, next := child(body, k.one), clone(k.fields)
	maps.Copy(next, clone(old))
	for name, value := range sent {
		if fallback, known := k.fields[name]; known && value == nil {
			next[name] = clone(object{"": fallback})[""]
		} else if known {
			next[name] = value
		}
	}
	if old == nil {
		next["id"], next["created_at"] = s.newID(), r.Now.UTC().Format(time.RFC3339)
	}
	if next["time_zone"] == "UTC" {
		next["time_zone"] = "Etc/UTC"
	}
	if refusal := s.admissible(r, k, next, sent, old); refusal.Refused() {
		return refusal
	}
	reply := sim.OK(object{k.one: s.shown(r, k, next)})
	if old == nil {
		s.objects[k.many], s.born[text(next["id"])], reply.Status = append(s.objects[k.many], clone(next)), r.Now, http.StatusCreated
	} else {
		maps.Copy(old, clone(next))
	}
	return reply
}

func (s *Server) admissible(r *sim.Request, k kind, next, sent, old object) sim.Reply {
	mayRepeat := k.unique == "" || s.options.RepeatedNames && k.one != "service" && k.one != "user"
	switch {
	case text(next["name"]) == "":
		return invalid("Name cannot be empty.")
	case !mayRepeat && slices.ContainsFunc(s.objects[k.many], func(o object) bool {
		return o["id"] != next["id"] && strings.EqualFold(text(o[k.unique]), text(next[k.unique]))
	}):
		return invalid("%s%s has already been taken.", strings.ToUpper(k.unique[:1]), k.unique[1:])
	}
	for id, many := range references(next) {
		if s.find(many, id) == nil && !s.anyID {
			return invalid("%s is not among the account's %s.", id, many)
		}
	}
	if k.check == nil {
		return sim.Reply{}
	}
	return k.check(s, r, next, sent, old)
}

// references finds the objects that a value refers to, other than through a layer that has ended.
func references(value any) map[string]string {
	found := map[string]string{}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			maps.Copy(found, references(item))
		}
	case object:
		kinds := map[any]string{
			"user_reference": "users", "team_reference": "teams", "schedule_reference": "schedules",
			"schedule_v3_reference": "shifts", "escalation_policy_reference": "escalation_policies",
		}
		if many := kinds[text(value["type"])]; many != "" {
			found[text(value["id"])] = many
		} else if !ended(value) {
			maps.Copy(found, references(slices.Collect(maps.Values(value))))
		}
	}
	return found
}

func (s *Server) delete(_ *sim.Request, k kind, o object) sim.Reply {
	id := text(o["id"])
	for _, holder := range kinds() {
		for _, other := range s.objects[holder.many] {
			if references(other)[id] != "" {
				return invalid("The %s can't be deleted while it is being used by the %s %s.", k.one, holder.one, other["name"])
			}
		}
	}
	if slices.ContainsFunc(s.objects["incidents"], func(incident object) bool { return incident["schedule"] == id }) {
		return invalid("Schedule can't be deleted if it's being used by an escalation policy snapshot with open incidents")
	}
	s.drop(k.many, func(other object) bool { return other["id"] == id })
	s.drop("members", func(member object) bool { return member["team"] == id || member["user"] == id })
	for _, many := range []string{"integrations", "incidents"} {
		s.drop(many, func(other object) bool { return child(other, "service")["id"] == id })
	}
	return sim.Reply{Status: http.StatusNoContent}
}

// Inventory describes every object, less its ids, times, keys and ended layers.
func (s *Server) Inventory() (lines []string) {
	s.Do(func() {
		for _, many := range slices.Sorted(maps.Keys(s.objects)) {
			for _, o := range s.objects[many] {
				o = clone(o)
				if layers := children(o, "schedule_layers"); layers != nil {
					o["schedule_layers"] = slices.DeleteFunc(slices.Clone(layers), ended)
				}
				o = clone(o)
				for _, part := range slices.Concat([]object{o}, children(o, "schedule_layers"), children(o, "escalation_rules")) {
					maps.DeleteFunc(part, func(name string, _ any) bool {
						return slices.Contains([]string{"id", "created_at", "start", "integration_key"}, name)
					})
				}
				lines = append(lines, fmt.Sprint("pagerduty ", many, " ", sim.JSON(o)))
			}
		}
	})
	return lines
}
