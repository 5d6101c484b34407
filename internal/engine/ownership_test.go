package engine_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// These pin the formats: the stamps of the token "token", without a stack and in two.
const (
	unmarked = "outboard_v1_3c469e9d6c5875d37a43f353d4f88e61"
	markedA  = "outboard_v2_3c469e9d6c5875d37a43_559aead0826"
	markedB  = "outboard_v2_3c469e9d6c5875d37a43_df7e70e5021"
)

func (s *shop) holdsBolt(stamp string) {
	s.widgets["top/bolt"] = widget{Shelf: new("top"), Name: new("bolt"), Size: new(3), stamp: stamp}
}

func TestADeleteRespectsAnotherStacksMark(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stamps, s.stack = true, "B"
		s.same(s.run(engine.Create, bolt).last().Stamp, `"`+markedB+`"`)
		s.stack = "A"
		s.expect(s.run(engine.Delete, `{"Id": "`+widgetID+`", "Force": true}`), "InvalidRequest+", "another stack's mark", "retain this resource")
		s.expect(s.run(engine.Read, boltByID), "SUCCESS+") // as an import does

		s.expect(s.run(engine.Update, `{"Id": "`+widgetID+`", "Name": "bolt"}`), "SUCCESS+")
		s.same(s.widgets["top/bolt"].stamp, `"`+markedA+`"`)
		s.expect(s.run(engine.Delete, boltByID), "SUCCESS")

		// Cloud Control has no stack.
		s.stack = ""
		s.holdsBolt(markedB)
		s.expect(s.run(engine.Delete, boltByID), "SUCCESS")
	})
}

func TestWhatBearsNoMarkGetsNoneAndIsDeletedAsAsked(t *testing.T) {
	for stamp, shown := range map[string]string{unmarked: unmarked, "": engine.NoStamp, "The shop's own remark": ""} {
		inShop(t, func(s *shop) {
			s.stamps, s.stack = true, "A"
			s.holdsBolt(stamp)
			s.same(s.run(engine.Update, `{"Id": "`+widgetID+`", "Name": "bolt"}`).last().Stamp, jsonvalue.Text(shown))
			s.same(s.widgets["top/bolt"].stamp, jsonvalue.Text(stamp))
			s.expect(s.run(engine.Delete, boltByID), "SUCCESS")
		})
	}
}

func TestACreateKnowsTheStampThatTheFirstReleaseGaveIt(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stamps, s.stack = true, "A"
		s.holdsBolt(unmarked)
		s.expect(s.run(engine.Create, bolt), "SUCCESS+")
	})
}

func TestWasAbsentGoesStale(t *testing.T) {
	for pause, want := range map[time.Duration]string{time.Second: "SUCCESS+", 10 * time.Minute: "AlreadyExists"} {
		inShop(t, func(s *shop) {
			request := engine.Request{Action: engine.Create, Properties: json.RawMessage(bolt)}
			request.CallbackContext = s.call(s.Context(), request).CallbackContext
			s.holdsBolt("")
			time.Sleep(pause)
			// A fault in between must not make the claim fresh again.
			s.fails("read", 1, fault.New(fault.Throttling, "slow down"))
			event := s.call(s.Context(), request)
			if request.CallbackContext = event.CallbackContext; event.OperationStatus == engine.InProgress {
				event = s.call(s.Context(), request)
			}
			s.expect(trace{event}, want)
		})
	}
}

func TestAFailureShowsNoIDOfWhatSomeoneMadeSinceTheLook(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stamps = true
		refusals := []error{fault.New(fault.Throttling, "slow down"), fault.New(fault.InvalidRequest, "no such metal")}
		s.before = func(_ context.Context, handler string, _ *sdk.Change[widget]) (err error) {
			if handler == "create" {
				s.holdsBolt("")
				err, refusals = refusals[0], refusals[1:]
			}
			return err
		}
		s.expect(s.run(engine.Create, bolt), "AlreadyExists")
	})
}

func TestConsentEndsWithTheFirstAcceptedDelete(t *testing.T) {
	inShop(t, func(s *shop) {
		s.ignores = true
		s.holdsBolt("")
		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "delete" && change.Desired.Force == nil {
				return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "it is full"))
			}
			return nil
		}
		s.expect(s.run(engine.Delete, `{"Id": "`+widgetID+`", "Force": true}`), "IN_PROGRESS+ InvalidRequest+", "it is full. It was not deployed with Force: true")
	})
}

func TestAnUpdateThatNothingElseExplainsSetsTheSecret(t *testing.T) {
	desired := strings.Replace(bolt, "{", `{"Id": "`+widgetID+`", `, 1)
	for _, c := range []struct {
		previous   string
		exact, set bool
	}{
		{bolt, false, true},
		{bolt, true, false},
		{strings.Replace(bolt, `"3"`, "2", 1), false, false},
		{strings.Replace(bolt, "{", `{"PasswordVersion": "1", `, 1), true, true},
	} {
		inShop(t, func(s *shop) {
			s.holdsBolt("")
			s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
				if handler == "update" && (*change.Previous.Password != *change.Desired.Password) != c.set {
					t.Errorf("%+v: the handler sees the previous password %q", c, *change.Previous.Password)
				}
				return nil
			}
			request := engine.Request{Action: engine.Update, Properties: json.RawMessage(desired), Previous: json.RawMessage(c.previous), ExactPrevious: c.exact}
			s.expect(trace{s.call(s.Context(), request)}, "SUCCESS+")
		})
	}
}
