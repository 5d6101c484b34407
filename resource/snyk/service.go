// Package snyk is a client for the parts of Snyk's REST and v1 APIs that manage scan targets. Its
// types keep only the fields in use and ignore the rest: the v1 specification is too loose to
// generate a client from.
package snyk

import (
	_ "embed"

	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk"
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
	Open: open,
	Simulator: func() sdk.Simulator {
		simulator := snyksim.New(snyksim.Options{})
		simulator.AcceptAnyID()
		return simulator
	},
}
