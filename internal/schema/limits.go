package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Limits are the keywords that constrain a value once it has the right type.
type Limits struct {
	Enum                               []any
	Pattern                            string
	MinLength, MaxLength               *int
	Minimum, Maximum                   *float64
	ExclusiveMinimum, ExclusiveMaximum *float64
	MultipleOf                         *float64
	MinItems, MaxItems                 *int
	UniqueItems                        bool
	MinProperties, MaxProperties       *int
}

// judge holds a node's limits as the validator wants them. They are prepared on first use, so a
// call pays only for the properties that it has.
type judge struct {
	once  sync.Once
	rules []rule
}

// rule pairs a check with our own words for it. The validator's words quote the value, which may be
// a secret, and do not say what to write instead.
type rule struct {
	check  *jsonschema.Resolved
	demand string
}

// broken returns what value should be, if it breaks one of the node's limits.
func (n *Node) broken(value any) (demand string, broken bool) {
	n.judge.once.Do(func() { n.judge.rules = n.rules(n.Description) })
	if number, ok := value.(json.Number); ok {
		value, _ = number.Float64() // the codec has checked its form
	}
	for _, rule := range n.judge.rules {
		if rule.check.Validate(value) == nil {
			continue
		}
		if text, ok := value.(string); ok {
			return rule.demand + Suggest(text, n.choices()), true
		}
		return rule.demand, true
	}
	return "", false
}

func (l Limits) rules(description string) []rule {
	var rules []rule
	add := func(present bool, keywords jsonschema.Schema, demand string) {
		if !present {
			return
		}
		check, err := keywords.Resolve(nil)
		if err != nil {
			panic(fmt.Sprintf("a schema has an unusable limit (%s): %v", demand, err))
		}
		rules = append(rules, rule{check, demand})
	}
	add(l.Enum != nil, jsonschema.Schema{Enum: l.Enum}, "must be one of "+strings.Join(l.choices(), ", "))
	add(l.MinLength != nil || l.MaxLength != nil, jsonschema.Schema{MinLength: l.MinLength, MaxLength: l.MaxLength},
		"must have "+count(l.MinLength, l.MaxLength, "character"))
	// Few people can read a pattern, so the description says the same in words.
	add(l.Pattern != "", jsonschema.Schema{Pattern: l.Pattern}, strings.TrimSpace("must match "+l.Pattern+" "+parenthesised(description)))
	add(l.Minimum != nil || l.Maximum != nil, jsonschema.Schema{Minimum: l.Minimum, Maximum: l.Maximum},
		"must be "+span(l.Minimum, l.Maximum))
	add(l.ExclusiveMinimum != nil, jsonschema.Schema{ExclusiveMinimum: l.ExclusiveMinimum}, "must be more than "+show(l.ExclusiveMinimum))
	add(l.ExclusiveMaximum != nil, jsonschema.Schema{ExclusiveMaximum: l.ExclusiveMaximum}, "must be less than "+show(l.ExclusiveMaximum))
	add(l.MultipleOf != nil, jsonschema.Schema{MultipleOf: l.MultipleOf}, "must be a multiple of "+show(l.MultipleOf))
	add(l.MinItems != nil || l.MaxItems != nil, jsonschema.Schema{MinItems: l.MinItems, MaxItems: l.MaxItems},
		"must have "+count(l.MinItems, l.MaxItems, "item"))
	add(l.UniqueItems, jsonschema.Schema{UniqueItems: true}, "has an item twice; remove one")
	add(l.MinProperties != nil || l.MaxProperties != nil, jsonschema.Schema{MinProperties: l.MinProperties, MaxProperties: l.MaxProperties},
		"must have "+count(l.MinProperties, l.MaxProperties, "key"))
	return rules
}

func (l Limits) choices() []string {
	choices := make([]string, len(l.Enum))
	for i, choice := range l.Enum {
		choices[i] = fmt.Sprint(choice)
	}
	return choices
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return "(" + strings.TrimSuffix(text, ".") + ")"
}

func count(least, most *int, noun string) string {
	text := span(least, most)
	if strings.HasSuffix(text, " 1") {
		return text + " " + noun
	}
	return text + " " + noun + "s"
}

func span[N int | float64](least, most *N) string {
	switch {
	case most == nil:
		return "at least " + show(least)
	case least == nil:
		return "at most " + show(most)
	case *least == *most:
		return "exactly " + show(most)
	default:
		return "from " + show(least) + " to " + show(most)
	}
}

// show prints a bound without an exponent.
func show[N int | float64](bound *N) string { return jsonvalue.Text(bound) }
