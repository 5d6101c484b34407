// Package rest makes single requests to a vendor's JSON API and turns whatever goes wrong into
// a coded fault. It neither waits nor retries: the engine does both.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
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
	// Name is the vendor's name in messages.
	Name string
	// BaseURL is the configuration's BaseUrl or its default: https, or http to loopback.
	BaseURL string
	// Header goes with every request.
	Header http.Header
	// Statuses adds to the common table of statuses, or overrides it. There, 404 is not NotFound:
	// only a caller knows whether it means absence, and asks with Status.
	Statuses map[int]Meaning
	// Explain picks the vendor's own words out of a refusal. Where it is nil or returns "", the
	// start of the body is shown.
	Explain func(header http.Header, body []byte) string
}

// Client talks to one API for the length of a handler's call. It is safe for concurrent use.
type Client struct {
	api  API
	base *url.URL
	env  engine.Env
}

// New checks the API's base URL. It sends nothing.
func New(env engine.Env, api API) (*Client, error) {
	base, err := parseBaseURL(api.BaseURL)
	if err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "%s.BaseUrl %w", api.Name, err)
	}
	return &Client{api: api, base: base, env: env.Complete()}, nil
}

// Request is one request to the API.
type Request struct {
	Method string
	// Path holds one element for each segment, unescaped.
	Path  []string
	Query url.Values
	// Header adds to the API's, or overrides it.
	Header http.Header
	// Body is sent as JSON unless it is nil.
	Body any
}

// Do sends the request and returns the header of a 2xx reply. The body is decoded into reply, as
// JSON unless reply is a *string, which gets the text as it is. With a nil reply it is ignored.
func (c *Client) Do(ctx context.Context, r Request, reply any) (http.Header, error) {
	request, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	response, body, err := c.exchange(request) //nolint:bodyclose // exchange has read and closed it.
	if err != nil {
		return nil, err
	}
	switch reply := reply.(type) {
	case nil:
	case *string:
		*reply = string(body)
	default:
		// Decoding null succeeds and leaves reply empty, which a caller would take for absence.
		if json.Unmarshal(body, reply) != nil || string(bytes.TrimSpace(body)) == "null" {
			// The body stays out of the message: a successful reply may hold a secret.
			return nil, fault.New(fault.ServiceInternalError, "%s's reply to %s is not the JSON that it documents", c.api.Name, describe(request))
		}
	}
	return response.Header, nil
}

// RoundTrip gives a library that makes its own requests, such as an OAuth client, the limits and
// faults of Do. Any reply but a 2xx is an error, so no redirect is ever followed.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.base.Scheme || request.URL.Host != c.base.Host {
		return nil, fault.New(fault.InternalFailure, "a request for %s was not sent: %s is at %s", request.URL.Host, c.api.Name, c.base)
	}
	response, body, err := c.exchange(request)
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
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"outboard"}}
	var body []byte
	if r.Body != nil {
		if body, err = json.Marshal(r.Body); err != nil {
			return nil, fault.New(fault.InternalFailure, "encoding a request to %s: %w", c.api.Name, err)
		}
		header.Set("Content-Type", "application/json")
	}
	maps.Copy(header, c.api.Header)
	maps.Copy(header, r.Header)
	if name := unsendable(header); name != "" {
		return nil, fault.New(fault.InvalidTypeConfiguration,
			"the %s header for %s would hold a line break or another control character: remove it from the configured value", name, c.api.Name)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fault.New(fault.InternalFailure, "making a request to %s: %w", c.api.Name, err)
	}
	request.Header = header
	return request, nil
}

// exchange goes straight to the transport, which follows no redirect, and reads the whole reply.
func (c *Client) exchange(request *http.Request) (*http.Response, []byte, error) {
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
		return nil, nil, c.refused(request, response, body)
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
