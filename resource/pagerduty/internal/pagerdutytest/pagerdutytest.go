// Package pagerdutytest sets the stage for the tests of the PagerDuty types.
package pagerdutytest

import (
	"fmt"

	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// Account holds what the contract inputs refer to, and bystanders with names like theirs.
func Account(options pagerdutysim.Options) *pagerdutysim.Server {
	account := pagerdutysim.New(options)
	refer := func(kind, id string) sim.Object { return sim.Object{"id": id, "type": kind + "_reference"} }
	for i := 1; i <= 5; i++ {
		user := fmt.Sprint("PUSER0", i)
		account.Add("users", sim.Object{"id": user, "name": "Dev One", "email": fmt.Sprint(i, "dev+one@example.com")})
		account.Add("teams", sim.Object{"id": fmt.Sprint("PTEAM0", i), "name": fmt.Sprint("Payments ", i)})
		if i != 4 {
			account.Add("members", sim.Object{"id": "PTEAM01 " + user, "team": "PTEAM01", "user": user, "role": "responder"})
		}
		account.Add("escalation_policies", sim.Object{"id": fmt.Sprint("PPOLIC", i), "name": fmt.Sprint("Payments ", i), "escalation_rules": []any{
			sim.Object{"id": "PRULE01", "escalation_delay_in_minutes": 30, "targets": []any{refer("user", "PUSER05")}},
		}})
	}
	account.Add("schedules", sim.Object{"id": "PSCHED1", "name": "Payments on call 2", "time_zone": "Etc/UTC"})
	account.Add("shifts", sim.Object{"id": "PSHIFT1", "type": "schedule_v3", "name": "Shifts", "time_zone": "Etc/UTC"})
	account.Add("services", sim.Object{"id": "PSERVI1", "name": "payments 2", "escalation_policy": refer("escalation_policy", "PPOLIC3")})
	account.Add("integrations", sim.Object{
		"id": "PINTEG1", "name": "events", "type": "events_api_v2_inbound_integration", "service": refer("service", "PSERVI1"),
		"integration_key": "a-bystanders-key", "created_at": "1999-01-01T00:00:00Z",
	})
	return account
}

// Start is a typetest.Subject's.
func Start(stage *typetest.Stage) typetest.Vendor {
	return stage.Simulate(Account(pagerdutysim.Options{}))
}
