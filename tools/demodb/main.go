// Command demodb deploys a database, a user and a grant to a throwaway server with the real outboard
// binary, and logs in as the new user. It fails if any step does not give what it should.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/dbtest"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// reference is the example's password, which the demo answers in place of Secrets Manager.
const reference = "{{resolve:secretsmanager:reports/reader:SecretString:password}}"

func main() {
	if len(os.Args) != 3 || dbtest.Spec(os.Args[2]).Kind() == dbtest.PostgreSQL {
		fmt.Fprintln(os.Stderr, "usage: demodb PATH-OF-OUTBOARD SERVER, with a server such as", dbtest.DefaultMySQL, "or", dbtest.DefaultMariaDB)
		os.Exit(1)
	}
	if err := run(os.Args[1], dbtest.Spec(os.Args[2])); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

type demo struct {
	binary, dir string
	server      *dbtest.Server
	reader      dbtest.Account
}

func run(binary string, spec dbtest.Spec) (err error) {
	d := demo{reader: dbtest.Account{Name: "reports_reader", Password: rand.Text()}}
	if d.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "outboard-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.dir)
	fmt.Printf("== A real %s on loopback (installed under .tools/ if need be), and a template\n", spec)
	if d.server, err = dbtest.Start(spec); err != nil {
		return err
	}
	defer d.server.Stop()
	template, err := examples.Read("mysql-grant")
	if err != nil {
		return err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(d.dir, "reports.yml"), template, 0o600),
		os.WriteFile(filepath.Join(d.dir, "config.json"), []byte(schema.Text(d.server.Config())), 0o600),
	); err != nil {
		return err
	}
	fmt.Printf("$ cat reports.yml\n%s", template)

	admin, reader := d.server.Admin, d.reader
	for _, step := range []struct {
		title string
		do    func() error
	}{
		{"Deploy it", d.outboard("deploy", 0)},
		{"The application makes a table", d.sql(admin, "CREATE TABLE reports.sales AS SELECT 42 AS total", "")},
		{"The new user logs in and reads it", d.sql(reader, "SELECT CONCAT(CURRENT_USER(), ' sees ', total) FROM reports.sales", "")},
		{"It may not write", d.sql(reader, "DELETE FROM reports.sales", "denied")},
		{"Someone lets it, straight on the server", d.sql(admin, "GRANT DELETE ON reports.* TO reports_reader", "")},
		{"That is drift, and the exit code is 2", d.outboard("drift", 2)},
		{"Deploying again repairs it", d.outboard("deploy", 0)},
		{"The user may not write again", d.sql(reader, "DELETE FROM reports.sales", "denied")},
		{"A database that holds tables is not deleted", d.outboard("delete --yes", 1)},
		{"The application drops its table", d.sql(admin, "DROP TABLE reports.sales", "")},
		{"Now it is", d.outboard("delete --yes", 0)},
		{"The user is gone", d.sql(admin, "SHOW GRANTS FOR reports_reader", "no such grant")},
	} {
		fmt.Printf("\n== %s\n", step.title)
		if err := step.do(); err != nil {
			return err
		}
	}
	fmt.Println("\nEvery step gave what it should.")
	return nil
}

// outboard returns a step that runs a command on the template and checks its exit code.
func (d demo) outboard(verb string, code int) func() error {
	return func() error {
		line := verb + " reports.yml --config config.json"
		fmt.Println("$ outboard", line, "--resolve ...")
		command := exec.CommandContext(context.Background(), d.binary, append(strings.Fields(line), "--resolve", reference+"="+d.reader.Password)...)
		command.Dir, command.Stdout, command.Stderr = d.dir, os.Stdout, os.Stdout
		command.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
		if err := command.Run(); command.ProcessState == nil {
			return err
		}
		if got := command.ProcessState.ExitCode(); got != code {
			return fmt.Errorf("%s exited with %d, not %d", verb, got, code)
		}
		return nil
	}
}

// sql returns a step that logs in and runs a statement, which must fail exactly if refusal is set.
func (d demo) sql(account dbtest.Account, statement, refusal string) func() error {
	return func() error {
		fmt.Printf("%s> %s\n", account.Name, statement)
		answer, err := d.ask(account, statement)
		switch {
		case err == nil && refusal != "":
			return fmt.Errorf("the server let %s run %s", account.Name, statement)
		case err != nil && (refusal == "" || !strings.Contains(err.Error(), refusal)):
			return err
		case err != nil:
			answer = err.Error()
		}
		fmt.Println(answer)
		return nil
	}
}

func (d demo) ask(account dbtest.Account, statement string) (answer string, err error) {
	db, err := d.server.LoginTLS(account, "")
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err = db.QueryRowContext(context.Background(), statement).Scan(&answer); errors.Is(err, sql.ErrNoRows) {
		return "OK", nil
	}
	return answer, err
}
