package check

import (
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/cli/template"
)

// variantBudget is how many values the variants of one template may hold together: enough for 500
// resources with a handful of conditions each, and about a second's work.
const variantBudget = 300_000

// inspectVariants checks r with one side of one undecided Fn::If at a time. The other conditions
// stay undecided, so no two sides that exclude each other are ever judged together.
func inspectVariants(r *template.Resource, properties template.Value, budget *int) []Finding {
	found := map[Finding]bool{}
	complete := vary(properties, func(variant template.Value) bool {
		if *budget <= 0 {
			return false
		}
		findings := inspect(r, variant)
		for _, finding := range findings {
			found[finding] = true
		}
		const valuesPerFinding = 5
		*budget -= size(variant) + valuesPerFinding*len(findings)
		return true
	})
	if !complete {
		found[Finding{
			File: r.File, Line: r.Line, Resource: r.Name, Severity: Warning, Rule: RuleUnchecked,
			Message: "the template has too many conditional values to try both sides of each Fn::If here; check those that matter with --parameter",
		}] = true
	}
	return slices.Collect(maps.Keys(found))
}

func size(v template.Value) int {
	count := 1
	for _, item := range v.Items {
		count += size(item)
	}
	for _, field := range v.Fields {
		count += size(field.Value)
	}
	return count
}

// vary yields each variant of v, and reports whether yield took them all.
func vary(v template.Value, yield func(template.Value) bool) bool {
	for _, option := range v.Options {
		if !yield(option) || !vary(option, yield) {
			return false
		}
	}
	for i, item := range v.Items {
		if !vary(item, func(other template.Value) bool {
			changed := v
			changed.Items = slices.Clone(v.Items)
			changed.Items[i] = other
			return yield(changed)
		}) {
			return false
		}
	}
	for i, field := range v.Fields {
		if !vary(field.Value, func(other template.Value) bool {
			changed := v
			changed.Fields = slices.Clone(v.Fields)
			changed.Fields[i].Value = other
			return yield(changed)
		}) {
			return false
		}
	}
	return true
}
