package engine_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestCreateSavesAbsenceBeforeItActs(t *testing.T) {
	inShop(t, func(s *shop) {
		events := s.run(engine.Create, bolt)
		s.expect(events, "IN_PROGRESS+ SUCCESS+")
		s.same(s.calls, `["read","create","read"]`)
		s.same(events[0].CallbackContext, `{"claimed":true,"due":946684800,"id":"shop-widget:v1:top:bolt","started":946684800,"v":1}`)
		s.same(events[0].ResourceModel, `{"Id":"shop-widget:v1:top:bolt","Name":"bolt","Password":"hunter2!","Size":3}`)
		s.same(events[1].ResourceModel, `{"Id":"shop-widget:v1:top:bolt","Name":"bolt","Shelf":"top","Size":3}`)
		s.same(s.closed, "2")
	})
}

func TestCreateResumesFromAVersion1Context(t *testing.T) {
	inShop(t, func(s *shop) {
		s.config = `{"Shop": {"Shelf": "changed-meanwhile"}}`
		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "create" {
				var progress struct{ Job string }
				s.same(change.Resume(&progress), "null")
				s.same(progress.Job, `"7"`)
			}
			return nil
		}
		saved, _ := jsonvalue.Object([]byte(`{"v":1,"started":946684800,"claimed":true,"id":"shop-widget:v1:top:bolt",
			"progress":{"Job":"7"},"faults":2,"faultsSince":946684800,"rechecks":1}`))
		event := s.call(s.Context(), engine.Request{Action: engine.Create, Properties: json.RawMessage(bolt), CallbackContext: saved})
		s.same(engine.IDOf(event.ResourceModel), `"`+widgetID+`"`)
		s.same(s.calls, `["create","read"]`)

		saved["v"] = 2
		s.expect(trace{s.call(s.Context(), engine.Request{Action: engine.Create, CallbackContext: saved})}, "InternalFailure", "later release")
	})
}

func TestCreateShowsNoIdOfWhatWasThere(t *testing.T) {
	inShop(t, func(s *shop) {
		s.run(engine.Create, bolt)
		s.expect(s.run(engine.Create, `{"Name": "bolt", "Size": 9}`), "AlreadyExists", "import it with the Id "+widgetID)
		s.same(s.widgets["top/bolt"].Size, "3")
	})
}

func TestFaultsInTheFirstLookNeverYieldAnId(t *testing.T) {
	for _, code := range []fault.Code{fault.Throttling, fault.ServiceInternalError, fault.InvalidCredentials, fault.GeneralServiceException} {
		inShop(t, func(s *shop) {
			s.fails("read", -1, fault.New(code, "no"))
			events := s.run(engine.Create, bolt)
			s.expect(events, string(code))
			if retried := len(s.calls) > 1; retried != code.Transient() || events[0].CallbackContext != nil {
				t.Errorf("%s: calls %v, context %v", code, s.calls, events[0].CallbackContext)
			}
		})
	}
	inShop(t, func(s *shop) {
		s.fails("read", 2, fault.New(fault.Throttling, "no"))
		s.expect(s.run(engine.Create, bolt), "IN_PROGRESS+ SUCCESS+")
	})
}

func TestCreateKeepsTheIdOnceItMayHaveMadeSomething(t *testing.T) {
	for _, code := range []fault.Code{fault.AccessDenied, fault.NotFound} {
		inShop(t, func(s *shop) {
			s.fails("create", 1, fault.New(code, "no"))
			events := s.run(engine.Create, bolt)
			s.expect(events, "IN_PROGRESS+ "+string(code)+"+")
			s.same(events.last().ResourceModel, `{"Id":"`+widgetID+`"}`)
		})
	}
}

