package engine_test

import (
	"context"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestUpdateResetsWhatWasRemovedAndLeavesTheRest(t *testing.T) {
	inShop(t, func(s *shop) {
		s.run(engine.Create, `{"Name": "bolt", "Size": 3, "Colour": "red"}`)
		same := `{"Id": "` + widgetID + `", "Name": "bolt", "Serial": "as Cloud Control sends"}`
		s.same(s.run(engine.Update, same, same).last().ResourceModel, `{"Colour":"red","Id":"`+widgetID+`","Name":"bolt","Shelf":"top","Size":3}`)
		s.same(s.run(engine.Update, same, bolt).last().ResourceModel, `{"Colour":"red","Id":"`+widgetID+`","Name":"bolt","Shelf":"top","Size":1}`)
	})
}

func TestUpdate(t *testing.T) {
	const id = `"Id": "` + widgetID + `", `
	for _, c := range []struct{ why, previous, desired, want string }{
		{"the Id may come with the previous properties", `{` + id + `"Name": "bolt"}`, `{"Name": "bolt"}`, "SUCCESS+"},
		{"a rollback comes from invalid properties", `{"Size": "x", "Oops": 1}`, `{` + id + `"Name": "bolt"}`, "SUCCESS+"},
		{"the key is fixed", `{}`, `{` + id + `"Name": "nut"}`, "NotUpdatable+"},
		{"so are other create-only values", `{"Metal": "tin"}`, `{` + id + `"Name": "bolt", "Metal": "gold", "Size": 1}`, "NotUpdatable+"},
		{"invalid input keeps the Id", `{}`, `{` + id + `"Name": "bolt", "Size": "x"}`, "InvalidRequest+"},
		{"the other properties name no target", `{"Name": "bolt"}`, `{"Name": "bolt"}`, "NotFound"},
		{"there is no upsert", `{}`, `{"Id": "shop-widget:v1:top:nut", "Name": "nut"}`, "NotFound"},
	} {
		t.Run(c.why, func(t *testing.T) {
			inShop(t, func(s *shop) {
				s.run(engine.Create, bolt)
				s.expect(s.run(engine.Update, c.desired, c.previous), c.want)
			})
		})
	}
}

func TestDeleteUsesOnlyTheIdAndSoundValues(t *testing.T) {
	inShop(t, func(s *shop) {
		s.run(engine.Create, bolt)
		s.expect(s.run(engine.Delete, bolt), "NotFound", "no Id")
		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			if handler == "delete" {
				s.same(change.Desired, `{"Shelf":"top","Name":"bolt","Force":true}`)
			}
			return nil
		}
		junk := `{"Id": "` + widgetID + `", "Name": "nut", "Size": "x", "Oops": 1, "Force": "true", "Password": "hunter2!"}`
		s.expect(s.run(engine.Delete, junk), "SUCCESS")
		s.expect(s.run(engine.Delete, junk), "NotFound")
	})
}

func TestDeleteWhoseReplyWasLostSucceeds(t *testing.T) {
	inShop(t, func(s *shop) {
		s.fails("delete", 1, fault.New(fault.NetworkFailure, "the reply was lost"))
		s.expect(s.run(engine.Delete, boltByID), "IN_PROGRESS+ SUCCESS")
	})
}

func TestDeleteSucceedsOnlyOnceTheObjectIsGone(t *testing.T) {
	inShop(t, func(s *shop) {
		s.run(engine.Create, bolt)
		s.ignores = true
		s.expect(s.run(engine.Delete, boltByID), "IN_PROGRESS+ NotStabilized+", "still there")
	})
}

func TestReadNeverCallsUnknownAbsent(t *testing.T) {
	for _, code := range []fault.Code{fault.InvalidCredentials, fault.ServiceInternalError} {
		inShop(t, func(s *shop) {
			s.fails("read", -1, fault.New(code, "no"))
			s.expect(s.run(engine.Read, boltByID), string(code))
		})
	}
}

func TestList(t *testing.T) {
	inShop(t, func(s *shop) {
		s.same(s.run(engine.List, "").last().ResourceModels, "[]")
		s.run(engine.Create, bolt)
		s.widgets["top/reserved"] = widget{Shelf: new("top"), Name: new("reserved")}
		for _, properties := range []string{"", "null", "{}"} {
			s.same(s.run(engine.List, properties).last().ResourceModels, `[{"Id":"`+widgetID+`","Name":"bolt","Shelf":"top"}]`)
		}
		s.expect(s.run(engine.List, `{"shelf": "top"}`), "InvalidRequest", "did you mean Shelf?")
	})
}

func TestConfigurationErrors(t *testing.T) {
	for config, want := range map[string]string{
		``:                         "set-type-configuration",
		`{"Other": {}}`:            "Shop: this section of the configuration is missing",
		`{"Shop": {"token": "t"}}`: "Shop.token: is not a known property; did you mean Token?",
		`{"Shop": `:                "not a JSON object",
		`{"Shop": {"Token": "{{resolve:ssm:t}}"}}`: "Shop.Token: holds a dynamic reference",
	} {
		inShop(t, func(s *shop) {
			s.config = config
			s.expect(s.run(engine.Read, boltByID), "InvalidTypeConfiguration", want)
		})
	}
}

func TestUnknownTypeAndAction(t *testing.T) {
	inShop(t, func(s *shop) {
		s.expect(s.run("PATCH", bolt), "InvalidRequest", "use CREATE")
		event := engine.Catalog{s.Type()}.Handle(s.Context(), engine.Env{}, engine.Request{TypeName: "Outboard::Shop::Gadget"})
		s.expect(trace{event}, "InvalidRequest", "which has Outboard::Shop::Widget")
	})
}
