package template

import (
	"math"
	"reflect"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// verdict is a condition's outcome. Its zero value is unknown.
type verdict struct {
	isTrue, isFalse bool
	needs           []string
}

func decided(holds bool) verdict { return verdict{isTrue: holds, isFalse: !holds} }

func (v verdict) not() verdict { return verdict{v.isFalse, v.isTrue, v.needs} }

func (v verdict) and(w verdict) verdict {
	return verdict{v.isTrue && w.isTrue, v.isFalse || w.isFalse, union(v.needs, w.needs)}
}

// conditionOf returns the Condition of a resource or an output, or nil. An empty name is none.
func conditionOf(n *document.Node) *document.Node {
	condition := n.Get("Condition")
	if condition.IsScalar() && condition.Text == "" {
		return nil
	}
	return condition
}

// absent reports whether a resource or an output has a condition that is known to be false.
func (s *Stack) absent(n *document.Node) bool {
	return s.verdicts[textOf(conditionOf(n))].isFalse
}

// choose is Fn::If.
func (e *evaluator) choose(condition, then, otherwise *document.Node) Value {
	verdict := e.verdicts[textOf(condition)]
	switch {
	case verdict.isTrue:
		return e.value(then)
	case verdict.isFalse:
		return e.value(otherwise)
	}
	v := Value{Needs: verdict.needs}
	if e.partial {
		for _, side := range []*document.Node{then, otherwise} {
			if option := e.value(side); option.Kind != noValue {
				v.Options = append(v.Options, option)
			}
		}
	}
	return v
}

// judge decides a stack's conditions, each once.
type judge struct {
	*evaluator
	open map[string]bool
}

func (j judge) named(n *document.Node) verdict {
	name := n.Key
	if v, done := j.verdicts[name]; done {
		return v
	}
	if j.open[name] {
		j.errorf(n, "this condition depends on itself; break the cycle")
		return verdict{}
	}
	j.open[name] = true
	v := j.decide(n)
	j.verdicts[name] = v
	return v
}

func (j judge) decide(n *document.Node) verdict {
	c, isCall := conditionCallOf(n)
	if !isCall && n.Kind == document.Bool {
		return decided(n.Sent() == "true")
	}
	switch c.name {
	case "Condition":
		if other := j.conditions[textOf(c.argument)]; other != nil {
			return j.named(other)
		}
		if len(j.Macros) == 0 {
			j.noCondition(c.argument, j.root)
		}
		return verdict{}
	case "Fn::Equals":
		if two := c.arguments(2, 2); two != nil {
			return j.equals(two[0], two[1])
		}
	case "Fn::Not":
		if one := c.arguments(1, 1); one != nil {
			return j.decide(one[0]).not()
		}
	case "Fn::And", "Fn::Or":
		if terms := c.arguments(1, math.MaxInt); terms != nil {
			return j.combine(c.name == "Fn::Or", terms)
		}
	}
	if len(j.Macros) == 0 {
		j.errorf(n, "a condition is Fn::Equals [a, b], Fn::Not [condition], Fn::And or Fn::Or [condition, ...], or Condition name")
	}
	return verdict{}
}

func (j judge) combine(or bool, terms []*document.Node) verdict {
	all, none := decided(true), decided(true)
	for _, term := range terms {
		v := j.decide(term)
		all, none = all.and(v), none.and(v.not())
	}
	if or {
		return none.not()
	}
	return all
}

func (j judge) equals(left, right *document.Node) verdict {
	for _, side := range []*document.Node{left, right} {
		visitor{
			reference: func(at *document.Node, to reference) {
				if j.byName[to.name] != nil {
					j.errorf(at, "a condition cannot use the resource %s; use a parameter", to.name)
				}
			},
			branch: func(condition *document.Node) (bool, bool) {
				if other := j.conditions[textOf(condition)]; other != nil {
					j.named(other)
				}
				return true, true
			},
		}.visit(side)
	}
	a, b := j.value(left), j.value(right)
	both, known := Value{}, true
	for _, part := range (Value{Kind: List, Items: []Value{a, b}}).Walk() {
		both, known = both.from(part), known && part.Kind != Unknown
	}
	if !known {
		return verdict{needs: both.Needs}
	}
	return decided(reflect.DeepEqual(a.Plain(nil), b.Plain(nil)))
}
