package typetest

import (
	"math/rand/v2"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

const (
	convergeSeeds   = 8
	convergeUpdates = 3
)

// convergeSuite deploys random models and updates as a user would. After each, there must be nothing
// left to do: a change that is proposed for ever is one that was dropped in silence.
func convergeSuite(t *testing.T, subject Subject) {
	subject.inVirtualTime(t, func(w *world) {
		before := w.inventory()
		for seed := range uint64(convergeSeeds) {
			random, s := rand.New(rand.NewPCG(seed, 0)), w.newStack()
			var model Model
			for round := range 1 + convergeUpdates {
				model = w.vendor.Random(random, model)
				w.Logf("seed %d, round %d: %s", seed, round, jsonvalue.Text(model))
				s.converge(model)
			}
			s.delete()
			w.expectInventory("after deleting the stack", before)
		}
	})
}
