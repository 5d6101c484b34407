package project_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

func registryTemplate(t *testing.T) string {
	t.Helper()
	return string(read(t, os.DirFS(testenv.Checkout(t).Path()), "deploy/registry.yml"))
}

func TestTheRegistryTemplateHoldsEveryType(t *testing.T) {
	template := registryTemplate(t)
	for _, source := range allTypes(t) {
		name := source.Name
		for _, line := range []string{
			fmt.Sprintf("TypeName: !Sub ${Org}::%s::%s\n      SchemaHandlerPackage: !Sub ${Packages}%s.zip\n",
				name.Service, name.Resource, strings.TrimPrefix(name.Slug(), strings.ToLower(name.Org))),
			"TypeVersionArn: !Ref " + name.Service + name.Resource + "\n",
		} {
			if !strings.Contains(template, line) {
				t.Errorf("deploy/registry.yml lacks %q", line)
			}
		}

		var schema struct {
			Handlers map[string]struct{ Permissions []string }
		}
		if err := json.Unmarshal(read(t, os.DirFS(source.Dir), "schema.json"), &schema); err != nil {
			t.Fatal(err)
		}
		for action, handler := range schema.Handlers {
			for _, permission := range handler.Permissions {
				if !strings.Contains(template, "Action: "+permission+"\n") {
					t.Errorf("%s needs %s to %s, which deploy/registry.yml never grants", name, permission, action)
				}
			}
		}
	}
}

func TestTheLogRoleHasNoConditionAndKeysAreNamedAlikeInEveryPartition(t *testing.T) {
	template := registryTemplate(t)
	_, logRole, _ := strings.Cut(template, "\n  LogRole:\n")
	if logRole, _, _ = strings.Cut(logRole, "\n\n"); !strings.Contains(logRole, "sts:AssumeRole") || strings.Contains(logRole, "Condition:") {
		t.Errorf("the log role is\n%s", logRole)
	}
	services := regexp.MustCompile(`kms:ViaService: .*`).FindAllString(template, -1)
	if len(services) == 0 || slices.ContainsFunc(services, func(line string) bool { return !strings.Contains(line, "secretsmanager.*.amazonaws.com") }) {
		t.Errorf("got %q", services)
	}
}

// moto makes the roles and the log group, and passes over the resources that register types.
func testRegistryTemplateNarrowsTheRole(t *testing.T, moto *testenv.Moto) {
	const (
		secret = "arn:aws:secretsmanager:us-east-1:123456789012:secret:db/*"
		other  = "arn:aws:secretsmanager:us-east-1:123456789012:secret:rds!db-*"
		key    = "arn:aws:kms:us-east-1:123456789012:key/1"
		user   = "arn:aws:rds-db:us-east-1:123456789012:dbuser:db-1/admin"
		relay  = "arn:aws:lambda:us-east-1:123456789012:function:relay"
	)
	for stack, c := range map[string]struct {
		parameters map[string]string
		want       map[string][]string
	}{
		"plain":   {nil, map[string][]string{}},
		"relayed": {map[string]string{"RelayFunctionArns": relay}, map[string][]string{"lambda:InvokeFunction": {relay}}},
		"keys": {
			map[string]string{"KeySecretArns": secret},
			map[string][]string{"secretsmanager:GetSecretValue": {secret}, "secretsmanager:PutSecretValue": {secret}},
		},
		"direct": {
			map[string]string{"SecretArns": secret + "," + other, "KmsKeyArns": key, "DatabaseUserArns": user},
			map[string][]string{"secretsmanager:GetSecretValue": {secret, other}, "kms:Decrypt": {key}, "rds-db:connect": {user}},
		},
	} {
		form := url.Values{"Action": {"CreateStack"}, "StackName": {stack}, "TemplateBody": {registryTemplate(t)}}
		parameters := map[string]string{"Packages": "s3://bucket/v1/myorg", "Org": "MyOrg"}
		maps.Copy(parameters, c.parameters)
		for i, name := range slices.Sorted(maps.Keys(parameters)) {
			form.Set(fmt.Sprintf("Parameters.member.%d.ParameterKey", i+1), name)
			form.Set(fmt.Sprintf("Parameters.member.%d.ParameterValue", i+1), parameters[name])
		}
		moto.Query(t, "cloudformation", form)
		resource := moto.Query(t, "cloudformation", url.Values{"Action": {"DescribeStackResource"}, "StackName": {stack}, "LogicalResourceId": {"ExecutionRole"}})
		role := testenv.Element(resource, "PhysicalResourceId")

		if trust := moto.Query(t, "iam", url.Values{"Action": {"GetRole"}, "RoleName": {role}}); !strings.Contains(trust, testenv.Account+":type/resource/MyOrg-*") {
			t.Errorf("%s: the role's trust is not limited to this account's types: %s", stack, trust)
		}
		if diff := cmp.Diff(c.want, granted(t, moto, role)); diff != "" {
			t.Errorf("%s: the role may do something else (-want +got):\n%s", stack, diff)
		}
	}
}

// granted returns the resources of each action that a role's policies allow.
func granted(t *testing.T, moto *testenv.Moto, role string) map[string][]string {
	t.Helper()
	grants := map[string][]string{}
	names := moto.Query(t, "iam", url.Values{"Action": {"ListRolePolicies"}, "RoleName": {role}})
	for _, name := range regexp.MustCompile(`<member>(\w+)</member>`).FindAllStringSubmatch(names, -1) {
		reply := moto.Query(t, "iam", url.Values{"Action": {"GetRolePolicy"}, "RoleName": {role}, "PolicyName": {name[1]}})
		var policy struct {
			Statement []struct {
				Action   string
				Resource []string
			}
		}
		if err := json.Unmarshal([]byte(testenv.Element(reply, "PolicyDocument")), &policy); err != nil {
			t.Fatalf("%v: %s", err, reply)
		}
		for _, statement := range policy.Statement {
			grants[statement.Action] = append(grants[statement.Action], statement.Resource...)
		}
	}
	return grants
}
