// Package check finds what is wrong with the Outboard resources of a template, without credentials
// or a network. It knows no type: the rules work from schemas.
package check

import (
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
)

// Report is the outcome of checking one template.
type Report struct {
	File string `json:"file"`
	// Checked counts Outboard's resources, and Skipped the others.
	Checked  int       `json:"checked"`
	Skipped  int       `json:"skipped"`
	Findings []Finding `json:"findings"`
}

// Checker checks templates against a catalogue.
type Checker struct {
	Catalog engine.Catalog
	// Parameters go to each template that declares them. The others take their defaults.
	Parameters map[string]string

	used map[string]bool
}

// Unused lists the Parameters that no template so far has declared.
func (c *Checker) Unused() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Parameters)), func(name string) bool { return c.used[name] })
}

func (c *Checker) parametersOf(t *template.Template) map[string]string {
	if c.used == nil {
		c.used = map[string]bool{}
	}
	own := map[string]string{}
	for name, value := range c.Parameters {
		if t.Takes(name) {
			own[name], c.used[name] = value, true
		}
	}
	return own
}

// Template checks a template's text, including the resources and sides of Fn::If that other values
// of its parameters would bring in.
func (c *Checker) Template(name string, data []byte) Report {
	t, err := template.Parse(name, data, c.Catalog)
	report := Report{File: name, Findings: invalid(err)}
	if t == nil {
		return report
	}
	bound, err := t.Bind(template.Inputs{Parameters: c.parametersOf(t), Partial: true})
	report.Findings = slices.Concat(report.Findings, invalid(err), Stack(bound), findingsOf(t.Macros, Warning, RuleUnchecked))

	report.Findings = append([]Finding{}, tidy(append(report.Findings, otherwise(bound)...))...)
	for _, r := range t.Declared() {
		if r.Type == nil {
			report.Skipped++
		} else {
			report.Checked++
		}
	}
	return report
}

// otherwise checks what conditions could bring in besides the bound stack, whatever the parameters are.
func otherwise(bound *template.Stack) []Finding {
	unbound, err := bound.Unbound()
	findings, budget := invalid(err), variantBudget
	for _, r := range unbound.Resources() {
		if r.Type == nil || !r.Conditional() {
			continue
		}
		properties, faults := evaluate(unbound, r)
		findings = append(findings, faults...)
		if !slices.Contains(bound.Resources(), r) {
			findings = append(findings, inspect(r, properties)...)
		}
		findings = append(findings, inspectVariants(r, properties, &budget)...)
	}
	return findings
}

// Stack checks the resources of a stack as they would be deployed.
func Stack(s *template.Stack) []Finding {
	findings := findingsOf(s.Doubts, Warning, RuleUnchecked)
	var certain []evaluated
	for _, r := range s.Resources() {
		if r.Type == nil {
			continue
		}
		properties, faults := evaluate(s, r)
		findings = append(append(findings, faults...), inspect(r, properties)...)
		if s.Certain(r) && properties.Kind == template.Map {
			certain = append(certain, evaluated{r, properties})
		}
	}
	outputs, err := s.Outputs()
	for _, output := range outputs {
		if written := output.Value.Respelt; written != nil && written.Kind == document.Number && !output.Value.Secret {
			changed := written.Errorf("CloudFormation reads the unquoted %s as a number and outputs %s; write %q", written.Text, written.Sent(), written.Text)
			findings = append(findings, findingsOf(document.Errors{changed}, Warning, RuleUnquoted)...)
		}
	}
	return tidy(slices.Concat(findings, sameObjects(certain), missingDependencies(s, certain), retainedWithoutNeeds(s, certain), invalid(err)))
}

func invalid(err error) []Finding {
	return findingsOf(document.ErrorsOf(err), Error, RuleTemplate)
}

// evaluate returns a resource's properties, and the faults in them and in its policies.
func evaluate(s *template.Stack, r *template.Resource) (template.Value, []Finding) {
	properties, err := s.Properties(r)
	_, _, policyErr := s.Policies(r)
	return properties, append(invalid(err), invalid(policyErr)...)
}
