package awsapi

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// FromEnvironment returns the region and credentials that Lambda gives a function. It has the
// shape of engine.Env.AWS.
func FromEnvironment(context.Context) (aws.Config, error) {
	id, key := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	if id == "" || key == "" {
		return aws.Config{}, errors.New("the function has no AWS credentials: AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is not set")
	}
	return FromCredentials(cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), id, key, os.Getenv("AWS_SESSION_TOKEN")), nil
}

// FromCredentials returns a configuration that signs with the given credentials.
func FromCredentials(region, accessKeyID, secretAccessKey, sessionToken string) aws.Config {
	credentials := aws.Credentials{AccessKeyID: accessKeyID, SecretAccessKey: secretAccessKey, SessionToken: sessionToken}
	return aws.Config{
		Region:      region,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
	}
}

// inRegionOf returns config aimed at the region of name, if that is an ARN.
func inRegionOf(config aws.Config, name string) aws.Config {
	if parsed, err := arn.Parse(name); err == nil && parsed.Region != "" {
		config.Region = parsed.Region
	}
	return config
}

// Domain returns the DNS suffix of the partition that region is in.
func Domain(region string) string {
	for _, partition := range [...]struct{ prefix, domain string }{
		{"cn-", "amazonaws.com.cn"},
		{"eusc-", "amazonaws.eu"},
		{"us-iso-", "c2s.ic.gov"},
		{"us-isob-", "sc2s.sgov.gov"},
		{"eu-isoe-", "cloud.adc-e.uk"},
		{"us-isof-", "csp.hci.ic.gov"},
	} {
		if strings.HasPrefix(region, partition.prefix) {
			return partition.domain
		}
	}
	return "amazonaws.com"
}

// IsRegion reports whether text has the form of a region. One that comes from a template's ARN
// must pass before it becomes part of a host name.
func IsRegion(text string) bool {
	return strings.Count(text, "-") >= 2 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func endpoint(config aws.Config, service string) (string, error) {
	switch {
	case config.Region == "":
		return "", fault.New(fault.InvalidRequest, "calling %s needs a region: set AWS_REGION, or give a full ARN", service)
	case !IsRegion(config.Region):
		return "", fault.New(fault.InvalidRequest, "%q is not an AWS region", config.Region)
	}
	if base := cmp.Or(aws.ToString(config.BaseEndpoint), os.Getenv("AWS_ENDPOINT_URL")); base != "" {
		return strings.TrimSuffix(base, "/"), nil
	}
	return "https://" + service + "." + config.Region + "." + Domain(config.Region), nil
}
