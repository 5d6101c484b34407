// Package template reads CloudFormation templates and evaluates as much of them as Outboard's
// resources need. The same evaluator serves `outboard check` and the stack runner, so values may be
// not yet known. What it does not support, it refuses by name.
package template

import (
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// MaxResources is CloudFormation's limit on the resources of one template.
const MaxResources = 500

var sections = []string{
	"AWSTemplateFormatVersion", "Description", "Metadata", "Transform", "Parameters", "Rules",
	"Mappings", "Conditions", "Resources", "Outputs", "Hooks",
}

// Template is a template as written.
type Template struct {
	// Macros are the places where CloudFormation would rewrite the template before reading it. Only
	// a partial stack can be made of a template that has any.
	Macros document.Errors
	// Doubts are resources that are skipped although they look like Outboard's.
	Doubts document.Errors

	root       *document.Node
	parameters map[string]*document.Node
	conditions map[string]*document.Node
	resources  []*Resource
	byName     map[string]*Resource
}

// Read reads a template from a file. See Parse.
func Read(path string, catalog engine.Catalog) (*Template, error) {
	data, err := document.Load(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, catalog)
}

// Parse reads a template and checks its structure and references. The error is document.Errors.
// Where the file could be read at all, the sound part of the template comes back beside the error,
// so that further faults can be reported with it.
func Parse(name string, data []byte, catalog engine.Catalog) (*Template, error) {
	root, err := document.Parse(name, data)
	if root == nil {
		return nil, err
	}
	r := &reader{catalog: catalog, Template: &Template{root: root, byName: map[string]*Resource{}}}
	r.errs = document.ErrorsOf(err)
	resources := root.Get("Resources")
	switch count := len(resources.Members()); {
	case resources == nil:
		r.errorf(root, "has no Resources section, so it is not a template; keys are case-sensitive")
		return nil, r.errs.Err()
	case count > MaxResources:
		r.errorf(resources, "has %d resources and CloudFormation takes %d; split the template", count, MaxResources)
		return nil, r.errs.Err()
	case count == 0:
		r.errorf(resources, "must be an object with at least one resource, indented below it")
	}
	r.read()
	return r.Template, r.errs.Err()
}

// faults collects errors, so that all are reported at once.
type faults struct{ errs document.Errors }

func (f *faults) errorf(n *document.Node, format string, args ...any) {
	f.errs = append(f.errs, n.Errorf(format, args...))
}

type reader struct {
	*Template
	faults
	catalog engine.Catalog
}

func (r *reader) read() {
	if transform := r.root.Get("Transform"); transform != nil {
		r.macro(transform, "Transform")
	} else {
		r.allowKeys(r.root, sections)
	}
	r.parameters, r.conditions = index(r.section("Parameters")), index(r.section("Conditions"))
	r.section("Mappings")
	for _, parameter := range r.parameters {
		r.parameter(parameter)
	}
	for _, n := range r.section("Resources") {
		r.resource(n)
	}
	outputs := r.section("Outputs")
	for _, output := range outputs {
		if output.Get("Value") == nil && len(r.Macros) == 0 {
			r.errorf(output, "an output needs a Value")
		}
	}
	// A macro may define any name, so references cannot be judged.
	if len(r.Macros) == 0 {
		r.checkReferences(outputs)
	}
}

// section returns a section's members, apart from macros.
func (r *reader) section(name string) []*document.Node {
	section := r.root.Get(name)
	if section != nil && section.Kind != document.Map && section.Kind != document.Null {
		r.errorf(section, "must be an object with a key for each name, not %s", section.Kind)
	}
	var members []*document.Node
	for _, member := range section.Members() {
		switch {
		case strings.HasPrefix(member.Key, "Fn::ForEach"):
			r.macro(member, "Fn::ForEach")
		case member.Key == "Fn::Transform", member.Get("Fn::Transform") != nil, member.Tag == "!Transform":
			r.macro(member, "Fn::Transform")
		default:
			members = append(members, member)
		}
	}
	return members
}

func (r *reader) macro(n *document.Node, name string) {
	r.Macros = append(r.Macros, n.Errorf("%s is not supported, so Outboard cannot see what it adds or changes; "+
		"use the template from aws cloudformation get-template --template-stage Processed", name))
}

func (r *reader) allowKeys(n *document.Node, allowed []string) {
	for _, member := range n.Members() {
		r.allowKey(member, allowed)
	}
}

func (r *reader) allowKey(member *document.Node, allowed []string) {
	if !slices.Contains(allowed, member.Key) {
		r.errorf(member, "unknown key; %s", suggest(member.Key, allowed, "the keys at this level are "+strings.Join(allowed, ", ")))
	}
}

// suggest asks whether the nearest of the names was meant, or else gives the other advice.
func suggest(name string, names []string, otherwise string) string {
	if nearest, ok := schema.Nearest(name, names); ok {
		return "did you mean " + nearest + "?"
	}
	return otherwise
}

func index(members []*document.Node) map[string]*document.Node {
	byKey := make(map[string]*document.Node, len(members))
	for _, member := range members {
		byKey[member.Key] = member
	}
	return byKey
}

func keys(members []*document.Node) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Key
	}
	return names
}

// oneOrMany reads a value that may be a list or its only item.
func oneOrMany(n *document.Node) []*document.Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == document.List:
		return n.Children
	default:
		return []*document.Node{n}
	}
}

// textOf returns a scalar as written, and "" for anything else.
func textOf(n *document.Node) string {
	if !n.IsScalar() || n.Tag != "" {
		return ""
	}
	return n.Text
}
