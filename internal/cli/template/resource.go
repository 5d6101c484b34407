package template

import (
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/schema"
)

const genericCustomType = "AWS::CloudFormation::CustomResource"

var (
	resourceKeys = []string{
		"Type", "Properties", "DependsOn", "Condition", "DeletionPolicy", "UpdateReplacePolicy",
		"Metadata", "CreationPolicy", "UpdatePolicy", "Version",
	}
	// protocolProperties belong to the custom resource protocol and never reach a handler.
	protocolProperties = []string{"ServiceToken", "ServiceTimeout", "OutboardType"}
)

// Resource is a resource as written.
type Resource struct {
	document.Position
	// Name is the logical id.
	Name string
	// TypeName is the type as written.
	TypeName string
	// Type is nil for a resource that is not Outboard's.
	Type *engine.Type
	// Custom marks the custom resource forms.
	Custom bool

	node *document.Node
}

func (r *reader) resource(n *document.Node) {
	resource := &Resource{Position: n.Position, Name: n.Key, TypeName: textOf(n.Get("Type")), node: n}
	if resource.TypeName == "" {
		r.errorf(n, "a resource needs a Type as plain text, indented below its name; keys are case-sensitive")
		return
	}
	if strings.HasSuffix(resource.TypeName, "::MODULE") {
		r.macro(n.Get("Type"), "a module")
	}
	if r.parameters[n.Key] != nil {
		r.errorf(n, "a parameter has this name too; rename one of them")
	}
	r.resources, r.byName[n.Key] = append(r.resources, resource), resource

	r.identify(resource)
	if resource.Type == nil {
		return
	}
	n.Conceal(resource.Type.Schema().Root.HasSecret)
	if n.Key == "" || strings.ContainsFunc(n.Key, func(c rune) bool { return !isAlphanumeric(c) }) {
		r.errorf(n, "a resource's name takes only the letters A to Z and digits")
	}
	for _, member := range n.Children {
		if resource.Type.Schema().Root.Child(member.Key) != nil && !slices.Contains(resourceKeys, member.Key) {
			r.errorf(member, "is a property; indent it below Properties")
		} else {
			r.allowKey(member, resourceKeys)
		}
	}
	r.checkServiceToken(resource)
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func (r *reader) checkServiceToken(resource *Resource) {
	properties := resource.node.Get("Properties")
	if _, computed := callOf(properties); resource.Custom && !computed && properties.Get("ServiceToken") == nil {
		r.errorf(resource.node, "a custom resource needs the property ServiceToken, the ARN of the Outboard function")
	}
}

// identify finds a resource's type in the catalogue.
func (r *reader) identify(resource *Resource) {
	at, name := resource.node.Get("Type"), resource.TypeName
	prefix, rest, _ := strings.Cut(name, "::")
	properties := resource.node.Get("Properties")
	resource.Custom = prefix == "Custom" || name == genericCustomType
	switch named := properties.Get("OutboardType"); {
	case resource.Custom && named != nil:
		if resource.Type = r.find(textOf(named)); resource.Type == nil {
			r.errorf(named, "names no Outboard type; %s", r.suggestType(textOf(named)))
		} else if own := r.find(name); prefix == "Custom" && own != nil && own != resource.Type {
			r.errorf(named, "contradicts the type %s; remove it", name)
		}
	case prefix == "AWS":
	case r.find(name) != nil:
		// Other providers have taken names such as Custom::MySQLUser too.
		if resource.Type = r.find(name); resource.Custom && !fits(properties, resource.Type) {
			resource.Type = nil
			r.Doubts = append(r.Doubts, at.Errorf("most properties are not those of Outboard's %s, so this is taken for another provider's resource and skipped", name))
		}
	case strings.EqualFold(prefix, "Outboard"):
		r.errorf(at, "is not an Outboard type; %s", r.suggestType(name))
	default:
		for _, t := range r.catalog {
			meant := prefix + "::" + suffixOf(t, resource.Custom)
			if _, near := schema.Nearest(rest, []string{suffixOf(t, resource.Custom)}); near && fits(properties, t) && properties != nil {
				r.Doubts = append(r.Doubts, at.Errorf("is not an Outboard type, so it is skipped; did you mean %s?", meant))
				break
			}
		}
	}
}

// suffixOf returns what follows the prefix in a type's registry or custom name. A type that exists
// only as a custom resource has one name.
func suffixOf(t *engine.Type, asCustom bool) string {
	name := t.Name()
	if asCustom && !strings.HasPrefix(name, "Custom::") {
		name = custom.NameOf(t)
	}
	_, suffix, _ := strings.Cut(name, "::")
	return suffix
}

func (r *reader) find(name string) *engine.Type {
	suffix, isCustom := strings.CutPrefix(name, "Custom::")
	if !isCustom {
		if t := r.catalog.Find(name); t != nil && !strings.HasPrefix(t.Name(), "Custom::") {
			return t
		}
		return nil
	}
	for _, t := range r.catalog {
		if suffixOf(t, true) == suffix {
			return t
		}
	}
	return nil
}

func (r *reader) suggestType(name string) string {
	return suggest(name, r.catalog.Names(), "the types are "+strings.Join(r.catalog.Names(), ", "))
}

// fits reports whether at least half of the properties are the type's, case aside.
func fits(properties *document.Node, t *engine.Type) bool {
	if _, computed := callOf(properties); computed {
		return true
	}
	root, balance := t.Schema().Root, 0
	for _, member := range properties.Members() {
		if slices.Contains(protocolProperties, member.Key) {
			continue
		}
		if root.Child(member.Key) != nil || slices.ContainsFunc(root.Names(), func(name string) bool { return strings.EqualFold(name, member.Key) }) {
			balance++
		} else {
			balance--
		}
	}
	return balance >= 0
}

// Declared returns every resource in the order of the file, whatever its condition.
func (t *Template) Declared() []*Resource { return t.resources }

// Conditional reports whether r has a condition or uses one.
func (r *Resource) Conditional() bool {
	found := conditionOf(r.node) != nil
	visitor{
		reference: func(*document.Node, reference) {},
		branch: func(*document.Node) (bool, bool) {
			found = true
			return false, false
		},
	}.visit(r.node)
	return found
}
