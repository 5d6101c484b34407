package awsapi

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// checkingSignatures gives moto a user, has it verify every later call, and returns the user's keys.
func checkingSignatures(t *testing.T, moto *testenv.Moto) (id, key string) {
	t.Helper()
	var reply string
	for _, action := range []string{"CreateUser", "PutUserPolicy", "CreateAccessKey"} {
		reply = moto.Query(t, "iam", url.Values{
			"Action": {action}, "Version": {"2010-05-08"}, "UserName": {"tester"}, "PolicyName": {"all"},
			"PolicyDocument": {`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}`},
		})
	}
	moto.Send(t, "", http.MethodPost, "/moto-api/reset-auth", "0")
	return testenv.Element(reply, "AccessKeyId"), testenv.Element(reply, "SecretAccessKey")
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
	expect := func(want string) func(string, error) {
		return func(got string, err error) {
			t.Helper()
			if got != want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}

	elsewhere := secretsmanager.NewFromConfig(FromCredentials("eu-west-1", id, key, ""))
	made, err := elsewhere.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("db"), SecretString: new("première <&>")})
	if err != nil {
		t.Fatal(err)
	}
	secret := *made.ARN
	if _, err := elsewhere.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: &secret, SecretString: new("second")}); err != nil {
		t.Fatal(err)
	}
	expect("second")(SecretValue(t.Context(), config, secret))
	expect("première <&>")(SecretVersion(t.Context(), config, secret, "AWSPREVIOUS", ""))
	if _, err := SecretValue(t.Context(), config, "db"); !Is(err, "ResourceNotFoundException") || fault.Is(err, fault.NotFound) {
		t.Errorf("a secret of another region: %v", err)
	}

	if _, err := ssm.NewFromConfig(config).PutParameter(t.Context(), &ssm.PutParameterInput{Name: new("/a/b"), Type: "SecureString", Value: new("hidden")}); err != nil {
		t.Fatal(err)
	}
	expect("hidden")(Parameter(t.Context(), config, "/a/b:1", true))
	if _, err := Parameter(t.Context(), config, "/a/b", false); err == nil || !strings.Contains(err.Error(), "ssm-secure") {
		t.Errorf("a SecureString without decryption: %v", err)
	}

	// Moto refuses in XML, of which this service's client can read only the status.
	if _, err := SecretValue(t.Context(), FromCredentials(testenv.Region, id, "another key", ""), secret); !fault.Is(err, fault.AccessDenied) {
		t.Errorf("a wrong signature: got %s (%v)", fault.CodeOf(err), err)
	}
}
