package scenario

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/sdk"
)

func validate(m *Model) (problems sdk.Problems) {
	for i, step := range m.Steps {
		path := fmt.Sprintf("Steps[%d]", i)
		if step.Unsupported != nil {
			problems.Add(path, "stands for a step that this type cannot express (%q); remove it or write another in its place", *step.Unsupported)
			continue
		}
		exactlyOne(&problems, path, "Attack, DelaySeconds and StatusCheck", step.Attack != nil, step.DelaySeconds != nil, step.StatusCheck != nil)
		if step.Attack != nil {
			validateAttack(&problems, path+".Attack", step.Attack)
		}
	}
	if noteForm().MatchString(sdk.Value(m.Description)) {
		problems.Add("Description", "holds a note that Outboard adds by itself; remove the [outboard_defaults_...] part")
	}
	validateHeaders(&problems, m)
	return problems
}

func exactlyOne(problems *sdk.Problems, path, names string, given ...bool) {
	if first := slices.Index(given, true); first < 0 {
		problems.Missing(path, "needs one of %s", names)
	} else if slices.Contains(given[first+1:], true) {
		problems.Add(path, "takes only one of %s", names)
	}
}

func validateAttack(problems *sdk.Problems, path string, attack *Attack) {
	if target := attack.Target; target != nil {
		exactlyOne(problems, path+".Target", "Percent and Count", target.Percent != nil, target.Count != nil)
	}
	for i, argument := range attack.Arguments {
		path := fmt.Sprintf("%s.Arguments[%d]", path, i)
		if argument.Flag != nil && isLengthFlag(*argument.Flag) {
			problems.Add(path+".Flag", "is the attack's length; give that as LengthSeconds")
		}
		if argument.Value != nil && isFlag(*argument.Value) {
			problems.Add(path+".Value", "would be read as a flag; make it an argument of its own")
		}
	}
}

func validateHeaders(problems *sdk.Problems, m *Model) {
	seen := map[[2]string]bool{}
	for i, header := range m.StatusCheckHeaders {
		path := fmt.Sprintf("StatusCheckHeaders[%d]", i)
		if header.Value != nil && strings.ContainsFunc(*header.Value, unicode.IsControl) {
			problems.Add(path+".Value", "holds a line break or another control character; remove it")
		}
		if header.Url == nil || header.Name == nil {
			continue
		}
		if !slices.ContainsFunc(m.Steps, func(step Step) bool {
			return step.StatusCheck != nil && step.StatusCheck.Url != nil && *step.StatusCheck.Url == *header.Url
		}) {
			problems.Missing(path+".Url", "is not the Url of a status check in Steps; write it exactly as it is there")
		}
		key := [2]string{*header.Url, strings.ToLower(*header.Name)}
		if seen[key] {
			problems.Add(path+".Name", "is given twice for this Url; keep one")
		}
		seen[key] = true
	}
}
