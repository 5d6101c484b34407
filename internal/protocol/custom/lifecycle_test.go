package custom_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/fault"
	"github.com/outboard-cfn/outboard/internal/protocol/custom/customtest"
)

func TestCreateUpdateDelete(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"direct": func(*world) {}, "through SNS": func(w *world) { w.ViaSNS = true }, "no table": (*world).withoutTable,
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				arrange(w)
				w.must(w.Create(w.widget, props{"Name": "a:b", "Size": 2, "ServiceTimeout": 300}))
				if diff := cmp.Diff(map[string]string{"Id": "shop-widget:v1:a%3Ab", "Serial": "s1"}, w.widget.Data); diff != "" || w.widget.ID != w.widget.Data["Id"] {
					w.Errorf("the id is %q, and Data differs:\n%s", w.widget.ID, diff)
				}
				w.expectStock("s1 a:b 2")
				w.must(w.Update(w.widget, props{"Name": "a:b"}))
				w.expectStock("s1 a:b 1")
				w.must(w.Delete(w.widget))
				w.expectStock("")
			})
		})
	}
}

func TestReplacementLeavesTheOldObjectUntilItsDelete(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.must(w.Create(r, props{"Name": "old"}))
		answer := w.Send(w.Request("Update", r, r.ID, props{"Name": "new"}, r.Properties))
		if w.must(answer.Err()); answer.ID == r.ID {
			w.Fatal("the replacement kept the id")
		}
		w.expectStock("s1 old 1, s2 new 1")
		// The clean-up is aimed by its id, whichever properties it brings.
		w.must(w.Send(w.Request("Delete", r, r.ID, props{"Name": "new"}, nil)).Err())
		w.expectStock("s2 new 1")
	})
}

func TestAFailedCleanUpCanBeTriedAgain(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "old"}))
		refusals := 2
		w.shop.hook = func(_ context.Context, moment string, _ *item) error {
			if moment == "before Delete" && refusals > 0 {
				refusals--
				return fault.New(fault.AccessDenied, "not now")
			}
			return nil
		}
		w.must(w.Update(w.widget, props{"Name": "new"}))
		w.expectStock("s2 new 1")
	})
}

func TestTheRollbackOfAFailedCreateRemovesWhatItMade(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.withoutTable()
		w.failAt("after Create", "half")
		w.expectError(w.Create(r, props{"Name": "half"}), "AccessDenied: the shop refuses")
		if w.expectStock(""); w.shop.serials != 1 {
			w.Error("nothing was ever made")
		}
	})
}

func TestAnObjectThatWasThereFirstSurvivesEveryRollback(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(&customtest.Resource{Type: w.widget.Type, LogicalID: "Theirs"}, props{"Name": "a", "Size": 7}))
		w.expectError(w.Create(w.widget, props{"Name": "a"}), "AlreadyExists")
		w.CancelCreate(w.widget, props{"Name": "a"}, time.Second)
		for _, id := range []string{w.InventID(w.widget), "a", "shop-ticket:v1:front:s1", "shop-widget:v2:a", "outboard-not-created:v1:00"} {
			w.must(w.Send(w.Request("Delete", w.widget, id, props{"Name": "a"}, nil)).Err())
		}
		w.expectStock("s1 a 7")
	})
}

func TestACancelledCreateIsRemoved(t *testing.T) {
	for name, c := range map[string]struct {
		building, after time.Duration
		crash           string
	}{
		"before it acts":          {after: 100 * time.Millisecond},
		"after it has succeeded":  {after: 20 * time.Minute},
		"while it waits":          {building: time.Minute, after: 15 * time.Second},
		"while it waits for ever": {building: 24 * time.Hour, after: 15 * time.Second},
		"while its run is dead":   {building: time.Minute, after: 5 * time.Second, crash: "after Create"},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(w *world, r *customtest.Resource) {
				w.shop.building = c.building
				w.crashAt(c.crash)
				began := time.Now()
				w.CancelCreate(r, props{"Name": "a"}, c.after)
				if took := time.Since(began) - c.after; took > 5*time.Minute {
					w.Errorf("the rollback took %s", took)
				}
				if w.expectStock(""); w.shop.serials != 1 {
					w.Errorf("%d items were made", w.shop.serials)
				}
			})
		})
	}
}

func TestACreateThatArrivesAfterItsRollbackDoesNothing(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		create := w.Request("Create", r, "", props{"Name": "a"}, nil)
		time.Sleep(30 * time.Second) // in Lambda's queue
		w.must(w.Send(w.Request("Delete", r, w.InventID(r), props{"Name": "a"}, nil)).Err())
		w.expectError(w.Send(create).Err(), "a later request")
		w.expectStock("")
	})
}

func TestADeleteWithAnInventedIdSparesOtherCreatesOfTheResource(t *testing.T) {
	a := props{"Name": "a"}
	t.Run("one that was retained", func(t *testing.T) {
		eachKind(t, func(w *world, r *customtest.Resource) {
			w.must(w.Create(r, a))
			time.Sleep(3 * time.Hour)
			w.CancelCreate(r, a, time.Minute)
			w.CancelCreate(r, props{"Name": "b"}, time.Minute)
			w.expectStock("s1 a 1")
		})
	})
	t.Run("one that followed, with rollback disabled", func(t *testing.T) {
		eachKind(t, func(w *world, r *customtest.Resource) {
			w.shop.hook = func(context.Context, string, *item) error { return fault.New(fault.AccessDenied, "not yet") }
			failed := w.Send(w.Request("Create", r, "", a, nil))
			w.shop.hook = nil
			w.must(w.Create(r, a))
			for _, id := range []string{w.InventID(r), failed.ID} {
				w.must(w.Send(w.Request("Delete", r, id, a, nil)).Err())
			}
			w.expectStock("s1 a 1")
		})
	})
}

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

func TestAnUpdateNeedsAnIdThatWeIssued(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.Create(w.widget, props{"Name": "a"}))
		w.expectError(w.Send(w.Request("Update", w.widget, "a", props{"Name": "a", "Size": 2}, props{"Name": "a"})).Err(), "was not issued")
		w.expectStock("s1 a 1")
	})
}

func TestOutboardTypeNamesTheType(t *testing.T) {
	scenario(t, func(w *world) {
		r := &customtest.Resource{Type: "AWS::CloudFormation::CustomResource", LogicalID: "Any"}
		w.expectError(w.Create(r, props{"Name": "a"}), "OutboardType")
		w.must(w.Create(r, props{"OutboardType": "Acme::Shop::Widget", "Name": "a"}))
		w.must(w.Update(r, props{"OutboardType": "Custom::ShopWidget", "Name": "a", "Size": 2}))
		w.expectError(w.Update(r, props{"OutboardType": "Acme::Shop::Gadget", "Name": "a"}), "not a type")
		w.expectStock("s1 a 2")
		w.must(w.Update(r, props{"OutboardType": "Acme::Shop::Ticket", "Name": "a"}))
		w.expectStock("s2 a 1")
		w.must(w.Send(w.Request("Delete", r, r.ID, props{"OutboardType": "Acme::Shop::Widget", "Name": "a"}, nil)).Err())
		w.expectStock("")
		w.expectError(w.Create(w.widget, props{"OutboardType": "Acme::Shop::Ticket", "Name": "a"}), "remove the property")
	})
}

func TestAnIdThatIsTooLongLeavesNothingBehind(t *testing.T) {
	scenario(t, func(w *world) {
		w.withoutTable()
		w.expectError(w.Create(w.ticket, props{"Name": "a", "Aisle": strings.Repeat("é", 600)}), "1024 bytes")
		w.expectStock("")
	})
}
