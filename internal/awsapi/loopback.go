package awsapi

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/loopback"
)

// StandIn returns the configuration for a simulated service at address. It has no real credentials to
// give away, and secrets go to no other machine.
func StandIn(address string, through http.RoundTripper) (aws.Config, error) {
	if parsed, err := url.Parse(address); err != nil || !loopback.Is(parsed.Hostname()) {
		return aws.Config{}, errors.New("is for the sandbox, and must be on loopback: remove it to use AWS")
	}
	config := FromCredentials("us-east-1", "sandbox", "sandbox", "")
	config.ConfigSources, config.BaseEndpoint, config.HTTPClient = nil, &address, &http.Client{Transport: through}
	return config, nil
}
