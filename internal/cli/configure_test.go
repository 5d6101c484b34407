package cli

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// typeRegistry stands in for SetTypeConfiguration, which moto lacks.
type typeRegistry struct {
	// configurations has a key for each registered type.
	configurations map[string]string
	region         string
	refuse         string
}

func (r *typeRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, configuration := request.FormValue("TypeName"), request.FormValue("Configuration")
	r.region = strings.Split(request.Header.Get("Authorization"), "/")[2]
	const refusal = "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>"
	switch _, registered := r.configurations[name]; {
	case !registered:
		http.Error(w, fmt.Sprintf(refusal, "TypeNotFoundException", "no such type"), http.StatusNotFound)
	case name == r.refuse:
		http.Error(w, fmt.Sprintf(refusal, "CFNRegistryException", html.EscapeString("cannot take "+configuration)), http.StatusBadRequest)
	default:
		r.configurations[name] = configuration
	}
}

func (r *typeRegistry) configure(t *testing.T, config string, args ...string) outcome {
	t.Helper()
	server := httptest.NewServer(r)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "outboard.yml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	env := engine.Env{AWS: func(context.Context) (aws.Config, error) { return testenv.AWSConfig(server.URL), nil }}
	return runOn(t.Context(), System{Env: env}, append([]string{"configure", "--config", path}, args...)...)
}

const (
	snykType    = "Outboard::Snyk::CodeRepositoryTarget"
	snykSection = "Snyk: {Token: '{{resolve:secretsmanager:snyk}}', OrgId: 0b7c1a52-6d3e-4f80-9a41-5e2f8c7d1001}\n"
	literalKey  = "gremlin-key-written-out"
)

func TestConfigureGivesEachTypeItsOwnSection(t *testing.T) {
	registry := &typeRegistry{configurations: map[string]string{
		"MyOrg::Snyk::CodeRepositoryTarget": "", "MyOrg::MySQL::User": "", "MyOrg::Gremlin::Scenario": "as it was",
	}}
	got := registry.configure(t, snykSection+`
MySQL:
  Servers:
    - {Name: main, Host: db.example.com, Port: 3307, Username: admin, Password: '{{resolve:secretsmanager:db}}'}
`, "--org", "MyOrg", "--region", "eu-west-1", "--yes").
		expect(t, exitOK, "configured      MyOrg::MySQL::User", "not registered  MyOrg::MySQL::Grant")

	want := map[string]string{
		"MyOrg::Snyk::CodeRepositoryTarget": `{"Snyk":{"OrgId":"0b7c1a52-6d3e-4f80-9a41-5e2f8c7d1001","Token":"{{resolve:secretsmanager:snyk}}"}}`,
		"MyOrg::MySQL::User":                `{"MySQL":{"Servers":[{"Host":"db.example.com","Name":"main","Password":"{{resolve:secretsmanager:db}}","Port":3307,"Username":"admin"}]}}`,
		"MyOrg::Gremlin::Scenario":          "as it was",
	}
	if diff := cmp.Diff(want, registry.configurations); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if registry.region != "eu-west-1" || got.err != "" {
		t.Errorf("signed for %s, with the warnings %q", registry.region, got.err)
	}
}

func TestConfigureSetsNothingUnlessAllIsWell(t *testing.T) {
	for _, c := range []struct {
		config string
		args   []string
		code   int
		want   string
	}{
		{snykSection + "Gremlim: {}", []string{"--yes"}, exitError, "did you mean Gremlin?"},
		{snykSection + "Gremlin: {ApiKy: x}", []string{"--yes"}, exitError, "Gremlin.ApiKy"},
		{snykSection + "Gremlin: {ApiKey: '{{resolve:secretmanager:x}}'}", []string{"--yes"}, exitError, "Gremlin.ApiKey"},
		// These are rules of the type, not of its schema.
		{"Snyk: {Region: SNYK-EU-01}", []string{"--yes"}, exitError, "Token"},
		{"Snyk: {Token: '{{resolve:ssm:snyk}}', BaseUrl: 'http://snyk.example.com'}", []string{"--yes"}, exitError, "BaseUrl"},
		{"Snyk: {RelayFunctionArn: my-function}", []string{"--yes"}, exitError, "Snyk.RelayFunctionArn"},
		{"{}", []string{"--yes"}, exitError, "is empty"},
		{snykSection, nil, exitError, "pass --yes"},
		{snykSection, []string{"--yes", "--org", "Other"}, exitError, "no type of Snyk is registered in us-east-1"},
		{snykSection, []string{"--dry-run"}, exitOK, "checked         " + snykType},
		{"Snyk: {RelayFunctionArn: 'arn:aws:lambda:us-east-1:123456789012:function:relay'}", []string{"--dry-run"}, exitOK, "checked"},
		{"Snyk: {Token: '{{resolve:ssm:snyk}}', BaseUrl: '{{resolve:ssm:url}}'}", []string{"--dry-run"}, exitOK, "checked"},
	} {
		registry := &typeRegistry{configurations: map[string]string{snykType: "as it was"}}
		registry.configure(t, c.config, c.args...).expect(t, c.code, c.want)
		if got := registry.configurations[snykType]; got != "as it was" {
			t.Errorf("%s %v: the configuration became %s", c.config, c.args, got)
		}
	}
}

func TestConfigureReportsAFailureWithoutTheSecret(t *testing.T) {
	const gremlin = "Outboard::Gremlin::Scenario"
	registry := &typeRegistry{configurations: map[string]string{snykType: "", gremlin: ""}, refuse: gremlin}
	got := registry.configure(t, snykSection+"Gremlin: {ApiKey: "+literalKey+", TeamId: 0b7c1a52-6d3e-4f80-9a41-5e2f8c7d3001}", "--yes", "--output", "json").
		expect(t, exitError, "Warning: Gremlin.ApiKey")

	const want = `{
  "version": 1,
  "region": "us-east-1",
  "warnings": [
    "Gremlin.ApiKey: whoever may describe the type can read this secret; write {{resolve:secretsmanager:NAME}} in its place"
  ],
  "types": [
    {
      "name": "Outboard::Gremlin::Scenario",
      "status": "failed",
      "error": "cloudformation:SetTypeConfiguration: CFNRegistryException: cannot take {\"Gremlin\":{\"ApiKey\":\"****\",\"TeamId\":\"0b7c1a52-6d3e-4f80-9a41-5e2f8c7d3001\"}}"
    },
    {
      "name": "Outboard::Snyk::CodeRepositoryTarget",
      "status": "configured"
    }
  ]
}
`
	if diff := cmp.Diff(want, got.out); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if strings.Contains(got.err, literalKey) {
		t.Errorf("the secret is shown: %s", got.err)
	}
}
