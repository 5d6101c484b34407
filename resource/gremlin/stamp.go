package gremlin

import (
	"regexp"
	"sync"
)

// A scenario has no field for metadata, so the stamp ends its description. It is looked for
// anywhere in it, because people go on typing below it.
var stampForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\r?\n\r?\n)?\[(outboard_v1_[0-9a-f]{32})\]`)
})

// HasStamp reports whether a description holds a stamp, as one copied from Gremlin's console does.
func HasStamp(description string) bool { return stampForm().MatchString(description) }

func withStamp(description, stamp string) string {
	switch {
	case stamp == "":
		return description
	case description == "":
		return "[" + stamp + "]"
	default:
		return description + "\n\n[" + stamp + "]"
	}
}

func cutStamp(stored string) (description, stamp string) {
	if match := stampForm().FindStringSubmatch(stored); match != nil {
		return stampForm().ReplaceAllString(stored, ""), match[1]
	}
	return stored, ""
}
