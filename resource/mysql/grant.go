package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Every stands for all databases, or for all tables of one.
const Every = "*"

// Scope is whom a grant is for and what it is on. Its names are literal, never patterns.
type Scope struct {
	Account
	Database, Table string
}

// Level is what can be granted in the scope.
func (c Scope) Level() db.Level {
	switch {
	case c.Database == Every:
		return ServerLevel()
	case c.Table == Every:
		return DatabaseLevel()
	default:
		return TableLevel()
	}
}

func (c Scope) String() string { return fmt.Sprintf("grant to %s on %s", c.Account, c.on(c.Database)) }

// on spells the scope's object for a statement, with the database's name as it is to be stored.
func (c Scope) on(database string) string {
	quote := func(name string) string {
		if name == Every {
			return name
		}
		return identifier(name)
	}
	return quote(database) + "." + quote(c.Table)
}

func (c Scope) isDatabase() bool { return c.Database != Every && c.Table == Every }

// stored is the spelling of the database's name that opens this database and no other.
func (s *Session) stored(scope Scope) string {
	if scope.isDatabase() && !s.partialRevokes {
		return escapePattern(scope.Database)
	}
	return scope.Database
}

// holdings is what the grant tables have for a scope. Its columns are spelt as they were first typed.
type holdings struct {
	exact []Privilege
	// stray is held under the database's other spelling: a pattern that someone forgot to escape, or
	// an escaped one that partial_revokes has since made useless.
	stray         []Privilege
	straySpelling string
	// patterns holds what other patterns that match the database give, by pattern.
	patterns map[string][]Privilege
}

// effective is what the user can do. An escaped pattern hides an unescaped one.
func (s *Session) effective(h holdings) []Privilege {
	if len(h.exact) == 0 && !s.partialRevokes {
		return h.stray
	}
	return h.exact
}

// Privileges reads what a grant allows, or fails with fault.NotFound.
func (s *Session) Privileges(ctx context.Context, scope Scope) ([]Privilege, error) {
	h, err := s.existing(ctx, scope)
	if err != nil {
		return nil, err
	}
	held := s.effective(h)
	if !slices.ContainsFunc(held, func(p Privilege) bool { return p.Column != "" }) {
		return held, nil
	}
	columns, err := s.columns(ctx, scope)
	for i := range held {
		held[i].Column, _ = spelling(held[i].Column, columns)
	}
	return held, err
}

// spelling returns a column's name as its table has it.
func spelling(name string, columns []string) (string, bool) {
	if i := slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }); i >= 0 {
		return columns[i], true
	}
	return name, false
}

func (s *Session) columns(ctx context.Context, scope Scope) ([]string, error) {
	rows, err := s.query(ctx, "read the columns of "+scope.on(scope.Database), fmt.Sprintf(
		"SELECT column_name name FROM information_schema.columns WHERE table_schema = %s AND table_name = %s",
		literal(scope.Database), literal(scope.Table)))
	return column(rows, "name"), err
}

func (s *Session) existing(ctx context.Context, scope Scope) (holdings, error) {
	h, err := s.holdings(ctx, scope)
	if err == nil && len(h.exact)+len(h.stray) == 0 {
		err = fault.New(fault.NotFound, "%s has no %s", s.server, scope)
	}
	return h, err
}

func (s *Session) holdings(ctx context.Context, scope Scope) (h holdings, err error) {
	purpose, where := "read the "+scope.String(), " WHERE "+scope.condition()
	var rows []row
	switch {
	case scope.isDatabase():
		return s.databaseHoldings(ctx, purpose, scope)
	case scope.Database == Every:
		rows, err = s.query(ctx, purpose, "SELECT "+serverColumns()+" FROM mysql.user"+where)
		for _, row := range rows {
			h.exact = flagged(row, ServerLevel())
		}
	default:
		where += " AND Db = " + literal(scope.Database) + " AND Table_name = " + literal(scope.Table)
		rows, err = s.query(ctx, purpose, "SELECT '' name, CONCAT(Table_priv) held FROM mysql.tables_priv"+where+
			" UNION ALL SELECT Column_name, CONCAT(Column_priv) FROM mysql.columns_priv"+where)
		for _, row := range rows {
			h.exact = append(h.exact, listed(row["held"], row["name"])...)
		}
	}
	return h, err
}

func serverColumns() string {
	names := namesAt(ServerLevel())
	for i, name := range names {
		names[i] = columnOf(name)
	}
	return strings.Join(names, ", ")
}

func (s *Session) databaseHoldings(ctx context.Context, purpose string, scope Scope) (h holdings, err error) {
	rows, err := s.query(ctx, purpose, fmt.Sprintf("SELECT * FROM mysql.db WHERE %s AND (Db IN (%s, %s) OR %[2]s LIKE Db ESCAPE '\\')",
		scope.condition(), literal(scope.Database), literal(escapePattern(scope.Database))))
	if err != nil {
		return h, err
	}
	h.patterns = map[string][]Privilege{}
	for _, row := range rows {
		if row["Db"] == s.stored(scope) {
			h.exact = flagged(row, DatabaseLevel())
		} else if row["Db"] != scope.Database && row["Db"] != escapePattern(scope.Database) {
			h.patterns[row["Db"]] = flagged(row, DatabaseLevel())
		} else if another, err := s.namesAnother(ctx, row["Db"]); err != nil {
			return h, err
		} else if !another {
			h.stray, h.straySpelling = flagged(row, DatabaseLevel()), row["Db"]
		}
	}
	return h, nil
}

// namesAnother reports whether a database's other spelling is the exact one of a different database,
// as `a\_b` is both a name and the pattern of `a_b`.
func (s *Session) namesAnother(ctx context.Context, spelling string) (bool, error) {
	if !s.partialRevokes {
		return strings.Contains(spelling, `\`), nil
	}
	_, err := s.Database(ctx, spelling)
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// Scopes lists the grants that a template could manage. Those on a pattern of databases are not.
func (s *Session) Scopes(ctx context.Context) ([]Scope, error) {
	rows, err := s.query(ctx, "list the grants", "SELECT User, Host, Db, '*' Table_name FROM mysql.db"+
		" UNION SELECT User, Host, Db, Table_name FROM mysql.tables_priv WHERE Table_priv <> '' OR Column_priv <> ''"+
		" UNION SELECT User, Host, '*', '*' FROM mysql.user WHERE 'Y' IN ("+serverColumns()+") ORDER BY 1, 2, 3, 4")
	var scopes []Scope
	seen := map[Scope]bool{}
	for _, row := range rows {
		scope := Scope{Account{row["User"], row["Host"]}, row["Db"], row["Table_name"]}
		if scope.isDatabase() && !s.partialRevokes {
			scope.Database = unescapePattern(row["Db"])
			if s.stored(scope) != row["Db"] && strings.ContainsAny(row["Db"], `%\`) {
				continue
			}
		}
		if s.manageable(scope.Account) && !seen[scope] {
			scopes, seen[scope] = append(scopes, scope), true
		}
	}
	return scopes, err
}
