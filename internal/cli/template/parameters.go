package template

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

var pseudoParameters = []string{
	"AWS::AccountId", "AWS::NoValue", "AWS::NotificationARNs", "AWS::Partition", "AWS::Region",
	"AWS::StackId", "AWS::StackName", "AWS::URLSuffix",
}

var parameterKeys = []string{
	"Type", "Default", "Description", "NoEcho", "AllowedValues", "AllowedPattern", "ConstraintDescription",
	"MinLength", "MaxLength", "MinValue", "MaxValue",
}

// Takes reports whether name is one of the template's parameters, or a pseudo parameter.
func (t *Template) Takes(name string) bool {
	return t.parameters[name] != nil || slices.Contains(pseudoParameters, name)
}

// parameter checks a declaration.
func (r *reader) parameter(n *document.Node) {
	n.Conceal(func(key string) bool { return key == "Default" })
	r.allowKeys(n, parameterKeys)
	plainTypes := []string{"String", "Number", "CommaDelimitedList"}
	switch kind := textOf(n.Get("Type")); {
	case kind == "":
		r.errorf(n, "a parameter needs a Type, such as String")
	case !slices.Contains(plainTypes, kind) && !strings.HasPrefix(kind, "AWS::") && !strings.HasPrefix(kind, "List<"):
		r.errorf(n.Get("Type"), "no such parameter type; %s", suggest(kind, plainTypes, "use String, Number or CommaDelimitedList"))
	}
	if fallback := n.Get("Default"); fallback != nil && (fallback.Tag != "" || fallback.Children != nil) && len(r.Macros) == 0 {
		r.errorf(fallback, `a default is plain text, without functions; write a list as "a,b"`)
	}
}

// bindParameters gives every parameter and pseudo parameter a value, if only an unknown one.
func (e *evaluator) bindParameters(inputs Inputs) {
	declared := keys(e.root.Get("Parameters").Members())
	for name := range inputs.Parameters {
		if !e.Takes(name) {
			e.errs = append(e.errs, &document.Error{
				Position: document.Position{File: e.root.File},
				Message:  fmt.Sprintf("has no parameter %s; %s", name, suggest(name, slices.Concat(declared, pseudoParameters), "leave it out")),
			})
		}
	}
	e.bindPseudoParameters(inputs.Parameters)
	for name, n := range e.parameters {
		text, given := inputs.Parameters[name]
		v := Value{Kind: Text, Text: text}
		if !given {
			v = defaultOf(n, inputs)
		}
		if noEcho := n.Get("NoEcho"); noEcho.IsScalar() && strings.EqualFold(noEcho.Sent(), "true") {
			v.Secret = true
		}
		kind := textOf(n.Get("Type"))
		if strings.Contains(kind, "List") {
			v = splitList(v)
		}
		if violated := e.violation(n, v); violated != "" {
			// A default that is refused makes the user give a value, which a check cannot know.
			if given || !e.partial {
				e.errorf(n, "%s", violated)
			}
			v = Value{Secret: v.Secret}
		}
		e.values[name] = v
	}
}

func defaultOf(n *document.Node, inputs Inputs) Value {
	fallback := n.Get("Default")
	// The default of a Systems Manager parameter is its name there, not its value.
	if !fallback.IsScalar() || inputs.ignoreDefaults || strings.HasPrefix(textOf(n.Get("Type")), "AWS::SSM::Parameter::Value") {
		return awaited(n.Key)
	}
	return scalar(fallback)
}

func splitList(v Value) Value {
	if v.Kind == Unknown {
		return v
	}
	list := Value{Kind: List, Secret: v.Secret, Literal: v.Literal}
	for item := range strings.SplitSeq(v.Text, ",") {
		list.Items = append(list.Items, Value{Kind: Text, Text: strings.TrimSpace(item), Literal: true}.from(v))
	}
	return list
}

func (e *evaluator) bindPseudoParameters(given map[string]string) {
	derived := map[string]string{}
	if region, ok := given["AWS::Region"]; ok {
		derived["AWS::Partition"], derived["AWS::URLSuffix"] = partitionOf(region)
	}
	for _, name := range pseudoParameters {
		e.values[name] = awaited(name)
		if text := cmp.Or(given[name], derived[name]); text != "" {
			e.values[name] = Value{Kind: Text, Text: text}
		}
	}
	e.values["AWS::NotificationARNs"] = splitList(e.values["AWS::NotificationARNs"])
	e.values["AWS::NoValue"] = Value{Kind: noValue}
}

// partitionOf leaves the isolated partitions unknown, for the user to give.
func partitionOf(region string) (partition, urlSuffix string) {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn", "amazonaws.com.cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov", "amazonaws.com"
	case strings.HasPrefix(region, "eusc-"):
		return "aws-eusc", "amazonaws.eu"
	case strings.Contains(region, "-iso"):
		return "", ""
	default:
		return "aws", "amazonaws.com"
	}
}

// violation says which of a parameter's constraints v breaks, if any. It never quotes v.
func (e *evaluator) violation(parameter *document.Node, v Value) string {
	items := v.Items
	if v.Kind == Text {
		items = []Value{v}
	}
	length := len(items)
	for _, item := range items {
		length += len(item.Text)
	}
	if parameter.Get("AllowedPattern") != nil && length > longestParameter+1 {
		return fmt.Sprintf("the value must have at most %d bytes, which is CloudFormation's limit", longestParameter)
	}
	pattern := e.affordablePattern(textOf(parameter.Get("AllowedPattern")), length)
	for _, item := range items {
		if rule := brokenRule(parameter, pattern, item.Text); rule != "" {
			if description := textOf(parameter.Get("ConstraintDescription")); description != "" {
				rule += " (" + description + ")"
			}
			return "the value must " + rule
		}
	}
	return ""
}

func brokenRule(parameter *document.Node, pattern *regexp.Regexp, text string) string {
	var allowed []string
	for _, option := range oneOrMany(parameter.Get("AllowedValues")) {
		allowed = append(allowed, option.Sent())
	}
	if allowed != nil && !slices.Contains(allowed, text) {
		return "be one of " + strings.Join(allowed, ", ")
	}
	if pattern != nil && !pattern.MatchString(text) {
		return "match " + textOf(parameter.Get("AllowedPattern"))
	}
	if kind := textOf(parameter.Get("Type")); kind != "Number" && kind != "List<Number>" {
		return outOfRange(float64(utf8.RuneCountInString(text)), parameter.Get("MinLength"), parameter.Get("MaxLength"), " characters long")
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return "be a number"
	}
	return outOfRange(number, parameter.Get("MinValue"), parameter.Get("MaxValue"), "")
}

func outOfRange(measure float64, least, most *document.Node, unit string) string {
	if bound, err := strconv.ParseFloat(textOf(least), 64); err == nil && measure < bound {
		return "be at least " + least.Text + unit
	}
	if bound, err := strconv.ParseFloat(textOf(most), 64); err == nil && measure > bound {
		return "be at most " + most.Text + unit
	}
	return ""
}
