// Package check finds what is wrong with the Outboard resources of a template, without credentials
// or a network. It knows no type: the rules work from schemas.
package check

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/document"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/template"
)

// Report is the outcome of checking one template.
type Report struct {
	File string `json:"file"`
	// Checked counts Outboard's resources, and Skipped the others.
	Checked  int       `json:"checked"`
	Skipped  int       `json:"skipped"`
	Findings []Finding `json:"findings"`
}

// Template checks a template's text. Parameters that are not given take their defaults. Resources
// and sides of Fn::If that other values would bring in are checked too.
func Template(name string, data []byte, catalog engine.Catalog, parameters map[string]string) Report {
	t, err := template.Parse(name, data, catalog)
	report := Report{File: name, Findings: invalid(err)}
	if t == nil {
		return report
	}
	bound, err := t.Bind(template.Inputs{Parameters: parameters, Partial: true})
	report.Findings = slices.Concat(report.Findings, invalid(err), Stack(bound))
	for _, macro := range t.Macros {
		skipped := *macro
		skipped.Message += "; until then, what it adds or changes is not checked"
		report.Findings = append(report.Findings, findingsOf(document.Errors{&skipped}, Warning, RuleUnchecked)...)
	}

	unbound := t.Unbound()
	for _, r := range t.Declared() {
		if r.Type == nil {
			report.Skipped++
			continue
		}
		report.Checked++
		if r.Conditional() {
			findings, _ := resource(unbound, r)
			report.Findings = append(report.Findings, findings...)
		}
	}
	report.Findings = append([]Finding{}, tidy(report.Findings)...)
	return report
}

// Stack checks the resources of a stack as they would be deployed.
func Stack(s *template.Stack) []Finding {
	findings := findingsOf(s.Doubts, Warning, RuleUnchecked)
	owners := owners{}
	for _, r := range s.Resources() {
		if r.Type == nil {
			continue
		}
		found, properties := resource(s, r)
		findings = append(findings, found...)
		if s.Certain(r) {
			findings = append(findings, owners.claim(r, properties)...)
		}
	}
	_, err := s.Outputs()
	return tidy(append(findings, invalid(err)...))
}

func invalid(err error) []Finding {
	return findingsOf(document.ErrorsOf(err), Error, RuleTemplate)
}

// resource checks one resource, and returns its properties too.
func resource(s *template.Stack, r *template.Resource) ([]Finding, template.Value) {
	properties, err := s.Properties(r)
	_, _, policyErr := s.Policies(r)
	findings := append(invalid(err), invalid(policyErr)...)
	for variant := range variants(properties) {
		findings = append(findings, inspect(r, variant)...)
	}
	return findings, properties
}
