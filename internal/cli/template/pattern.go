package template

import (
	"regexp"
	"regexp/syntax"
)

const (
	// longestParameter is CloudFormation's limit on a parameter's value, in bytes.
	longestParameter = 4096
	// matchBudget bounds the steps of all of a template's patterns, at some tenths of a second.
	matchBudget = 20_000_000
	// compileCost is what compiling one instruction takes, in steps.
	compileCost = 20
)

// affordablePattern compiles an AllowedPattern for so many bytes of text. It returns nil for one that
// is left to CloudFormation: in the part of Java's dialect that Go lacks, or too heavy for the budget.
func (e *evaluator) affordablePattern(pattern string, length int) *regexp.Regexp {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if pattern == "" || err != nil {
		return nil
	}
	cost := instructions(parsed) * (length + compileCost)
	if e.matched+cost > matchBudget {
		return nil
	}
	e.matched += cost
	whole, _ := regexp.Compile("^(?:" + pattern + ")$")
	return whole
}

// instructions estimates the size of a compiled pattern, which may all be tried on every byte.
func instructions(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += instructions(part)
	}
	return size * max(1, pattern.Min, pattern.Max)
}
