// Package compat finds the changes to a type's schema that would break a template or a Type
// Configuration that works today.
//
// AWS's own comparison, in resource-schema-guard-rail, does not look at the configuration, at a new
// enum or at insertionOrder.
package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

type object = map[string]any

// Breaks describes each way in which the schema after asks more of its users than the one before.
func Breaks(before, after []byte) ([]string, error) {
	var c comparison
	if err := json.Unmarshal(before, &c.before); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(after, &c.after); err != nil {
		return nil, err
	}
	c.compareRoles()
	c.compare("Properties", c.before, c.after)
	c.compare("Configuration", child(c.before, "typeConfiguration"), child(c.after, "typeConfiguration"))
	return c.breaks, nil
}

type comparison struct {
	before, after object
	breaks        []string
}

func (c *comparison) report(path, format string, args ...any) {
	c.breaks = append(c.breaks, path+": "+fmt.Sprintf(format, args...))
}

// compareRoles covers what a schema says about its properties outside their own definitions.
func (c *comparison) compareRoles() {
	for _, keyword := range []string{"typeName", "primaryIdentifier", "replacementStrategy"} {
		if !reflect.DeepEqual(c.before[keyword], c.after[keyword]) {
			c.report(keyword, "changed from %s to %s", show(c.before[keyword]), show(c.after[keyword]))
		}
	}
	for _, role := range []string{"createOnlyProperties", "writeOnlyProperties", "readOnlyProperties"} {
		for _, pointer := range missing(c.after[role], c.before[role]) {
			name, _, _ := strings.Cut(strings.TrimPrefix(fmt.Sprint(pointer), "/properties/"), "/")
			if child(c.before, "properties")[name] != nil {
				c.report(role, "gained %s", pointer)
			}
		}
	}
	for _, pointer := range missing(c.before["readOnlyProperties"], c.after["readOnlyProperties"]) {
		c.report("readOnlyProperties", "lost %s, which Fn::GetAtt may name", pointer)
	}
	for _, action := range slices.Sorted(maps.Keys(child(c.before, "handlers"))) {
		if child(c.after, "handlers")[action] == nil {
			c.report("handlers", "lost %s", action)
		}
	}
}

func (c *comparison) compare(path string, before, after object) {
	before, after = resolve(c.before, before), resolve(c.after, after)
	for _, keyword := range slices.Sorted(maps.Keys(merged(before, after))) {
		was, is := before[keyword], after[keyword]
		if tighter, ok := constraints[keyword]; ok && !reflect.DeepEqual(was, is) && tighter(was, is) {
			c.report(path, "%s changed from %s to %s", keyword, show(was), show(is))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(child(before, "properties"))) {
		if kept := child(child(after, "properties"), name); kept != nil {
			c.compare(path+"."+name, child(child(before, "properties"), name), kept)
		} else {
			c.report(path+"."+name, "removed")
		}
	}
	if items := child(before, "items"); items != nil {
		c.compare(path+"[]", items, child(after, "items"))
	}
}

// constraints says, for each keyword whose value changed, whether that refuses or alters something
// that was accepted. An absent keyword is nil.
var constraints = map[string]func(was, is any) bool{
	"type":     narrowed,
	"enum":     narrowed,
	"required": func(was, is any) bool { return len(missing(is, was)) > 0 },

	// Whether one pattern admits all that another does is not worked out, unless it only adds alternatives.
	"pattern": func(was, is any) bool { return is != nil && !strings.HasPrefix(fmt.Sprint(is), fmt.Sprint(was)+"|") },
	"const":   present, "multipleOf": present, "dependencies": present,

	"minimum": raised, "exclusiveMinimum": raised, "minLength": raised, "minItems": raised, "minProperties": raised,
	"maximum": lowered, "exclusiveMaximum": lowered, "maxLength": lowered, "maxItems": lowered, "maxProperties": lowered,

	"uniqueItems":          func(_, is any) bool { return is == true },
	"additionalProperties": func(_, is any) bool { return is == false },
	// A list that begins to have an order shows drift.
	"insertionOrder": func(was, _ any) bool { return was == false },
	// A default is part of Id, or what a removed property goes back to.
	"default": func(was, _ any) bool { return was != nil },
}

func present(_, is any) bool { return is != nil }

func narrowed(was, is any) bool { return is != nil && (was == nil || len(missing(was, is)) > 0) }

func raised(was, is any) bool {
	limit, limited := is.(float64)
	previous, wasLimited := was.(float64)
	return limited && (!wasLimited || limit > previous)
}

func lowered(was, is any) bool {
	limit, limited := is.(float64)
	previous, wasLimited := was.(float64)
	return limited && (!wasLimited || limit < previous)
}

// missing returns the members of one list that another lacks.
func missing(members, from any) []any {
	return slices.DeleteFunc(slices.Clone(list(members)), func(member any) bool {
		return slices.ContainsFunc(list(from), func(other any) bool { return reflect.DeepEqual(member, other) })
	})
}

func list(value any) []any {
	if members, ok := value.([]any); ok || value == nil {
		return members
	}
	return []any{value}
}

func child(parent object, name string) object {
	found, _ := parent[name].(object)
	return found
}

// resolve follows a reference to the document's definitions, and keeps the keywords beside it.
func resolve(document, node object) object {
	reference, ok := node["$ref"].(string)
	if !ok {
		return node
	}
	return merged(resolve(document, child(child(document, "definitions"), strings.TrimPrefix(reference, "#/definitions/"))), node)
}

func merged(base, over object) object {
	all := object{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

func show(value any) string {
	if value == nil {
		return "nothing"
	}
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}
