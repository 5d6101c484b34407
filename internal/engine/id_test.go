package engine_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

func TestVersion1Ids(t *testing.T) {
	inShop(t, func(s *shop) {
		for name, want := range map[string]string{
			"acme/payments": "shop-widget:v1:top:acme/payments",
			"a:b|c %\n":     "shop-widget:v1:top:a%3Ab%7Cc%20%25%0A",
			"données\u202e": "shop-widget:v1:top:données%E2%80%AE",
		} {
			id, err := s.Type().Identify(engine.Env{}, json.RawMessage(s.config), map[string]any{"Name": name})
			if id != want || err != nil || !s.Type().Owns(id) {
				t.Errorf("the Id of %q is %q (%v), want %q", name, id, err, want)
			}
		}
	})
}

func TestAnyNameRoundTripsThroughItsId(t *testing.T) {
	pieces := []string{":", "%", "%3A", "|", " ", "/", "+", "\x00", "\\", "'", "é", "😀", "\ufffd", "a", "v1"}
	inShop(t, func(s *shop) {
		r := rand.New(rand.NewPCG(1, 2))
		random := func() string {
			var name strings.Builder
			for range 1 + r.IntN(5) {
				name.WriteString(pieces[r.IntN(len(pieces))])
			}
			return name.String()
		}
		for range 200 {
			key := map[string]any{"Shelf": random(), "Name": random()}
			clear(s.widgets)
			key["Id"] = engine.IDOf(s.run(engine.Create, jsonvalue.Text(key)).last().ResourceModel)
			s.same(s.run(engine.Read, jsonvalue.Text(map[string]any{"Id": key["Id"]})).last().ResourceModel, jsonvalue.Text(key))
		}
	})
}

func TestAnIdThatIsNotOursReachesNoVendor(t *testing.T) {
	for _, id := range []string{
		"bolt", "top:bolt", "shop-widget:v2:top:bolt", "shop-gadget:v1:top:bolt", "shop-widget:v1:top:bolt:",
		"shop-widget:v1:top:", "shop-widget:v1::bolt", "shop-widget:v1:top:%62olt", "shop-widget:v1:top:%", "shop-widget:v1:top:%FF",
		"shop-widget:v1:top:reserved",
	} {
		inShop(t, func(s *shop) {
			for _, action := range []engine.Action{engine.Read, engine.Delete} {
				s.expect(s.run(action, `{"Name": "bolt", "Id": "`+id+`"}`), "NotFound", "shop-widget:v1:<Shelf>:<Name>")
			}
			s.same(s.calls, "null")
		})
	}
}
