package typetest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/faultinject"
)

// sampleSize is how many cases of each story and protocol an ordinary test run tries.
const sampleSize = 4

// faultCase is one fault at one step.
type faultCase struct {
	step     int
	injected faultinject.Fault
}

// faultsSuite tells each story through each protocol, once undisturbed to count its steps and then
// once for each fault at each step. OUTBOARD_FAULTS is "all", or the seed of a sample.
func faultsSuite(t *testing.T, subject Subject) {
	ticker := time.NewTicker(30 * time.Millisecond)
	defer ticker.Stop()
	set := inputSets(t)[0]
	var run, violations int
	for _, via := range faultProtocols {
		for _, story := range stories {
			tell := func(t *testing.T, c faultCase) *faultinject.Injector {
				s := &faultinject.Injector{At: c.step, Fault: c.injected, RealTicks: ticker.C}
				subject.inVirtualTime(t, func(w *world) {
					s.Env = w.env
					o := &faultRun{world: w, set: set, planned: s}
					o.stack = via.connect(o)
					o.play(story.tell)
				})
				return s
			}
			t.Run(via.name+"/"+story.name, func(t *testing.T) {
				steps := tell(t, faultCase{}).Steps()
				if len(steps) == 0 {
					t.Fatal("no step went through Env.Transport or Env.Dial")
				}
				for _, c := range chooseCases(t, steps) {
					if !t.Run(fmt.Sprintf("%d/%s", c.step, c.injected), func(t *testing.T) {
						if tell(t, c).Struck() {
							run++
						}
					}) {
						violations++
					}
				}
			})
		}
	}
	t.Logf("fault cases: %d run, %d violations", run, violations)
}

func chooseCases(t *testing.T, steps []faultinject.Step) []faultCase {
	var cases []faultCase
	for i, step := range steps {
		for _, injected := range step.Faults() {
			cases = append(cases, faultCase{i + 1, injected})
		}
	}
	choice := os.Getenv("OUTBOARD_FAULTS")
	if choice == "all" {
		return cases
	}
	seed, err := strconv.ParseUint(choice, 10, 64)
	if err != nil && choice != "" {
		t.Fatalf("OUTBOARD_FAULTS is %q; set it to all, or to a number that seeds a sample", choice)
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name()))
	rand.New(rand.NewPCG(seed, name.Sum64())).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	return cases[:min(sampleSize, len(cases))]
}
