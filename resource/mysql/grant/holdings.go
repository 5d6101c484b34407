package grant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// holdings is what the grant tables have for a scope. Its columns are spelt as they were first typed.
type holdings struct {
	exact []privilege
	// stray is held under the database's other spelling: a pattern that someone forgot to escape, or
	// an escaped one that partial_revokes has since made useless.
	stray         []privilege
	straySpelling string
	// patterns holds what other patterns that match the database give, by pattern.
	patterns map[string][]privilege
	// dynamic is for the whole server of MySQL's alone.
	dynamic dynamicHoldings
}

// effective is what the user can do. An escaped pattern hides an unescaped one.
func effective(conn *mysql.Conn, h holdings) []privilege {
	if len(h.exact) == 0 && !conn.PartialRevokes {
		return h.stray
	}
	return h.exact
}

// heldIn reads what a grant allows, or fails with fault.NotFound.
func heldIn(ctx context.Context, conn *mysql.Conn, scope grantScope) ([]privilege, error) {
	h, err := existing(ctx, conn, scope)
	if err != nil {
		return nil, err
	}
	held := h.dynamic.shownWith(effective(conn, h))
	if !slices.ContainsFunc(held, func(p privilege) bool { return p.Column != "" }) {
		return held, nil
	}
	columns, err := columnsOf(ctx, conn, scope)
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

func columnsOf(ctx context.Context, conn *mysql.Conn, scope grantScope) ([]string, error) {
	rows, err := conn.Query(ctx, "read the columns of "+scope.on(scope.Database), fmt.Sprintf(
		"SELECT column_name name FROM information_schema.columns WHERE table_schema = %s AND table_name = %s",
		mysql.Literal(scope.Database), mysql.Literal(scope.Table)))
	return mysql.Column(rows, "name"), err
}

func existing(ctx context.Context, conn *mysql.Conn, scope grantScope) (holdings, error) {
	h, err := readHoldings(ctx, conn, scope)
	if err == nil && len(h.exact)+len(h.stray)+len(h.dynamic.managed()) == 0 {
		err = fault.New(fault.NotFound, "%s has no %s", conn.Server, scope)
	}
	return h, err
}

func readHoldings(ctx context.Context, conn *mysql.Conn, scope grantScope) (h holdings, err error) {
	purpose, where := "read the "+scope.String(), " WHERE "+scope.Condition()
	var rows []mysql.Row
	switch {
	case scope.isDatabase():
		return databaseHoldings(ctx, conn, purpose, scope)
	case scope.Database == mysql.Every:
		columns := serverColumns()
		if !conn.MariaDB {
			columns += ", " + dynamicColumns
		}
		rows, err = conn.Query(ctx, purpose, "SELECT "+columns+" FROM mysql.user u"+where)
		for _, row := range rows {
			h.exact = flagged(row, serverLevel())
			h.dynamic, err = dynamicIn(row)
		}
	case scope.Routine != "":
		rows, err = conn.Query(ctx, purpose, fmt.Sprintf("SELECT CONCAT(Proc_priv) held FROM mysql.procs_priv%s AND Db = %s AND Routine_name = %s AND Routine_type = %s",
			where, mysql.Literal(scope.Database), mysql.Literal(scope.Routine), mysql.Literal(scope.RoutineType)))
		for _, row := range rows {
			h.exact = append(h.exact, listed(row["held"], "")...)
		}
	default:
		where += " AND Db = " + mysql.Literal(scope.Database) + " AND Table_name = " + mysql.Literal(scope.Table)
		rows, err = conn.Query(ctx, purpose, "SELECT '' name, CONCAT(Table_priv) held FROM mysql.tables_priv"+where+
			" UNION ALL SELECT Column_name, CONCAT(Column_priv) FROM mysql.columns_priv"+where)
		for _, row := range rows {
			h.exact = append(h.exact, listed(row["held"], row["name"])...)
		}
	}
	return h, err
}

func serverColumns() string {
	names := namesAt(serverLevel())
	for i, name := range names {
		names[i] = columnOf(name)
	}
	return strings.Join(names, ", ")
}

func databaseHoldings(ctx context.Context, conn *mysql.Conn, purpose string, scope grantScope) (h holdings, err error) {
	rows, err := conn.Query(ctx, purpose, fmt.Sprintf("SELECT * FROM mysql.db WHERE %s AND (Db IN (%s, %s) OR %[2]s LIKE Db ESCAPE '\\')",
		scope.Condition(), mysql.Literal(scope.Database), mysql.Literal(escapePattern(scope.Database))))
	if err != nil {
		return h, err
	}
	h.patterns = map[string][]privilege{}
	for _, row := range rows {
		if row["Db"] == stored(conn, scope) {
			h.exact = flagged(row, databaseLevel())
		} else if row["Db"] != scope.Database && row["Db"] != escapePattern(scope.Database) {
			h.patterns[row["Db"]] = flagged(row, databaseLevel())
		} else if another, err := namesAnother(ctx, conn, row["Db"]); err != nil {
			return h, err
		} else if !another {
			h.stray, h.straySpelling = flagged(row, databaseLevel()), row["Db"]
		}
	}
	return h, nil
}

// namesAnother reports whether a database's other spelling is the exact one of a different database,
// as `a\_b` is both a name and the pattern of `a_b`.
func namesAnother(ctx context.Context, conn *mysql.Conn, spelling string) (bool, error) {
	if !conn.PartialRevokes {
		return strings.Contains(spelling, `\`), nil
	}
	err := conn.FindDatabase(ctx, spelling)
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil, err
}
