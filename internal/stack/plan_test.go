package stack

import (
	"encoding/json"
	"testing"

	"github.com/outboard-cfn/outboard/internal/fault"
)

func TestPlanIsThreeWay(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a, Size: 2, Link: x, Settings: {Loud: true}"))
		r.vendor.objects["a"].properties["Size"] = json.Number("3")
		r.vendor.objects["a"].properties["Settings"] = model{"Loud": false}
		r.vendor.objects["a"].properties["Labels"] = []any{"undeclared"}

		next := thing("A", "Name: a, Size: 4, Force: true, Settings: {Loud: true}")
		change := r.plan(next).Changes[0]
		r.expect("properties", change.Properties, `{"Force":"true","Name":"a","Settings":{"Loud":"true"},"Size":"4"}`)
		r.expect("differences", change.Differences, `[{"path":"Force","template":true,"writeOnly":true},`+
			`{"path":"Link","deployed":"x","live":"x"},`+
			`{"path":"Size","template":4,"deployed":2,"live":3,"drifted":true},`+
			`{"path":"Settings.Loud","template":true,"deployed":true,"live":false,"drifted":true}]`)
		r.converge(next)
		r.expect("what was never declared", r.live("a", "Labels"), `["undeclared"]`)
	})
}

func TestPlanNamesEachAction(t *testing.T) {
	withRig(t, func(r *rig) {
		user := ticket("B", "Name: b, Zone: !GetAtt A.Serial")
		r.converge(thing("A", "Name: a") + user + thing("Old", "Name: old; DeletionPolicy: Retain"))
		changes := r.plan(thing("A", "Name: a2") + user + "  Q: {Type: AWS::SQS::Queue}\n").Changes
		for i, want := range []string{
			`{"resource":"A","type":"Outboard::Toy::Thing","id":"toy-thing:v1:a","action":"replace","properties":{"Name":"a2"},` +
				`"differences":[{"path":"Name","template":"a2","deployed":"a","live":"a","replaces":true}]}`,
			`{"resource":"B","type":"Outboard::Toy::Ticket","id":"` + changes[1].ID + `","action":"replace",` +
				`"reason":"only if the value that is not yet known differs","properties":{"Name":"b","Zone":"(known after deploy)"},` +
				`"differences":[{"path":"Zone","template":"(known after deploy)","deployed":"` + r.live("a", "Serial").(string) +
				`","live":"` + r.live("a", "Serial").(string) + `","replaces":true}]}`,
			`{"resource":"Old","type":"Outboard::Toy::Thing","id":"toy-thing:v1:old","action":"delete","reason":"it is no longer in the template","retains":true}`,
			`{"resource":"Q","type":"AWS::SQS::Queue","action":"skip"}`,
		} {
			r.expect("a change", changes[i], want)
		}
	})
}

func TestAnUnreadableObjectIsNeitherGoneNorInSync(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a"))
		r.vendor.intercept = func() error { return fault.New(fault.InvalidCredentials, "the-token was refused") }
		report, err := r.runner().Drift(r.Context(), r.path)
		r.expectError(err, "A: **** was refused")
		r.expect("drift", report[0].Status, `"UNKNOWN"`)
		r.expectError(r.deploy(thing("A", "Name: a")), "refused")
		r.expectError(r.delete(), "refused")
		r.vendor.intercept = nil
		r.expectSettled(thing("A", "Name: a"))
	})
}
