package postgresql

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/fnv"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// ApplicationName marks our sessions in pg_stat_activity.
const ApplicationName = "outboard"

// textType is the oid of text, the type of every query argument.
const textType = 25

// Conn is the admin's session in one database.
type Conn struct {
	Admin, Database string

	pg      *pgconn.PgConn
	socket  net.Conn
	server  *db.Server
	secrets *redact.Secrets
	// pooled says that the other end is PgBouncer, RDS Proxy or the like.
	pooled bool
	// ignored is the server's warning that the running statement did less than it was told.
	ignored error
}

// Version returns the server's major version.
func (c *Conn) Version() int {
	text := c.pg.ParameterStatus("server_version")
	major, _ := strconv.Atoi(strings.TrimSuffix(text, strings.TrimLeft(text, "0123456789")))
	return major
}

// checkPrimary refuses a standby. From 14 the server says so by itself.
func (c *Conn) checkPrimary(ctx context.Context) error {
	standby := c.pg.ParameterStatus("in_hot_standby") == "on"
	if c.Version() < 14 {
		row, err := QueryRow[struct{}](ctx, c, "SELECT WHERE pg_is_in_recovery()")
		if standby = row != nil; err != nil {
			return err
		}
	}
	if standby {
		return c.server.ReadOnly()
	}
	return nil
}

// Exec runs statements in one round trip.
func (c *Conn) Exec(ctx context.Context, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	c.ignored = nil
	if err := c.pg.Exec(ctx, strings.Join(statements, "; ")).Close(); err != nil {
		return c.explain(err)
	}
	return c.ignored
}

// Query returns each row as a T, whose fields are named as the columns. Rows travel as JSON, so a
// column may hold a list or an object.
func Query[T any](ctx context.Context, c *Conn, query string, args ...string) ([]T, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = append([]byte{}, arg...) // nil would be NULL
	}
	query = "SELECT coalesce(json_agg(result), '[]') FROM (" + query + ") result"
	result := c.pg.ExecParams(ctx, query, values, slices.Repeat([]uint32{textType}, len(args)), nil, nil).Read()
	if result.Err != nil {
		return nil, c.explain(result.Err)
	}
	var rows []T
	if len(result.Rows) != 1 || len(result.Rows[0]) != 1 || json.Unmarshal(result.Rows[0][0], &rows) != nil {
		return nil, fault.New(fault.ServiceInternalError, "%s gave a damaged reply", c.server)
	}
	return rows, nil
}

// QueryRow is Query for at most one row. It returns nil where there is none.
func QueryRow[T any](ctx context.Context, c *Conn, query string, args ...string) (*T, error) {
	rows, err := Query[T](ctx, c, query, args...)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// Transact runs work in a transaction, which takes turns with all of ours in this database: the
// server does not queue changes to one catalog row, but fails all except the first.
func (c *Conn) Transact(ctx context.Context, work func() error) error {
	err := c.Exec(ctx, "BEGIN", "SELECT pg_advisory_xact_lock("+lockKey("")+")")
	if err == nil {
		err = work()
	}
	if err != nil {
		_ = c.Exec(ctx, "ROLLBACK") // If this fails, the session is gone and the transaction with it.
		return err
	}
	return c.Exec(ctx, "COMMIT")
}

// Lock keeps our other sessions from the same name until this one ends. It is for work that cannot
// be one transaction.
func (c *Conn) Lock(ctx context.Context, name string) error {
	return c.Exec(ctx, "SELECT pg_advisory_lock("+lockKey(name)+")")
}

// lockKey must not change, or two releases running side by side would not take turns.
func lockKey(name string) string {
	hash := fnv.New64a()
	hash.Write([]byte("outboard/v1/" + name))
	return strconv.FormatUint(hash.Sum64()>>1, 10)
}

// DatabaseOwner returns the owner of the session's database.
func (c *Conn) DatabaseOwner(ctx context.Context) (string, error) {
	row, err := QueryRow[struct{ Owner string }](ctx, c, "SELECT pg_get_userbyid(datdba) AS owner FROM pg_database WHERE datname = current_database()")
	if row == nil {
		return "", cmp.Or(err, noDatabase(c.Database))
	}
	return row.Owner, nil
}
