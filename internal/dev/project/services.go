package project

import (
	"fmt"
	"slices"
	"strings"
)

// NamesOf returns the types' names.
func NamesOf(types []Type) []Name {
	names := make([]Name, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	return names
}

// ServicesOf lists the services of the named types, in order.
func ServicesOf(names []Name) (services []string) {
	for _, name := range names {
		services = append(services, name.Service)
	}
	slices.Sort(services)
	return slices.Compact(services)
}

// DefaultServices are registered where none are chosen. For Outboard's own types this list never grows:
// an account could not hold them all, and an upgrade must not use up its quota.
func DefaultServices(names []Name) []string {
	if slices.ContainsFunc(names, func(name Name) bool { return name.Org != "Outboard" }) {
		return ServicesOf(names)
	}
	return ServicesOf(ofServices(names, "Gremlin", "MySQL", "PostgreSQL", "Snyk"))
}

// ChooseServices reads a list such as "snyk,MySQL", or "all", and returns the services' own spellings.
func ChooseServices(names []Name, list string) (chosen []string, _ error) {
	services := ServicesOf(names)
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i := slices.IndexFunc(services, func(service string) bool { return strings.EqualFold(service, word) })
		switch {
		case i >= 0:
			chosen = append(chosen, services[i])
		case word == "all":
			chosen = append(chosen, services...)
		default:
			return nil, fmt.Errorf("%q is not a service: choose from %s, or write all", word, strings.Join(services, ", "))
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

func ofServices(names []Name, services ...string) []Name {
	return slices.DeleteFunc(slices.Clone(names), func(name Name) bool { return !slices.Contains(services, name.Service) })
}
