package install_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
)

type object = map[string]any

// outboard runs a command line against the account, and expects its exit code and some texts.
func (a *account) outboard(t *testing.T, code int, args []string, texts ...string) string {
	t.Helper()
	var out, errs strings.Builder
	got := cli.Run(t.Context(), cli.System{
		In: strings.NewReader(""), Out: &out, Err: &errs, Getenv: func(string) string { return "" }, Catalog: resource.Catalog,
		Env: engine.Env{AWS: func(context.Context) (aws.Config, error) { return a.config, nil }},
	}, args)
	if all := out.String() + errs.String(); got != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		t.Fatalf("%q exited %d, want %d and %q:\n%s", args, got, code, texts, all)
	}
	return out.String()
}

// deploy sends a template as the AWS CLI would, and returns why it failed, or "".
func (a *account) deploy(t *testing.T, name string, template []byte, values map[string]string) string {
	t.Helper()
	client := cloudformation.NewFromConfig(a.config)
	input := &cloudformation.CreateStackInput{StackName: &name, TemplateBody: new(string(template)), Capabilities: []types.Capability{types.CapabilityCapabilityIam}}
	for key, value := range values {
		input.Parameters = append(input.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	if _, err := client.CreateStack(t.Context(), input); err != nil {
		return err.Error()
	}
	quickly := func(o *cloudformation.StackCreateCompleteWaiterOptions) {
		o.MinDelay, o.MaxDelay = 100*time.Millisecond, time.Second
	}
	if cloudformation.NewStackCreateCompleteWaiter(client, quickly).Wait(t.Context(), &cloudformation.DescribeStacksInput{StackName: &name}, 5*time.Minute) == nil {
		return ""
	}
	events, err := client.DescribeStackEvents(t.Context(), &cloudformation.DescribeStackEventsInput{StackName: &name})
	return fmt.Sprint(jsonvalue.Text(events), err)
}

func (a *account) expectTypes(t *testing.T, org string, services ...string) {
	t.Helper()
	var want []string
	for _, kind := range resource.Catalog {
		if slices.Contains(services, kind.Service()) {
			want = append(want, org+"::"+kind.Service()+"::"+kind.Resource())
		}
	}
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(a.packages())), func(name string) bool { return !strings.HasPrefix(name, org+"::") })
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("registered %q, want %q", got, want)
	}
}

