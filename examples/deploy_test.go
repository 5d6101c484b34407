package examples_test

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource"
)

const password = "only for a rehearsal"

// rehearsal is how one example runs on this machine.
type rehearsal struct {
	file string
	// secret is the one whose password the example refers to.
	secret string
	flags  []string
	// deployed, if set, tries out what was made.
	deployed func(t *testing.T, server *dbtest.Server)
}

var (
	withoutDatabase = []rehearsal{{file: "snyk.yml"}, {file: "gremlin.yml"}, {file: "pagerduty.yml"}, {file: "opsgenie.yml"}, {file: "custom-resource.yml"}}
	onMySQL         = []rehearsal{
		{file: "mysql-database.yml"},
		{file: "mysql-user.yml", secret: "shop/app", deployed: canRun("shop_app", "", "SELECT 1")},
		{file: "mysql-grant.yml", secret: "reports/reader", deployed: canRun("reports_reader", "reports", "SHOW TABLES")},
		{file: "mysql-role.yml", secret: "stock/auditor", deployed: canRun("auditor", "stock", "SHOW TABLES")},
		{
			file: "new-service.yml", secret: "local", flags: []string{"--parameter", "Name=orders", "--value", "Password=local"},
			deployed: canRun("orders_app", "orders", "CREATE TABLE t (n INT)", "DROP TABLE t"),
		},
	}
	onPostgreSQL = []rehearsal{
		{file: "postgresql-database.yml"},
		{file: "postgresql-role.yml", secret: "dashboard/db", deployed: canRun("dashboard", "", "SET ROLE analysts")},
		{file: "postgresql-grant.yml", secret: "reports/reader", deployed: canRun("reports_reader", "reports", "SELECT 1")},
	}
)

func canRun(user, database string, statements ...string) func(*testing.T, *dbtest.Server) {
	return func(t *testing.T, server *dbtest.Server) {
		db, err := server.LoginTLS(dbtest.Account{Name: user, Password: password}, database)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		for _, statement := range statements {
			if _, err := db.ExecContext(t.Context(), statement); err != nil {
				t.Errorf("%s: %v", statement, err)
			}
		}
	}
}

func TestEveryTemplateIsRehearsed(t *testing.T) {
	rehearsals := slices.Concat(withoutDatabase, onMySQL, onPostgreSQL, []rehearsal{{file: product}})
	for _, file := range templates(t) {
		if !slices.ContainsFunc(rehearsals, func(r rehearsal) bool { return r.file == file }) &&
			!strings.Contains(outboard(t, "check", file), "checked 0 Outboard resources") {
			t.Errorf("%s has Outboard resources and no rehearsal", file)
		}
	}
}

func TestRehearsalsInTheSandbox(t *testing.T) {
	t.Parallel()
	rehearse(t, nil, withoutDatabase)
}

func TestRehearsalsOnMySQL(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, []dbtest.Kind{dbtest.MySQL, dbtest.MariaDB}, func(t *testing.T, server *dbtest.Server) {
		rehearse(t, server, onMySQL, "SHOW DATABASES", "SELECT user FROM mysql.user ORDER BY 1", "SELECT user, db FROM mysql.db ORDER BY 1, 2")
	})
}

func TestRehearsalsOnPostgreSQL(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		rehearse(t, server, onPostgreSQL, "SELECT datname FROM pg_database ORDER BY 1", "SELECT rolname FROM pg_roles ORDER BY 1")
	})
}

// rehearse takes the examples through their lives side by side, and expects the sandbox and the
// answers to the queries to be as they were before.
func rehearse(t *testing.T, server *dbtest.Server, rehearsals []rehearsal, queries ...string) {
	box := sandbox.New(resource.Catalog)
	listener := httptest.NewServer(box)
	defer listener.Close()
	config := box.Config(listener.URL)
	if server != nil {
		maps.Copy(config, server.Config())
	}
	configFile := writeConfig(t, config)
	inventory := func() []string {
		lines := box.Inventory()
		for _, query := range queries {
			lines = append(lines, server.Query(t, "", query)...)
		}
		return lines
	}

	before := inventory()
	var running sync.WaitGroup
	for _, r := range rehearsals {
		running.Go(func() { t.Run(r.file, func(t *testing.T) { r.live(t, server, configFile) }) })
	}
	running.Wait()
	if after := inventory(); !slices.Equal(before, after) {
		t.Errorf("before:\n%s\nafter:\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
}

func (r rehearsal) live(t *testing.T, server *dbtest.Server, configFile string) {
	common := []string{r.file, "--config", configFile, "--state", filepath.Join(t.TempDir(), "state.json")}
	if r.secret != "" {
		common = append(common, "--resolve", "{{resolve:secretsmanager:"+r.secret+":SecretString:password}}="+password)
	}
	outboard(t, slices.Concat([]string{"deploy"}, common, r.flags)...)
	if r.deployed != nil {
		r.deployed(t, server)
	}
	outboard(t, slices.Concat([]string{"drift"}, common)...)
	outboard(t, slices.Concat([]string{"plan"}, common, r.flags)...)
	outboard(t, slices.Concat([]string{"delete", "--yes"}, common)...)
}

func writeConfig(t *testing.T, config map[string]any) string {
	text, err := json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	configFile := filepath.Join(t.TempDir(), "outboard.json")
	if err := os.WriteFile(configFile, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return configFile
}
