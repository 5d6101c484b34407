package service

import (
	"testing"

	"github.com/outboard-cfn/outboard/resource/pagerduty/internal/pagerdutytest"
	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{Type: Type, Start: func(stage *typetest.Stage) typetest.Vendor {
		account := pagerdutytest.Account(pagerdutysim.Options{})
		vendor := stage.Simulate(account)
		vendor.Fill = func(live typetest.Model) func() bool {
			if account.Get("services", live["ServiceId"].(string))["status"] != "active" {
				return nil
			}
			account.Add("incidents", typetest.Model{"id": "QINCID1", "service": typetest.Model{"id": live["ServiceId"]}})
			return func() bool { return account.Get("incidents", "QINCID1") != nil }
		}
		return vendor
	}})
}
