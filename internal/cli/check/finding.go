package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// Severity says whether a finding stops a deployment.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Rule names a kind of finding, for scripts.
type Rule string

// The rules.
const (
	RuleTemplate       Rule = "template"
	RuleProperty       Rule = "property"
	RuleEmptyObject    Rule = "empty-object"
	RuleUnquoted       Rule = "unquoted-value"
	RuleStrayCharacter Rule = "stray-character"
	RuleLiteralSecret  Rule = "literal-secret"
	RuleReference      Rule = "dynamic-reference"
	RuleIDForName      Rule = "id-for-name"
	RuleSameObject     Rule = "same-object"
	RuleOrder          Rule = "missing-dependency"
	RuleRetained       Rule = "retained-dependency"
	RuleRisk           Rule = "risk"
	RuleUnchecked      Rule = "unchecked"
)

// Finding is one thing wrong with a template. Its message includes the fix.
type Finding struct {
	File string `json:"file"`
	// Line is 0 where the whole file is meant.
	Line int `json:"line"`
	// Resource is a logical id, or "" outside the Resources section.
	Resource string `json:"resource"`
	// Path starts at the resource's properties, at the resource for its other keys, and otherwise at
	// the template's root.
	Path     string   `json:"path"`
	Severity Severity `json:"severity"`
	Rule     Rule     `json:"rule"`
	Message  string   `json:"message"`
}

// Where returns the file and line as editors read them.
func (f Finding) Where() string { return document.Position{File: f.File, Line: f.Line}.Where() }

// Text returns the message after the resource and path that it is about.
func (f Finding) Text() string {
	if subject := strings.Trim(f.Resource+"."+f.Path, "."); subject != "" {
		return subject + ": " + f.Message
	}
	return f.Message
}

func (f Finding) String() string { return f.Where() + ": " + string(f.Severity) + ": " + f.Text() }

// Failed reports whether any finding is an error.
func Failed(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// findingsOf turns what a reader reported into findings.
func findingsOf(errs document.Errors, severity Severity, rule Rule) []Finding {
	findings := make([]Finding, len(errs))
	for i, err := range errs {
		findings[i] = Finding{File: err.File, Line: err.Line, Path: err.Path, Severity: severity, Rule: rule, Message: err.Message}
		if rest, ok := strings.CutPrefix(err.Path, "Resources."); ok {
			resource, path, _ := strings.Cut(rest, ".")
			findings[i].Resource, findings[i].Path = resource, strings.TrimPrefix(path, "Properties.")
		}
	}
	return findings
}

// tidy sorts one file's findings and drops repeats.
func tidy(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings)
}
