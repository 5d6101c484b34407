package pagerdutysim

import (
	"maps"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// These do what a person in PagerDuty's web app would. A kind is named by its plural, such as "teams". Besides
// the API's there are "members", open "incidents" with their "service" and "schedule", and schedules of "shifts".

// Add stores an object with an id of its own choice. Fields that it lacks get their defaults.
func (s *Server) Add(many string, fields sim.Object) {
	s.Do(func() {
		made := object{}
		for _, k := range kinds() {
			if k.many == many {
				made = k.fields
			}
		}
		maps.Copy(made, fields)
		s.objects[many] = append(s.objects[many], clone(made))
	})
}

// Get returns a copy of an object as it is stored, or nil.
func (s *Server) Get(many, id string) (found sim.Object) {
	s.Do(func() { found = clone(s.find(many, id)) })
	return found
}

// Set changes fields of an object.
func (s *Server) Set(many, id string, fields sim.Object) {
	s.Do(func() { maps.Copy(s.find(many, id), clone(fields)) })
}

// Remove deletes an object, whatever depends on it.
func (s *Server) Remove(many, id string) {
	s.Do(func() { s.drop(many, func(o object) bool { return o["id"] == id }) })
}
