// Package postgresql connects the PostgreSQL types to a server as an admin who is no superuser.
package postgresql

import (
	_ "embed"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
)

var (
	//go:embed configuration.json
	configuration []byte
	//go:embed example.jsonc
	example []byte
)

// Service is what the PostgreSQL types share.
var Service = &sdk.Service[db.Config, *Client]{
	Name: "PostgreSQL", Configuration: configuration, Example: example,
	Open:   func(env sdk.Env, config db.Config) (*Client, error) { return NewClient(engine.Env(env), config), nil },
	Close:  (*Client).Close,
	Probes: func(c *Client) []sdk.Probe[*Client] { return db.Probes(c.config, probe) },
}
