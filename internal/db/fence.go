package db

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Names holds the databases, roles and users that a resource names, by path. Nil is a property that is absent.
type Names map[string]*string

// With adds the items of a list.
func (n Names) With(path string, items []string) Names {
	for i := range items {
		n[jsonvalue.Index(path, i)] = &items[i]
	}
	return n
}

// Permit holds names against the AllowedNames of a Server property, which may be nil.
func (c Config) Permit(kind Kind, server *string, names Names) error {
	switch {
	case server == nil:
		return nil
	case strings.HasPrefix(*server, "arn:"):
		return permit(c.AllowedNames, kind.section+".AllowedNames", names)
	}
	entry, err := c.entryNamed(kind, *server)
	return cmp.Or(err, entry.permit(kind, names))
}

// PermitOnHost is Permit for a server that a template names by its host. Any entry for that host may
// allow the names. Where there is none, the section's list applies.
func (c Config) PermitOnHost(kind Kind, host string, names Names) error {
	var refusal error
	for _, entry := range c.Servers {
		if strings.EqualFold(strings.TrimSuffix(entry.Host, "."), strings.TrimSuffix(host, ".")) {
			if refusal = entry.permit(kind, names); refusal == nil {
				return nil
			}
		}
	}
	return cmp.Or(refusal, permit(c.AllowedNames, kind.section+".AllowedNames", names))
}

func (e Entry) permit(kind Kind, names Names) error {
	return permit(e.AllowedNames, fmt.Sprintf("the AllowedNames of the %s server %q", kind.section, e.Name), names)
}

func permit(patterns []string, setting string, names Names) error {
	if patterns == nil {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if name := names[path]; name != nil && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, *name) }) {
			return fault.New(fault.AccessDenied, "%s: %q matches none of %s in the configuration (%s): choose a name that does, or have it added there",
				path, *name, setting, cmp.Or(strings.Join(patterns, ", "), "an empty list"))
		}
	}
	return nil
}

// matches knows only *, since names may hold any other character.
func matches(pattern, name string) bool {
	matched, _ := regexp.MatchString(`(?s)\A`+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)+`\z`, name)
	return matched
}
