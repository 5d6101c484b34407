package scenario

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
		gremlin := newGremlin(gremlinsim.Options{})
		byHand := func(edit func(*gremlinsim.Scenario)) func(typetest.Model) {
			return func(live typetest.Model) { gremlin.Edit(live["ScenarioId"].(string), edit) }
		}
		vendor := stage.Simulate(gremlin)
		vendor.Random = randomModel
		vendor.Drift = map[string]func(typetest.Model){
			"Name":        byHand(func(s *gremlinsim.Scenario) { s.Name += " (old)" }),
			"Description": byHand(func(s *gremlinsim.Scenario) { s.Description += "\nTyped below the stamp." }),
			"Hypothesis":  byHand(func(s *gremlinsim.Scenario) { s.Hypothesis += " Or not." }),
			"Steps":       byHand(func(s *gremlinsim.Scenario) { s.Steps = append(s.Steps, gremlinsim.Node{Type: "Delay", Delay: 9}) }),
		}
		return vendor
	}})
}

// newGremlin has bystanders: a namesake, another stack's scenario and an archived one.
func newGremlin(options gremlinsim.Options) *gremlinsim.Server {
	gremlin := gremlinsim.New(options)
	pause := []gremlinsim.Node{{Type: "Delay", Delay: 1}}
	if !options.UniqueNames400 && !options.UniqueNames409 {
		gremlin.Add(gremlinsim.Scenario{Name: "Checkout under CPU pressure", Steps: pause, Published: true})
	}
	gremlin.Add(gremlinsim.Scenario{Name: "Lose a host too", Description: "[outboard_v1_0123456789abcdef0123456789abcdef]", Steps: pause})
	gremlin.Add(gremlinsim.Scenario{Name: "Lose a host", Steps: pause, Archived: true})
	return gremlin
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// some returns at least so many of the choices, in any order.
func some(r *rand.Rand, least int, choices ...any) []any {
	r.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:least+r.IntN(len(choices)-least+1)]
}

func randomModel(r *rand.Rand, _ typetest.Model) typetest.Model {
	model := typetest.Model{"Name": pick(r, "Zone loss", "1.10", "true", " a/b?c=d&e ", "Überlast ✓")}
	for _, name := range some(r, 0, "Description", "Hypothesis") {
		model[name.(string)] = pick(r, "", "Plain.", "Two\n\nparagraphs\n\n", "[outboard_v1_] <b>&\"", " ")
	}
	var steps, headers []any
	for i := range 1 + r.IntN(12) {
		switch r.IntN(3) {
		case 0:
			steps = append(steps, typetest.Model{"DelaySeconds": 1 + r.IntN(600)})
		case 1:
			steps = append(steps, typetest.Model{"Attack": randomAttack(r)})
		default:
			check := typetest.Model{
				"Url": fmt.Sprintf("https://example.com/%d?a=b&c", i), "Method": pick(r, "GET", "POST", "PUT", "PATCH"),
				"OkStatusCodes": some(r, 1, "200", "300-399", "404"), "MaxLatencyMilliseconds": 1 + r.IntN(5000),
			}
			if r.IntN(2) == 0 {
				check["Body"] = `{"camelKey": 1}`
			}
			steps = append(steps, typetest.Model{"StatusCheck": check})
			headers = append(headers, typetest.Model{"Url": check["Url"], "Name": "X-Api-Key", "Value": fmt.Sprint("secret-", r.Uint64())})
		}
	}
	// Always declared: headers that are left out stay, and so would depend on the history.
	model["Steps"], model["StatusCheckHeaders"] = steps, append([]any{}, some(r, 0, headers...)...)
	return model
}

func randomAttack(r *rand.Rand) typetest.Model {
	tag := func(key, value string) any { return typetest.Model{"Key": key, "Value": value} }
	argument := func(flag, value string) any { return typetest.Model{"Flag": flag, "Value": value} }
	attack := typetest.Model{
		"Type": pick(r, "cpu", "time_travel", "packet_loss", "shutdown"),
		"Target": typetest.Model{
			"Type":                      pick(r, "Host", "Container"),
			"Tags":                      some(r, 0, tag("zone", "a"), tag("zone", "b"), tag("costCenter", "007"), tag("cost_center", "x y")),
			pick(r, "Percent", "Count"): 1 + r.IntN(100),
		},
	}
	if r.IntN(4) > 0 {
		attack["LengthSeconds"] = 1 + r.IntN(600)
	}
	arguments := some(r, 0, argument("-o", "-3600"), argument("-h", "a b"), argument("-h", "^c"), argument("--percent", "-"), typetest.Model{"Flag": "--all_cores"})
	if len(arguments) > 0 {
		attack["Arguments"] = arguments
	}
	return attack
}
