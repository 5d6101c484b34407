package install

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secrettypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/dev/project"
)

// ownerTag marks the secret as one that this command made, and so may overwrite. Its value is a version.
const ownerTag = "outboard:install"

// Upload stores the configuration and the packages, and returns the template's parameters.
func (p *Plan) Upload(ctx context.Context) (map[string]string, error) {
	secret, version, err := p.storeConfig(ctx)
	if err != nil {
		return nil, err
	}
	account, err := arn.Parse(secret)
	if err != nil {
		return nil, err
	}
	bucket := cmp.Or(p.Bucket, fmt.Sprintf("outboard-%s-%s", account.AccountID, account.Region))
	// A new folder is what makes CloudFormation register new versions, so the same code keeps the same one.
	folder := fmt.Sprintf("outboard/%.8x/", sha256.Sum256(p.Function))
	if err := p.uploadPackages(ctx, account, bucket, folder); err != nil {
		return nil, err
	}

	parameters := map[string]string{}
	maps.Copy(parameters, p.previous)
	maps.Copy(parameters, p.rights(account))
	maps.Copy(parameters, p.Parameters)
	maps.Copy(parameters, map[string]string{
		"Org": p.Org, "Services": strings.Join(p.services, ","), "ConfigArn": secret, "ConfigVersion": version,
		"Packages": "s3://" + bucket + "/" + folder + strings.ToLower(p.Org), "CodeBucket": bucket, "CodeKey": folder + "bootstrap.zip",
	})
	return parameters, nil
}

// storeConfig returns the secret's ARN and version. An unchanged configuration keeps its version.
func (p *Plan) storeConfig(ctx context.Context) (secret, version string, _ error) {
	client, name, text := secretsmanager.NewFromConfig(p.AWS), p.Stack+"/configuration", string(p.Config)
	p.Progress("Storing the configuration in the secret " + name)
	described, err := client.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &name})
	switch {
	case awsapi.Is(err, "ResourceNotFoundException"):
		made, err := client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
			Name: &name, SecretString: &text, Description: new("Outboard's configuration. `outboard install` overwrites it."),
			Tags: []secrettypes.Tag{{Key: new(ownerTag), Value: new("v1")}},
		})
		if err != nil {
			return "", "", awsapi.Fault(err)
		}
		return aws.ToString(made.ARN), aws.ToString(made.VersionId), nil
	case err != nil:
		return "", "", awsapi.Fault(err)
	case !slices.ContainsFunc(described.Tags, func(tag secrettypes.Tag) bool { return aws.ToString(tag.Key) == ownerTag }):
		return "", "", fmt.Errorf("the secret %s exists, and this command did not make it: choose another name with --stack", name)
	}
	present, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &name})
	if err == nil && aws.ToString(present.SecretString) == text {
		return aws.ToString(present.ARN), aws.ToString(present.VersionId), nil
	}
	stored, err := client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &name, SecretString: &text})
	if err != nil {
		return "", "", awsapi.Fault(err)
	}
	return aws.ToString(stored.ARN), aws.ToString(stored.VersionId), nil
}

func (p *Plan) uploadPackages(ctx context.Context, account arn.ARN, bucket, folder string) error {
	client := s3.NewFromConfig(p.AWS)
	var owner *string
	if p.Bucket == "" {
		// Anyone could have taken this name, and would then supply our code.
		owner = &account.AccountID
		input := &s3.CreateBucketInput{Bucket: &bucket}
		if account.Region != "us-east-1" { // the one Region that S3 refuses to have named
			input.CreateBucketConfiguration = &s3types.CreateBucketConfiguration{LocationConstraint: s3types.BucketLocationConstraint(account.Region)}
		}
		if _, err := client.CreateBucket(ctx, input); err != nil && !awsapi.Is(err, "BucketAlreadyOwnedByYou") {
			return fmt.Errorf("making the bucket %s: %w. Name one of your own with --bucket", bucket, awsapi.Fault(err))
		}
	}
	put := func(file string, content []byte) error {
		p.Progress(fmt.Sprintf("Uploading s3://%s/%s%s", bucket, folder, file))
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: new(folder + file), Body: bytes.NewReader(content), ExpectedBucketOwner: owner})
		return awsapi.Fault(err)
	}
	for i, source := range p.names {
		if !slices.Contains(p.services, source.Service) {
			continue
		}
		name := project.Name{Org: p.Org, Service: source.Service, Resource: source.Resource}
		zipped, err := project.Pack(p.Catalog[i].Source(), source, name, p.Function)
		if err != nil {
			return err
		}
		if err := put(name.Slug()+".zip", zipped); err != nil {
			return err
		}
	}
	return put("bootstrap.zip", p.Function)
}
