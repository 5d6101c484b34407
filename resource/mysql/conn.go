package mysql

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// setUp makes literal's quoting the right one, whatever the server's own mode is. Only MariaDB reads
// the comment: without that flag, its GRANT makes a missing user, with no password. The default wait
// for a lock is a day or more, and holds up the application's queries meanwhile.
const setUp = "SET NAMES utf8mb4, autocommit = 1, lock_wait_timeout = 2, " +
	"sql_mode = CONCAT('NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' /*M! , ',NO_AUTO_CREATE_USER' */)"

// survey is asked on every connection, since partial_revokes can change while the server runs.
// Only MySQL reads the comment.
const survey = "SELECT VERSION() version, CURRENT_USER() admin, @@collation_server server_collation, " +
	"@@lower_case_table_names folds_case, 0 /*!80016 + @@partial_revokes */ partial_revokes, " +
	"@@read_only read_only, @@innodb_read_only engine_read_only, CONNECTION_ID() id"

// Conn is one connection as the admin.
type Conn struct {
	driver connection
	Server *db.Server
	// name is the Server property that led here.
	name string
	// grantee is the account that Grantee last found.
	grantee Account

	// MariaDB is false for MySQL.
	MariaDB bool
	// foldsCase: the names of databases and tables are stored or compared in lower case.
	foldsCase bool
	// PartialRevokes: a grant takes a database's name literally, not as a pattern.
	PartialRevokes bool
	// admin is the session's own account, as user@host.
	admin string
	// DefaultCollation is what a database gets when it is created without one.
	DefaultCollation string
	// ID is the session's number in the server's process list.
	ID string
}

// connection is the driver's own. The pool of database/sql would repeat statements behind our back,
// on connections that lack setUp.
type connection interface {
	driver.ExecerContext
	driver.QueryerContext
	io.Closer
}

func open(ctx context.Context, env engine.Env, server *db.Server) (*Conn, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DialFunc, config.TLS = "tcp", server.Address(), env.Dial, server.TLS
	config.User, config.Passwd = server.Username, server.Password
	config.AllowCleartextPasswords = server.IAM // how RDS takes a token; IAM implies TLS
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fault.New(fault.InvalidTypeConfiguration, "%s: %w", server, err)
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, loginError(server, err)
	}
	c := &Conn{driver: conn.(connection), Server: server}
	if err := c.prepare(ctx, env.ForChange); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) prepare(ctx context.Context, forChange bool) error {
	if err := c.Exec(ctx, "set up the connection", setUp); err != nil {
		return err
	}
	facts, err := c.QueryOne(ctx, "read its settings", survey)
	if err != nil {
		return err
	}
	c.MariaDB = strings.Contains(facts["version"], "MariaDB")
	c.foldsCase, c.PartialRevokes = facts["folds_case"] != "0", facts["partial_revokes"] == "1"
	c.admin, c.DefaultCollation, c.ID = facts["admin"], facts["server_collation"], facts["id"]
	if !supported(facts["version"]) {
		return fault.New(fault.InvalidRequest, "%s has version %s: upgrade it to MySQL 8.0.21, MariaDB 10.5 or later", c.Server, facts["version"])
	}
	// Aurora's readers set only the second. Some servers answer with a number, and some with a word.
	if isOn := func(fact string) bool { return facts[fact] != "0" && facts[fact] != "OFF" }; forChange && (isOn("read_only") || isOn("engine_read_only")) {
		return c.Server.ReadOnly()
	}
	return nil
}

// supported holds from the releases that can stamp a user (MySQL) or a database (MariaDB).
func supported(version string) bool {
	oldest := []int{8, 0, 21}
	if strings.Contains(version, "MariaDB") {
		oldest = []int{10, 5, 0}
	}
	parts := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	return err == nil && slices.Compare(parts, oldest) >= 0
}

// SameServer reports whether two connections end at one server, whatever names they used: only then
// does one see the other's lock.
func (c *Conn) SameServer(ctx context.Context, other *Conn) (bool, error) {
	const purpose = "compare itself with another server"
	name := Literal("outboard_" + rand.Text())
	if _, err := c.QueryOne(ctx, purpose, "SELECT GET_LOCK("+name+", 0)"); err != nil {
		return false, err
	}
	answer, err := other.QueryOne(ctx, purpose, "SELECT IS_USED_LOCK("+name+") holder")
	return answer["holder"] != "", err
}

// Exec sends a statement. In an error, purpose follows "could not"; the statement itself may hold a
// password and is never shown.
func (c *Conn) Exec(ctx context.Context, purpose, statement string) error {
	_, err := c.driver.ExecContext(ctx, statement, nil)
	return c.statementError(purpose, err)
}

// Row holds a row's values by column. NULL is "".
type Row map[string]string

// Query returns all rows.
func (c *Conn) Query(ctx context.Context, purpose, query string) ([]Row, error) {
	result, err := c.driver.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, c.statementError(purpose, err)
	}
	defer result.Close()
	var rows []Row
	columns := result.Columns()
	values := make([]driver.Value, len(columns))
	for {
		if err := result.Next(values); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, c.statementError(purpose, err)
		}
		next := make(Row, len(columns))
		for i, value := range values {
			if text, ok := value.([]byte); ok {
				next[columns[i]] = string(text)
			} else if value != nil {
				next[columns[i]] = fmt.Sprint(value)
			}
		}
		rows = append(rows, next)
	}
}

// QueryOne is for queries that always give one row.
func (c *Conn) QueryOne(ctx context.Context, purpose, query string) (Row, error) {
	rows, err := c.Query(ctx, purpose, query)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, fault.New(fault.ServiceInternalError, "%s could not %s: it sent %d rows instead of one", c.Server, purpose, len(rows))
	}
	return rows[0], nil
}

// Column returns one value of each row.
func Column(rows []Row, name string) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[name]
	}
	return values
}
