package stack

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// many repeats a resource, with its number in the place of each #.
func many(n int, resource string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(resource, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func TestAStepDoesNotRewriteTheState(t *testing.T) {
	withRig(t, func(r *rig) {
		var last string
		rewrites := 0
		r.vendor.intercept = func() error {
			now := r.stateText()
			if !strings.HasPrefix(now, last) {
				rewrites++
			}
			last = now
			return nil
		}
		r.must(r.deploy(many(30, thing("A#", "Name: a#"))))
		r.expect("rewrites in a deployment", rewrites, "0")
		r.expect("plain JSON", json.Valid([]byte(r.stateText())), "true")

		r.vendor.objects["precious"] = &toy{properties: model{"Name": "precious"}}
		r.must(r.runner().Import(r.Context(), r.path, r.source(many(30, thing("A#", "Name: a#"))+thing("P", "Name: precious")), nil))
		last, rewrites = "", 0
		r.expectError(r.delete(), "holds data")
		r.expect("rewrites in a deletion, and plain JSON after it", []any{rewrites, json.Valid([]byte(r.stateText()))}, "[1,true]")
	})
}

func TestAStepThatCannotBeSavedIsNotTaken(t *testing.T) {
	withRig(t, func(r *rig) {
		r.vendor.intercept = func() error { // The next line finds no file to go to.
			if len(r.vendor.writes) > 0 {
				r.vendor.intercept = nil
				return os.Remove(r.path)
			}
			return nil
		}
		r.expectError(r.deploy(thing("A", "Name: a")+thing("B", "Name: b; DependsOn: A")), "saving the state")
		r.expectWrites("create a, delete a")
	})
}

func TestAResourceThatWaitsHoldsNoSlot(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Parallelism = 2
		start := time.Now()
		r.must(r.deploy(many(20, thing("A#", "Name: a#"))))
		r.expect("the time for twenty jobs", time.Since(start).String(), jobTime.String())
	})
}

func TestParallelismBoundsTheCallsUnderWay(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Parallelism = 3
		slots, start := NewRunner(r.options).slots, time.Now()
		r.must(walk(r.Context(), slots, make([]int, 12), independent, func(int) error {
			time.Sleep(time.Second)
			err := slots.sleep(r.Context(), time.Minute)
			time.Sleep(time.Second)
			return err
		}))
		r.expect("the time for four rounds of work, a wait and the last round again", time.Since(start).String(), "1m5s")
	})
}

func TestAFirstTryReadsNoListAndDoesNotWaitForATwin(t *testing.T) {
	withRig(t, func(r *rig) {
		calls, start := 0, time.Now()
		r.vendor.intercept = func() error { calls++; return nil }
		r.must(r.deploy(ticket("T", "Name: t")))
		// The toy is asked before and after each call: two to make it, and one to read it back.
		r.expect("calls and time", []any{calls / 2, time.Since(start)}, "[3,0]")
	})
}

// slowDigests counts those that a plan works out.
func (r *rig) slowDigests(resources string) (n int, _ *Plan) {
	s, err := r.runner().load(r.path)
	r.must(err)
	d, err := s.bind(r.Context(), r.source(resources), false)
	r.must(err)
	plan, err := d.plan(r.Context())
	r.must(err)
	return int(s.sealer.worked.Load()), plan
}

func TestAPlanWorksOutFewDigests(t *testing.T) {
	withRig(t, func(r *rig) {
		resources := many(200, ticket("T#", "Name: t, Password: hush-#-"))
		n, _ := r.slowDigests(resources)
		r.expect("before the first deployment", n, "0")

		r.must(r.deploy(resources))
		r.expectNoSecret()
		n, plan := r.slowDigests(resources + ticket("New", "Name: t, Password: hush-new"))
		r.expect("with no password changed", n, "6")
		r.expect("a resource's action", plan.Changes[7].Action, `"none"`)

		n, plan = r.slowDigests(strings.Replace(resources, "hush-7-", "hush-8-", 1))
		if n > 24 {
			r.Errorf("one changed password took %d digests", n)
		}
		for _, change := range plan.Changes {
			r.expect(change.Resource+" changes", change.Action == Update, fmt.Sprint(change.Resource == "T7"))
		}
	})
}

func TestAnInterruptionDoesNotWaitForTheDigests(t *testing.T) {
	withRig(t, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		cancel()
		s, err := r.runner().load(r.path)
		r.must(err)
		_, err = s.bind(ctx, r.source(many(50, ticket("T#", "Name: t, Password: hush-#"))), true)
		r.expectError(err, "canceled")
		r.expect("digests", s.sealer.worked.Load(), "0")
	})
}
