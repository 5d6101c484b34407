package schema

import "strings"

// Suggest returns "; did you mean X?" for the choice that given is likely a slip for, or "".
func Suggest(given string, choices []string) string {
	if nearest, ok := Nearest(given, choices); ok {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// Nearest returns the choice that given is likely a slip for: the closest that differs in case and
// a few letters, or else one that contains it or is contained in it.
func Nearest(given string, choices []string) (string, bool) {
	const longest = 100 // keeps the comparison cheap on runaway input
	given = strings.ToLower(given)
	if given == "" || len(given) > longest {
		return "", false
	}
	nearest, least := "", len(given)/3+1
	for _, choice := range choices {
		if max(len(given)-len(choice), len(choice)-len(given)) >= least {
			continue
		}
		if distance := edits(given, strings.ToLower(choice)); distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest != "" {
		return nearest, true
	}
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		if min(len(given), len(lower)) >= 4 && (strings.Contains(lower, given) || strings.Contains(given, lower)) {
			return choice, true
		}
	}
	return "", false
}

// edits counts the insertions, deletions, substitutions and swaps of neighbours between a and b.
func edits(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				cost[i][j] = 1 + min(cost[i-2][j-2], cost[i-1][j], cost[i][j-1])
			default:
				cost[i][j] = 1 + min(cost[i-1][j-1], cost[i-1][j], cost[i][j-1])
			}
		}
	}
	return cost[len(a)][len(b)]
}
