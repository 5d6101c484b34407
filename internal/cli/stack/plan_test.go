package stack

import (
	"encoding/json"
	"testing"

	"github.com/outboard-cfn/outboard/sdk/fault"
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

func TestPlanWarnsOfWhatWouldStopADeployment(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Config = []byte(`{"Other": {}}`)
		r.expect("the action", r.plan(thing("A", "Name: a")).Changes[0].Action, `"create"`)
		r.expectEvent("", Warning, "deploy would refuse to start: A: the configuration has no Toy section")
	})
}

func TestAValueThatNothingWouldReadIsRefused(t *testing.T) {
	for name, want := range map[string]string{
		"Team":     "give it with --parameter",
		"A.Serial": "A is not one",
		"Qeue.Arn": "did you mean Queue?",
	} {
		withRig(t, func(r *rig) {
			r.values = map[string]string{name: "x"}
			r.expectError(r.deploy(thing("A", "Name: !Ref Team")+"  Queue: {Type: AWS::SQS::Queue}\nParameters: {Team: {Type: String, Default: a}}"), want)
			r.expectWrites("")
		})
	}
}

func TestANameThatChangedBehindItsReferenceStopsAnUpdateBeforeItStarts(t *testing.T) {
	withRig(t, func(r *rig) {
		const name = "{{resolve:ssm:name}}"
		r.options.References = map[string]string{name: "a", "{{resolve:ssm:name:2}}": "b"}
		r.converge(thing("A", "Size: 1, Name: '"+name+"'"))
		r.converge(thing("A", "Size: 2, Name: '"+name+"'"))

		r.options.References[name] = "b"
		r.expectError(r.deploy(thing("A", "Size: 3, Name: '"+name+"'")), "A: Name cannot change in place, and its dynamic reference")
		r.expect("events", r.events, "null")
		r.converge(thing("A", "Size: 3, Name: '{{resolve:ssm:name:2}}'"))
		r.expectObjects("b")
	})
}

func TestAMisspeltSectionIsPointedOut(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Config = []byte(`{"toy": {}}`)
		r.expectError(r.deploy(thing("A", "Name: a")), "no Toy section; is toy a slip for it?")
	})
}
