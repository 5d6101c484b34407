package template

import (
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// evaluator turns nodes into values. After a fault it carries on with an unknown value.
type evaluator struct {
	*Stack
	faults
	// lookup is nil where resources are to stay unknown.
	lookup func(r *Resource, attribute string) (string, bool)
	// spent estimates the bytes that this evaluation has made.
	spent int
	// matched estimates the steps that it has spent on patterns.
	matched int
	// overrun is where the budget ran out.
	overrun *document.Error
}

// Functions can multiply their input, so evaluation has a budget: enough for the densest template
// that is written out in full.
const (
	budget    = 32 * document.MaxSize
	valueCost = 200
)

// afford reports whether the budget still holds after making so many bytes.
func (e *evaluator) afford(n *document.Node, bytes int) bool {
	if e.spent += bytes; e.spent > budget && e.overrun == nil {
		e.overrun = n.Errorf("the values grow far past CloudFormation's limits here; make them smaller")
		e.errs = append(e.errs, e.overrun)
	}
	return e.overrun == nil
}

func (e *evaluator) fail(n *document.Node, format string, args ...any) Value {
	e.errorf(n, format, args...)
	return Value{}
}

func (e *evaluator) value(n *document.Node) Value {
	var v Value
	if e.afford(n, valueCost) {
		if c, ok := callOf(n); ok {
			v = e.call(c)
		} else {
			v = e.literal(n)
		}
	}
	v.Position = n.Position
	return v
}

func (e *evaluator) literal(n *document.Node) Value {
	switch n.Kind {
	case document.Null:
		return e.fail(n, "has no value, which CloudFormation refuses; indent the value below it, "+
			"put text such as null, #main or {a} in quotes, or remove it")
	case document.List:
		list := Value{Kind: List, Literal: true, Items: make([]Value, 0, len(n.Children))}
		for _, child := range n.Children {
			if item := e.value(child); item.Kind != noValue {
				list.Items = append(list.Items, item)
			}
		}
		return list
	case document.Map:
		for _, member := range n.Children {
			if member.Key == "Fn::Transform" { // The one function that may stand beside other keys.
				return e.refuse(call{member.Key, member, member})
			}
			if isFunction(member.Key) {
				return e.fail(member, "%s must be the only key of its object; check the indentation of the keys beside it", member.Key)
			}
		}
		object := Value{Kind: Map, Literal: true, Fields: make([]Field, 0, len(n.Children))}
		for _, member := range n.Children {
			if field := e.value(member); field.Kind != noValue {
				object.Fields = append(object.Fields, Field{member.Key, field})
			}
		}
		return object
	default:
		return scalar(n)
	}
}

func scalar(n *document.Node) Value {
	v := Value{Position: n.Position, Kind: Text, Text: n.Sent(), Literal: true}
	if v.Text != n.Text {
		v.Respelt = n
	}
	return v
}

// expect evaluates a function's argument, which must be of the given kind or unknown.
func (e *evaluator) expect(kind Kind, c call, n *document.Node) Value {
	v := e.value(n)
	if v.Kind != kind && v.Kind != Unknown {
		return e.fail(n, "%s needs %s here, not %s", c.name, kind, v.Kind)
	}
	return v
}

func (k Kind) String() string {
	return [...]string{"an unknown value", "text", "a list", "an object", "AWS::NoValue"}[k]
}

// resolve answers a Ref, an Fn::GetAtt or a variable of Fn::Sub.
func (e *evaluator) resolve(at *document.Node, to reference) Value {
	if v, ok := e.values[to.name]; ok && to.attribute == "" {
		if !e.afford(at, valueCost*len(v.Items)) {
			return Value{}
		}
		return v.rewrite(func(v Value) Value {
			v.Position = at.Position
			return v
		})
	}
	v := awaited(to.String())
	resource := e.byName[to.name]
	if resource == nil {
		return v // Parse has reported it, or a macro defines it.
	}
	if e.absent(resource.node) {
		return e.fail(at, "%s does not exist while its condition %s is false; put this reference under the same condition",
			to.name, conditionOf(resource.node).Text)
	}
	if e.lookup != nil {
		if text, known := e.lookup(resource, to.attribute); known {
			v = attributeValue(at, resource, to.attribute, text)
		}
	}
	if resource.Type != nil && (to.attribute == "" || to.attribute == "Id") {
		v.IDOf = resource
	}
	return v
}

// attributeValue makes a list of a registry type's list attribute. A custom resource's stays text.
func attributeValue(at *document.Node, r *Resource, attribute, text string) Value {
	if r.Type == nil || r.Custom || attribute == "" {
		return Value{Kind: Text, Text: text}
	}
	if node := r.Type.Schema().Root.Child(attribute); node == nil || node.Type() != "array" {
		return Value{Kind: Text, Text: text}
	}
	list := Value{Kind: List}
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		list.Items = append(list.Items, Value{Position: at.Position, Kind: Text, Text: item})
	}
	return list
}

// awaited is the unknown value of a name.
func awaited(name string) Value {
	return Value{Needs: []string{name}, Formula: "${" + name + "}"}
}
