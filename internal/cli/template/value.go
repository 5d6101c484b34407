package template

import (
	"iter"
	"slices"
	"strconv"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// Kind is what a value holds.
type Kind int

// The kinds. A stack sends every scalar as text.
const (
	Unknown Kind = iota
	Text
	List
	Map
	// noValue is AWS::NoValue. It never leaves the package: the list or map around it leaves it out.
	noValue
)

// Value is an evaluated part of a template.
type Value struct {
	// Position is where the value is used.
	document.Position
	Kind   Kind
	Text   string
	Items  []Value
	Fields []Field

	// Secret marks what is built from a NoEcho parameter.
	Secret bool
	// Literal marks text of which every part stands in the template, as a default if not in place.
	Literal bool
	// Respelt is the unquoted scalar, such as 1.10 or yes, that CloudFormation turns into other text
	// on the way to this value.
	Respelt *document.Node
	// IDOf is the Outboard resource whose Ref is, or is part of, this value.
	IDOf *Resource

	// Needs names what an unknown value waits for: "Vpc", "Db.Endpoint.Address", "AWS::Region",
	// "import:Name".
	Needs []string
	// Options are the sides of an Fn::If that could not be decided.
	Options []Value
	// Formula is the same for two unknown values only if they must come out equal. It may be "".
	Formula string
}

// Field is a member of a map.
type Field struct {
	Key   string
	Value Value
}

// Get returns a map's member.
func (v Value) Get(key string) (Value, bool) {
	for _, field := range v.Fields {
		if field.Key == key {
			return field.Value, true
		}
	}
	return Value{}, false
}

// Plain returns v as map[string]any, []any and string, with the given stand-in for unknown values.
func (v Value) Plain(unknown any) any {
	switch v.Kind {
	case Text:
		return v.Text
	case List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Plain(unknown)
		}
		return items
	case Map:
		object := make(map[string]any, len(v.Fields))
		for _, field := range v.Fields {
			object[field.Key] = field.Value.Plain(unknown)
		}
		return object
	default:
		return unknown
	}
}

// Walk yields v, at the path "", and all that it holds, at paths such as "ProjectTags[0].Key".
func (v Value) Walk() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) { v.walk("", yield) }
}

func (v Value) walk(path string, yield func(string, Value) bool) bool {
	if !yield(path, v) {
		return false
	}
	for i, item := range v.Items {
		if !item.walk(path+"["+strconv.Itoa(i)+"]", yield) {
			return false
		}
	}
	if path != "" && v.Fields != nil {
		path += "."
	}
	for _, field := range v.Fields {
		if !field.Value.walk(path+field.Key, yield) {
			return false
		}
	}
	return true
}

// from returns v marked as made from the sources: secret if any is, and so on.
func (v Value) from(sources ...Value) Value {
	for _, source := range sources {
		v.Secret = v.Secret || source.Secret
		v.Literal = v.Literal && source.Literal
		if v.Respelt == nil {
			v.Respelt = source.Respelt
		}
		if v.IDOf == nil {
			v.IDOf = source.IDOf
		}
		if v.Kind == Unknown {
			v.Needs = union(v.Needs, source.Needs)
		}
	}
	return v
}

// rewrite returns a copy of v in which v and all that it holds have been through change.
func (v Value) rewrite(change func(Value) Value) Value {
	v = change(v)
	v.Items, v.Fields = append([]Value(nil), v.Items...), append([]Field(nil), v.Fields...)
	for i := range v.Items {
		v.Items[i] = v.Items[i].rewrite(change)
	}
	for i := range v.Fields {
		v.Fields[i].Value = v.Fields[i].Value.rewrite(change)
	}
	return v
}

// union adds more to names without changing either, up to as many as a message could list.
func union(names, more []string) []string {
	const most = 200
	for _, name := range more {
		if len(names) < most && !slices.Contains(names, name) {
			names = append(slices.Clip(names), name)
		}
	}
	return names
}
