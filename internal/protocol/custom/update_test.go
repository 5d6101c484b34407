package custom_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestAFailedUpdateAndItsSwappedRollback(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.must(w.Create(r, props{"Name": "a", "Size": 2}))
		id := r.ID
		w.shop.hook = func(_ context.Context, moment string, m *item) error {
			if moment == "after Update" && *m.Size == 3 {
				return fault.New(fault.AccessDenied, "too large")
			}
			return nil
		}
		w.expectError(w.Update(r, props{"Name": "a", "Size": 3}), "too large")
		w.expectError(w.Update(r, props{"Name": "", "Sise": "big"}), "InvalidRequest", "Size")
		if w.expectStock("s1 a 2"); r.ID != id || r.Data["Serial"] != "s1" {
			w.Errorf("the stack holds %s with %v", r.ID, r.Data)
		}
	})
}

func TestAFailedReplacementEndsOnTheOriginal(t *testing.T) {
	for name, c := range map[string]struct{ from, to props }{
		"a changed value": {props{"Name": "old"}, props{"Name": "new", "Size": 5}},
		"an added value":  {props{"Name": "old"}, props{"Name": "new", "Aisle": "back"}},
		"a removed value": {props{"Name": "old", "Aisle": "back"}, props{"Name": "new"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(w *world, r *customtest.Resource) {
				w.withoutTable()
				w.must(w.Create(r, c.from))
				id := r.ID
				w.shop.items["s1"].Size = new(9) // never declared, so the rollback must leave it
				w.failAt("after Create", "new")
				w.expectError(w.Update(r, c.to), "the shop refuses")
				if w.expectStock("s1 old 9"); r.ID != id || w.shop.serials != 2 {
					w.Errorf("the stack holds %s, and %d items were made", r.ID, w.shop.serials)
				}
			})
		})
	}
}

func TestRemovingAKeyPartThatHasADefaultReplaces(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.ticket, props{"Name": "a", "Aisle": "back"}))
		w.must(w.Update(w.ticket, props{"Name": "a"}))
		w.must(w.Update(w.ticket, props{"Name": "a", "Aisle": "front"}))
		if w.expectStock("s2 a 1"); w.ticket.ID != "shop-ticket:v1:front:s2" {
			w.Errorf("the stack holds %s", w.ticket.ID)
		}
	})
}

func TestAReplacementUnderTheSameNameIsRefused(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "a", "Material": "oak"}))
		w.expectError(w.Update(w.widget, props{"Name": "a", "Material": "ash"}), "changing Material", "change the name too")
		w.expectStock("s1 a 1")
	})
}

func TestWhatAFailedReplacementCouldNotUndoGoesInTheRollback(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "old"}))
		refusals := map[string]int{"after Create": 1, "before Delete": 1}
		w.shop.hook = func(_ context.Context, moment string, _ *item) error {
			if refusals[moment]--; refusals[moment] >= 0 {
				return fault.New(fault.AccessDenied, "refused %s", moment)
			}
			return nil
		}
		w.expectError(w.Update(w.widget, props{"Name": "new"}), "refused after Create", "shop-widget:v1:new could not be removed")
		w.expectStock("s1 old 1")
	})
}

func TestARollbackAfterASuccessfulReplacementEndsOnTheOriginal(t *testing.T) {
	replacement := props{"Name": "new"}
	for name, rollBack := range map[string]func(*world, *customtest.Resource){
		"Delete alone":            func(w *world, r *customtest.Resource) { w.UpdateAndRollBack(r, replacement, false) },
		"swapped Update first":    func(w *world, r *customtest.Resource) { w.UpdateAndRollBack(r, replacement, true) },
		"answer not taken":        func(w *world, r *customtest.Resource) { w.CancelUpdate(r, replacement, 10*time.Minute) },
		"cancelled while at work": func(w *world, r *customtest.Resource) { w.CancelUpdate(r, replacement, 5*time.Second) },
		"cancelled while dead": func(w *world, r *customtest.Resource) {
			w.crashAt("after Create")
			w.CancelUpdate(r, replacement, 5*time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(w *world, r *customtest.Resource) {
				w.must(w.Create(r, props{"Name": "old"}))
				id := r.ID
				w.shop.building = time.Minute
				rollBack(w, r)
				if w.expectStock("s1 old 1"); r.ID != id {
					w.Errorf("the stack holds %s, want %s", r.ID, id)
				}
			})
		})
	}
}

