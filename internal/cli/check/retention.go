package check

import (
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
)

// retainedWithoutNeeds reports a retained resource that needs one which is deleted, as a database needs
// its owner. The stack's deletion then fails, or takes what was to be kept.
func retainedWithoutNeeds(s *template.Stack, resources []evaluated) (findings []Finding) {
	type offer struct{ service, resource, name string }
	deleted, retained := map[offer][]evaluated{}, []evaluated{}
	for _, r := range resources {
		if strings.Count(r.Type.Name(), "::") < 2 {
			continue // Custom::DB belongs to no service.
		}
		if policy, _, _ := s.Policies(r.Resource); strings.HasPrefix(policy, "Retain") {
			retained = append(retained, r)
		} else if name, _ := r.properties.Get("Name"); policy == "Delete" {
			for _, spelling := range []string{name.Text + name.Formula, "${" + r.Name + "." + r.Type.Resource() + "Name}"} {
				key := offer{r.Type.Service(), r.Type.Resource(), spelling}
				deleted[key] = append(deleted[key], r)
			}
		}
	}
	for _, r := range retained {
		for _, need := range engine.DefinitionOf(r.Type).Needs {
			v, _ := r.properties.Get(need.Property)
			for _, other := range deleted[offer{r.Type.Service(), need.Resource, v.Text + v.Formula}] {
				if _, excused := other.properties.Get(need.Unless); excused || v.Text+v.Formula == "" || !samePlace(r, other) {
					continue
				}
				advice := "retain " + other.Name + " too"
				if need.Unless != "" {
					advice += ", or give it " + need.Unless
				}
				findings = append(findings, Finding{
					File: r.File, Line: v.Line, Resource: r.Name, Path: need.Property, Severity: Warning, Rule: RuleRetained,
					Message: fmt.Sprintf("%s is deleted with the stack while %s is retained, so the deletion will fail or take both; %s", other.Name, r.Name, advice),
				})
			}
		}
	}
	return findings
}
