package template

import (
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// call is an intrinsic function, in its long name whichever form was written.
type call struct {
	name     string
	argument *document.Node
	at       *document.Node
}

// callOf reports whether n is an intrinsic function.
func callOf(n *document.Node) (call, bool) {
	switch {
	case n == nil:
		return call{}, false
	case n.Tag != "":
		argument := *n
		argument.Tag = ""
		name := strings.TrimPrefix(n.Tag, "!")
		if name != "Ref" && name != "Condition" && !strings.Contains(name, "::") {
			name = "Fn::" + name
		}
		return call{name, &argument, n}, true
	case len(n.Members()) == 1 && isFunction(n.Children[0].Key):
		return call{n.Children[0].Key, n.Children[0], n}, true
	default:
		return call{}, false
	}
}

func isFunction(key string) bool { return key == "Ref" || strings.HasPrefix(key, "Fn::") }

// conditionCallOf is callOf for the Conditions section, where Condition is a function too.
func conditionCallOf(n *document.Node) (call, bool) {
	if named := n.Get("Condition"); named != nil && len(n.Children) == 1 && n.Tag == "" {
		return call{"Condition", named, n}, true
	}
	return callOf(n)
}

// arguments returns the call's list of arguments, or nil unless there are from least to most.
func (c call) arguments(least, most int) []*document.Node {
	if count := len(c.argument.Children); c.argument.Kind != document.List || c.argument.Tag != "" || count < least || count > most {
		return nil
	}
	return c.argument.Children
}

// reference is a name that a template uses, with the attribute if it asks for one.
type reference struct {
	name, attribute string
}

func parseReference(text string) reference {
	name, attribute, _ := strings.Cut(text, ".")
	return reference{name, attribute}
}

func (r reference) String() string {
	if r.attribute == "" {
		return r.name
	}
	return r.name + "." + r.attribute
}

// target is what an Fn::GetAtt names. The attribute is "" where a function computes it.
func (c call) target() reference {
	if arguments := c.arguments(2, 2); arguments != nil {
		return reference{textOf(arguments[0]), textOf(arguments[1])}
	}
	return parseReference(textOf(c.argument))
}

// substitution returns the text of an Fn::Sub, or nil if it is malformed, and its own variables.
func (c call) substitution() (text, variables *document.Node) {
	text = c.argument
	if arguments := c.arguments(1, 2); arguments != nil {
		text = arguments[0]
		if len(arguments) == 2 {
			variables = arguments[1]
		}
	}
	if !text.IsScalar() || text.Tag != "" || variables != nil && variables.Kind != document.Map {
		return nil, nil
	}
	return text, variables
}

// segment is a stretch of an Fn::Sub's text: literal, or the name inside ${}.
type segment struct {
	text     string
	variable bool
}

func segments(text string) []segment {
	var found []segment
	for {
		before, rest, opened := strings.Cut(text, "${")
		inside, after, closed := strings.Cut(rest, "}")
		switch {
		case !opened || !closed:
			return append(found, segment{text: text})
		case strings.HasPrefix(inside, "!"):
			found, text = append(found, segment{text: before + "${"}), rest[1:]
		default:
			found, text = append(found, segment{text: before}, segment{strings.TrimSpace(inside), true}), after
		}
	}
}

// visitor hears of the names that a part of a template uses, without evaluating it.
type visitor struct {
	reference func(at *document.Node, to reference)
	// branch says which sides of an Fn::If to enter.
	branch func(condition *document.Node) (then, otherwise bool)
}

func (v visitor) visit(n *document.Node) {
	if n == nil {
		return
	}
	c, ok := callOf(n)
	if !ok {
		for _, child := range n.Children {
			v.visit(child)
		}
		return
	}
	switch c.name {
	case "Ref":
		if name := textOf(c.argument); name != "" {
			v.reference(n, reference{name: name})
		}
	case "Fn::GetAtt":
		if target := c.target(); target.name != "" {
			v.reference(n, target)
		}
	case "Fn::Sub":
		if text, variables := c.substitution(); text != nil {
			v.visitSubstitution(n, text.Text, variables)
			return
		}
	case "Fn::If":
		if arguments := c.arguments(3, 3); arguments != nil {
			then, otherwise := v.branch(arguments[0])
			if then {
				v.visit(arguments[1])
			}
			if otherwise {
				v.visit(arguments[2])
			}
			return
		}
	}
	v.visit(c.argument)
}

func (v visitor) visitSubstitution(at *document.Node, text string, variables *document.Node) {
	own := index(variables.Members())
	for _, part := range segments(text) {
		if part.variable && own[part.text] == nil {
			v.reference(at, parseReference(part.text))
		}
	}
	for _, variable := range variables.Members() {
		v.visit(variable)
	}
}
