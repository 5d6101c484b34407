// Package pagerduty connects the PagerDuty types to PagerDuty.
package pagerduty

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/keysecret"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

var (
	//go:embed configuration.json
	configuration []byte
	//go:embed example.jsonc
	example []byte
)

// Service is what the PagerDuty types share.
var Service = &sdk.Service[Config, *Client]{
	Name: "PagerDuty", Configuration: configuration, Example: example,
	Open: open,
	Simulator: func() sdk.Simulator {
		simulator := pagerdutysim.New(pagerdutysim.Options{})
		simulator.AcceptAnyID()
		return simulator
	},
}

// Config is the PagerDuty section of the configuration.
type Config struct {
	Token, Region, From, BaseUrl                             string
	OAuthClientId, OAuthClientSecret, OAuthScopes, Subdomain string
	keysecret.Config
}

// Client calls PagerDuty's API.
type Client struct {
	*rest.Client
	Keys *keysecret.Store
	// EventsHost takes the alarms of the account's region.
	EventsHost string
}

func open(env sdk.Env, config Config) (*Client, error) {
	config.Region = cmp.Or(config.Region, "us")
	domain, known := map[string]string{"us": "pagerduty.com", "eu": "eu.pagerduty.com"}[config.Region]
	if !known {
		return nil, errors.New("PagerDuty.Region must be us or eu")
	}
	api := rest.API{
		Name: "PagerDuty", BaseURL: cmp.Or(config.BaseUrl, "https://api."+domain), Classify: classify,
		Header: http.Header{"Accept": {"application/vnd.pagerduty+json;version=2"}},
	}
	if config.From != "" {
		api.Header.Set("From", config.From)
	}
	var err error
	if api.Authorize, err = authorizer(env, config); err != nil {
		return nil, err
	}
	client, err := rest.New(env, api)
	return &Client{client, keysecret.New(env, "PagerDuty", config.Config), "events." + domain}, err
}

// classify goes by the text, since nearly every refusal is a 400 with one code.
func classify(r *rest.ResponseError) {
	var reply struct {
		Error struct {
			Message string
			Errors  json.RawMessage
		}
	}
	_ = json.Unmarshal(r.Body, &reply) // whatever fits is of use
	var details []string
	_ = json.Unmarshal(reply.Error.Errors, &details)
	r.Message = strings.Join(append([]string{reply.Error.Message}, details...), ": ")

	switch says := func(text string) bool { return strings.Contains(strings.ToLower(r.Message), text) }; {
	case r.Status == http.StatusNotFound && reply.Error.Message == "":
		r.Code, r.Message, r.Advice = fault.ServiceInternalError, "no answer of the API's", "PagerDuty has been seen to answer so to a key that is not valid: check the credentials and Region"
	case r.Status == http.StatusBadRequest && says("already been taken"):
		r.Code = fault.AlreadyExists
	case r.Status == http.StatusBadRequest && says("could not be locked"):
		r.Code = fault.ResourceConflict
	case r.Status == http.StatusPaymentRequired:
		r.Code, r.Advice = fault.ServiceLimitExceeded, "The account's PagerDuty plan does not cover this"
	case r.Status == http.StatusForbidden:
		r.Advice = "A key must not be read-only, and an OAuth client needs the read and write scopes of this kind of object"
	case r.Status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(r.Header.Get("Ratelimit-Reset")) // without it, the usual back-off applies
		r.RetryAfter = max(r.RetryAfter, time.Duration(min(seconds, 60))*time.Second)
	}
}
