// Package mysql manages databases, accounts and grants on MySQL and MariaDB, as an admin that is no
// superuser. It reads the grant tables, never the text of SHOW GRANTS, whose quoting varies and
// which can hold password hashes.
package mysql

import (
	"context"
	"errors"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
)

// Client holds one call's connections: one for each server that the call asks about.
type Client struct {
	env      engine.Env
	config   db.Config
	sessions map[string]*Session
}

// NewClient connects to nothing yet.
func NewClient(env engine.Env, config db.Config) *Client {
	return &Client{env: env, config: config, sessions: map[string]*Session{}}
}

// Session returns the connection to the server that a Server property names.
func (c *Client) Session(ctx context.Context, name string) (*Session, error) {
	if c.sessions[name] == nil {
		server, err := c.config.Resolve(ctx, c.env, db.MySQL, name)
		if err != nil {
			return nil, err
		}
		session, err := open(ctx, c.env, server)
		if err != nil {
			return nil, err
		}
		c.sessions[name] = session
	}
	return c.sessions[name], nil
}

// Close ends every connection.
func (c *Client) Close() error {
	var errs []error
	for _, session := range c.sessions {
		errs = append(errs, session.conn.Close())
	}
	return errors.Join(errs...)
}

// Page answers a List with what list finds on one server, turned into keys.
func Page[T, M any](ctx context.Context, c *Client, only *string, token string,
	list func(*Session, context.Context) ([]T, error), key func(server string, found T) *M,
) ([]*M, string, error) {
	return db.Page(ctx, c.config, only, token, func(ctx context.Context, server string) ([]*M, error) {
		session, err := c.Session(ctx, server)
		if err != nil {
			return nil, err
		}
		found, err := list(session, ctx)
		keys := make([]*M, len(found))
		for i := range found {
			keys[i] = key(server, found[i])
		}
		return keys, err
	})
}
