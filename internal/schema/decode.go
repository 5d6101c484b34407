package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Decode checks an object against the node and returns it with the schema's types. Numbers and
// booleans may come as strings, as a stack sends them. Empty values stay, nothing is added, and a
// value is left out only with a problem that says why.
func (n *Node) Decode(object map[string]any) (map[string]any, Problems) {
	var d decoder
	return d.object(n, "", object), d.problems
}

type decoder struct{ problems Problems }

// value returns nil where it reports that the value has the wrong type.
func (d *decoder) value(n *Node, path string, given any) any {
	if given == Unknown {
		return given
	}
	before := len(d.problems)
	value := d.typed(n, path, given)
	if len(d.problems) == before && Known(value) {
		if demand, broken := n.broken(value); broken {
			d.problems.Add(path, "%s", demand)
		}
	}
	return value
}

func (d *decoder) typed(n *Node, path string, given any) any {
	switch given := given.(type) {
	case map[string]any:
		if n.Type() != "object" {
			break
		}
		if len(given) == 0 && n.needsContent() {
			d.problems.Add(path, "is an empty object; a generator such as the CDK may have dropped its content. "+
				"Fill it in (it takes %s) or remove it", strings.Join(n.Names(), ", "))
			return given
		}
		return d.object(n, path, given)
	case []any:
		if n.Type() != "array" {
			break
		}
		list := make([]any, len(given))
		for i, item := range given {
			list[i] = d.value(n.Items, jsonvalue.Index(path, i), item)
		}
		return list
	default:
		for _, kind := range n.Types {
			if value, ok := scalar(kind, given); ok {
				return value
			}
		}
	}
	d.problems.Add(path, "%s", mismatch(n.Type(), given))
	return nil
}

func (d *decoder) object(n *Node, path string, given map[string]any) map[string]any {
	object := make(map[string]any, len(given))
	var meant []string
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if child := n.Child(key); child != nil {
			if value := d.value(child, jsonvalue.Join(path, key), given[key]); value != nil {
				object[key] = value
			}
		} else if nearest, ok := Nearest(key, n.Names()); ok {
			d.problems.Add(jsonvalue.Join(path, key), "is not a known property; did you mean %s?", nearest)
			meant = append(meant, nearest)
		} else {
			known := slices.Concat(n.Names(), slices.Sorted(maps.Keys(n.PatternProperties)))
			d.problems.Add(jsonvalue.Join(path, key), "is not a known property; the known ones are %s", strings.Join(known, ", "))
		}
	}
	for _, name := range n.Required {
		if _, present := given[name]; !present && !slices.Contains(meant, name) {
			d.problems.Missing(jsonvalue.Join(path, name), "is required")
		}
	}
	return object
}

func (n *Node) needsContent() bool {
	return len(n.Required) > 0 || n.MinProperties != nil && *n.MinProperties > 0
}

// scalar converts given to a JSON type, where that needs no guess.
func scalar(kind string, given any) (any, bool) {
	text, isText := given.(string)
	if kind == "string" {
		return text, isText
	}
	if !isText {
		text = jsonvalue.Text(given)
	}
	switch kind {
	case "boolean":
		value := strings.EqualFold(text, "true")
		return value, value || strings.EqualFold(text, "false")
	case "integer":
		// JSON's grammar refuses 010, which is 8 to some readers and 10 to others.
		whole, fraction, _ := strings.Cut(text, ".")
		value, err := strconv.ParseInt(whole, 10, 64)
		return json.Number(strconv.FormatInt(value, 10)), err == nil && json.Valid([]byte(text)) && strings.Trim(fraction, "0") == ""
	case "number":
		value, err := strconv.ParseFloat(text, 64)
		return json.Number(jsonvalue.Text(value)), err == nil && json.Valid([]byte(text))
	default:
		return nil, false
	}
}

// mismatch says what to write instead. It never quotes the value, which may be a secret.
func mismatch(kind string, given any) string {
	wanted := map[string]string{
		"object": "an object", "array": "a list", "string": "text", "boolean": "true or false",
		"integer": "a whole number of at most 18 digits, with no leading zero", "number": "a number with no leading zero",
	}[kind]
	found := jsonvalue.Kind(given)
	switch composite := found == "an object" || found == "a list"; {
	case given == nil:
		return "is null; give " + wanted + ", or leave the property out"
	case given == "":
		return "is empty; give " + wanted + ", or leave the property out (in a condition, with AWS::NoValue)"
	case kind == "array":
		return "must be a list, not " + found + "; put [ ] around a single item"
	case kind == "object" || composite:
		return "must be " + wanted + ", not " + found
	case kind == "string":
		return "must be text, not " + found + "; put it in quotes"
	default:
		return "must be " + wanted
	}
}
