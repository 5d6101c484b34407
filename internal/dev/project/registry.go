package project

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"
)

//go:embed registry.yml.tmpl
var registryTemplate string

// TypeQuota is how many private resource types AWS allows an account in a Region, unless it has raised that.
const TypeQuota = 50

// RelayedServices go through the template's relay unless it is told otherwise.
var RelayedServices = []string{"MySQL", "PostgreSQL"}

// Registry returns the template that installs the named types.
func Registry(names []Name) ([]byte, error) {
	services := ServicesOf(names)
	var counts []string
	for _, service := range services {
		counts = append(counts, fmt.Sprintf("%s (%d)", service, len(ofServices(names, service))))
	}
	relayed := slices.DeleteFunc(slices.Clone(RelayedServices), func(service string) bool { return !slices.Contains(services, service) })
	if len(relayed) == 0 {
		relayed = []string{`""`}
	}
	parsed, err := template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"join": strings.Join, "lacksAny": lacksAny}).Parse(registryTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, map[string]any{
		"Types": names, "Services": services, "Counts": strings.Join(counts, ", "), "Default": DefaultServices(names), "Relayed": relayed,
		"Quota": TypeQuota, "OverQuota": overQuota(names, nil, services),
	})
	return text.Bytes(), err
}

// overQuota returns the least choices of services that have too many types, since a template cannot add.
// Each has all of chosen, and some of rest.
func overQuota(names []Name, chosen, rest []string) [][]string {
	tooMany := func(services []string) bool { return len(ofServices(names, services...)) > TypeQuota }
	switch {
	case !tooMany(slices.Concat(chosen, rest)):
		return nil
	case !tooMany(chosen):
		return append(overQuota(names, append(slices.Clone(chosen), rest[0]), rest[1:]), overQuota(names, chosen, rest[1:])...)
	}
	for i := range chosen {
		if tooMany(slices.Delete(slices.Clone(chosen), i, i+1)) {
			return nil
		}
	}
	return [][]string{chosen}
}

// lacksAny nests its alternatives, since Fn::Or takes at most ten.
func lacksAny(services []string) string {
	lacks := `!Not [{"Fn::Contains": [!Ref Services, ` + services[0] + "]}]"
	if len(services) == 1 {
		return lacks
	}
	return "!Or [" + lacks + ", " + lacksAny(services[1:]) + "]"
}
