package gremlin

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Attack injects a fault.
type Attack struct {
	Type          string
	LengthSeconds int        `json:",omitzero"`
	Arguments     []Argument `json:",omitzero"`
	Target        Target
}

// Argument is a flag of Gremlin's command line. They are kept as pairs because Gremlin reorders them.
type Argument struct {
	Flag  string
	Value string `json:",omitzero"`
}

// Target picks Percent or Count of the hosts or containers that have the tags.
type Target struct {
	Type    string
	Tags    []Tag
	Percent int `json:",omitzero"`
	Count   int `json:",omitzero"`
}

// Tag is a host's tag or a container's label.
type Tag struct{ Key, Value string }

// IsFlag tells a flag from a value, such as a negative number.
func IsFlag(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != word && strings.IndexFunc(name, unicode.IsLetter) == 0
}

// IsLengthFlag reports whether a flag is the one that LengthSeconds stands for.
func IsLengthFlag(flag string) bool { return flag == "-l" || flag == "--length" }

func (a *Attack) encode() object {
	words := []string{a.Type}
	if a.LengthSeconds > 0 {
		words = append(words, "-l", strconv.Itoa(a.LengthSeconds))
	}
	for _, argument := range slices.SortedFunc(slices.Values(a.Arguments), func(a, b Argument) int {
		return cmp.Or(strings.Compare(a.Flag, b.Flag), strings.Compare(a.Value, b.Value))
	}) {
		if words = append(words, argument.Flag); argument.Value != "" {
			words = append(words, argument.Value)
		}
	}
	arguments := object{"type": a.Type, "cliArgs": words}.inBothSpellings()
	return object{
		"type":             "InfraAttack",
		"impactDefinition": object{"infraCommandType": a.Type, "infraCommandArgs": arguments}.inBothSpellings(),
		"targetDefinition": object{"targetType": a.Target.Type, "strategyType": "Random", "strategy": a.Target.strategy()}.inBothSpellings(),
	}.inBothSpellings()
}

// selectorKeys names the keys that select targets of a type: by tags, or all of them.
func selectorKeys(targetType string) (byTags, all string) {
	if targetType == "Container" {
		return "multiSelectLabels", "allContainers"
	}
	return "multiSelectTags", "allHosts"
}

func (t Target) strategy() object {
	strategy := object{"type": "RandomPercent", "percentage": t.Percent}
	if t.Count > 0 {
		strategy = object{"type": "RandomCount", "count": t.Count}
	}
	byTags, all := selectorKeys(t.Type)
	if len(t.Tags) == 0 {
		strategy[all] = true
		return strategy.inBothSpellings()
	}
	values := map[string][]string{}
	for _, tag := range t.Tags {
		values[tag.Key] = sorted(append(values[tag.Key], tag.Value))
	}
	// Gremlin's clients put tags in both places. One that it overlooked would widen the attack.
	strategy[byTags], strategy["attrs"] = values, object{byTags: values}
	return strategy.inBothSpellings()
}

func decodeAttack(node object) Step {
	definition := node.child("targetDefinition")
	strategy := definition.child("strategy")
	target := Target{Type: definition.text("targetType"), Tags: []Tag{}}
	if target.Type != "Host" && target.Type != "Container" {
		return Step{Unsupported: "an attack on targets of the type " + cmp.Or(target.Type, "unknown")}
	}
	byTags, _ := selectorKeys(target.Type)
	for _, place := range []object{strategy, strategy.child("attrs")} {
		for _, key := range []string{"hostIds", "containerIds", "tags", "labels", "multiSelectTags", "multiSelectLabels"} {
			if key != byTags && place.has(key) {
				return Step{Unsupported: "an attack on targets chosen by " + key}
			}
		}
		if tags := place.child(byTags); len(target.Tags) == 0 {
			for _, key := range tags.keys() {
				for _, value := range asTexts(tags[key]) {
					target.Tags = append(target.Tags, Tag{key, value})
				}
			}
		}
	}
	// Gremlin's document has the share only in attackConfiguration, and its replies have it in both.
	sampling := node.child("attackConfiguration").child("sampling")
	if strategy.text("type") == "RandomPercent" {
		target.Percent = cmp.Or(strategy.number("percentage"), sampling.number("percent"))
	} else {
		target.Count = cmp.Or(strategy.number("count"), sampling.number("count"))
	}

	impact := node.child("impactDefinition")
	attack := &Attack{Type: impact.text("infraCommandType"), Target: target}
	words := impact.child("infraCommandArgs").texts("cliArgs")
	if len(words) > 0 && words[0] == attack.Type {
		words = words[1:]
	}
	for len(words) > 0 {
		argument := Argument{Flag: words[0]}
		if words = words[1:]; len(words) > 0 && !IsFlag(words[0]) {
			argument.Value, words = words[0], words[1:]
		}
		if seconds, err := strconv.Atoi(argument.Value); err == nil && IsLengthFlag(argument.Flag) {
			attack.LengthSeconds = seconds
		} else {
			attack.Arguments = append(attack.Arguments, argument)
		}
	}
	return Step{Attack: attack}
}
