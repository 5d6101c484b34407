package grant

import (
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
)

// grantScope is whom a grant is for and what it is on. Its names are literal, never patterns.
type grantScope struct {
	mysql.Account
	Database, Table string
	// Routine, if it is set, takes the place of Table.
	RoutineType, Routine string
}

// The kinds of routine, as statements and mysql.procs_priv spell them.
const (
	procedure = "PROCEDURE"
	function  = "FUNCTION"
)

// level is what can be granted in the scope.
func (c grantScope) level() db.Level {
	switch {
	case c.Routine != "":
		return routineLevel()
	case c.Database == mysql.Every:
		return serverLevel()
	case c.Table == mysql.Every:
		return databaseLevel()
	default:
		return tableLevel()
	}
}

func (c grantScope) String() string {
	return fmt.Sprintf("grant to %s on %s", c.Account, c.on(c.Database))
}

// on spells the scope's object for a statement, with the database's name as it is to be stored.
func (c grantScope) on(database string) string {
	if c.Routine != "" {
		return c.RoutineType + " " + mysql.Ident(database) + "." + mysql.Ident(c.Routine)
	}
	quote := func(name string) string {
		if name == mysql.Every {
			return name
		}
		return mysql.Ident(name)
	}
	return quote(database) + "." + quote(c.Table)
}

func (c grantScope) isDatabase() bool {
	return c.Database != mysql.Every && c.Table == mysql.Every && c.Routine == ""
}

// stored is the spelling of the database's name that opens this database and no other.
func stored(conn *mysql.Conn, scope grantScope) string {
	if scope.isDatabase() && !conn.PartialRevokes {
		return escapePattern(scope.Database)
	}
	return scope.Database
}

// escapePattern makes a pattern that matches only name.
func escapePattern(name string) string {
	return strings.NewReplacer(`\`, `\\`, `_`, `\_`, `%`, `\%`).Replace(name)
}

func unescapePattern(pattern string) string {
	return strings.NewReplacer(`\\`, `\`, `\_`, `_`, `\%`, `%`).Replace(pattern)
}
