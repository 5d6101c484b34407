// Package awsapi gives the AWS SDK's clients Outboard's time limits, and their errors its codes.
package awsapi

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	// attemptTimeout turns a network with no route to AWS into an error while there is time to report it.
	attemptTimeout = 5 * time.Second
	// longestBackoff is short, because a handler's whole call has under a minute.
	longestBackoff = 400 * time.Millisecond
	// largestReply is above the 6 MB that a function may answer with. The SDK itself would read without end.
	largestReply = 8 << 20
)

// connections outlast a call, unlike its credentials.
var connections = awshttp.NewBuildableClient()

// FromEnvironment returns the region and credentials that Lambda gives a function. It has the
// shape of engine.Env.AWS.
func FromEnvironment(context.Context) (aws.Config, error) {
	env, err := awsconfig.NewEnvConfig()
	if err != nil {
		return aws.Config{}, err
	}
	if !env.Credentials.HasKeys() {
		return aws.Config{}, errors.New("the function has no AWS credentials: AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is not set")
	}
	return FromCredentials(env.Region, env.Credentials.AccessKeyID, env.Credentials.SecretAccessKey, env.Credentials.SessionToken), nil
}

// FromCredentials returns a configuration that signs with the given credentials. Its endpoints
// follow the environment's settings for FIPS, dual stack and AWS_ENDPOINT_URL.
func FromCredentials(region, accessKeyID, secretAccessKey, sessionToken string) aws.Config {
	env, _ := awsconfig.NewEnvConfig() // a malformed variable is left at its default
	config := aws.Config{
		Region:        region,
		Credentials:   credentials.NewStaticCredentialsProvider(accessKeyID, secretAccessKey, sessionToken),
		ConfigSources: []any{env},
	}
	if env.BaseEndpoint != "" {
		config.BaseEndpoint = &env.BaseEndpoint
	}
	return config
}

// Limited returns the configuration for a client whose calls are quick and safe to repeat.
func Limited(config aws.Config) aws.Config { return limited(config, attemptTimeout) }

// limited bounds each attempt by timeout, or for zero only by its context.
func limited(config aws.Config, timeout time.Duration) aws.Config {
	inner := config.HTTPClient
	if inner == nil {
		inner = connections
	}
	config.HTTPClient = &http.Client{Transport: transport{inner}, Timeout: timeout, CheckRedirect: refuseRedirect}
	config.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), longestBackoff) }
	return config
}

type transport struct{ aws.HTTPClient }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, largestReply)
	}
	return response, err
}

func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// inRegionOf returns config aimed at the region of name, if that is an ARN.
func inRegionOf(config aws.Config, name string) (aws.Config, error) {
	if parsed, err := arn.Parse(name); err == nil && parsed.Region != "" {
		config.Region = parsed.Region
	}
	switch {
	case config.Region == "":
		return config, fault.New(fault.InvalidRequest, "reaching %s needs a region: set AWS_REGION, or give a full ARN", name)
	case !IsRegion(config.Region):
		return config, fault.New(fault.InvalidRequest, "%q is not an AWS region", config.Region)
	}
	return config, nil
}

// IsRegion reports whether text has the form of a region. One that comes from a template's ARN
// must pass before it becomes part of a host name.
func IsRegion(text string) bool {
	return strings.Count(text, "-") >= 2 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Domain returns the DNS suffix of the partition that region is in, or "". The SDK keeps its table
// of partitions private, so the suffix is read off an endpoint.
func Domain(region string) string {
	endpoint, err := lambda.NewDefaultEndpointResolverV2().ResolveEndpoint(context.Background(), lambda.EndpointParameters{Region: &region})
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(endpoint.URI.Host, "lambda."+region+".")
}
