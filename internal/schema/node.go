package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// deepest bounds nesting, which only a definition that refers to itself would reach.
const deepest = 32

// Node describes one value. Objects are closed: a key is one of Properties, or matches one of
// PatternProperties.
type Node struct {
	Types             types `json:"type"`
	Description       string
	Default           any
	Format            string
	Properties        map[string]*Node
	PatternProperties map[string]*Node
	Required          []string
	Items             *Node
	InsertionOrder    *bool
	Ref               string `json:"$ref"`
	Limits

	// Parse refuses these, since they would make the type of a stringified value ambiguous.
	OneOf, AnyOf, AllOf any

	patterns map[*regexp.Regexp]*Node
	judge    *judge
}

// Type returns the JSON type that values are converted to where possible.
func (n *Node) Type() string { return n.Types[0] }

// Secret reports whether the value must never be shown or stored.
func (n *Node) Secret() bool { return n.Format == "password" }

// Ordered reports whether the order of a list's items counts.
func (n *Node) Ordered() bool { return n.InsertionOrder == nil || *n.InsertionOrder }

// Names lists an object's properties in order.
func (n *Node) Names() []string { return slices.Sorted(maps.Keys(n.Properties)) }

// Child returns the node of an object's key, or nil. It accepts a nil receiver.
func (n *Node) Child(key string) *Node {
	if n == nil {
		return nil
	}
	if child := n.Properties[key]; child != nil {
		return child
	}
	for pattern, child := range n.patterns {
		if pattern.MatchString(key) {
			return child
		}
	}
	return nil
}

// At returns the node of a path such as "ProjectTags[0].Key", or nil.
func (n *Node) At(path string) *Node {
	for step := range strings.SplitSeq(path, ".") {
		key, _, _ := strings.Cut(step, "[")
		n = n.Child(key)
		for range strings.Count(step, "[") {
			if n != nil {
				n = n.Items
			}
		}
	}
	return n
}

// link replaces each reference by what it refers to, and checks that the codec can follow the node.
func (n *Node) link(path string, definitions map[string]*Node, depth int) error {
	fail := func(err error) error { return fmt.Errorf("%s: %w", path, err) }
	if depth > deepest {
		return fail(errors.New("a definition refers to itself"))
	}
	if n.Ref != "" {
		target := definitions[strings.TrimPrefix(n.Ref, "#/definitions/")]
		if target == nil {
			return fail(fmt.Errorf("%s is not defined", n.Ref))
		}
		own := *n
		*n = *target
		n.Description = cmp.Or(own.Description, n.Description)
		if own.Default != nil {
			n.Default = own.Default
		}
		return n.link(path, definitions, depth+1)
	}
	switch {
	case n.OneOf != nil || n.AnyOf != nil || n.AllOf != nil:
		return fail(errors.New("oneOf, anyOf and allOf are not supported; check this in the type's Validate"))
	case len(n.Types) == 0:
		return fail(errors.New(`"type" is missing`))
	case n.Type() == "array" && n.Items == nil:
		return fail(errors.New(`"items" is missing`))
	}
	n.judge = new(judge)
	children := map[string]*Node{}
	for name, child := range n.Properties {
		children[jsonvalue.Join(path, name)] = child
	}
	if n.Items != nil {
		children[path+"[]"] = n.Items
	}
	n.patterns = map[*regexp.Regexp]*Node{}
	for source, child := range n.PatternProperties {
		pattern, err := regexp.Compile(source)
		if err != nil {
			return fail(err)
		}
		n.patterns[pattern], children[jsonvalue.Join(path, source)] = child, child
	}
	for path, child := range children {
		if err := child.link(path, definitions, depth+1); err != nil {
			return err
		}
	}
	return nil
}
