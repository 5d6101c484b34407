// Package opsgenie connects the Opsgenie types to Opsgenie, or to its successor in Jira Service
// Management and Compass. Objects keep their ids when an account migrates.
package opsgenie

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/resource/opsgenie/opsgeniesim"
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

// Service is what the Opsgenie types share.
var Service = &sdk.Service[Config, *Client]{
	Name: "Opsgenie", Configuration: configuration, Example: example,
	Open:      open,
	Simulator: func() sdk.Simulator { return opsgeniesim.New(opsgeniesim.Options{}) },
}

// Config is the Opsgenie section of the configuration.
type Config struct {
	ApiKey, Region, BaseUrl                        string
	Site, CloudId, OrgId, Email, ApiToken, Product string
	keysecret.Config
}

// Client calls Opsgenie's API, or the successor's Operations API.
type Client struct {
	*rest.Client
	Keys *keysecret.Store
	// Teams is Atlassian's Teams API, and nil on Opsgenie itself. SiteID goes with its requests.
	Teams  *rest.Client
	SiteID string
	// AlarmsURL begins the address of each kind of integration.
	AlarmsURL string
}

// Migrated reports whether the configuration leads to the successor.
func (c *Client) Migrated() bool { return c.Teams != nil }

func open(env sdk.Env, config Config) (client *Client, err error) {
	client = &Client{Keys: keysecret.New(env, "Opsgenie", config.Config), SiteID: config.CloudId}
	api := func(authorization, host, path string) (*rest.Client, error) {
		address := strings.TrimSuffix(cmp.Or(config.BaseUrl, "https://"+host), "/") + path
		return rest.New(env, rest.API{Name: "Opsgenie", BaseURL: address, Header: http.Header{"Authorization": {authorization}}, Classify: classify})
	}
	switch successor := []string{config.Site, config.CloudId, config.OrgId, config.Email, config.ApiToken}; {
	case config.ApiKey != "" && strings.Join(successor, "") == "":
		host, known := map[string]string{"us": "api.opsgenie.com", "eu": "api.eu.opsgenie.com"}[cmp.Or(config.Region, "us")]
		if !known {
			return nil, errors.New("Opsgenie.Region must be us or eu")
		}
		client.AlarmsURL = "https://" + host + "/v1/json/"
		client.Client, err = api("GenieKey "+config.ApiKey, host, "")
		return client, err
	case config.ApiKey != "" || slices.Contains(successor, ""):
		return nil, errors.New("the configuration needs either Opsgenie.ApiKey, or else all of Site, CloudId, OrgId, Email and ApiToken")
	case strings.ContainsAny(config.Site+config.CloudId+config.OrgId, "/?#@"):
		return nil, errors.New("Opsgenie.Site is a host name alone, such as acme.atlassian.net, and CloudId and OrgId are ids")
	}
	path, known := map[string]string{"jsm": "/jsm/ops/api/" + config.CloudId, "compass": "/compass/cloud/" + config.CloudId + "/ops"}[cmp.Or(config.Product, "jsm")]
	if !known {
		return nil, errors.New("Opsgenie.Product must be jsm or compass")
	}
	login := base64.StdEncoding.EncodeToString([]byte(config.Email + ":" + config.ApiToken))
	env.Secrets.Add(login)
	client.AlarmsURL = "https://api.atlassian.com/jsm/ops/integration/v1/json/"
	if client.Client, err = api("Basic "+login, "api.atlassian.com", path); err == nil {
		client.Teams, err = api("Basic "+login, config.Site, "/gateway/api/public/teams/v1/org/"+config.OrgId)
	}
	return client, err
}

// classify reads Opsgenie's errors, and both of the successor's kinds.
func classify(r *rest.ResponseError) {
	var reply struct {
		Message, Path string
		Errors        json.RawMessage
	}
	_ = json.Unmarshal(r.Body, &reply) // whatever fits is of use
	if r.Message = reply.Message; len(reply.Errors) > len("{}") {
		r.Message = strings.TrimSpace(r.Message + " " + string(reply.Errors))
	}
	switch {
	case r.Status == http.StatusNotFound && (reply.Path != "" || strings.Contains(r.Message, "No handler found")):
		r.Code, r.Advice = fault.InvalidTypeConfiguration, "That says that the address is unknown, not the object: check Region and BaseUrl, or Site, CloudId and OrgId"
	case r.Status == http.StatusPaymentRequired:
		r.Code, r.Advice = fault.ServiceLimitExceeded, "The account's plan does not cover this"
	case r.Status == http.StatusForbidden:
		r.Advice = "An Opsgenie key needs configuration access, and a team's key reaches only that team"
	case strings.Contains(r.Message, "already exists") && r.Status/100 == 4:
		r.Code = fault.AlreadyExists
	case strings.Contains(r.Message, "already being processed"):
		r.Code = fault.ResourceConflict
	case r.Status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(r.Header.Get("X-Ratelimit-Period-In-Sec")) // without it, the usual back-off applies
		r.RetryAfter = max(r.RetryAfter, time.Duration(min(seconds, 60))*time.Second)
	}
}

// Call sends a request about one object, for which a 404 means that it is absent.
func Call(ctx context.Context, api *rest.Client, method string, body any, envelope string, reply any, path ...string) error {
	_, err := api.Do(ctx, rest.Request{Method: method, Path: path, Body: body, Envelope: envelope, Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound}}, reply)
	return err
}

// Integration is an item of either back end's list.
type Integration struct{ ID, Name, TeamID string }

// Integrations lists them all.
func (c *Client) Integrations(ctx context.Context) (all []Integration, _ error) {
	request, paging := rest.Request{Path: []string{"v2", "integrations"}, Envelope: "data"}, rest.Paging{}
	if c.Migrated() {
		request, paging = rest.Request{Path: []string{"v1", "integrations"}, Query: url.Values{"size": {"50"}}, Envelope: "values"}, rest.ByLinkIn("offset", "links.next")
	}
	for integration, err := range rest.All[Integration](ctx, c.Client, request, paging, "") {
		if err != nil {
			return nil, err
		}
		all = append(all, integration)
	}
	return all, nil
}
