package typetest

import (
	"os"
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/sdk"
)

// Run puts the subject through every suite, each as a subtest.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	if err := engine.Verify(subject.Type); err != nil {
		t.Fatal(err)
	}
	if subject.Start == nil {
		simulator := engine.DefinitionOf(subject.Type).Service.Simulator
		if simulator == nil {
			t.Fatal("there is no vendor to test against: give the Service a Simulator, or the Subject a Start")
		}
		subject.Start = func(stage *Stage) Vendor { return stage.Simulate(simulator()) }
	}
	run := func(name string, suite func(*testing.T, Subject)) {
		t.Run(name, func(t *testing.T) { suite(t, subject) })
	}
	run("lifecycle", lifeCycleSuite)
	run("custom", customSuite)
	run("relay", relaySuite)
	run("converge", convergeSuite)
	run("drift", driftSuite)
	run("faults", faultsSuite)
	if os.Getenv("OUTBOARD_CONTRACT") == "" {
		return
	}
	run("contract", contractSuite)
	// What the binary adds to the other protocols is the same for all types of a service.
	if standsForItsService(t, subject.Type) {
		run("binary/custom", customBinarySuite)
		run("binary/relay", relayBinarySuite)
	}
}

func standsForItsService(t *testing.T, subject *sdk.Type) bool {
	t.Helper()
	types, err := testenv.Checkout(t).Types("")
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(project.FirstOfEachService(types), func(first project.Type) bool { return first.Name.String() == subject.Name() })
}
