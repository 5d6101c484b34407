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

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

const (
	restVersion = "2024-10-15"
	restMedia   = "application/vnd.api+json"
)

// Client lasts for one handler's call, far less than an OAuth token. It is safe for concurrent use.
type Client struct {
	http    *rest.Client
	config  Config
	secrets *redact.Secrets

	mu          sync.Mutex
	accessToken string
}

// Open checks the configuration. It sends nothing.
func Open(env engine.Env, config Config) (*Client, error) {
	if err := config.checkCredentials(); err != nil {
		return nil, err
	}
	base, err := config.baseURL()
	if err != nil {
		return nil, err
	}
	client, err := rest.New(env, rest.API{
		Name: "Snyk", BaseURL: base, Explain: explain,
		Statuses: map[int]rest.Meaning{
			http.StatusUnauthorized: {Code: fault.InvalidCredentials, Advice: "Check that the configured credentials are current, and belong to the configured Region"},
			// Snyk answers alike for what is absent, what is forbidden and an API version that it lacks.
			http.StatusNotFound: {Code: fault.AccessDenied, Advice: "Check OrgId, and that the configured credentials may see that organisation"},
		},
	})
	if err != nil {
		return nil, err
	}
	return &Client{http: client, config: config, secrets: env.Secrets}, nil
}

// Org is one organisation's part of the API.
type Org struct {
	client *Client
	id     string
}

// Org returns the organisation with the given id.
func (c *Client) Org(id string) Org { return Org{c, id} }

// Quote makes text that came from Snyk fit for a message.
func (o Org) Quote(text string) string { return o.client.http.Quote(text) }

func (o Org) rest(ctx context.Context, r rest.Request, reply any) error {
	r.Path = append([]string{"rest", "orgs", o.id}, r.Path...)
	if r.Query == nil {
		r.Query = url.Values{}
	}
	r.Query.Set("version", restVersion)
	r.Header = http.Header{"Accept": {restMedia}, "Content-Type": {restMedia}}
	_, err := o.client.do(ctx, r, reply)
	return err
}

func (o Org) v1(ctx context.Context, r rest.Request, reply any) (http.Header, error) {
	r.Path = append([]string{"v1", "org", o.id}, r.Path...)
	r.Header = http.Header{}
	return o.client.do(ctx, r, reply)
}

func request(method string, body any, path ...string) rest.Request {
	return rest.Request{Method: method, Path: path, Body: body}
}

func (c *Client) do(ctx context.Context, r rest.Request, reply any) (http.Header, error) {
	authorization, err := c.authorization(ctx)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", authorization)
	header, err := c.http.Do(ctx, r, reply)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == fault.Throttling {
		refusal.RetryAfter = pause(time.Now(), refusal.RetryAfter)
	}
	return header, err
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
			TokenURL: c.http.URL("oauth2", "token"), AuthStyle: oauth2.AuthStyleInParams,
		}
		token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: c.http}))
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
