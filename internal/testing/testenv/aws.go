package testenv

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// The identity that tests have at every stand-in for AWS. The account is moto's default.
const (
	Account = "123456789012"
	Region  = "us-east-1"

	accessKey    = "outboard-test-access-key"
	secretKey    = "outboard-test-secret-key"
	sessionToken = "outboard-test-session-token"
)

// AWSEnv returns the whole environment of a program whose AWS calls all go to endpoint. None of the
// developer's own credentials, profiles or proxies reach it.
func AWSEnv(endpoint string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_REGION=" + Region,
		"AWS_DEFAULT_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_SESSION_TOKEN=" + sessionToken,
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
		// Keeps the Go plugin's starter away from CloudWatch.
		"AWS_SAM_LOCAL=true",
	}
}

// AWSConfig is AWSEnv for clients in the test's own process.
func AWSConfig(endpoint string) aws.Config {
	return aws.Config{
		Region:       Region,
		BaseEndpoint: &endpoint,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: secretKey, SessionToken: sessionToken}, nil
		}),
	}
}

// NoAWS returns an endpoint that denies every call.
func NoAWS(t testing.TB) string {
	denier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"__type": "AccessDeniedException", "message": "this test has no AWS"}`, http.StatusForbidden)
	}))
	t.Cleanup(denier.Close)
	return denier.URL
}