func TestStampedCreateNeedsNoCallback(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stamps = true
		s.fails("create", 1, fault.New(fault.NetworkFailure, "the reply was lost"))
		s.expect(s.run(engine.Create, bolt), "SUCCESS+")
		s.same(s.calls, `["read","create","create","read"]`)

		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "create" {
				s.same(change.Stamp, `"outboard_v1_3c469e9d6c5875d37a43f353d4f88e61"`)
				return fault.New(fault.AlreadyExists, "another stack was quicker")
			}
			return nil
		}
		s.expect(s.run(engine.Create, `{"Name": "nut"}`), "AlreadyExists")
	})
}

func TestRequestsWithoutATokenDoNotShareAStamp(t *testing.T) {
	inShop(t, func(s *shop) {
		var stamps []string
		s.stamps = true
		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "create" {
				stamps = append(stamps, change.Stamp)
				return engine.Wait(0, "working")
			}
			return nil
		}
		request := engine.Request{Action: engine.Create, Properties: json.RawMessage(bolt), Config: json.RawMessage(s.config)}
		s.Type().Handle(s.Context(), engine.Env{}, request)
		request.CallbackContext = s.Type().Handle(s.Context(), engine.Env{}, request).CallbackContext
		s.Type().Handle(s.Context(), engine.Env{}, request)
		if stamps[0] == stamps[1] || stamps[1] != stamps[2] {
			t.Errorf("two operations, the second with a callback, had the stamps %q", stamps)
		}
	})
}

func TestCreateReportsAnIdThatTheVendorChose(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stamps, s.key = true, []string{"Serial"}
		s.fails("create", -1, fault.New(fault.Throttling, "no"))
		s.expect(s.run(engine.Create, bolt), "Throttling")
		s.same(s.Type().Owns("") || s.Type().Owns("shop-widget:v1:"), "false")

		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "create" {
				change.Desired.Serial = new("s/1")
				panic("just after making it")
			}
			return nil
		}
		events := s.run(engine.Create, bolt)
		s.expect(events, "InternalFailure+", "just after making it")
		s.same(events.last().ResourceModel, `{"Id":"shop-widget:v1:s/1"}`)
	})
}

func TestAValueThatTheVendorIgnoresFailsByName(t *testing.T) {
	inShop(t, func(s *shop) {
		s.ignores = true
		s.expect(s.run(engine.Create, bolt), "IN_PROGRESS+ NotStabilized+", "did not apply Size (wanted 3, found 1)")

		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "create" {
				change.Unobservable("Size", "Password")
			}
			return nil
		}
		events := s.run(engine.Create, strings.Replace(bolt, "bolt", "nut", 1))
		s.same(events.last().ResourceModel, `{"Id":"shop-widget:v1:top:nut","Name":"nut","Shelf":"top","Size":3}`)
	})
}

func TestInvalidInputReachesNoVendor(t *testing.T) {
	for properties, want := range map[string]string{
		`{"Name": "a", "colour": "red"}`:    "did you mean Colour?",
		`{"Name": "reserved", "Size": "x"}`: "Size: must be a whole number of at most 18 digits, with no leading zero | Name: is reserved",
		`{"Name": "a", "Metal": "tin"}`:     "Size: is needed with Metal",
		`{"Name": "a", "Serial": "1"}`:      "Serial: is read-only",
		`[]`:                                "expected a JSON object",
		`{"Name": "a", "Password": "{{resolve:ssm-secure:p}}"}`: "Password: holds a dynamic reference that is malformed or was not resolved",
	} {
		inShop(t, func(s *shop) {
			s.expect(s.run(engine.Create, properties), "InvalidRequest", want)
			s.same(s.calls, "null")
		})
	}
}

func TestCheckDoesNotCallUnknownValuesMissing(t *testing.T) {
	inShop(t, func(s *shop) {
		_, problems := s.Type().Check(map[string]any{"Name": "reserved", "Metal": "tin", "Size": schema.Unknown})
		s.same(problems.Err(fault.InvalidRequest).Error(), `"Name: is reserved"`)
	})
}