func TestInstall(t *testing.T) {
	a, dir, server := newAccount(t), t.TempDir(), dbtest.Shared(t, dbtest.DefaultPostgreSQL)
	if err := os.Symlink(filepath.Dir(testenv.Bootstrap(t)), filepath.Join(dir, "bin")); err != nil {
		t.Fatal(err)
	}
	function, err := project.Checkout(dir).PackageFunction()
	if err != nil {
		t.Fatal(err)
	}
	template, err := os.ReadFile(testenv.Checkout(t).Path("deploy", "registry.yml"))
	if err != nil {
		t.Fatal(err)
	}
	box := sandbox.New(resource.Catalog)
	vendors := httptest.NewServer(box)
	defer vendors.Close()

	secrets := secretsmanager.NewFromConfig(a.config)
	if _, err := secrets.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("db/main"), SecretString: &server.Admin.Password}); err != nil {
		t.Fatal(err)
	}
	entry, snyk := server.Entry("main"), box.Config(vendors.URL)["Snyk"].(object)
	entry["Password"] = "{{resolve:secretsmanager:db/main}}"
	install := func(config object, flags ...string) []string {
		if err := (project.Files{"outboard.json": append([]byte("// ours\n"), jsonvalue.Raw(config)...)}).Write(dir); err != nil {
			t.Fatal(err)
		}
		return append([]string{"install", "--yes", "--config", filepath.Join(dir, "outboard.json"), "--function", filepath.Join(dir, function)}, flags...)
	}
	config := object{"Snyk": snyk, "PostgreSQL": object{"Servers": []any{entry}}}

	var report struct{ Parameters, Outputs map[string]string }
	t.Run("one command gives a working account", func(t *testing.T) {
		out := a.outboard(t, 0, install(config, "-p", "SubnetIds=subnet-0a1b", "-p", "SecurityGroupIds=sg-4e5f", "-o", "json"))
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			t.Fatal(err)
		}
		a.expectTypes(t, "Outboard", "PostgreSQL", "Snyk")
		for name, url := range a.packages() {
			bucket, key, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
			if _, err := s3.NewFromConfig(a.config).HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket, Key: &key}); err != nil {
				t.Errorf("the package of %s is not at %s: %v", name, url, err)
			}
		}
		if got, want := a.configurationOf("Outboard::PostgreSQL::Role"), `{"PostgreSQL":{"RelayFunctionArn":"`+report.Outputs["RelayFunctionArn"]+`"}}`; got != want {
			t.Errorf("the role type has %s, want %s", got, want)
		}
		if got := a.configurationOf("Outboard::Snyk::CodeRepositoryTarget"); strings.Contains(got, snyk["Token"].(string)) || !strings.Contains(got, report.Outputs["CredentialsArn"]) {
			t.Errorf("the Snyk type has %s", got)
		}
		if got, want := report.Parameters["RelaySecretArns"], "arn:aws:secretsmanager:us-east-1:"+testenv.Account+":secret:db/main-??????"; got != want {
			t.Errorf("the relay may read %s, want %s", got, want)
		}
		a.outboard(t, 0, []string{"doctor", "--registry"}, "ok       PostgreSQL main, through the relay: version 18", "ok       Snyk: the organisation has")
	})

	t.Run("a second run changes nothing, and a third follows the file", func(t *testing.T) {
		a.outboard(t, 0, install(config), "Installed")
		snyk["Token"], entry["Password"] = "another-token", "another-password"
		a.outboard(t, 0, install(config), "RelayFunctionArn="+report.Outputs["RelayFunctionArn"])
		a.outboard(t, 1, []string{"doctor", "--registry"}, "PostgreSQL main, through the relay (credential)", "Snyk (credential)")

		a.outboard(t, 0, install(object{"Gremlin": box.Config(vendors.URL)["Gremlin"]}))
		a.expectTypes(t, "Outboard", "Gremlin", "PostgreSQL", "Snyk")
		a.outboard(t, 1, slices.Delete(install(config, "--services", "snyk"), 1, 2), "deregister Outboard's types of Gremlin, PostgreSQL")
	})

	t.Run("the first release's parameters register its four services, and configure none", func(t *testing.T) {
		if why := a.deploy(t, "plain", template, map[string]string{"Packages": "s3://bucket/v1/plain", "Org": "Plain"}); why != "" {
			t.Fatal(why)
		}
		a.expectTypes(t, "Plain", "Gremlin", "MySQL", "PostgreSQL", "Snyk")
		a.outboard(t, 0, []string{"doctor", "--registry", "--org", "Plain"}, "skipped  MySQL: ", "has no configuration")
	})

	t.Run("what is not ours is left alone", func(t *testing.T) {
		if why := a.deploy(t, "theirs", []byte(`{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`), nil); why != "" {
			t.Fatal(why)
		}
		a.outboard(t, 1, install(config, "--stack", "theirs"), "comes from another template")
		if _, err := secrets.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("taken/configuration"), SecretString: new("theirs")}); err != nil {
			t.Fatal(err)
		}
		a.outboard(t, 1, install(config, "--stack", "taken"), "this command did not make it")
	})

	t.Run("mistakes are refused before anything starts", func(t *testing.T) {
		for want, flags := range map[string][]string{
			"is not a service":                    {"--services", "Snyck"},
			`has no parameter "Subnets"`:          {"-p", "Subnets=subnet-1"},
			"both SubnetIds and SecurityGroupIds": {"-p", "SubnetIds=subnet-1"},
			"SecurityGroupIds":                    {"-p", "SubnetIds=subnet-1", "-p", "SecurityGroupIds=default"},
			"reserves the prefix":                 {"--org", "AWS"},
		} {
			a.outboard(t, 1, install(config, append(flags, "--stack", "mistaken")...), want)
		}
		if _, err := secrets.DescribeSecret(t.Context(), &secretsmanager.DescribeSecretInput{SecretId: new("mistaken/configuration")}); err == nil {
			t.Error("a refused installation stored its configuration")
		}
	})

	t.Run("the command and the template both keep to the quota", func(t *testing.T) {
		a.addOtherTypes(project.TypeQuota - len(a.packages()) - 1)
		a.outboard(t, 1, install(config, "--stack", "full", "--org", "Full"), "over its quota of 50")

		// As StackSets would deploy it.
		report.Parameters = nil
		if err := json.Unmarshal([]byte(a.outboard(t, 0, install(config, "--org", "Full", "--upload-only", "-o", "json"))), &report); err != nil {
			t.Fatal(err)
		}
		if why := a.deploy(t, "full", template, report.Parameters); !strings.Contains(why, "over its quota of 50") || strings.Contains(why, "PostgreSQLRole") {
			t.Errorf("the stack's events are %s", why)
		}
	})

	t.Run("a choice of services that no account could hold breaks a rule", func(t *testing.T) {
		var names []project.Name
		for service, count := range map[string]int{"Big": 45, "Middle": 5, "Small": 3} {
			for i := range count {
				names = append(names, project.Name{Org: "Many", Service: service, Resource: fmt.Sprint("Type", i)})
			}
		}
		many, err := project.Registry(names)
		if err != nil || len(many) > 51200 {
			t.Fatalf("the template for %d types has %d bytes (%v), and must fit in a request", len(names), len(many), err)
		}
		parameters := map[string]string{"Packages": "s3://bucket/v1/many", "Org": "Many", "Services": "Small,Big,Middle"}
		if why := a.deploy(t, "many", many, parameters); !strings.Contains(why, "have over 50 types") {
			t.Errorf("got %q", why)
		}
		if parameters["Services"] = "Small,Middle"; a.deploy(t, "fewer", many, parameters) != "" {
			t.Error("a choice within the quota was refused")
		}
	})
}
