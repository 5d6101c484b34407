package stack

import "testing"

func (r *rig) adopt(resources string, ids map[string]string) error {
	r.Helper()
	return r.runner().Import(r.Context(), r.path, r.source(resources), ids)
}

func TestImportChangesNothingAndLeavesTheRestToDeploy(t *testing.T) {
	withRig(t, func(r *rig) {
		r.vendor.objects["a"] = &toy{properties: model{"Name": "a", "Serial": "s8", "Link": "by hand"}}
		r.vendor.objects["s9"] = &toy{properties: model{"Name": "t", "Serial": "s9", "Zone": "s8"}}
		resources := thing("A", "Name: a, Link: x, Password: a-password") + ticket("T", "Name: t, Zone: !GetAtt A.Serial")
		r.must(r.adopt(resources, map[string]string{"A": "", "T": "toy-ticket:v1:s9"}))
		r.expectWrites("")
		r.expectEvent("A", Warning, "DeletionPolicy: Retain")
		r.expect("drift", r.drift()[0].Differences, `[{"path":"Link","deployed":"x","live":"by hand","drifted":true}]`)
		r.converge(resources)
		r.expectWrites("update a")
		r.expect("the password", r.live("a", "Password"), "a-password")
	})
}

func TestImportTakesAllOrNothing(t *testing.T) {
	resources := thing("Own", "Name: own") + thing("A", "Name: a") + thing("Absent", "Name: absent") + ticket("T", "Name: t") + ticket("U", "Name: t")
	for want, ids := range map[string]map[string]string{
		"does not exist":        {"A": "", "Absent": ""},
		"give it as T=ID":       {"T": ""},
		"has another Name":      {"Absent": "toy-thing:v1:a"},
		"is not of the form":    {"A": "a"},
		"did you mean Absent?":  {"Absnet": ""},
		"is already deployed":   {"Own": ""},
		"already belongs to T,": {"T": "toy-ticket:v1:s9", "U": "toy-ticket:v1:s9"},
	} {
		t.Run(want, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.converge(thing("Own", "Name: own"))
				r.vendor.objects["a"] = &toy{properties: model{"Name": "a"}}
				r.vendor.objects["s9"] = &toy{properties: model{"Name": "t", "Serial": "s9"}}
				before := r.stateText()
				r.expectError(r.adopt(resources, ids), want)
				r.expect("the state", r.stateText(), before)
			})
		})
	}
}

func TestImportTakesBackAnObjectThatAwaitsDeletion(t *testing.T) {
	withRig(t, func(r *rig) {
		both := thing("A", "Name: a") + thing("B", "Name: precious")
		r.converge(both)
		r.expectError(r.deploy(thing("A", "Name: a")), "old objects remain")
		r.must(r.adopt(both, nil))
		r.expectSettled(both)
	})
}

func TestListFollowsPagesAndDescribes(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a, Size: 2, Password: a-password") + thing("B", "Name: b") + thing("C", "Name: c"))
		r.vendor.objects["a"].properties["Settings"] = model{} // no template may say this
		runner, things := r.runner(), r.options.Catalog.Find("Outboard::Toy::Thing")
		objects, err := runner.List(r.Context(), things, model{"Name": "b"})
		r.must(err)
		r.expect("filtered", objects, `[{"type":"Outboard::Toy::Thing","id":"toy-thing:v1:b","properties":{"Name":"b"}}]`)

		objects, err = runner.List(r.Context(), things, nil)
		r.must(err)
		delete(r.vendor.objects, "b")
		objects, err = runner.Describe(r.Context(), objects)
		r.must(err)
		r.expect("described", objects, `[{"type":"Outboard::Toy::Thing","id":"toy-thing:v1:a","properties":{"Name":"a","Size":2}},`+
			`{"type":"Outboard::Toy::Thing","id":"toy-thing:v1:c","properties":{"Name":"c"}}]`)
	})
}
