package custom_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// The stack fails the test wherever one request gets two different answers.

func TestACreateDeliveredTwiceMakesOneObject(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.Twice, w.shop.building = true, time.Minute
		request := w.Request("Create", r, "", props{"Name": "a"}, nil)
		answer := w.Send(request)
		w.must(answer.Err())
		w.expectStock("s1 a 1")

		w.must(w.Send(w.Request("Delete", r, answer.ID, props{"Name": "a"}, nil)).Err())
		w.Post(request) // and again, hours late
		if w.expectStock(""); w.Puts(request) != 4 {
			w.Errorf("%d answers to 4 deliveries", w.Puts(request))
		}
	})
}

func TestWithoutATableOneProcessStillKnowsADuplicate(t *testing.T) {
	scenario(t, func(w *world) {
		w.server.Ledger, w.Twice = nil, true
		w.must(w.Create(w.widget, props{"Name": "a"}))
		w.expectStock("s1 a 1")
	})
}

func TestARequestIdMayComeBack(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		first := w.Request("Create", r, "", props{"Name": "a"}, nil)
		w.must(w.Send(w.Request("Delete", r, w.Send(first).ID, props{"Name": "a"}, nil)).Err())
		second := w.Request("Create", r, "", props{"Name": "a"}, nil)
		second["RequestId"] = first["RequestId"]
		w.must(w.Send(second).Err())
		w.expectStock("s2 a 1")
	})
}

// A resource's whole life is played again and again. In the nth, each stage has one fault, at the nth
// moment at which it reaches the vendor or the ledger.
func TestAFaultAtAnyMomentChangesNothing(t *testing.T) {
	for name, failure := range map[string]func(context.Context) error{
		"crash": func(ctx context.Context) error { customtest.Crash(ctx); return nil },
		"loss":  func(context.Context) error { return fault.New(fault.NetworkFailure, "lost") },
	} {
		for _, kind := range []string{"Widget", "Ticket"} {
			for at, reached := int64(1), true; reached; at++ {
				reached = false
				t.Run(fmt.Sprint(name, " ", kind, " ", at), func(t *testing.T) {
					scenario(t, func(w *world) {
						var moments atomic.Int64
						maybe := func(ctx context.Context) error {
							if moments.Add(1) == at {
								return failure(ctx)
							}
							return nil
						}
						w.shop.hook = func(ctx context.Context, _ string, _ *item) error { return maybe(ctx) }
						w.ledger.hook = func(ctx context.Context, _ bool) error { return maybe(ctx) }
						for _, stage := range w.life(&customtest.Resource{Type: "Custom::Shop" + kind, LogicalID: kind}) {
							stage()
							w.Settle()
							reached = moments.Swap(0) >= at || reached
						}
					})
				})
			}
		}
	}
}

func (w *world) life(r *customtest.Resource) (stages []func()) {
	return []func(){
		func() {
			w.CancelCreate(r, props{"Name": "a"}, 1500*time.Millisecond)
			w.expectStock("")
			w.shop.serials = 0
		},
		func() { w.must(w.Create(r, props{"Name": "a"})) },
		func() { w.must(w.Update(r, props{"Name": "a", "Size": 2})) },
		func() { w.UpdateAndRollBack(r, props{"Name": "b"}, true); w.expectStock("s1 a 2") },
		func() { w.must(w.Delete(r)); w.expectStock("") },
	}
}

func TestWorkThatHasBegunOutlivesTheTable(t *testing.T) {
	scenario(t, func(w *world) {
		w.shop.building = 5 * time.Minute
		gone := time.Now().Add(time.Minute)
		w.ledger.hook = func(context.Context, bool) error {
			if time.Now().After(gone) {
				return fault.New(fault.ServiceInternalError, "the table is down")
			}
			return nil
		}
		w.must(w.Create(w.widget, props{"Name": "a"}))
		w.must(w.Delete(w.widget))
		w.expectStock("")
	})
}

func TestTheLedgersWritesAndSizeArePinned(t *testing.T) {
	scenario(t, func(w *world) {
		records := func() []string { return strings.Split(strings.TrimSpace(w.ledger.history.String()), "\n") }
		w.must(w.Create(w.widget, props{"Name": "a"}))
		created := len(records())
		w.must(w.Update(w.widget, props{"Name": "a", "Size": 2}))
		if updated := len(records()) - created; created != 4 || updated != 3 {
			w.Errorf("%d writes for a Create and %d for an Update", created, updated)
		}
		for size := range 30 {
			w.must(w.Update(w.widget, props{"Name": "a", "Size": size}))
		}
		if all := records(); strings.Count(all[len(all)-1], `"key"`) != 12 {
			w.Errorf("the item has grown to %s", all[len(all)-1])
		}
	})
}
