package mysql

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
)

// Client holds one call's connections: one for each server that the call asks about.
type Client struct {
	env    engine.Env
	config db.Config
	conns  map[string]*Conn
	extra  []*Conn
}

// NewClient connects to nothing yet.
func NewClient(env engine.Env, config db.Config) *Client {
	return &Client{env: env, config: config, conns: map[string]*Conn{}}
}

// Permit holds a resource's names against its server's AllowedNames.
func (c *Client) Permit(server *string, names db.Names) error {
	return c.config.Permit(db.MySQL, server, names)
}

// Connect returns the connection to the server that a Server property names.
func (c *Client) Connect(ctx context.Context, name string) (*Conn, error) {
	if c.conns[name] == nil {
		server, err := c.config.Resolve(ctx, c.env, db.MySQL, name)
		if err != nil {
			return nil, err
		}
		conn, err := open(ctx, c.env, server)
		if err != nil {
			return nil, err
		}
		conn.name, c.conns[name] = name, conn
	}
	return c.conns[name], nil
}

// LeaveOut warns of something that a List cannot return, unless it is beyond the server's AllowedNames.
func (c *Client) LeaveOut(conn *Conn, user, what string, details ...any) {
	if c.Permit(&conn.name, db.Names{"User": &user}) == nil {
		c.env.Log.Warn("left out "+what, append([]any{"user", user}, details...)...)
	}
}

// Second opens another connection to the server of conn, for work that takes two.
func (c *Client) Second(ctx context.Context, conn *Conn) (*Conn, error) {
	second, err := open(ctx, c.env, conn.Server)
	if err == nil {
		c.extra = append(c.extra, second)
	}
	return second, err
}

// Close ends every connection.
func (c *Client) Close() error {
	var errs []error
	for _, conn := range slices.AppendSeq(c.extra, maps.Values(c.conns)) {
		errs = append(errs, conn.driver.Close())
	}
	return errors.Join(errs...)
}

// Page answers a List with what list finds on one server, turned into keys.
func Page[T, M any](ctx context.Context, c *Client, only *string, token string,
	list func(context.Context, *Conn) ([]T, error), key func(server string, found T) *M,
) ([]sdk.Object[M], string, error) {
	return db.Page(ctx, c.config, only, token, func(ctx context.Context, server string) ([]*M, error) {
		conn, err := c.Connect(ctx, server)
		if err != nil {
			return nil, err
		}
		found, err := list(ctx, conn)
		keys := make([]*M, len(found))
		for i := range found {
			keys[i] = key(server, found[i])
		}
		return keys, err
	})
}
