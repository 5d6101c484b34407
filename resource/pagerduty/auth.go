package pagerduty

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

const scopes = "escalation_policies.read escalation_policies.write incidents.read schedules.read schedules.write " +
	"services.read services.write teams.read teams.write users.read users.write"

// authorizer returns what gives each request its Authorization. A client lasts far less than an OAuth token.
func authorizer(env sdk.Env, config Config) (func(context.Context) (string, error), error) {
	switch oauth := config.OAuthClientId + config.OAuthClientSecret; {
	case config.Token != "" && oauth == "":
		return func(context.Context) (string, error) { return "Token token=" + config.Token, nil }, nil
	case config.Token != "", config.OAuthClientId == "", config.OAuthClientSecret == "", config.Subdomain == "":
		return nil, errors.New("the configuration needs either PagerDuty.Token, or all of OAuthClientId, OAuthClientSecret and Subdomain")
	}
	identity, err := rest.New(env, rest.API{Name: "PagerDuty", BaseURL: cmp.Or(config.BaseUrl, "https://identity.pagerduty.com"), Classify: func(r *rest.ResponseError) {
		if r.Status/100 == 4 && !r.Code.Transient() {
			r.Code, r.Advice = fault.InvalidCredentials, "Check OAuthClientId, OAuthClientSecret, Subdomain and Region, and give OAuthScopes if the app lacks some scopes"
		}
	}})
	var mu sync.Mutex
	var grant struct {
		Token string `json:"access_token"`
	}
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if grant.Token == "" {
			if _, err := identity.Do(ctx, rest.Request{Method: http.MethodPost, Path: []string{"oauth", "token"}, Body: url.Values{
				"grant_type": {"client_credentials"}, "client_id": {config.OAuthClientId}, "client_secret": {config.OAuthClientSecret},
				"scope": {"as_account-" + config.Region + "." + config.Subdomain + " " + cmp.Or(config.OAuthScopes, scopes)},
			}}, &grant); err != nil {
				// Without the status, which a caller would take for the answer to its own request.
				failure := fault.New(fault.CodeOf(err), "signing in: %s", err.Error())
				failure.RetryAfter = fault.RetryAfter(err)
				return "", failure
			}
			env.Secrets.Add(grant.Token)
		}
		return "Bearer " + grant.Token, nil
	}, err
}
