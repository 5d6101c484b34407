package template

import (
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// Inputs are what a template gets from outside.
type Inputs struct {
	// Parameters may also hold pseudo parameters. AWS::Partition and AWS::URLSuffix follow AWS::Region.
	Parameters map[string]string
	// Imports answers Fn::ImportValue.
	Imports map[string]string
	// Lookup answers Fn::GetAtt, and Ref when the attribute is "". It is asked at each evaluation, for
	// Outboard's resources and others alike, and may be nil. It joins a list with commas.
	Lookup func(r *Resource, attribute string) (text string, known bool)
	// Partial leaves unknown whatever is missing or unsupported, where otherwise it is an error.
	Partial bool

	ignoreDefaults bool
}

// Stack is a template with its parameters set and its conditions decided. It never changes, so it is
// safe for concurrent use if Inputs.Lookup is.
type Stack struct {
	*Template

	partial      bool
	imports      map[string]string
	outside      func(r *Resource, attribute string) (string, bool)
	values       map[string]Value
	verdicts     map[string]verdict
	order        []*Resource
	dependencies map[*Resource][]*Resource
}

// Bind makes a stack of the template. The error is document.Errors. A partial stack comes back even
// beside an error.
func (t *Template) Bind(inputs Inputs) (*Stack, error) {
	if len(t.Macros) > 0 && !inputs.Partial {
		return nil, t.Macros.Err()
	}
	s := &Stack{
		Template: t, partial: inputs.Partial, imports: inputs.Imports, outside: inputs.Lookup,
		values: map[string]Value{}, verdicts: map[string]verdict{}, dependencies: map[*Resource][]*Resource{},
	}
	e := &evaluator{Stack: s}
	e.bindParameters(inputs)
	conditions := judge{e, map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(t.conditions)) {
		conditions.named(t.conditions[name])
	}
	e.sort()
	e.survey()
	if len(e.errs) > 0 && !s.partial {
		return nil, e.errs.Err()
	}
	return s, e.errs.Err()
}

// Unbound returns the partial stack in which no parameter is known, not even by its default. It shows
// the resources and the sides of Fn::If that other values would bring in.
func (t *Template) Unbound() (*Stack, error) {
	return t.Bind(Inputs{Partial: true, ignoreDefaults: true})
}

// survey evaluates Outboard's resources on one budget, so that together they cannot run away either.
func (e *evaluator) survey() {
	trial := &evaluator{Stack: e.Stack}
	for _, r := range e.order {
		if r.Type == nil {
			continue
		}
		properties := trial.properties(r)
		if trial.overrun != nil {
			e.errs, e.order = append(e.errs, trial.overrun), nil
			return
		}
		if !e.partial {
			e.requireParameters(r, properties)
		}
	}
}

// requireParameters asks for the parameters that r needs. One that only skipped resources use may
// stay without a value.
func (e *evaluator) requireParameters(r *Resource, properties Value) {
	var needs []string
	if !e.Certain(r) {
		condition := conditionOf(r.node)
		needs = e.verdicts[condition.Text].needs
		if !slices.ContainsFunc(needs, func(name string) bool { return e.parameters[name] != nil }) {
			e.errorf(condition, "cannot be decided without a value for %s", strings.Join(needs, ", "))
		}
	}
	for _, v := range properties.Walk() {
		needs = union(needs, v.Needs)
	}
	for _, name := range needs {
		if parameter := e.parameters[name]; parameter != nil {
			e.errorf(parameter, "has no value; give one with --parameter %s=VALUE", name)
		}
	}
}

// Resources returns the resources whose condition is not false, each after those it depends on.
func (s *Stack) Resources() []*Resource { return s.order }

// Dependencies returns the resources that r names in DependsOn, Ref, Fn::GetAtt and Fn::Sub.
func (s *Stack) Dependencies(r *Resource) []*Resource { return s.dependencies[r] }

// Certain reports whether r is known to exist: it has no condition, or one that is true.
func (s *Stack) Certain(r *Resource) bool {
	condition := conditionOf(r.node)
	return condition == nil || s.verdicts[condition.Text].isTrue
}

func (s *Stack) evaluator() *evaluator { return &evaluator{Stack: s, lookup: s.outside} }

// Properties returns what r's handler would receive: a map, unless it is wholly unknown. Dynamic
// references stay as they are. Beside an error, the faulty parts are unknown.
func (s *Stack) Properties(r *Resource) (Value, error) {
	e := s.evaluator()
	properties := e.properties(r)
	return properties, e.errs.Err()
}

func (e *evaluator) properties(r *Resource) Value {
	n := r.node.Get("Properties")
	if n == nil {
		return Value{Position: r.Position, Kind: Map}
	}
	switch v := e.value(n); v.Kind {
	case Map:
		if r.Custom {
			v.Fields = slices.DeleteFunc(v.Fields, func(f Field) bool { return slices.Contains(protocolProperties, f.Key) })
		}
		return v
	case Unknown:
		return v
	case noValue:
		return Value{Position: v.Position, Kind: Map}
	default:
		return e.fail(n, "must be an object with a key for each property, not %s", v.Kind)
	}
}

// Policies returns r's DeletionPolicy and UpdateReplacePolicy: Delete, Retain or, for deletion alone,
// RetainExceptOnCreate.
func (s *Stack) Policies(r *Resource) (deletion, updateReplace string, err error) {
	e := s.evaluator()
	deletion = e.policy(r.node.Get("DeletionPolicy"), "Delete", "Retain", "RetainExceptOnCreate")
	updateReplace = e.policy(r.node.Get("UpdateReplacePolicy"), "Delete", "Retain")
	return deletion, updateReplace, e.errs.Err()
}

func (e *evaluator) policy(n *document.Node, allowed ...string) string {
	if n == nil {
		return "Delete"
	}
	v := e.value(n)
	if !slices.Contains(allowed, v.Text) && (v.Kind != Unknown || !e.partial) {
		e.errorf(n, "must be one of %s for an Outboard resource", strings.Join(allowed, ", "))
	}
	return v.Text
}

// Output is one of a template's outputs.
type Output struct {
	Name, Description string
	Value             Value
}

// Outputs returns the outputs whose condition is not false, in the order of the file. One that uses
// an unsupported function, or hangs on an undecided condition, is unknown.
func (s *Stack) Outputs() ([]Output, error) {
	lenient := *s
	lenient.partial = true
	e := lenient.evaluator()
	var outputs []Output
	for _, n := range s.root.Get("Outputs").Members() {
		if n.Get("Value") == nil || s.absent(n) {
			continue
		}
		v := e.value(n.Get("Value"))
		if condition := conditionOf(n); condition != nil && !s.verdicts[condition.Text].isTrue {
			v = Value{Position: v.Position, Needs: s.verdicts[condition.Text].needs}
		}
		if v.Kind != noValue {
			outputs = append(outputs, Output{n.Key, textOf(n.Get("Description")), v})
		}
	}
	return outputs, e.errs.Err()
}

// Secrets returns the values of the NoEcho parameters.
func (s *Stack) Secrets() []string {
	var secrets []string
	for _, parameter := range s.values {
		for _, v := range parameter.Walk() {
			if v.Secret && v.Text != "" {
				secrets = append(secrets, v.Text)
			}
		}
	}
	slices.Sort(secrets)
	return secrets
}
