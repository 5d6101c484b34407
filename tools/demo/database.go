package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// showDatabase deploys a database, a user and a grant to a real server, and logs in as that user.
func showDatabase(ctx context.Context, d demo, spec dbtest.Spec) error {
	if spec.Kind() == dbtest.PostgreSQL {
		return fmt.Errorf("its template is for a server such as %s or %s", dbtest.DefaultMySQL, dbtest.DefaultMariaDB)
	}
	d.heading(fmt.Sprintf("A template, and a real %s on loopback (installed under .tools/ if need be)", spec))
	if err := d.showExample("mysql-grant"); err != nil {
		return err
	}
	server, err := dbtest.Start(spec)
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := os.WriteFile(filepath.Join(d.dir, "config.json"), []byte(jsonvalue.Text(server.Config())), 0o600); err != nil {
		return err
	}
	admin, reader := client{server, server.Admin}, client{server, dbtest.Account{Name: "reports_reader", Password: "only-for-the-demo"}}
	d.arguments = "mysql-grant.yml --config config.json --resolve {{resolve:secretsmanager:reports/reader:SecretString:password}}=" + reader.Password

	return d.perform(ctx, "", []step{
		{"Deploy it", d.expect("deploy", 0, "CREATE_COMPLETE")},
		{"The application makes a table", admin.expect("CREATE TABLE reports.sales AS SELECT 42 AS total", "OK")},
		{"The new user logs in and reads it", reader.expect("SELECT CONCAT(CURRENT_USER(), ' sees ', total) FROM reports.sales", "sees 42")},
		{"It may not write", reader.expect("DELETE FROM reports.sales", "command denied")},
		{"Someone lets it, straight on the server", admin.expect("GRANT DELETE ON reports.* TO reports_reader", "OK")},
		{"That is drift, and the exit code is 2", d.expect("drift", 2, "MODIFIED", `"DELETE"`)},
		{"Deploying again repairs it", d.expect("deploy", 0, "UPDATE_COMPLETE")},
		{"The user still may not write", reader.expect("DELETE FROM reports.sales", "command denied")},
		{"A database that holds tables is not deleted", d.expect("delete --yes", 1, "ForceDelete")},
		{"The application drops its table", admin.expect("DROP TABLE reports.sales", "OK")},
		{"Now the database goes too", d.expect("delete --yes", 0, "DELETE_COMPLETE")},
		{"The user is gone", admin.expect("SHOW GRANTS FOR reports_reader", "no such grant")},
	})
}

// client talks to the server as a person with a password would, behind Outboard's back.
type client struct {
	server *dbtest.Server
	dbtest.Account
}

// expect returns a step that logs in, runs a statement, and checks its one value, its error or "OK".
func (c client) expect(statement, text string) func(context.Context) error {
	return func(ctx context.Context) error {
		fmt.Printf("%s> %s\n", c.Name, statement)
		db, err := c.server.LoginTLS(c.Account, "")
		if err != nil {
			return err
		}
		defer db.Close()
		answer := "OK"
		if err := db.QueryRowContext(ctx, statement).Scan(&answer); err != nil && !errors.Is(err, sql.ErrNoRows) {
			answer = err.Error()
		}
		fmt.Println(answer)
		if !strings.Contains(answer, text) {
			return fmt.Errorf("the server did not answer %s", text)
		}
		return nil
	}
}
