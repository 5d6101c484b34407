package stack

import (
	"os"
	"strings"
	"testing"
	"time"
)

// stateSample pins the format: this deployment died while it was replacing A.
const stateSample = `{
  "version": 1,
  "digests": {"salt": "MDEyMzQ1Njc4OWFiY2RlZg==", "rounds": 2},
  "configurations": {"Toy": "4567"},
  "resources": [
    {"resource": "A", "type": "Outboard::Toy::Thing", "id": "toy-thing:v1:a",
     "properties": {"Name": "a", "Size": 2, "Password": "{{sealed:c3p4G_HuYmFOKPkWgWJccQBsRXLxv-w18FzZHh6cFLM}}"},
     "deletionPolicy": "Delete", "updateReplacePolicy": "Delete"}
  ],
  "retired": [
    {"resource": "Old", "type": "Outboard::Toy::Thing", "id": "toy-thing:v1:old", "properties": {"Name": "old"},
     "dependsOn": ["A"], "deletionPolicy": "Delete", "updateReplacePolicy": "Delete"}
  ],
  "journal": {
    "fingerprint": "0123",
    "steps": [
      {"resource": "A", "type": "Outboard::Toy::Thing", "id": "toy-thing:v1:a2", "properties": {"Name": "a2"},
       "deletionPolicy": "Delete", "updateReplacePolicy": "Delete", "created": true,
       "operation": {"action": "CREATE", "token": "T",
                     "callbackContext": {"v": 1, "started": 946684800, "claimed": true, "id": "toy-thing:v1:a2"}}}
    ]
  }
}`

func TestAStateFileOfVersionOneIsRead(t *testing.T) {
	withRig(t, func(r *rig) {
		r.must(os.WriteFile(r.path, []byte(stateSample), 0o600))
		r.vendor.objects["a"] = &toy{properties: model{"Name": "a", "Size": 2}}
		r.vendor.objects["old"] = &toy{properties: model{"Name": "old"}}
		r.converge(thing("A", "Name: a, Size: 2, Password: a-password"))
		r.expectWrites("create a2, delete a2, delete old")
		r.expectEvent("", Warning, "Toy configuration is not that")
	})
}

func TestANewStateFileIsPrivateAndItsDigestsSlow(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Throwaway = false
		r.converge(thing("A", "Name: a"))
		info, err := os.Stat(r.path)
		r.must(err)
		if info.Mode().Perm() != 0o600 || !strings.Contains(r.stateText(), `"rounds": 600000`) {
			r.Errorf("%s: %s", info.Mode(), r.stateText())
		}
	})
}

func TestAnUnusableStateFileIsLeftAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "EOF",
		stateSample[:200]:      "unexpected EOF",
		`{"Toy": {}}`:          `lacks "version"`,
		`{"version": 3}`:       "later release",
		stateSample + "\n{}\n": "is damaged",
		stateSample + "\n{\"step\n{\"undone\": \"A\"}\n":            "is damaged",
		strings.Replace(stateSample, "Toy::Thing", "Toy::Other", 1): "which this release lacks",
		strings.Replace(stateSample, "toy-thing:v1:a", "a", 1):      "not of the form",
	} {
		withRig(t, func(r *rig) {
			r.must(os.WriteFile(r.path, []byte(text), 0o600))
			r.expectError(r.deploy(thing("A", "Name: a")), r.path, want)
			r.expectError(r.delete(), want)
			r.expect("the file", r.stateText(), text)
		})
	}
}

func TestOneCommandAtATimeChangesAStack(t *testing.T) {
	withRig(t, func(r *rig) {
		first, second := make(chan error), NewRunner(Options{Catalog: r.options.Catalog})
		go func() { first <- r.deploy(thing("A", "Name: a")) }()
		time.Sleep(jobTime / 2)
		r.expectError(second.Delete(r.Context(), r.path), "another outboard is working")
		_, err := second.Drift(r.Context(), r.path)
		r.expectError(err, "has not ended")
		r.must(<-first)
	})
}

func TestAnotherConfigurationIsPointedOutButANewSecretIsNot(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a"))
		r.options.Config = []byte(`{"Toy": {"Token": "rotated"}, "Other": {}}`)
		r.drift()
		r.expect("events", r.events, "null")
		r.options.Config = []byte(`{"Toy": {"Token": "rotated", "Host": "production"}}`)
		r.drift()
		r.expectEvent("", Warning, "--state")
	})
}

// The first release wrote this file. A's rename had left an object that holds data, and B's Create was under way.
func TestTheFirstReleasesDeploymentIsResumed(t *testing.T) {
	withRig(t, func(r *rig) {
		text, err := os.ReadFile("testdata/state-v1.json")
		r.must(err)
		r.must(os.WriteFile(r.path, text, 0o600))
		r.vendor.objects = map[string]*toy{
			"precious": {properties: model{"Name": "precious"}},
			"a2":       {properties: model{"Name": "a2"}},
			"b":        {properties: model{"Name": "b"}, stamp: "outboard_v1_dc57657b0a842dca08192707e66cdbfa"},
			"s2":       {properties: model{"Name": "t", "Serial": "s2", "Link": "toy-thing:v1:a2"}},
		}
		time.Sleep(30 * time.Minute)
		resources := thing("A", "Name: a2") + ticket("T", "Name: t, Password: a-password, Link: !Ref A") + thing("B", "Name: b")
		r.expect("recovery", r.plan(resources).Recovery, `"resume"`)
		r.options.ForceDelete = []string{"toy-thing:v1:precious"}
		r.converge(resources)
		r.expectWrites("delete precious")
	})
}

// The first release wrote this file too, at the end of a deployment.
func TestTheFirstReleasesStackHasNothingToChange(t *testing.T) {
	withRig(t, func(r *rig) {
		text, err := os.ReadFile("testdata/state-v1-finished.json")
		r.must(err)
		r.must(os.WriteFile(r.path, text, 0o600))
		r.vendor.objects = map[string]*toy{
			"a":  {properties: model{"Name": "a", "Size": 2}},
			"s2": {properties: model{"Name": "t", "Serial": "s2", "Link": "toy-thing:v1:a"}},
		}
		r.converge(thing("A", "Name: a, Size: 2, Password: a-password; DeletionPolicy: Retain") + ticket("T", "Name: t, Password: another, Link: !Ref A"))
		r.expectWrites("")
		r.must(r.delete())
		r.expectObjects("a")
	})
}

// amendments pins the lines of version 2: A's replacement was undone, and the process died as it wrote more.
const amendments = `
{"rollingBack":true,"step":{"resource":"B","type":"Outboard::Toy::Thing","id":"toy-thing:v1:b","properties":{"Name":"b"},"created":true}}
{"undone":"A","forgotten":"toy-thing:v1:old","retired":{"resource":"A","type":"Outboard::Toy::Thing","id":"toy-thing:v1:a2","properties":{"Name":"a2"}}}
{"resource":{"resource":"C","type":"Outboard::Toy::Thing","id":"toy-thing:v1:c","properties":{"Name":"c"}}}
{"forgotten":"toy-thing:v1:a"}`

func TestAKilledCommandsLinesCountButNotAnUnfinishedOne(t *testing.T) {
	withRig(t, func(r *rig) {
		r.must(os.WriteFile(r.path, []byte(strings.Replace(stateSample, `"version": 1`, `"version": 2`, 1)+amendments), 0o600))
		for _, name := range []string{"a", "a2", "b", "c", "old"} {
			r.vendor.objects[name] = &toy{properties: model{"Name": name}}
		}
		r.must(r.delete())
		r.expectObjects("old")
	})
}
