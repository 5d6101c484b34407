package postgresql

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// neutralSettings gives a value to everything that the driver would otherwise take from PG*
// variables or from files in the home directory.
const neutralSettings = "host=unset port=5432 user=unset password=unset connect_timeout=10 target_session_attrs=any " +
	"sslmode=disable sslrootcert='' sslcert='' sslkey='' sslcertmode=disable sslnegotiation=postgres " +
	"min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''"

// Client holds the connections of one call, which concerns one server.
type Client struct {
	env    engine.Env
	config db.Config
	server *db.Server
	conns  map[string]*Conn
}

// NewClient connects to nothing yet.
func NewClient(env engine.Env, config db.Config) *Client {
	return &Client{env: env, config: config, conns: map[string]*Conn{}}
}

// home is the admin's own database.
func (c *Client) home() string { return cmp.Or(c.server.Database, "postgres") }

// Config returns the configuration section.
func (c *Client) Config() db.Config { return c.config }

// Permit holds a resource's names against its server's AllowedNames.
func (c *Client) Permit(server *string, names db.Names) error {
	return c.config.Permit(db.PostgreSQL, server, names)
}

// Connect returns a connection to the admin's own database. Roles and databases belong to the whole
// server and are changed only from there, because an advisory lock holds within one database.
func (c *Client) Connect(ctx context.Context, server string) (*Conn, error) {
	conn, err := c.ConnectTo(ctx, server, "")
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.InvalidTypeConfiguration,
			"the admin has nowhere to log in (%w): set Database for this server in the configuration", err)
	}
	return conn, err
}

// ConnectTo returns a connection to a database, or fails with fault.NotFound if there is no such one.
func (c *Client) ConnectTo(ctx context.Context, server, database string) (conn *Conn, err error) {
	if c.server == nil {
		if c.server, err = c.config.Resolve(ctx, c.env, db.PostgreSQL, server); err != nil {
			return nil, err
		}
	}
	database = cmp.Or(database, c.home())
	if conn := c.conns[database]; conn != nil && !conn.pg.IsClosed() {
		return conn, nil
	}
	if database == c.home() {
		conn, err = c.open(ctx, database)
	} else {
		conn, err = c.openIfPresent(ctx, database)
	}
	if err != nil {
		return nil, c.explainPooler(database, err)
	}
	c.conns[database] = conn
	return conn, nil
}

func (c *Client) open(ctx context.Context, database string) (*Conn, error) {
	conn, err := c.logIn(ctx, database)
	if err != nil {
		return nil, err
	}
	if err := c.prepare(ctx, conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// setUp outranks what a database's owner may have set. pg_catalog alone keeps the owner's functions out
// of the admin's queries.
const setUp = `SET statement_timeout = 0; SET ROLE NONE; SET search_path = pg_catalog, pg_temp;
	SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off;
	SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'`

func (c *Client) prepare(ctx context.Context, conn *Conn) error {
	statements := []string{setUp}
	for setting, since := range map[string]int{"idle_session_timeout": 14, "transaction_timeout": 17} {
		if conn.Version() >= since {
			statements = append(statements, "SET "+setting+" = 0")
		}
	}
	backend, err := conn.backend(ctx, strings.Join(statements, "; "))
	if err != nil {
		return err
	}
	// A pooler makes up the number that it gives at login.
	if conn.pooled = backend != conn.pg.PID(); conn.pooled && len(c.conns) == 0 {
		if err := c.checkSessionMode(ctx, conn, backend); err != nil {
			return err
		}
	}
	if c.env.ForChange {
		return conn.checkPrimary(ctx)
	}
	return nil
}

func (c *Client) logIn(ctx context.Context, database string) (*Conn, error) {
	config, err := pgconn.ParseConfig(neutralSettings)
	if err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "the PostgreSQL driver cannot read its environment; unset PGSERVICE: %w", err)
	}
	conn := &Conn{Admin: c.server.Username, Database: database, server: c.server, secrets: c.env.Secrets}
	config.Host, config.Database, config.TLSConfig = c.server.Host, database, c.server.TLS
	config.User, config.Password = c.server.Username, c.server.Password
	config.MaxProtocolMessageBodyLen = 16 << 20
	config.OnNotice = conn.noteIgnored
	// RDS Proxy and PgBouncer refuse most other start-up parameters.
	config.RuntimeParams = map[string]string{"application_name": ApplicationName, "client_encoding": "UTF8"}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.AfterNetConnect = handshake
	// After a fault the driver would dial again to cancel the query, on a connection that outlives the call.
	var dialled atomic.Bool
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		if dialled.Swap(true) {
			return nil, net.ErrClosed
		}
		socket, err := c.env.Dial(ctx, "tcp", c.server.Address())
		conn.socket = socket
		return socket, err
	}

	if conn.pg, err = pgconn.ConnectConfig(ctx, config); err != nil {
		if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = failed.Unwrap()
		}
		return nil, conn.explainLogin(err)
	}
	return conn, nil
}

// handshake is left by the driver to its first write, whose background reader then waits on a mutex
// for as long as the server is silent. That stops the virtual clock of the fault tests.
func handshake(ctx context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
	if secure, ok := conn.(*tls.Conn); ok {
		return conn, secure.HandshakeContext(ctx)
	}
	return conn, nil
}

// Close ends every connection.
func (c *Client) Close() error {
	for _, conn := range c.conns {
		conn.Close()
	}
	return nil
}

// Close ends the connection, and with it any lock or open transaction.
func (c *Conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = c.pg.Close(ctx)
	_ = c.socket.Close() // The driver drains a broken connection for 15 s first.
	<-c.pg.CleanupDone()
}

// Revise looks at an object inside a database and changes it, in one transaction.
func Revise[T any](ctx context.Context, client *Client, server, database, name string,
	get func(context.Context, *Conn, string) (*T, error), change func(*Conn, *T) error,
) error {
	conn, err := client.ConnectTo(ctx, server, database)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := get(ctx, conn, name)
		if err != nil {
			return err
		}
		return change(conn, live)
	})
}
