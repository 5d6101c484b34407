// Package opsgenietest sets the stage for the tests of the Opsgenie types.
package opsgenietest

import (
	"fmt"

	"github.com/outboard-cfn/outboard/resource/opsgenie/opsgeniesim"
	"github.com/outboard-cfn/outboard/sdk/sim"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

// ID returns that of the users 1 to 4, the teams 5 and 6, or the integration 7.
func ID(n int) string { return fmt.Sprint("00000000-0000-4000-8000-00000000000", n) }

// Account holds what the contract inputs refer to, and bystanders with names like theirs.
func Account(options opsgeniesim.Options) *opsgeniesim.Server {
	account := opsgeniesim.New(options)
	for n := 1; n <= 4; n++ {
		account.Add("users", sim.Object{"id": ID(n), "username": fmt.Sprint(n, "dev+one@example.com"), "fullName": "Dev One", "role": sim.Object{"name": "User"}})
	}
	for n := 5; n <= 6; n++ {
		account.Add("teams", sim.Object{"id": ID(n), "name": fmt.Sprint("Payments ", n)})
	}
	account.Add("integrations", sim.Object{"id": ID(7), "name": "payments-alarms 2", "type": "API", "enabled": true, "teamId": ID(6)})
	return account
}

// Start is a typetest.Subject's.
func Start(stage *typetest.Stage) typetest.Vendor {
	return stage.Simulate(Account(opsgeniesim.Options{}))
}
