// Package gremlin connects the Gremlin types to Gremlin. None of them has a call that injects a fault.
package gremlin

import (
	"cmp"
	_ "embed"
	"errors"
	"net/http"

	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

var (
	//go:embed configuration.json
	configuration []byte
	//go:embed example.jsonc
	example []byte
)

// Service is what the Gremlin types share.
var Service = &sdk.Service[Config, *Client]{
	Name: "Gremlin", Configuration: configuration, Example: example,
	Open: open,
	Simulator: func() sdk.Simulator {
		simulator := gremlinsim.New(gremlinsim.Options{})
		simulator.AcceptAnyID()
		return simulator
	},
}

// Config is the Gremlin section of the configuration.
type Config struct{ ApiKey, TeamId, BaseUrl string }

// Client calls Gremlin's API.
type Client struct {
	*rest.Client
	// DefaultTeam is the configuration's TeamId.
	DefaultTeam string
}

func open(env sdk.Env, config Config) (*Client, error) {
	if config.ApiKey == "" || config.TeamId == "" {
		return nil, errors.New("the configuration needs both Gremlin.ApiKey and Gremlin.TeamId")
	}
	api, err := rest.New(env, rest.API{
		Name:    "Gremlin",
		BaseURL: cmp.Or(config.BaseUrl, "https://api.gremlin.com"),
		// A new scenario's id comes as plain text, which a server may refuse to a client that takes only JSON.
		Header:   http.Header{"Authorization": {"Key " + config.ApiKey}, "Accept": {"application/json, text/plain"}},
		Classify: classify,
	})
	return &Client{api, config.TeamId}, err
}

func classify(r *rest.ResponseError) {
	switch {
	case r.Status == http.StatusPaymentRequired:
		r.Code, r.Advice = fault.ServiceLimitExceeded, "The team's Gremlin plan does not cover this scenario"
	case r.Status == http.StatusForbidden:
		r.Advice = "The key's user needs SCENARIOS_READ and SCENARIOS_WRITE in the scenario's team"
	case r.Status == http.StatusBadRequest && r.Method == http.MethodDelete:
		r.Advice = "If the scenario is shared, scheduled or running, end that in Gremlin and delete again"
	}
}
