package template

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// usage shows how each supported function is written.
var usage = map[string]string{
	"Ref":             "a name",
	"Fn::Base64":      "text",
	"Fn::FindInMap":   "[mapping, key, second key]",
	"Fn::GetAtt":      "[resource, attribute] or resource.attribute",
	"Fn::If":          "[condition, value if true, value if false]",
	"Fn::ImportValue": "an export's name",
	"Fn::Join":        "[delimiter, [text, ...]]",
	"Fn::Select":      "[index, list]",
	"Fn::Split":       "[delimiter, text]",
	"Fn::Sub":         "text or [text, {variable: value}]",
}

// unsupported are real functions that no Outboard property has a use for, or that need a transform.
var unsupported = []string{"Fn::Cidr", "Fn::GetAZs", "Fn::GetStackOutput", "Fn::Length", "Fn::ToJsonString", "Fn::Transform"}

func (e *evaluator) call(c call) Value {
	two, three := c.arguments(2, 2), c.arguments(3, 3)
	switch {
	case c.name == "Ref" && textOf(c.argument) != "":
		return e.resolve(c.at, reference{name: c.argument.Text})
	case c.name == "Fn::GetAtt":
		return e.getAtt(c)
	case c.name == "Fn::Sub":
		return e.sub(c)
	case c.name == "Fn::If" && three != nil:
		return e.choose(three[0], three[1], three[2])
	case c.name == "Fn::Join" && two != nil:
		return e.join(c, e.expect(Text, c, two[0]), e.expect(List, c, two[1]))
	case c.name == "Fn::Split" && two != nil:
		return e.split(c, e.expect(Text, c, two[0]), e.expect(Text, c, two[1]))
	case c.name == "Fn::Select" && two != nil:
		return e.selectItem(c, e.expect(Text, c, two[0]), e.expect(List, c, two[1]))
	case c.name == "Fn::FindInMap" && three != nil:
		return e.findInMap(c, three)
	case c.name == "Fn::Base64":
		return e.base64(c, e.expect(Text, c, c.argument))
	case c.name == "Fn::ImportValue":
		return e.importValue(e.expect(Text, c, c.argument))
	default:
		return e.refuse(c)
	}
}

func (e *evaluator) refuse(c call) Value {
	form, supported := usage[c.name]
	switch {
	case len(e.Macros) > 0:
		return Value{} // A transform may widen a function's form, or add functions.
	case supported:
		return e.fail(c.at, "%s takes %s", c.name, form)
	case slices.Contains(unsupported, c.name) && e.partial:
		return Value{}
	case slices.Contains(unsupported, c.name), strings.HasPrefix(c.name, "Fn::ForEach"):
		return e.fail(c.at, "%s is not supported; pass the value in as a parameter", c.name)
	}
	var short []string
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		short = append(short, strings.TrimPrefix(name, "Fn::"))
	}
	// The name is left out, because it may be a password that starts with an exclamation mark.
	return e.fail(c.at, "no such function can be used here; %s",
		suggest(strings.TrimPrefix(c.name, "Fn::"), short, "if this is text that starts with !, put it in quotes"))
}

func (e *evaluator) getAtt(c call) Value {
	target := c.target()
	if two := c.arguments(2, 2); two != nil && target.attribute == "" {
		attribute := e.expect(Text, c, two[1])
		if attribute.Kind == Unknown {
			return Value{}.from(attribute)
		}
		target.attribute = attribute.Text
	}
	if target.name == "" || target.attribute == "" {
		return e.refuse(c)
	}
	return e.resolve(c.at, target)
}

func (e *evaluator) sub(c call) Value {
	text, variables := c.substitution()
	if text == nil {
		return e.refuse(c)
	}
	own := map[string]Value{}
	for _, variable := range variables.Members() {
		own[variable.Key] = e.value(variable)
	}
	var parts []Value
	for _, segment := range segments(text.Text) {
		if !e.afford(c.at, valueCost) {
			return Value{}
		}
		part := Value{Kind: Text, Text: segment.text, Literal: true}
		if segment.variable {
			var isOwn bool
			if part, isOwn = own[segment.text]; !isOwn {
				part = e.resolve(c.at, parseReference(segment.text))
			}
		}
		parts = append(parts, part)
	}
	return e.concatenate(c, "", parts)
}

func (e *evaluator) join(c call, delimiter, list Value) Value {
	if delimiter.Kind == Unknown || list.Kind == Unknown {
		return Value{}.from(delimiter, list).from(list.Items...)
	}
	return e.concatenate(c, delimiter.Text, list.Items).from(delimiter, list)
}

