package gremlinsim

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// Add stores a scenario in the first team, as a person in Gremlin's console would, and returns its id.
func (s *Server) Add(c Scenario) string {
	s.Do(func() {
		c.ID, c.team, c.created = s.NewID(), TeamID, time.Now()
		s.scenarios = append(s.scenarios, &c)
	})
	return c.ID
}

// Edit changes a scenario that exists. The function must not call the simulator.
func (s *Server) Edit(id string, edit func(*Scenario)) {
	s.Do(func() { edit(s.find(id)) })
}

// Scenarios returns every scenario, oldest first. Change them only through Edit.
func (s *Server) Scenarios() (scenarios []Scenario) {
	s.Do(func() {
		for _, c := range s.scenarios {
			scenarios = append(scenarios, *c)
		}
	})
	return scenarios
}

// Inventory describes every scenario, a line each, sorted. It shows no id or time,
// so equal states give equal lines, and of a header's value only a digest.
func (s *Server) Inventory() (lines []string) {
	s.Do(func() {
		for _, c := range s.scenarios {
			lines = append(lines, c.describe())
		}
	})
	slices.Sort(lines)
	return lines
}

func (c *Scenario) describe() string {
	steps := slices.Clone(c.Steps)
	for i, step := range steps {
		if step.Endpoint != nil {
			endpoint := *step.Endpoint
			endpoint.Headers = map[string]string{}
			for name, value := range step.Endpoint.Headers {
				endpoint.Headers[name] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(value)))
			}
			steps[i].Endpoint = &endpoint
		}
	}
	return fmt.Sprintf("gremlin scenario %s %q description=%q hypothesis=%q pass=%s archived=%t runs=%d observers=%d steps=%s",
		c.team, c.Name, c.Description, c.Hypothesis,
		c.PassCriteria, c.Archived, c.Runs, len(c.Observers), sim.JSON(steps))
}
