package typetest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/faultinject"
)

// sampleSize is how many cases of each story and protocol an ordinary test run tries.
const sampleSize = 4

// faultCase is one fault at one step.
type faultCase struct {
	step  int
	fault faultinject.Fault
}

// faultsSuite tells each story through each protocol, once undisturbed to count its steps and then
// once for each fault at each step. OUTBOARD_FAULTS is "all", or the seed of a sample. In a sample,
// the stories take turns at the sets of inputs.
func faultsSuite(t *testing.T, subject Subject) {
	ticker := time.NewTicker(30 * time.Millisecond)
	defer ticker.Stop()
	e := explorer{Subject: subject, ticks: ticker.C}
	sets, turn := inputSets(t), 0
	tellAll := func(via faultProtocol, stories []story, faults func(faultinject.Step) []faultinject.Fault) {
		for _, story := range stories {
			for i, set := range sets {
				if exhaustive() || i == turn%len(sets) {
					t.Run(via.name+"/"+story.name+"/"+set.name, func(t *testing.T) { e.explore(t, via.connect, story.tell, set, faults) })
				}
			}
			turn++
		}
	}
	for _, via := range faultProtocols {
		tellAll(via, stories, faultinject.Step.Faults)
	}
	// Whose an object is, is the engine's business, so one protocol will do.
	holdsData := engine.DefinitionOf(subject.Type).Consent != ""
	tellAll(faultProtocols[0], slices.DeleteFunc(slices.Clone(meddlings), func(s story) bool { return s.name == "delete-filled" && !holdsData }),
		func(faultinject.Step) []faultinject.Fault { return []faultinject.Fault{faultinject.Meddling} })
	t.Logf("fault cases: %d run, %d violations", e.run, e.violations)
}

func exhaustive() bool { return os.Getenv("OUTBOARD_FAULTS") == "all" }

type explorer struct {
	Subject
	ticks           <-chan time.Time
	run, violations int
}

func (e *explorer) explore(t *testing.T, connect func(*faultRun) protocol, story func(*faultRun), set inputSet, faults func(faultinject.Step) []faultinject.Fault) {
	tell := func(t *testing.T, c faultCase) *faultinject.Injector {
		injector := &faultinject.Injector{At: c.step, Fault: c.fault, RealTicks: e.ticks}
		e.inVirtualTime(t, func(w *world) {
			injector.Env = w.env
			run := &faultRun{world: w, set: set, planned: injector}
			run.stack = connect(run)
			run.play(story)
		})
		return injector
	}
	steps := tell(t, faultCase{}).Steps()
	if len(steps) == 0 {
		t.Fatal("no step went through Env.Transport or Env.Dial")
	}
	for _, c := range chooseCases(t, steps, faults) {
		e.run++
		if !t.Run(fmt.Sprintf("%d/%s", c.step, c.fault), func(t *testing.T) {
			// A handler that polls a real server takes a step more or less, so the count is checked first.
			if injector := tell(t, c); !injector.Struck() && !takesFewer(c.step, func() int { return len(tell(t, faultCase{}).Steps()) }) {
				t.Errorf("the fault never struck: the story took %d steps this time, and %d undisturbed", len(injector.Steps()), len(steps))
			}
		}) {
			e.violations++
		}
	}
}

// takesFewer reports whether an undisturbed story can end before a step.
func takesFewer(step int, count func() int) bool {
	for range 5 {
		if count() < step {
			return true
		}
	}
	return false
}

func chooseCases(t *testing.T, steps []faultinject.Step, faults func(faultinject.Step) []faultinject.Fault) []faultCase {
	var cases []faultCase
	for i, step := range steps {
		for _, injected := range faults(step) {
			cases = append(cases, faultCase{i + 1, injected})
		}
	}
	if exhaustive() {
		return cases
	}
	choice := os.Getenv("OUTBOARD_FAULTS")
	seed, err := strconv.ParseUint(choice, 10, 64)
	if err != nil && choice != "" {
		t.Fatalf("OUTBOARD_FAULTS is %q; set it to all, or to a number that seeds a sample", choice)
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name()))
	rand.New(rand.NewPCG(seed, name.Sum64())).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	return cases[:min(sampleSize, len(cases))]
}
