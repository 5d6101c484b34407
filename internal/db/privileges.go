package db

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk"
)

// All stands for a Level's fixed list of privileges.
const All = "ALL"

// Level is what can be granted on one kind of object.
type Level struct {
	// Name completes "cannot be granted on", as in "a table".
	Name string
	// All is what ALL stands for. It never changes, whatever later servers add. Where it is empty,
	// ALL is not accepted.
	All []string
	// Others can be granted too, but only by name.
	Others []string
}

// Check refuses what is no privilege here, and every spelling that would read back differently.
// Only a list that passes may be put into a statement.
func (l Level) Check(path string, privileges []string) sdk.Problems {
	var problems sdk.Problems
	known := slices.Concat(l.All, l.Others)
	if len(l.All) > 0 {
		known = append(known, All)
	}
	for i, privilege := range privileges {
		at := fmt.Sprintf("%s[%d]", path, i)
		spelling := strings.TrimSuffix(strings.Join(strings.Fields(strings.ToUpper(privilege)), " "), " PRIVILEGES")
		switch {
		case !slices.Contains(known, spelling):
			problems.Add(at, "%q cannot be granted on %s: choose from %s", privilege, l.Name, strings.Join(known, ", "))
		case spelling != privilege:
			problems.Add(at, "%q would read back as %s: write that", privilege, spelling)
		case slices.Contains(privileges[:i], privilege):
			problems.Add(at, "%s is listed twice: remove one", privilege)
		case slices.Contains(privileges, All) && slices.Contains(l.All, privilege):
			problems.Add(at, "ALL already includes %s: remove it", privilege)
		}
	}
	if folded := l.Fold(privileges); len(problems) == 0 && !slices.Contains(privileges, All) && slices.Contains(folded, All) {
		problems.Add(path, "these are all the privileges on %s, and would read back as [%s]: write that", l.Name, strings.Join(folded, ", "))
	}
	return problems
}

// Expand spells ALL out. The result is sorted.
func (l Level) Expand(privileges []string) []string {
	if slices.Contains(privileges, All) {
		privileges = slices.Concat(l.All, Without(privileges, []string{All}))
	}
	return Without(privileges, nil)
}

// Fold is how held privileges read back: sorted, never nil, and with ALL for the whole fixed list.
func (l Level) Fold(held []string) []string {
	if len(l.All) == 0 || len(Without(l.All, held)) > 0 {
		return Without(held, nil)
	}
	return append([]string{All}, Without(held, l.All)...)
}

// Without returns the sorted set of names that are not among others. Granting Without(wanted, held)
// and then revoking Without(held, wanted) never interrupts a privilege that is kept.
func Without(names, others []string) []string {
	rest := make([]string, 0, len(names))
	for _, name := range names {
		if !slices.Contains(others, name) {
			rest = append(rest, name)
		}
	}
	slices.Sort(rest)
	return slices.Compact(rest)
}
