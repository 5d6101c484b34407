package dbtest

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"testing"
)

var shared struct {
	sync.Mutex
	servers map[Spec]*Server
}

// Shared returns this process's server for spec, starting it on first use, which must be outside
// any testing/synctest bubble.
func Shared(t testing.TB, spec Spec) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.servers[spec] == nil {
		server, err := Start(spec)
		if err != nil {
			t.Fatal(err)
		}
		if shared.servers == nil {
			shared.servers = map[Spec]*Server{}
		}
		shared.servers[spec] = server
	}
	return shared.servers[spec]
}

// Each runs test on every shared server of the given kinds, as a subtest named after its spec.
func Each(t *testing.T, kinds []Kind, test func(t *testing.T, server *Server)) {
	t.Helper()
	specs, err := Specs(kinds...)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		t.Run(string(spec), func(t *testing.T) { test(t, Shared(t, spec)) })
	}
}

// Exec runs statements as the superuser, on a connection of their own.
func (s *Server) Exec(t testing.TB, database string, statements ...string) {
	t.Helper()
	db := s.loginSuperuser(t, database)
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Query runs a query as the superuser, on a connection of its own. It returns a line for each row,
// with tabs between the columns.
func (s *Server) Query(t testing.TB, database, query string, args ...any) []string {
	t.Helper()
	db := s.loginSuperuser(t, database)
	defer db.Close()
	lines, err := queryLines(db, query, args)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return lines
}

func (s *Server) loginSuperuser(t testing.TB, database string) *sql.DB {
	t.Helper()
	db, err := s.Login(s.Superuser, database)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func queryLines(db *sql.DB, query string, args []any) ([]string, error) {
	rows, err := db.QueryContext(context.Background(), query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = cell.String
		}
		lines = append(lines, strings.Join(texts, "\t"))
	}
	return lines, rows.Err()
}
