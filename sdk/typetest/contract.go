package typetest

import (
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// contractSuite has AWS's own contract tests drive the shipped binary through every set of inputs.
func contractSuite(t *testing.T, subject Subject) {
	w := subject.onLoopback(t)
	before := w.inventory()
	testenv.ContractTest(t, testenv.Project(t, subject.Type.Name()), testenv.Bootstrap(t), w.config)
	w.expectInventory("after the contract tests", before)
}