func TestGoingBackToAnOldNameAfterItsCleanUpCreatesAnew(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.must(w.Create(r, props{"Name": "a"}))
		w.must(w.Update(r, props{"Name": "b"}))
		w.must(w.Update(r, props{"Name": "a"}))
		w.must(w.Update(r, props{"Name": "a", "Size": 2}))
		w.expectStock("s3 a 2")
	})
}

func TestARetainedOriginalIsNotTakenBack(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"days later":           func(*world) { time.Sleep(48 * time.Hour) },
		"after another update": func(w *world) { w.must(w.Update(w.widget, props{"Name": "b", "Size": 1})) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				r := w.widget
				w.must(w.Create(r, props{"Name": "a"}))
				r.ID, r.Properties = w.Send(w.Request("Update", r, r.ID, props{"Name": "b"}, r.Properties)).ID, props{"Name": "b"}
				meanwhile(w)
				w.expectError(w.Update(r, props{"Name": "a", "Size": 5}), "AlreadyExists")
				w.expectStock("s1 a 1, s2 b 1")
			})
		})
	}
}

func TestACancelledCreatesDeleteCanBeTriedAgain(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		properties, id := props{"Name": "a"}, w.InventID(r)
		w.must(w.Create(r, properties))
		w.shop.hook = func(context.Context, string, *item) error { return fault.New(fault.AccessDenied, "not now") }
		w.expectError(w.Send(w.Request("Delete", r, id, properties, nil)).Err(), "not now")
		w.shop.hook = nil
		time.Sleep(72 * time.Hour)
		w.must(w.Send(w.Request("Delete", r, id, properties, nil)).Err())
		w.expectStock("")
	})
}

func TestADeadUpdateIsNotRepeatedAfterItsRollback(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "a", "Size": 2}))
		w.crashAt("after Update")
		w.CancelUpdate(w.widget, props{"Name": "a", "Size": 3}, 5*time.Second)
		w.expectStock("s1 a 2")
	})
}

func TestARollbackThatFailsTooCanBeContinued(t *testing.T) {
	scenario(t, func(w *world) {
		r, old, changed := w.widget, props{"Name": "a", "Size": 2}, props{"Name": "a", "Size": 3}
		w.must(w.Create(r, old))
		w.failAt("after Update", "a")
		w.expectError(w.Send(w.Request("Update", r, r.ID, changed, old)).Err(), "refuses")
		w.failAt("before Update", "a")
		w.expectError(w.Send(w.Request("Update", r, r.ID, old, changed)).Err(), "refuses")
		w.shop.hook = nil
		time.Sleep(72 * time.Hour)
		w.must(w.Send(w.Request("Update", r, r.ID, old, changed)).Err())
		w.expectStock("s1 a 2")
	})
}

func TestAReplacementNeedsNoOriginal(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.must(w.Create(r, props{"Name": "a"}))
		clear(w.shop.items)
		w.UpdateAndRollBack(r, props{"Name": "b"}, true)
		w.expectStock("s3 a 1")
	})
}

func TestARollbackSucceedsThoughTheReplacementCannotBeRemoved(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "old"}))
		w.failAt("before Delete", "new")
		w.CancelUpdate(w.widget, props{"Name": "new"}, time.Minute)
		if w.expectStock("s1 old 1, s2 new 1"); !strings.Contains(w.log.String(), "could not remove what an abandoned replacement had made") {
			w.Errorf("the log is silent:\n%s", w.log.String())
		}
	})
}