func (e *evaluator) concatenate(c call, delimiter string, parts []Value) Value {
	known, named := true, true
	var texts []string
	for _, part := range parts {
		switch part.Kind {
		case Text:
			texts = append(texts, part.Text)
		case Unknown:
			texts = append(texts, part.Formula)
			known, named = false, named && part.Formula != ""
		case noValue:
		default:
			return e.fail(c.at, "%s puts only text together, but was given %s; use Fn::Join or Fn::Select on it first", c.name, part.Kind)
		}
		if !e.afford(c.at, len(delimiter)+len(part.Text)+len(part.Formula)) {
			return Value{}
		}
	}
	switch joined := strings.Join(texts, delimiter); {
	case known:
		return Value{Kind: Text, Text: joined, Literal: true}.from(parts...)
	case named:
		return Value{Formula: joined}.from(parts...)
	default:
		return Value{}.from(parts...)
	}
}

func (e *evaluator) split(c call, delimiter, source Value) Value {
	// A part of an Id is no longer an Id.
	source.IDOf = nil
	switch {
	case delimiter.Kind == Unknown || source.Kind == Unknown:
		return Value{}.from(delimiter, source)
	case delimiter.Text == "":
		return e.fail(c.at, "Fn::Split needs a delimiter that is not empty")
	case !e.afford(c.at, valueCost*strings.Count(source.Text, delimiter.Text)):
		return Value{}
	}
	list := Value{Kind: List, Literal: true}.from(source)
	list.Respelt = nil
	for part := range strings.SplitSeq(source.Text, delimiter.Text) {
		list.Items = append(list.Items, Value{Position: c.at.Position, Kind: Text, Text: part, Literal: true}.from(source))
	}
	return list
}

func (e *evaluator) selectItem(c call, index, list Value) Value {
	if index.Kind == Unknown || list.Kind == Unknown {
		return Value{}.from(index, list)
	}
	i, err := strconv.Atoi(index.Text)
	if err != nil || i < 0 || i >= len(list.Items) {
		return e.fail(c.at, "Fn::Select needs a whole number below %d, the length of its list; the first item is 0", len(list.Items))
	}
	return list.Items[i]
}

func (e *evaluator) findInMap(c call, arguments []*document.Node) Value {
	path := make([]Value, len(arguments))
	for i, argument := range arguments {
		path[i] = e.expect(Text, c, argument)
	}
	n, key := e.root.Get("Mappings"), Value{}.from(path...)
	for _, step := range path {
		if step.Kind == Unknown {
			return Value{Needs: key.Needs, Secret: key.Secret}
		}
		i := slices.IndexFunc(n.Members(), func(member *document.Node) bool {
			return member.Key == step.Text || step.Respelt != nil && member.Key == step.Respelt.Text
		})
		switch {
		case i >= 0:
			n = n.Children[i]
		case len(e.Macros) > 0:
			return Value{}
		case step.Secret:
			return e.fail(c.at, "Fn::FindInMap finds no key for the value of a NoEcho parameter; add it under Mappings")
		default:
			return e.fail(c.at, "Fn::FindInMap finds no key %s; %s", step.Text, e.suggestKey(step.Text, "add it under Mappings", n))
		}
	}
	return e.mapped(n).rewrite(func(v Value) Value {
		v.Position, v.Secret = c.at.Position, key.Secret
		return v
	})
}

// mapped reads a mapping's value. Functions are not allowed there, which also rules out recursion.
func (e *evaluator) mapped(n *document.Node) Value {
	for _, item := range oneOrMany(n) {
		if !item.IsScalar() || item.Tag != "" || n.Tag != "" {
			return e.fail(n, "a mapping holds only text and lists of text, without functions")
		}
	}
	return e.value(n)
}

func (e *evaluator) base64(c call, source Value) Value {
	if source.Kind == Unknown || !e.afford(c.at, base64.StdEncoding.EncodedLen(len(source.Text))) {
		return Value{}.from(source)
	}
	source.Text = base64.StdEncoding.EncodeToString([]byte(source.Text))
	return source
}

func (e *evaluator) importValue(name Value) Value {
	if name.Kind == Unknown {
		return Value{Needs: name.Needs}
	}
	if text, ok := e.imports[name.Text]; ok {
		return Value{Kind: Text, Text: text}
	}
	return awaited("import:" + name.Text)
}
