package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// inspection checks one set of a resource's properties.
type inspection struct {
	resource   *template.Resource
	properties template.Value
	// places is made when the first finding needs a line.
	places   map[string]place
	secrets  redact.Secrets
	findings []Finding
}

// place is what a finding needs to know of the value at its path.
type place struct {
	line        int
	emptyObject bool
}

func inspect(r *template.Resource, properties template.Value) []Finding {
	in := &inspection{resource: r, properties: properties}
	object, ok := in.visit(r.Type.Schema().Root, "", properties).(map[string]any)
	if !ok {
		return in.findings
	}
	_, problems := r.Type.Check(object)
	for _, problem := range problems {
		rule := RuleProperty
		if in.locate(problem.Path).emptyObject {
			rule = RuleEmptyObject
		}
		in.add(Error, rule, problem.Path, "%s", in.secrets.Hide(problem.Message))
	}
	for _, doubt := range engine.Warnings(r.Type, object) {
		in.add(Warning, RuleRisk, doubt.Path, "%s", in.secrets.Hide(doubt.Message))
	}
	if len(object) == 0 && len(problems) > 0 {
		in.add(Error, RuleEmptyObject, "", "has no properties; a generator such as the CDK may have dropped them")
	}
	return in.findings
}

// locate gives an absent value the line of the nearest one around it.
func (in *inspection) locate(path string) place {
	if in.places == nil {
		in.places = map[string]place{}
		for path, v := range in.properties.Walk() {
			in.places[path] = place{v.Line, v.Kind == template.Map && len(v.Fields) == 0}
		}
	}
	if at, exact := in.places[path]; exact {
		return at
	}
	return place{line: in.locate(path[:max(strings.LastIndexAny(path, ".["), 0)]).line}
}

func (in *inspection) add(severity Severity, rule Rule, path, format string, args ...any) {
	in.findings = append(in.findings, Finding{
		File: in.resource.File, Line: in.locate(path).line, Resource: in.resource.Name, Path: path,
		Severity: severity, Rule: rule, Message: fmt.Sprintf(format, args...),
	})
}

// visit applies the rules that need to know how a value was written, and returns it as the type's own
// check takes it. The node is nil below a key that the schema lacks.
func (in *inspection) visit(node *schema.Node, path string, v template.Value) any {
	switch v.Kind {
	case template.Map:
		object := make(map[string]any, len(v.Fields))
		for _, field := range v.Fields {
			object[field.Key] = in.visit(node.Child(field.Key), jsonvalue.Join(path, field.Key), field.Value)
		}
		return object
	case template.List:
		if node != nil {
			node = node.Items
		}
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = in.visit(node, jsonvalue.Index(path, i), item)
		}
		return items
	}
	if node == nil {
		return schema.Unknown
	}
	hidden := v.Secret || node.Secret()
	if hidden {
		in.secrets.Add(v.Text)
	}
	// Each of these reports a value that is not what its author meant, so more about it would be noise.
	if in.respelt(node, path, v, hidden) || in.idForName(path, v) || v.Kind == template.Unknown {
		return schema.Unknown
	}
	if dynref.Contains(v.Text) {
		in.dynamicReferences(node, path, v)
		return schema.Unknown
	}
	if node.Secret() && v.Literal && v.Text != "" {
		in.add(Warning, RuleLiteralSecret, path, "is a secret that anyone who can read the template can read; "+
			"keep it in Secrets Manager and write {{resolve:secretsmanager:NAME:SecretString:KEY}}")
	}
	if stray := strayCharacter(v.Text, slices.Contains(in.resource.Type.Schema().CreateOnly, path)); stray != "" {
		in.add(Warning, RuleStrayCharacter, path, "%s, which becomes part of the value; retype it", stray)
	}
	return v.Text
}

// strayCharacter describes what copying and pasting may have left in a value, or returns "".
func strayCharacter(text string, isName bool) string {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case strings.ContainsRune("“‘„", first) && strings.ContainsRune("”’“", last):
		return "stands between a pair of typographic quotation marks"
	case strings.ContainsAny(text, "\u200B\u2060\uFEFF\u00AD"):
		return "holds an invisible character"
	case first == '\u00A0' || last == '\u00A0' || isName && text != strings.TrimSpace(text):
		return "starts or ends with white space"
	default:
		return ""
	}
}

// respelt reports an unquoted value that CloudFormation would change in a way that matters.
func (in *inspection) respelt(node *schema.Node, path string, v template.Value, hidden bool) bool {
	written := v.Respelt
	if written == nil || harmless(node, written) {
		return false
	}
	where := ""
	if written.Line != v.Line {
		where = fmt.Sprintf(" on line %d", written.Line)
	}
	switch {
	case hidden:
		in.add(Error, RuleUnquoted, path, "CloudFormation reads the unquoted value%s as %s and changes it; put it in quotes", where, written.Kind)
	case node.Type() == "string":
		in.add(Error, RuleUnquoted, path, "CloudFormation reads the unquoted %s%s as %s and sends %s; write %q",
			written.Text, where, written.Kind, written.Sent(), written.Text)
	default:
		in.add(Error, RuleUnquoted, path, "CloudFormation reads %s%s as %s; write a plain decimal number with no leading zero",
			written.Text, where, written.Sent())
	}
	return true
}

// harmless reports whether the new spelling means the same, as True does for a boolean. Where the
// kind is wrong altogether, the type's own check says so.
func harmless(node *schema.Node, written *document.Node) bool {
	switch node.Type() {
	case "string":
		return false
	case "integer", "number":
		meant, err := strconv.ParseFloat(strings.ReplaceAll(written.Text, "_", ""), 64)
		sent, _ := strconv.ParseFloat(written.Sent(), 64)
		return written.Kind == document.Bool || err == nil && meant == sent
	default:
		return true
	}
}

// idForName reports the Ref of an Outboard resource, which is its Id, where its name was meant.
func (in *inspection) idForName(path string, v template.Value) bool {
	source, own := v.IDOf, in.resource.Type
	// Nested text, such as a tag's value, may well record an Id.
	if source == nil || strings.Contains(path, ".") {
		return false
	}
	attributes := source.Type.Schema().ReadOnly
	i := slices.IndexFunc(attributes, func(name string) bool { return strings.HasSuffix(name, "Name") })
	if i < 0 {
		return false
	}
	severity := Warning
	if source.Type.Service() == own.Service() || slices.Contains(own.Schema().CreateOnly, path) {
		severity = Error
	}
	in.add(severity, RuleIDForName, path, "gets the Id of %s (%s), not its name; write !GetAtt %s.%s",
		source.Name, source.Type.IDForm(), source.Name, attributes[i])
	return true
}

func (in *inspection) dynamicReferences(node *schema.Node, path string, v template.Value) {
	references, err := dynref.Find(v.Text)
	if err != nil {
		in.add(Error, RuleReference, path, "holds a malformed dynamic reference (%v)", err)
	}
	for _, reference := range references {
		switch {
		case reference.Service == dynref.SSMSecure && !in.resource.Custom:
			in.add(Warning, RuleReference, path, "CloudFormation resolves ssm-secure only for some of AWS's own types; use a secretsmanager reference")
		case reference.Confidential() && !node.Secret() && !in.resource.Type.Schema().WriteOnly.Cover(path):
			severity := Warning
			if in.resource.Custom {
				severity = Error // The function refuses it.
			}
			in.add(severity, RuleReference, path, "is not write-only, so a secret would show in identifiers, attributes and drift reports; use a plain value or an ssm reference")
		}
	}
}
