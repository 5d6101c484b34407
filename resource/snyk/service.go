// Package snyk is a client for the parts of Snyk's REST and v1 APIs that manage scan targets. Its
// types keep only the fields in use and ignore the rest: the v1 specification is too loose to
// generate a client from.
package snyk

import (
	"context"
	_ "embed"

	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

var (
	//go:embed configuration.json
	configuration []byte
	//go:embed example.jsonc
	example []byte
)

// Service is what the Snyk types share.
var Service = &sdk.Service[Config, *Client]{
	Name: "Snyk", Configuration: configuration, Example: example,
	Open:   open,
	Probes: func(*Client) []sdk.Probe[*Client] { return []sdk.Probe[*Client]{{Read: probe}} },
	Simulator: func() sdk.Simulator {
		simulator := snyksim.New(snyksim.Options{})
		simulator.AcceptAnyID()
		return simulator
	},
}

func probe(ctx context.Context, client *Client) (string, error) {
	if client.DefaultOrg == "" {
		return "", fault.New(fault.InvalidRequest, "the section has no OrgId to try the credentials on")
	}
	org := client.Org(client.DefaultOrg)
	ids, err := org.integrations(ctx)
	return "the organisation has the integrations " + org.namesOf(ids), err
}
