package mysql

import (
	"context"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// FindDatabase is the quick way to learn that a database exists. It fails with fault.NotFound otherwise.
func (c *Conn) FindDatabase(ctx context.Context, name string) error {
	_, err := c.Query(ctx, "read the database "+Ident(name), "SHOW CREATE DATABASE "+Ident(name))
	if Number(err) == ErrUnknownDatabase {
		return c.NoDatabase(name)
	}
	return err
}

// NoDatabase is the error for a database that is absent.
func (c *Conn) NoDatabase(name string) error {
	return fault.New(fault.NotFound, "%s has no database %s", c.Server, Ident(name))
}
