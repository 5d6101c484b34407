package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/sdk"
)

// isFlag tells a flag from a value, such as a negative number.
func isFlag(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != word && strings.IndexFunc(name, unicode.IsLetter) == 0
}

// isLengthFlag reports whether a flag is the one that LengthSeconds stands for.
func isLengthFlag(flag string) bool { return flag == "-l" || flag == "--length" }

// arguments returns an attack's whole command line.
func (a *Attack) arguments() []Argument {
	if a.LengthSeconds == nil {
		return a.Arguments
	}
	return append(slices.Clone(a.Arguments), Argument{Flag: new("-l"), Value: new(strconv.Itoa(*a.LengthSeconds))})
}

// encodeAttack sorts the arguments, which are kept as pairs because Gremlin reorders them.
func encodeAttack(a *Attack) object {
	words := []string{*a.Type}
	if a.LengthSeconds != nil {
		words = append(words, "-l", strconv.Itoa(*a.LengthSeconds))
	}
	for _, argument := range slices.SortedFunc(slices.Values(a.Arguments), func(a, b Argument) int {
		return cmp.Or(strings.Compare(*a.Flag, *b.Flag), strings.Compare(sdk.Value(a.Value), sdk.Value(b.Value)))
	}) {
		if words = append(words, *argument.Flag); argument.Value != nil {
			words = append(words, *argument.Value)
		}
	}
	arguments := object{"type": a.Type, "cliArgs": words}.inBothSpellings()
	return object{
		"type":             "InfraAttack",
		"impactDefinition": object{"infraCommandType": a.Type, "infraCommandArgs": arguments}.inBothSpellings(),
		"targetDefinition": object{"targetType": a.Target.Type, "strategyType": "Random", "strategy": encodeStrategy(a.Target)}.inBothSpellings(),
	}.inBothSpellings()
}

// selectorKeys names the keys that select targets of a type: by tags, or all of them.
func selectorKeys(targetType string) (byTags, all string) {
	if targetType == "Container" {
		return "multiSelectLabels", "allContainers"
	}
	return "multiSelectTags", "allHosts"
}

func encodeStrategy(t *Target) object {
	strategy := object{"type": "RandomPercent", "percentage": t.Percent}
	if t.Count != nil {
		strategy = object{"type": "RandomCount", "count": t.Count}
	}
	byTags, all := selectorKeys(*t.Type)
	if len(t.Tags) == 0 {
		strategy[all] = true
		return strategy.inBothSpellings()
	}
	values := map[string][]string{}
	for _, tag := range t.Tags {
		values[*tag.Key] = sorted(append(values[*tag.Key], *tag.Value))
	}
	// Gremlin's clients put tags in both places. One that it overlooked would widen the attack.
	strategy[byTags], strategy["attrs"] = values, object{byTags: values}
	return strategy.inBothSpellings()
}

// decodeAttack leaves out the given arguments, which Gremlin has added.
func decodeAttack(node object, defaults []string) Step {
	definition := node.child("targetDefinition")
	strategy := definition.child("strategy")
	kind := definition.text("targetType")
	if kind != "Host" && kind != "Container" {
		return unsupported("an attack on targets of the type " + cmp.Or(kind, "unknown"))
	}
	target := &Target{Type: &kind, Tags: []TargetTag{}}
	byTags, _ := selectorKeys(kind)
	for _, place := range []object{strategy, strategy.child("attrs")} {
		for _, key := range []string{"hostIds", "containerIds", "tags", "labels", "multiSelectTags", "multiSelectLabels"} {
			if key != byTags && place.has(key) {
				return unsupported("an attack on targets chosen by " + key)
			}
		}
		if tags := place.child(byTags); len(target.Tags) == 0 {
			for _, key := range tags.keys() {
				for _, value := range asTexts(tags[key]) {
					target.Tags = append(target.Tags, TargetTag{Key: &key, Value: &value})
				}
			}
		}
	}
	// Gremlin's document has the share only in attackConfiguration, and its replies have it in both.
	sampling := node.child("attackConfiguration").child("sampling")
	if strategy.text("type") == "RandomPercent" {
		target.Percent = unlessZero(cmp.Or(strategy.number("percentage"), sampling.number("percent")))
	} else {
		target.Count = unlessZero(cmp.Or(strategy.number("count"), sampling.number("count")))
	}

	impact := node.child("impactDefinition")
	attack := &Attack{Type: new(impact.text("infraCommandType")), Target: target}
	words := impact.child("infraCommandArgs").texts("cliArgs")
	if len(words) > 0 && words[0] == *attack.Type {
		words = words[1:]
	}
	for len(words) > 0 {
		flag, value := words[0], ""
		if words = words[1:]; len(words) > 0 && !isFlag(words[0]) {
			value, words = words[0], words[1:]
		}
		if slices.Contains(defaults, spell(flag, value)) {
			continue
		}
		if seconds, err := strconv.Atoi(value); err == nil && isLengthFlag(flag) {
			attack.LengthSeconds = unlessZero(seconds)
		} else {
			attack.Arguments = append(attack.Arguments, Argument{Flag: &flag, Value: unlessZero(value)})
		}
	}
	return Step{Attack: attack}
}
