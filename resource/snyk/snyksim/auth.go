package snyksim

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// The credentials that a simulator accepts. They open nothing else.
const (
	// Token is a person's, who administers every organisation.
	Token = "sandbox-snyk-personal-token"
	// ServiceToken is a service account's, which cannot import through the github integration.
	ServiceToken = "sandbox-snyk-service-token"
	// ViewerToken may only read.
	ViewerToken = "sandbox-snyk-viewer-token"
	// OAuthClientID and OAuthClientSecret are a service account's too.
	OAuthClientID     = "sandbox-snyk-client"
	OAuthClientSecret = "sandbox-snyk-client-secret"
)

const accessTokenSeconds = 3599

type account struct {
	name     string // what rate limits count by
	service  bool
	readOnly bool
	expires  time.Time
}

func builtInAccounts() map[string]account {
	return map[string]account{
		"token " + Token:        {name: "person"},
		"token " + ServiceToken: {name: "service", service: true},
		"token " + ViewerToken:  {name: "viewer", readOnly: true},
	}
}

// ExpireAccessTokens ends every OAuth access token issued so far.
func (s *Server) ExpireAccessTokens() {
	s.Do(func() { s.dropAccessTokens(time.Now().Add(accessTokenSeconds * time.Second)) })
}

func (s *Server) dropAccessTokens(expiredBy time.Time) {
	maps.DeleteFunc(s.accounts, func(_ string, a account) bool { return a.expired(expiredBy) })
}

func (a account) expired(now time.Time) bool { return !a.expires.IsZero() && !now.Before(a.expires) }

func (s *Server) accountOf(r *sim.Request) (account, bool) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	a, known := s.accounts[strings.ToLower(scheme)+" "+credential]
	return a, known && !a.expired(r.Now)
}

func (s *Server) admit(r *sim.Request, limit *sim.Limiter) sim.Reply {
	a, valid := s.accountOf(r)
	if !valid {
		return sim.Refuse(http.StatusUnauthorized, "Invalid auth token provided.")
	}
	if wait := limit.Admit(a.name, r.Now); wait > 0 {
		return s.tooMany(r.Now, wait)
	}
	if a.readOnly && r.Method != http.MethodGet {
		return sim.Refuse(http.StatusForbidden, "You do not have permission to perform this action.")
	}
	return sim.Reply{}
}

func (s *Server) tooMany(now time.Time, wait time.Duration) sim.Reply {
	refusal := sim.TooMany()
	if s.options.RetryAfterSeconds {
		refusal.Header.Set("Retry-After", sim.Seconds(wait))
	}
	if s.options.RetryAfterDate {
		refusal.Header.Set("Retry-After", now.Add(wait+time.Second-1).UTC().Format(http.TimeFormat))
	}
	if s.options.RateLimitReset {
		refusal.Header.Set("X-RateLimit-Reset", sim.Seconds(wait))
	}
	return refusal
}

// issueToken takes the client's credentials from the form alone, as the specification has it.
func (s *Server) issueToken(r *sim.Request) sim.Reply {
	form, err := url.ParseQuery(string(r.Content))
	switch {
	case err != nil || r.MediaType() != "application/x-www-form-urlencoded":
		return oauthError(http.StatusBadRequest, "invalid_request", "The body must be a form.")
	case form.Get("grant_type") != "client_credentials":
		return oauthError(http.StatusBadRequest, "unsupported_grant_type", "The grant type is not supported.")
	case form.Get("client_id") != OAuthClientID || form.Get("client_secret") != OAuthClientSecret:
		return oauthError(http.StatusUnauthorized, "invalid_client", "Client authentication failed.")
	}
	s.dropAccessTokens(r.Now)
	token := "sandbox-access-" + s.NewID()
	s.accounts["bearer "+token] = account{name: "oauth", service: true, expires: r.Now.Add(accessTokenSeconds * time.Second)}
	return sim.OK(sim.Object{
		"access_token": token, "expires_in": accessTokenSeconds, "token_type": "bearer", "scope": "org.read", "bot_id": MemberID,
	})
}

func oauthError(status int, code, description string) sim.Reply {
	return sim.Reply{Status: status, Body: sim.Object{"error": code, "error_description": description}}
}
