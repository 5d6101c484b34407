package typetest

import "testing"

// suites are what every type must pass.
var suites = []struct {
	name string
	run  func(*testing.T, Subject)
}{
	{"lifecycle", lifeCycleSuite},
	{"contract", contractSuite},
	{"custom", customSuite},
	{"relay", relaySuite},
	{"converge", convergeSuite},
	{"drift", driftSuite},
	{"faults", faultsSuite},
}

// Run puts the subject through every suite, each as a subtest.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	for _, suite := range suites {
		t.Run(suite.name, func(t *testing.T) { suite.run(t, subject) })
	}
}
