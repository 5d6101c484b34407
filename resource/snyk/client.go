package snyk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

const (
	restVersion = "2024-10-15"
	restMedia   = "application/vnd.api+json"
)

// Client lasts for one try of one call, far less than an OAuth token. Its methods are safe for concurrent use.
type Client struct {
	// DefaultOrg is the configuration's OrgId.
	DefaultOrg string
	// Changed is where a Create or Update leaves what it worked on, for the read-back that follows.
	Changed any

	// api is for REST, and legacy for v1.
	api, legacy *rest.Client
	// signIn is api without credentials.
	signIn  *rest.Client
	config  Config
	secrets *sdk.Secrets

	mu          sync.Mutex
	accessToken string
}

// open checks the configuration. It sends nothing.
func open(env sdk.Env, config Config) (*Client, error) {
	if err := config.checkCredentials(); err != nil {
		return nil, err
	}
	base, err := config.baseURL()
	if err != nil {
		return nil, err
	}
	c := &Client{DefaultOrg: config.OrgId, config: config, secrets: env.Secrets}
	api := rest.API{Name: "Snyk", BaseURL: base, Classify: classifier(limitWindow)}
	if c.signIn, err = rest.New(env, api); err != nil {
		return nil, err
	}
	api.Authorize = c.authorization
	if c.api, err = rest.New(env, api); err != nil {
		return nil, err
	}
	api.Classify = classifier(time.Second) // v1 asks for no silence, so its window may be about to end
	c.legacy, err = rest.New(env, api)
	return c, err
}

func classifier(leastPause time.Duration) func(*rest.ResponseError) {
	return func(r *rest.ResponseError) { classify(r, leastPause) }
}

func classify(r *rest.ResponseError, leastPause time.Duration) {
	r.Message = explain(r.Header, r.Body)
	switch r.Status {
	case http.StatusUnauthorized:
		r.Advice = "Check that the configured credentials are current, and belong to the configured Region"
	case http.StatusForbidden:
		if strings.Contains(r.Message, "not entitled") {
			r.Code, r.Advice = fault.ServiceLimitExceeded, "Snyk's API takes the Enterprise plan"
		}
	case http.StatusNotFound:
		// Snyk answers alike for what is absent, what is forbidden and an API version that it lacks.
		r.Code, r.Advice = fault.AccessDenied, "Check OrgId, and that the configured credentials may see that organisation"
	case http.StatusTooManyRequests:
		r.RetryAfter = pause(time.Now(), r.RetryAfter, leastPause)
	}
}

// Org is one organisation's part of the API.
type Org struct {
	client *Client
	id     string
}

// Org returns the organisation with the given id.
func (c *Client) Org(id string) Org { return Org{c, id} }

// Quote makes text that came from Snyk fit for a message.
func (o Org) Quote(text string) string { return o.client.api.Quote(text) }

func (o Org) rest(ctx context.Context, r rest.Request, reply any) error {
	_, err := o.client.api.Do(ctx, o.forREST(r), reply)
	return err
}

func (o Org) forREST(r rest.Request) rest.Request {
	r.Path = append([]string{"rest", "orgs", o.id}, r.Path...)
	if r.Query == nil {
		r.Query = url.Values{}
	}
	r.Query.Set("version", restVersion)
	r.Header = http.Header{"Accept": {restMedia}, "Content-Type": {restMedia}}
	return r
}

// The links of a listing vary in their prefix, so only their cursor is used.
var paging = rest.ByLinkIn("starting_after", "links.next")

func (o Org) listing(collection string, filter url.Values) rest.Request {
	filter.Set("limit", "100")
	return o.forREST(rest.Request{Path: []string{collection}, Query: filter, Envelope: "data"})
}

// all returns a collection from a cursor on, or whole for "". Each item is converted as its page
// arrives, so that a long list takes little memory.
func all[W, T any](ctx context.Context, o Org, collection string, filter url.Values, cursor string, convert func(W) T) (items []T, _ error) {
	for item, err := range rest.All[W](ctx, o.client.api, o.listing(collection, filter), paging, cursor) {
		if err != nil {
			return nil, err
		}
		items = append(items, convert(item))
	}
	return items, nil
}

func (o Org) v1(ctx context.Context, r rest.Request, reply any) (http.Header, error) {
	r.Path = append([]string{"v1", "org", o.id}, r.Path...)
	return o.client.legacy.Do(ctx, r, reply)
}

func request(method string, body any, path ...string) rest.Request {
	return rest.Request{Method: method, Path: path, Body: body}
}

func (c *Client) authorization(ctx context.Context) (string, error) {
	if c.config.Token != "" {
		return "token " + c.config.Token, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accessToken == "" {
		grant := clientcredentials.Config{
			ClientID: c.config.OAuthClientId, ClientSecret: c.config.OAuthClientSecret,
			TokenURL: c.signIn.URL("oauth2", "token"), AuthStyle: oauth2.AuthStyleInParams,
		}
		token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.signIn.HTTPClient()))
		if err != nil {
			return "", tokenFault(err)
		}
		c.accessToken = token.AccessToken
		c.secrets.Add(c.accessToken)
	}
	return "bearer " + c.accessToken, nil
}

// tokenFault drops the status, which a caller would take for the answer to its own request.
func tokenFault(err error) error {
	cause, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return fault.New(fault.ServiceInternalError, "Snyk's reply to the OAuth client holds no access token")
	}
	code := cause.Code
	if rest.Status(err)/100 == 4 && !code.Transient() {
		code = fault.InvalidCredentials
	}
	failure := fault.New(code, "signing in with Snyk.OAuthClientId: %s", cause.Error())
	failure.RetryAfter = cause.RetryAfter
	return failure
}

// explain reads the error formats of REST, v1 and OAuth, and adds the id that Snyk's support asks for.
func explain(header http.Header, body []byte) string {
	var reply struct {
		Errors         []struct{ Title, Detail string }
		Message, Error string
		Description    string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &reply) // whatever fits is of use
	var details []string
	for _, e := range reply.Errors {
		details = append(details, cmp.Or(e.Detail, e.Title))
	}
	words := cmp.Or(strings.Join(details, "; "), reply.Message, reply.Description, reply.Error)
	if id := cmp.Or(header.Get("Snyk-Request-Id"), header.Get("X-Error-Reference")); words != "" && id != "" {
		return strings.TrimSuffix(words, ".") + " (request " + id + ")"
	}
	return words
}

// unlessGone takes 404 as done, for a write to something that a listing has just shown. Should it
// mean lost access instead, the read that follows every change says so.
func unlessGone(err error) error {
	if rest.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}
