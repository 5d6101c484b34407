package awsapi

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// checkingSignatures gives moto a user, has it verify every later call, and returns the user's keys.
func checkingSignatures(t *testing.T, moto *testenv.Moto) (id, key string) {
	t.Helper()
	var reply response
	for _, action := range []string{"CreateUser", "PutUserPolicy", "CreateAccessKey"} {
		form := url.Values{
			"Action": {action}, "Version": {"2010-05-08"}, "UserName": {"tester"}, "PolicyName": {"all"},
			"PolicyDocument": {`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}`},
		}
		var err error
		reply, err = send(t.Context(), moto.Config(), request{
			service: "iam", operation: action, path: "/", body: []byte(form.Encode()),
			header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := send(t.Context(), moto.Config(), request{path: "/moto-api/reset-auth", body: []byte("0"), header: http.Header{}}); err != nil {
		t.Fatal(err)
	}
	return Element(reply.body, "AccessKeyId"), Element(reply.body, "SecretAccessKey")
}

func TestAgainstMoto(t *testing.T) {
	moto := testenv.StartMoto(t)
	id, key := checkingSignatures(t, moto)
	t.Setenv("AWS_ENDPOINT_URL", moto.URL)
	t.Setenv("AWS_REGION", testenv.Region)
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", key)
	t.Setenv("AWS_SESSION_TOKEN", "")
	config, err := FromEnvironment(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	type input = map[string]any
	call := func(config aws.Config, service Service, operation string, in input) (out struct{ ARN string }) {
		t.Helper()
		if err := Call(t.Context(), config, service, operation, in, &out); err != nil {
			t.Fatal(err)
		}
		return out
	}
	expect := func(want string) func(string, error) {
		return func(got string, err error) {
			t.Helper()
			if got != want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}

	// Moto loads a service on first use, which can outlast an attempt; these are safe to repeat.
	for service, operation := range map[Service]string{
		DynamoDB: "ListTables", Logs: "DescribeLogGroups", SecretsManager: "ListSecrets", SSM: "DescribeParameters",
	} {
		call(config, service, operation, input{})
	}

	elsewhere := FromCredentials("eu-west-1", id, key, "")
	secret := call(elsewhere, SecretsManager, "CreateSecret", input{"Name": "db", "SecretString": "première <&>"}).ARN
	call(elsewhere, SecretsManager, "PutSecretValue", input{"SecretId": "db", "SecretString": "second"})
	expect("second")(SecretValue(t.Context(), config, secret))
	expect("première <&>")(SecretVersion(t.Context(), config, secret, "AWSPREVIOUS", ""))
	if _, err := SecretValue(t.Context(), config, "db"); !Is(err, "ResourceNotFoundException") || fault.Is(err, fault.NotFound) {
		t.Errorf("a secret of another region: %v", err)
	}

	call(config, SSM, "PutParameter", input{"Name": "/a/b", "Type": "SecureString", "Value": "hidden"})
	expect("hidden")(Parameter(t.Context(), config, "/a/b:1", true))
	if _, err := Parameter(t.Context(), config, "/a/b", false); err == nil || !strings.Contains(err.Error(), "ssm-secure") {
		t.Errorf("a SecureString without decryption: %v", err)
	}

	if _, err := SecretValue(t.Context(), FromCredentials(testenv.Region, id, "another key", ""), secret); !fault.Is(err, fault.InvalidCredentials) {
		t.Errorf("a wrong signature: got %s (%v)", fault.CodeOf(err), err)
	}
}
