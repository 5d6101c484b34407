package custom_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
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

// With rollback disabled, a stack deletes a failed first attempt once a second has succeeded. The
// first may have been answered by the script that the function ran before, or by hand.
func TestADeleteWithSomeoneElsesIdSparesACreateThatSucceeded(t *testing.T) {
	a := props{"Name": "a"}
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.must(w.Create(r, a))
		for _, id := range []string{
			"2026/01/02/[$LATEST]0123456789abcdef", "rescued-00000000-0000-4000-8000-000000000001", "could-not-create",
			"other-" + r.LogicalID + "-1A2B3C4D5E6F", "test-Other-1A2B3C4D5E6F", "test-" + r.LogicalID + "-failed",
		} {
			w.must(w.Send(w.Request("Delete", r, id, a, nil)).Err())
			w.expectStock("s1 a 1")
		}
		w.must(w.Send(w.Request("Delete", r, "tes-"+r.LogicalID[:2]+"-1a2B3c4D5e6F7", a, nil)).Err())
		w.expectStock("")
	})
}

// One process cannot know that another did not get an earlier Create, which the id would stand for.
func TestWithoutATableAnInventedIdSparesACreateThatSucceeded(t *testing.T) {
	eachKind(t, func(w *world, r *customtest.Resource) {
		w.server.Ledger = nil
		w.CancelCreate(r, props{"Name": "a"}, time.Minute)
		w.expectStock("s1 a 1")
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
