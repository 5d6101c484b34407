// Package gremlin keeps scenarios in Gremlin. It has no call that runs one.
package gremlin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// Config is the Gremlin section of the configuration.
type Config struct {
	APIKey  string `json:"ApiKey"`
	TeamID  string `json:"TeamId"`
	BaseURL string `json:"BaseUrl"`
}

// Client acts for one team.
type Client struct {
	api     *rest.Client
	team    string
	secrets *redact.Secrets
}

// New checks the configuration. It sends nothing.
func New(env engine.Env, config Config) (*Client, error) {
	if config.APIKey == "" || config.TeamID == "" {
		return nil, fault.New(fault.InvalidTypeConfiguration, "the configuration needs both Gremlin.ApiKey and Gremlin.TeamId")
	}
	api, err := rest.New(env, rest.API{
		Name:    "Gremlin",
		BaseURL: cmp.Or(config.BaseURL, "https://api.gremlin.com"),
		// A new scenario's id comes as plain text, which a server may refuse to a client that takes only JSON.
		Header: http.Header{"Authorization": {"Key " + config.APIKey}, "Accept": {"application/json, text/plain"}},
		Statuses: map[int]rest.Meaning{
			http.StatusPaymentRequired: {Code: fault.ServiceLimitExceeded, Advice: "The team's Gremlin plan does not cover this scenario"},
			http.StatusForbidden:       {Code: fault.AccessDenied, Advice: "The key's user needs SCENARIOS_READ and SCENARIOS_WRITE in the scenario's team"},
		},
	})
	if err != nil {
		return nil, err
	}
	return &Client{api: api, team: config.TeamID, secrets: env.Secrets}, nil
}

// Team returns a client that acts for the given team.
func (c *Client) Team(id string) *Client { return &Client{api: c.api, team: id, secrets: c.secrets} }

func (c *Client) do(ctx context.Context, method string, body, reply any, path ...string) error {
	_, err := c.api.Do(ctx, rest.Request{
		Method: method, Path: append([]string{"v1", "scenarios"}, path...), Query: url.Values{"teamId": {c.team}}, Body: body,
	}, reply)
	return err
}

// Get returns a scenario, or fault.NotFound if it is deleted or archived.
func (c *Client) Get(ctx context.Context, id string) (*Scenario, error) {
	var document object
	err := c.do(ctx, http.MethodGet, nil, &document, id)
	absent := rest.Status(err) == http.StatusNotFound
	if err != nil && !absent {
		return nil, err
	}
	// An archived scenario stays readable, in a state that Gremlin does not document. The archive
	// settles that, and by answering shows that a 404 was not about the team or the address.
	archived, err := c.list(ctx, "archived")
	switch {
	case err != nil:
		return nil, err
	case absent:
		return nil, c.notFound(id)
	case slices.ContainsFunc(archived, hasID(id)):
		return nil, fault.New(fault.NotFound, "the scenario %s is archived in Gremlin; restore it there to manage it again", id)
	case document.text("guid") != id:
		return nil, fault.New(fault.ServiceInternalError, "Gremlin's reply is not the scenario %s", id)
	}
	return decodeScenario(document), nil
}

// List returns the team's scenarios, drafts included, apart from archived ones.
func (c *Client) List(ctx context.Context) ([]*Scenario, error) {
	// Drafts come first, so that one which is published meanwhile is seen twice and not missed.
	scenarios, err := c.list(ctx, "drafts")
	if err != nil {
		return nil, err
	}
	runnable, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	scenarios = append(scenarios, runnable...)
	slices.SortFunc(scenarios, byAge)
	return slices.CompactFunc(scenarios, func(a, b *Scenario) bool { return a.ID == b.ID }), nil
}

func (c *Client) list(ctx context.Context, path ...string) ([]*Scenario, error) {
	var documents []object
	if err := c.do(ctx, http.MethodGet, nil, &documents, path...); err != nil {
		return nil, err
	}
	scenarios := make([]*Scenario, len(documents))
	for i, document := range documents {
		if scenarios[i] = decodeScenario(document); scenarios[i].ID == "" {
			return nil, fault.New(fault.ServiceInternalError, "Gremlin listed a scenario without an id")
		}
	}
	return scenarios, nil
}

// Update applies edit to a scenario, and saves the result if it differs. Gremlin may clear what a
// PUT leaves out, so everything is sent.
func (c *Client) Update(ctx context.Context, id string, edit func(*Scenario)) error {
	s, err := c.Get(ctx, id)
	if err != nil {
		return err
	}
	before := s.encode()
	c.hideHeaders(s)
	edit(s)
	if after := s.encode(); !after.equal(before) {
		err = c.do(ctx, http.MethodPut, after, nil, id)
	}
	if rest.Status(err) == http.StatusNotFound {
		return c.notFound(id)
	}
	return err
}

// hideHeaders keeps headers that only Gremlin knew out of a refusal that quotes the request.
func (c *Client) hideHeaders(s *Scenario) {
	for _, header := range s.Headers {
		c.secrets.Add(header.Value)
	}
}

// Delete deletes a scenario, and any duplicate that its Create did not live to remove.
func (c *Client) Delete(ctx context.Context, id string) error {
	s, err := c.Get(ctx, id)
	if err != nil {
		return err
	}
	if s.stamp != "" {
		stamped, err := c.stamped(ctx, s.stamp)
		if err != nil {
			return err
		}
		if err := c.removeDuplicates(ctx, s, stamped); err != nil {
			return err
		}
	}
	return c.remove(ctx, id)
}

// remove takes a 404 for success: the scenario was there a moment ago, so a twin has deleted it.
func (c *Client) remove(ctx context.Context, id string) error {
	switch err := c.do(ctx, http.MethodDelete, nil, nil, id); rest.Status(err) {
	case http.StatusNotFound:
		return nil
	case http.StatusBadRequest:
		return fmt.Errorf("%w. If the scenario is shared, scheduled or running, end that in Gremlin and delete again", err)
	default:
		return err
	}
}

func (c *Client) notFound(id string) error {
	return fault.New(fault.NotFound, "the Gremlin team %s has no scenario %s", c.team, id)
}

func hasID(id string) func(*Scenario) bool {
	return func(s *Scenario) bool { return s.ID == id }
}
