package project

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Name is a type's name in the registry.
type Name struct{ Org, Service, Resource string }

var (
	namePart     = regexp.MustCompile(`^[A-Za-z0-9]{2,64}$`)
	reservedOrgs = []string{"alexa", "amazon", "amzn", "ask", "aws", "custom", "dev"}
)

// ParseName reads Org::Service::Resource, by the registry's rules.
func ParseName(text string) (Name, error) {
	parts := strings.Split(text, "::")
	if len(parts) != 3 || slices.ContainsFunc(parts, func(part string) bool { return !namePart.MatchString(part) }) {
		return Name{}, fmt.Errorf("%q is not a type name: write Org::Service::Resource, each part 2 to 64 letters or digits", text)
	}
	if slices.Contains(reservedOrgs, strings.ToLower(parts[0])) {
		return Name{}, fmt.Errorf("CloudFormation reserves the prefix %s: use your organisation's name", parts[0])
	}
	return Name{Org: parts[0], Service: parts[1], Resource: parts[2]}, nil
}

// Under returns the name with another organisation's prefix, or unchanged for "".
func (n Name) Under(org string) (Name, error) {
	if org == "" {
		return n, nil
	}
	n.Org = org
	return ParseName(n.String())
}

func (n Name) String() string { return n.Org + "::" + n.Service + "::" + n.Resource }

// Slug is the name as cfn spells it in file names: outboard-mysql-user.
func (n Name) Slug() string { return strings.ToLower(n.Org + "-" + n.Service + "-" + n.Resource) }

// Package is the name of the type's Go package.
func (n Name) Package() string { return strings.ToLower(n.Resource) }

// Folder is the type's place in the checkout.
func (n Name) Folder() string { return n.ServiceFolder() + "/" + n.Package() }

// ServicePackage is the name of the service's Go package.
func (n Name) ServicePackage() string { return strings.ToLower(n.Service) }

// ServiceFolder is the place of all that belongs to the type's service.
func (n Name) ServiceFolder() string { return "resource/" + n.ServicePackage() }
