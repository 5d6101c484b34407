package examples_test

import (
	"cmp"
	"encoding/pem"
	"io"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
)

// startSandbox returns one with its configuration.
func startSandbox(t *testing.T) (*sandbox.Sandbox, map[string]any) {
	box := sandbox.New(resource.Catalog)
	listener := httptest.NewServer(box)
	t.Cleanup(listener.Close)
	return box, box.Config(listener.URL)
}

func secretIn(t *testing.T, config map[string]any, name string) map[string]any {
	t.Helper()
	account, err := awsapi.StandIn(config["SecretsManager"].(map[string]any)["BaseUrl"].(string), nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := awsapi.SecretValue(t.Context(), account, name)
	if err != nil {
		t.Fatal(err)
	}
	secret, _ := jsonvalue.Object([]byte(text))
	return secret
}

func TestPagerDutysOwnClientSeesTheExampleAndCausesDrift(t *testing.T) {
	t.Parallel()
	box, config := startSandbox(t)
	state := filepath.Join(t.TempDir(), "state.json")
	common := []string{"pagerduty.yml", "--config", writeConfig(t, config), "--state", state}
	report := outboard(t, append([]string{"deploy", "--output", "json"}, common...)...)
	stored, err := os.ReadFile(state)
	if key, _ := secretIn(t, config, "alarms/checkout/pagerduty")["key"].(string); err != nil || len(key) != 32 || strings.Contains(report+string(stored), key) {
		t.Errorf("the key %q is missing, or shows in the report or the state (%v)", key, err)
	}

	secure := httptest.NewTLSServer(box) // That client takes nothing but https.
	defer secure.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	python := testenv.Checkout(t).Path(".tools", "vendors", "bin", "python")
	seen, err := exec.Command(python, "testdata/pagerduty_client.py", secure.URL+"/pagerduty", pagerdutysim.Token, string(authority)).CombinedOutput()
	if want := `["CloudWatch", "Checkout", "weeks", "responder"]`; err != nil || strings.TrimSpace(string(seen)) != want {
		t.Fatalf("the client, which `make tools` installs, saw %s (%v), want %s", seen, err, want)
	}

	var out strings.Builder
	system := cli.System{In: strings.NewReader(""), Out: &out, Err: io.Discard, Catalog: resource.Catalog, Getenv: func(string) string { return "" }}
	if code := cli.Run(t.Context(), system, append([]string{"drift"}, common...)); code != 2 || !strings.Contains(out.String(), "renamed") {
		t.Errorf("drift exits %d:\n%s", code, &out)
	}
}

func TestTheSandboxGeneratesAPasswordAndKeepsIt(t *testing.T) {
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		_, config := startSandbox(t)
		maps.Copy(config, server.Config())
		file := filepath.Join(t.TempDir(), "login.yml")
		if err := os.WriteFile(file, []byte(`Resources:
  Group: {Type: Outboard::PostgreSQL::Role, Properties: {Server: main, Name: generated_group}}
  Secret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: login
      GenerateSecretString: {SecretStringTemplate: !Sub '{"group": "${Group.RoleName}"}', GenerateStringKey: password, PasswordLength: 20, ExcludePunctuation: true}
  Login:
    Type: Outboard::PostgreSQL::Role
    Properties: {Server: main, Name: generated, Password: !Sub "{{resolve:secretsmanager:${Secret}:SecretString:password}}", PasswordVersion: !Ref Version}
Parameters: {Version: {Type: String}}
`), 0o600); err != nil {
			t.Fatal(err)
		}
		common := []string{file, "--config", writeConfig(t, config)}
		logsIn := func(password string, flags ...string) {
			t.Helper()
			outboard(t, append(append([]string{"deploy"}, common...), flags...)...)
			if password == "" {
				password = secretIn(t, config, "login")["password"].(string)
			}
			db, err := server.LoginTLS(dbtest.Account{Name: "generated", Password: password}, "")
			if err == nil {
				defer db.Close()
				err = db.PingContext(t.Context())
			}
			if err != nil {
				t.Errorf("with %q: %v", flags, err)
			}
		}
		logsIn("", "-p", "Version=1")
		secret := secretIn(t, config, "login")
		generated := secret["password"].(string)
		if secret["group"] != "generated_group" || !regexp.MustCompile(`^[A-Za-z0-9]{20}$`).MatchString(generated) {
			t.Errorf("the secret is %v", secret)
		}
		logsIn(generated, "-p", "Version=2")
		logsIn("given", "-p", "Version=3", "--value", "Secret=mine", "--resolve", "{{resolve:secretsmanager:mine:SecretString:password}}=given")
		outboard(t, append([]string{"delete", "--yes"}, common...)...)
	})
}

func TestAPlaceholderDoesNotComeBackOverTheKey(t *testing.T) {
	_, config := startSandbox(t)
	text, err := os.ReadFile("opsgenie.yml")
	file := filepath.Join(t.TempDir(), "opsgenie.yml")
	const name = "Name: alarms/checkout/opsgenie"
	if err = cmp.Or(err, os.WriteFile(file, []byte(strings.Replace(string(text), name, name+"\n      SecretString: pending", 1)), 0o600)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		outboard(t, "deploy", file, "--config", writeConfig(t, config))
		if secret := secretIn(t, config, "alarms/checkout/opsgenie"); secret["key"] == nil {
			t.Errorf("the secret is %v", secret)
		}
	}
}

func TestDoctorTakesTheSandboxsWholeConfiguration(t *testing.T) {
	_, config := startSandbox(t)
	if report := outboard(t, "doctor", "--config", writeConfig(t, config)); !strings.Contains(report, "PagerDuty") || !strings.Contains(report, "Opsgenie") {
		t.Errorf("the report is\n%s", report)
	}
}
