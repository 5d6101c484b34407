package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// checkReferences reports every name that is used and not defined, whatever the conditions.
func (r *reader) checkReferences(outputs []*document.Node) {
	everywhere := visitor{
		reference: r.checkReference,
		branch: func(condition *document.Node) (bool, bool) {
			r.checkCondition(condition)
			return true, true
		},
	}
	for _, resource := range r.resources {
		everywhere.visit(resource.node.Get("Properties"))
		r.checkCondition(conditionOf(resource.node))
		for _, dependency := range oneOrMany(resource.node.Get("DependsOn")) {
			if name := textOf(dependency); name == "" {
				r.errorf(dependency, "takes a resource's name as plain text, without Ref")
			} else if !r.isResource(name) {
				r.errorf(dependency, "no resource is named %s; %s", name, r.suggestName(name))
			}
		}
	}
	for _, output := range outputs {
		everywhere.visit(output.Get("Value"))
		r.checkCondition(conditionOf(output))
	}
	for _, condition := range r.conditions {
		everywhere.visit(condition)
	}
}

// isResource also counts resources too faulty to keep, so that one mistake makes one error.
func (t *Template) isResource(name string) bool {
	return t.byName[name] != nil || t.root.Get("Resources").Get(name) != nil
}

func (r *reader) checkReference(at *document.Node, to reference) {
	isValue := r.Takes(to.name)
	switch resource := r.byName[to.name]; {
	case resource != nil && resource.Type != nil && to.attribute != "":
		if attributes := resource.Type.Schema().ReadOnly; !slices.Contains(attributes, to.attribute) {
			offer := cmp.Or(strings.Join(attributes, ", "), "nothing from this type")
			r.errorf(at, "%s has no attribute %s; %s", to.name, to.attribute, suggest(to.attribute, attributes, "Fn::GetAtt can get "+offer))
		}
	case isValue && to.attribute != "":
		r.errorf(at, "%s is a parameter and has no attribute %s; use Ref", to.name, to.attribute)
	case isValue || r.isResource(to.name):
	case r.byName[parseReference(to.name).name] != nil:
		r.errorf(at, "Ref takes a name alone; use Fn::GetAtt for %s", to.name)
	default:
		r.errorf(at, "no resource or parameter is named %s; %s", to.name, r.suggestName(to.name))
	}
}

func (r *reader) suggestName(name string) string {
	if strings.HasPrefix(name, "AWS::") {
		return suggest(name, pseudoParameters, "the pseudo parameters are "+strings.Join(pseudoParameters, ", "))
	}
	return r.suggestKey(name, "declare it or correct the name", r.root.Get("Resources"), r.root.Get("Parameters"))
}

func (r *reader) checkCondition(n *document.Node) {
	if n != nil && r.conditions[textOf(n)] == nil {
		r.noCondition(n, r.root)
	}
}

func (f *faults) noCondition(n, root *document.Node) {
	if name := textOf(n); name == "" {
		f.errorf(n, "takes a condition's name as plain text")
	} else {
		f.errorf(n, "no condition is named %s; %s", name, f.suggestKey(name, "declare it under Conditions", root.Get("Conditions")))
	}
}

// suggestKey is suggest among the keys of maps. It compares every key, which only a readable number
// of errors can afford.
func (f *faults) suggestKey(name, otherwise string, maps ...*document.Node) string {
	if len(f.errs) > 100 {
		return otherwise
	}
	var names []string
	for _, m := range maps {
		names = append(names, keys(m.Members())...)
	}
	return suggest(name, names, otherwise)
}
