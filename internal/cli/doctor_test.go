package cli

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/gremlin/gremlinsim"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// diagnose returns each check as "service subject status cause".
func diagnose(t *testing.T, code int, config map[string]any, texts ...string) (lines []string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "outboard.json")
	if err := os.WriteFile(file, jsonvalue.Raw(config), 0o600); err != nil {
		t.Fatal(err)
	}
	var report doctorReport
	if err := json.Unmarshal([]byte(run(t, "doctor", "-c", file, "-o", "json").expect(t, code, texts...).out), &report); err != nil {
		t.Fatal(err)
	}
	for _, c := range report.Checks {
		lines = append(lines, strings.Join(strings.Fields(c.Service+" "+c.Subject+" "+c.Status+" "+c.Cause), " "))
	}
	return lines
}

func TestDoctorSortsWhatIsWrongWithEachServer(t *testing.T) {
	dbtest.Each(t, []dbtest.Kind{dbtest.MySQL, dbtest.MariaDB, dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		service, weak := "MySQL", []string{"CREATE USER weak IDENTIFIED BY 'weak-password'", "GRANT SELECT ON mysql.* TO weak"}
		if server.Spec.Kind() == dbtest.PostgreSQL {
			service, weak = "PostgreSQL", []string{"CREATE USER weak PASSWORD 'weak-password'"}
		}
		server.Exec(t, "", weak...)
		defer server.Exec(t, "", "DROP USER weak")
		var servers []any
		want := []string{service + " a ok"}
		for cause, edit := range map[string]map[string]any{
			"credential": {"Password": "wrong-password"}, "network": {"Port": testenv.FreePort(t)}, "tls": {"CaCertificate": ""},
			"rights": {"Username": "weak", "Password": "weak-password"}, "configuration": {"Host": "db://host"},
		} {
			entry := server.Entry(cause)
			maps.Copy(entry, edit)
			servers, want = append(servers, entry), append(want, service+" "+cause+" failed "+cause)
		}
		slices.Sort(want)
		got := diagnose(t, exitError, map[string]any{service: map[string]any{"Servers": append(servers, server.Entry("a"))}}, "use the master user", "CaCertificate")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestDoctorOnlyReadsVendors(t *testing.T) {
	snyk, gremlin := snyksim.New(snyksim.Options{}), gremlinsim.New(gremlinsim.Options{})
	snykServer, gremlinServer, untrusted := httptest.NewServer(snyk), httptest.NewServer(gremlin), httptest.NewTLSServer(gremlin)
	defer snykServer.Close()
	defer gremlinServer.Close()
	defer untrusted.Close()
	expect := func(code int, config map[string]any, want ...string) {
		t.Helper()
		if got := diagnose(t, code, config); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(exitOK, map[string]any{"Snyk": snyk.Config(snykServer.URL), "Gremlin": gremlin.Config(gremlinServer.URL), "MySQL": map[string]any{}},
		"Gremlin ok", "MySQL skipped", "Snyk ok")
	snyk.SetFreePlan(true)
	expect(exitError, map[string]any{"Snyk": snyk.Config(snykServer.URL), "Gremlin": gremlin.Config(untrusted.URL)}, "Gremlin failed tls", "Snyk failed plan")
	expect(exitError, map[string]any{"Snyk": map[string]any{"Tokn": "x"}}, "Snyk failed configuration")
	if calls := append(snyk.TakeCalls(), gremlin.TakeCalls()...); len(calls) == 0 || slices.ContainsFunc(calls, sim.Call.Writes) {
		t.Errorf("the vendors got %v", calls)
	}
}
