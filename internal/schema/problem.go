package schema

import (
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Problem is one thing wrong with a value.
type Problem struct {
	// Path looks like "PullRequests.Checks" or "ProjectTags[0].Key".
	Path string
	// Message names the fix and reads on from the path, after a colon.
	Message string
	// Missing marks a problem that comes from something being absent, and so may be no problem in a
	// model that is only partly known.
	Missing bool
}

// Property returns the top-level property that the problem is in.
func (p Problem) Property() string { return topOf(p.Path) }

func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

// Problems collects everything wrong with a value, so that one run reports it all.
type Problems []Problem

// Add reports a value that is wrong.
func (p *Problems) Add(path, format string, args ...any) {
	*p = append(*p, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Missing reports a value that is needed and absent.
func (p *Problems) Missing(path, format string, args ...any) {
	*p = append(*p, Problem{Path: path, Message: fmt.Sprintf(format, args...), Missing: true})
}

// Err returns the problems as one error with the given code, or nil if there are none.
func (p Problems) Err(code fault.Code) error {
	if len(p) == 0 {
		return nil
	}
	const shown = 20
	var lines []string
	for _, problem := range p[:min(len(p), shown)] {
		lines = append(lines, problem.String())
	}
	if len(p) > shown {
		lines = append(lines, fmt.Sprintf("and %d more, which `outboard check` lists", len(p)-shown))
	}
	return fault.New(code, "%s", strings.Join(lines, " | "))
}

func topOf(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}
