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
	"@@lower_case_table_names folds_case, 0 /*!80016 + @@partial_revokes */ partial_revokes"

// Session is one connection as the admin.
type Session struct {
	conn   connection
	server *db.Server

	mariaDB bool
	// foldsCase: the names of databases and tables are stored or compared in lower case.
	foldsCase bool
	// partialRevokes: a grant takes a database's name literally, not as a pattern.
	partialRevokes bool
	// admin is the session's own account, as user@host.
	admin            string
	defaultCollation string
}

// connection is the driver's own. The pool of database/sql would repeat statements behind our back,
// on connections that lack setUp.
type connection interface {
	driver.ExecerContext
	driver.QueryerContext
	io.Closer
}

func open(ctx context.Context, env engine.Env, server *db.Server) (*Session, error) {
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
	s := &Session{conn: conn.(connection), server: server}
	if err := s.prepare(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) prepare(ctx context.Context) error {
	if err := s.exec(ctx, "set up the connection", setUp); err != nil {
		return err
	}
	facts, err := s.queryOne(ctx, "read its settings", survey)
	if err != nil {
		return err
	}
	s.mariaDB = strings.Contains(facts["version"], "MariaDB")
	s.foldsCase, s.partialRevokes = facts["folds_case"] != "0", facts["partial_revokes"] == "1"
	s.admin, s.defaultCollation = facts["admin"], facts["server_collation"]
	if !supported(facts["version"]) {
		return fault.New(fault.InvalidRequest, "%s has version %s: upgrade it to MySQL 8.0.21, MariaDB 10.5 or later", s.server, facts["version"])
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
func (s *Session) SameServer(ctx context.Context, other *Session) (bool, error) {
	const purpose = "compare itself with another server"
	name := literal("outboard_" + rand.Text())
	if _, err := s.queryOne(ctx, purpose, "SELECT GET_LOCK("+name+", 0)"); err != nil {
		return false, err
	}
	answer, err := other.queryOne(ctx, purpose, "SELECT IS_USED_LOCK("+name+") holder")
	return answer["holder"] != "", err
}

// exec sends a statement. In an error, purpose follows "could not"; the statement itself may hold a
// password and is never shown.
func (s *Session) exec(ctx context.Context, purpose, statement string) error {
	_, err := s.conn.ExecContext(ctx, statement, nil)
	return s.statementError(purpose, err)
}

// row holds a row's values by column. NULL is "".
type row map[string]string

func (s *Session) query(ctx context.Context, purpose, query string) ([]row, error) {
	result, err := s.conn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, s.statementError(purpose, err)
	}
	defer result.Close()
	var rows []row
	columns := result.Columns()
	values := make([]driver.Value, len(columns))
	for {
		if err := result.Next(values); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, s.statementError(purpose, err)
		}
		next := make(row, len(columns))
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

// queryOne is for queries that always give one row.
func (s *Session) queryOne(ctx context.Context, purpose, query string) (row, error) {
	rows, err := s.query(ctx, purpose, query)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, fault.New(fault.ServiceInternalError, "%s could not %s: it sent %d rows instead of one", s.server, purpose, len(rows))
	}
	return rows[0], nil
}

func column(rows []row, name string) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[name]
	}
	return values
}
