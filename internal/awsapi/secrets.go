package awsapi

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// SecretValue returns the current text of a Secrets Manager secret, given its name or ARN.
func SecretValue(ctx context.Context, config aws.Config, id string) (string, error) {
	return SecretVersion(ctx, config, id, "", "")
}

// SecretVersion is SecretValue for the version with the given stage or id. Either may be empty.
func SecretVersion(ctx context.Context, config aws.Config, id, stage, versionID string) (string, error) {
	config, err := inRegionOf(config, id)
	if err != nil {
		return "", err
	}
	input := &secretsmanager.GetSecretValueInput{SecretId: &id}
	if stage != "" {
		input.VersionStage = &stage
	}
	if versionID != "" {
		input.VersionId = &versionID
	}
	output, err := secretsmanager.NewFromConfig(Limited(config)).GetSecretValue(ctx, input)
	switch {
	case err != nil:
		return "", Fault(err)
	case output.SecretString == nil:
		return "", fault.New(fault.InvalidRequest, "the secret %s is binary: store it as text", id)
	}
	return *output.SecretString, nil
}

// Parameter returns the value of an SSM parameter, whose name may end in ":version". It refuses a
// SecureString unless decrypt is set.
func Parameter(ctx context.Context, config aws.Config, name string, decrypt bool) (string, error) {
	config, err := inRegionOf(config, name)
	if err != nil {
		return "", err
	}
	output, err := ssm.NewFromConfig(Limited(config)).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: &decrypt})
	switch {
	case err != nil:
		return "", Fault(err)
	case output.Parameter == nil:
		return "", fault.New(fault.ServiceInternalError, "SSM answered without the parameter %s", name)
	case output.Parameter.Type == ssmtypes.ParameterTypeSecureString && !decrypt:
		return "", fault.New(fault.InvalidRequest, "the parameter %s is a SecureString: refer to it with ssm-secure", name)
	}
	return aws.ToString(output.Parameter.Value), nil
}

// LacksValue reports whether err says that a secret exists, but has no such version. Only the text tells
// that from a secret that is missing.
func LacksValue(err error) bool {
	return Is(err, "ResourceNotFoundException") && strings.Contains(err.Error(), "staging label")
}

// PutSecretValue gives a secret a new current text.
func PutSecretValue(ctx context.Context, config aws.Config, id, text string) error {
	return PutSecretVersion(ctx, config, id, text, nil)
}

// PutSecretVersion is PutSecretValue with a version id of 32 to 64 characters. Where that version has
// another text already, it fails with ResourceExistsException.
func PutSecretVersion(ctx context.Context, config aws.Config, id, text string, versionID *string) error {
	config, err := inRegionOf(config, id)
	if err != nil {
		return err
	}
	_, err = secretsmanager.NewFromConfig(Limited(config)).PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: &text, ClientRequestToken: versionID})
	return Fault(err)
}
