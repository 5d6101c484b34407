package postgresql

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// protocolViolation is the code of all PgBouncer's own refusals.
const protocolViolation = "08P01"

// backend runs statements, and returns the number of the server process that ran them.
func (c *Conn) backend(ctx context.Context, statements string) (uint32, error) {
	results, err := c.pg.Exec(ctx, statements+"; SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return 0, c.explain(err)
	}
	for _, result := range results {
		for _, row := range result.Rows {
			if pid, err := strconv.ParseUint(string(row[0]), 10, 32); err == nil {
				return uint32(pid), nil
			}
		}
	}
	return 0, fault.New(fault.ServiceInternalError, "%s gave a damaged reply", c.server)
}

// checkSessionMode refuses a pooler that lends a server's session for one transaction at a time, since
// settings and locks would not last. No pooler tells its mode, but in that one a second client gets the
// process that the first has just used.
func (c *Client) checkSessionMode(ctx context.Context, conn *Conn, backend uint32) error {
	// A pool with no session to spare keeps the second client waiting, and then only the first is asked.
	brief, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var other uint32
	if second, err := c.logIn(brief, conn.Database); err == nil {
		defer second.Close()
		other, _ = second.backend(brief, "")
	}
	again, err := conn.backend(ctx, "")
	if err != nil || other != backend && again == backend {
		return err
	}
	_ = conn.Exec(ctx, "RESET ALL") // or the admin's other clients would get our settings
	return fault.New(fault.InvalidTypeConfiguration, "%s is a pooler in transaction or statement mode, where a session's settings and locks do not last: "+
		"give the server's own Host and Port, or set pool_mode = session for the user %q", c.server, c.server.Username)
}

// openIfPresent asks the catalog where a login is slow or a pooler refuses it. PgBouncer does not pass on
// that a database is absent: it keeps the client waiting while it tries again.
func (c *Client) openIfPresent(ctx context.Context, database string) (*Conn, error) {
	brief, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	conn, err := c.open(brief, database)
	if err == nil || brief.Err() == nil && !Is(err, protocolViolation) {
		return conn, err
	}
	home, err := c.Connect(ctx, "")
	if err != nil {
		return nil, err
	}
	if row, err := QueryRow[struct{}](ctx, home, "SELECT FROM pg_database WHERE datname = $1", database); row == nil {
		return nil, cmp.Or(err, noDatabase(database))
	}
	return c.open(ctx, database)
}

// explainPooler tells apart PgBouncer's refusals, which would all pass for faults of the network.
func (c *Client) explainPooler(database string, err error) error {
	switch {
	case !Is(err, protocolViolation):
	case strings.Contains(err.Error(), "authentication failed"):
		return c.server.LoginRefused(serverErrorIn(err))
	case strings.Contains(err.Error(), "no such database"):
		return fault.New(fault.InvalidTypeConfiguration, "%s is a pooler that does not pass on the database %q: "+
			"add a line for * to its [databases], or give the server's own Host and Port", c.server, database)
	}
	return err
}

// EndPooledSessions ends the sessions that a pooler keeps open in a database for nobody, which would stop
// its DROP: ours, and those that it has reset for the next client.
func (c *Conn) EndPooledSessions(ctx context.Context, database string) error {
	if !c.pooled {
		return nil
	}
	wait := ""
	if c.Version() >= 14 {
		wait = ", 2000"
	}
	_, err := Query[struct{}](ctx, c, `
		SELECT pg_terminate_backend(pid`+wait+`) FROM pg_stat_activity
		WHERE datname = $1 AND client_addr IS NOT DISTINCT FROM inet_client_addr()
			AND (usename = current_user AND application_name = $2 OR state = 'idle' AND query = 'DISCARD ALL')`, database, ApplicationName)
	return err
}
