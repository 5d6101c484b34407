package rest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// timeout lets a Read, which has 30 s, sit out a hang and still try again.
	timeout = 8 * time.Second
	// largestReply is far above any page of results, and far below a function's memory.
	largestReply = 8 << 20
)

// API describes a vendor's API.
type API struct {
	// Name is the service's name, for messages.
	Name string
	// BaseURL is the configuration's BaseUrl or its default, such as https://git.example.com/api/v3.
	// Plain http is accepted for loopback only.
	BaseURL string
	// Header goes with every request.
	Header http.Header
	// Authorize, if set, returns the Authorization header of each request. It is for a credential that
	// must first be fetched.
	Authorize func(ctx context.Context) (string, error)
	// Classify, if set, corrects what a reply other than 2xx means, and picks out the vendor's message.
	Classify func(refusal *ResponseError)
}

// Client talks to one API for the length of a handler's call. It is safe for concurrent use.
type Client struct {
	api  API
	base *url.URL
	env  sdk.Env
}

// New checks the API's base URL. It sends nothing.
func New(env sdk.Env, api API) (*Client, error) {
	base, err := parseBaseURL(api.BaseURL)
	if err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "%s.BaseUrl %w", api.Name, err)
	}
	return &Client{api: api, base: base, env: sdk.Env(engine.Env(env).Complete())}, nil
}

// REST returns c. A service's own client that embeds a Client can therefore be used with [Define].
func (c *Client) REST() *Client { return c }

// Request is one request to the API.
type Request struct {
	// Method is GET if it is empty.
	Method string
	// Path follows the base URL's. It holds one element for each segment, unescaped.
	Path  []string
	Query url.Values
	// Header adds to the API's, or overrides it.
	Header http.Header
	// Body is sent as a form if it is url.Values, not at all if it is nil, and otherwise as JSON.
	Body any
	// Envelope is the member of the reply that holds the answer, such as "result" or "data.page".
	Envelope string
	// Codes says what a status means for this request, before API.Classify has its say. Only here is
	// 404 fault.NotFound, and even so not for a web page, which is what a wrong address answers with.
	Codes map[int]fault.Code
}

// Do sends the request and returns the header of a 2xx reply. The body is decoded into reply, as
// JSON unless reply is a *string, which gets the text as it is. With a nil reply it is ignored.
// Any other status is an error that wraps a [ResponseError].
func (c *Client) Do(ctx context.Context, r Request, reply any) (http.Header, error) {
	request, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	response, body, err := c.exchange(request, r.Codes) //nolint:bodyclose // exchange has read and closed it.
	if err != nil {
		return nil, err
	}
	if text, wantsText := reply.(*string); wantsText {
		*text = string(body)
	} else if reply != nil && !decode(member(body, r.Envelope), reply) {
		return nil, c.unreadable(describe(request))
	}
	return response.Header, nil
}

// unreadable keeps the body out of the message, since a successful reply may hold a secret.
func (c *Client) unreadable(request string) error {
	return fault.New(fault.ServiceInternalError, "%s's reply to %s is not the JSON that it documents", c.api.Name, request)
}

// HTTPClient is for a library that makes its own requests, such as a vendor's SDK or an OAuth client.
// They get the API's headers, and the limits and faults of Do. Any reply but a 2xx is an error, so no
// redirect is followed. Point the library at [Client.URL], and turn its own retries off.
func (c *Client) HTTPClient() *http.Client { return &http.Client{Transport: transport{c}} }

type transport struct{ *Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.base.Scheme || request.URL.Host != t.base.Host {
		return nil, fault.New(fault.InternalFailure, "a request for %s was not sent: %s is at %s", request.URL.Host, t.api.Name, t.base)
	}
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.api.Header)
	response, body, err := t.exchange(request, nil)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// URL returns the address of a path whose segments are constants.
func (c *Client) URL(path ...string) string { return c.base.JoinPath(path...).String() }

func (c *Client) build(ctx context.Context, r Request) (*http.Request, error) {
	address, err := resolve(c.base, r.Path, r.Query)
	if err != nil {
		return nil, err
	}
	body, contentType, err := encode(r.Body)
	if err != nil {
		return nil, fault.New(fault.InternalFailure, "encoding a request to %s: %w", c.api.Name, err)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fault.New(fault.InternalFailure, "making a request to %s: %w", c.api.Name, err)
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"outboard"}}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	maps.Copy(request.Header, c.api.Header)
	maps.Copy(request.Header, r.Header)
	return request, nil
}

func (c *Client) authorize(request *http.Request) error {
	if c.api.Authorize != nil {
		authorization, err := c.api.Authorize(request.Context())
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", authorization)
	}
	if name := unsendable(request.Header); name != "" {
		return fault.New(fault.InvalidTypeConfiguration,
			"the %s header for %s would hold a line break or another control character: remove it from the configured value", name, c.api.Name)
	}
	return nil
}

// exchange goes straight to the transport, which follows no redirect, and reads the whole reply.
func (c *Client) exchange(request *http.Request, codes map[int]fault.Code) (*http.Response, []byte, error) {
	if err := c.authorize(request); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), timeout)
	defer cancel()
	start := time.Now()
	response, err := c.env.Transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, nil, c.unanswered(request, cmp.Or(ctx.Err(), err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply+1))
	c.env.Log.DebugContext(ctx, "vendor call", "request", describe(request), "status", response.StatusCode, "took", time.Since(start))
	switch {
	case response.StatusCode/100 != 2:
		return nil, nil, c.refused(request, response, body, codes)
	case err != nil:
		return nil, nil, c.unanswered(request, cmp.Or(ctx.Err(), err))
	case len(body) > largestReply:
		return nil, nil, fault.New(fault.ServiceInternalError, "%s's reply to %s is longer than %d MiB", c.api.Name, describe(request), largestReply>>20)
	}
	return response, body, nil
}

func describe(request *http.Request) string {
	return request.Method + " " + request.URL.EscapedPath()
}
