package postgresql

import (
	"context"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// LeaveOut warns of something that a List cannot return.
func (c *Client) LeaveOut(what string, details ...any) { c.env.Log.Warn("left out "+what, details...) }

// EachDatabase visits the databases of a server, or only the one with the given name.
func (c *Client) EachDatabase(ctx context.Context, server, only string, visit func(inside *Conn) error) error {
	home, err := c.Connect(ctx, server)
	if err != nil {
		return err
	}
	databases, err := Query[struct {
		Name string
		Open bool
	}](ctx, home, `
		SELECT datname AS name, datallowconn AND datconnlimit NOT IN (0, -2) AND has_database_privilege(oid, 'CONNECT') AS open
		FROM pg_database WHERE NOT datistemplate AND datname <> 'rdsadmin' AND $1 IN ('', datname::text) ORDER BY datname`, only)
	if err != nil {
		return err
	}
	for _, database := range databases {
		if !database.Open {
			if c.Permit(&server, db.Names{"Database": &database.Name}) == nil {
				c.LeaveOut("a database that the admin cannot connect to", "database", database.Name)
			}
			continue
		}
		inside, err := c.ConnectTo(ctx, server, database.Name)
		if fault.Is(err, fault.NotFound) {
			continue // dropped since
		} else if err != nil {
			return err
		}
		err = visit(inside)
		if inside.Close(); err != nil {
			return err
		}
	}
	return nil
}
