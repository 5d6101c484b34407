package awsapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// SecretValue returns the current text of a Secrets Manager secret, given its name or ARN.
func SecretValue(ctx context.Context, config aws.Config, id string) (string, error) {
	return SecretVersion(ctx, config, id, "", "")
}

// SecretVersion is SecretValue for the version with the given stage or id. Either may be empty.
func SecretVersion(ctx context.Context, config aws.Config, id, stage, versionID string) (string, error) {
	input := struct {
		SecretID string `json:"SecretId"`
		Stage    string `json:"VersionStage,omitempty"`
		Version  string `json:"VersionId,omitempty"`
	}{id, stage, versionID}
	var output struct{ SecretString *string }
	if err := Call(ctx, inRegionOf(config, id), SecretsManager, "GetSecretValue", input, &output); err != nil {
		return "", err
	}
	if output.SecretString == nil {
		return "", fault.New(fault.InvalidRequest, "the secret %s is binary: store it as text", id)
	}
	return *output.SecretString, nil
}

// Parameter returns the value of an SSM parameter, whose name may end in ":version". It refuses a
// SecureString unless decrypt is set.
func Parameter(ctx context.Context, config aws.Config, name string, decrypt bool) (string, error) {
	var output struct{ Parameter *struct{ Type, Value string } }
	input := map[string]any{"Name": name, "WithDecryption": decrypt}
	if err := Call(ctx, inRegionOf(config, name), SSM, "GetParameter", input, &output); err != nil {
		return "", err
	}
	switch {
	case output.Parameter == nil:
		return "", fault.New(fault.ServiceInternalError, "ssm:GetParameter answered without the parameter %s", name)
	case output.Parameter.Type == "SecureString" && !decrypt:
		return "", fault.New(fault.InvalidRequest, "the parameter %s is a SecureString: refer to it with ssm-secure", name)
	}
	return output.Parameter.Value, nil
}

// FunctionError reports that a Lambda function ran and failed, crashed or timed out.
type FunctionError struct {
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
}

func (e *FunctionError) Error() string { return strings.TrimPrefix(e.Type+": "+e.Message, ": ") }

// TimedOut reports whether Lambda stopped the function at its time limit.
func (e *FunctionError) TimedOut() bool {
	return e.Type == "Sandbox.Timedout" || strings.Contains(e.Message, "Task timed out")
}

// Invoke runs a Lambda function and returns its result, or a *FunctionError.
func Invoke(ctx context.Context, config aws.Config, function string, payload []byte) ([]byte, error) {
	reply, err := invoke(ctx, config, function, "RequestResponse", payload, 0)
	if err != nil {
		return nil, err
	}
	if kind := reply.header.Get("X-Amz-Function-Error"); kind != "" {
		failure := new(FunctionError)
		if json.Unmarshal(reply.body, failure) != nil || failure.Message == "" {
			failure.Message = cmp.Or(string(reply.body[:min(len(reply.body), 200)]), kind)
		}
		return nil, failure
	}
	return reply.body, nil
}

// InvokeLater queues an event for a Lambda function.
func InvokeLater(ctx context.Context, config aws.Config, function string, payload []byte) error {
	_, err := invoke(ctx, config, function, "Event", payload, attemptTimeout)
	return err
}

func invoke(ctx context.Context, config aws.Config, function, kind string, payload []byte, timeout time.Duration) (response, error) {
	return send(ctx, inRegionOf(config, function), request{
		service: "lambda", operation: "InvokeFunction", body: payload, timeout: timeout,
		path:   "/2015-03-31/functions/" + url.QueryEscape(function) + "/invocations",
		header: http.Header{"Content-Type": {"application/json"}, "X-Amz-Invocation-Type": {kind}},
	})
}

// SetTypeConfiguration stores a registered resource type's configuration in config's region and
// returns the configuration's ARN.
func SetTypeConfiguration(ctx context.Context, config aws.Config, typeName string, configuration []byte) (string, error) {
	form := url.Values{
		"Action": {"SetTypeConfiguration"}, "Version": {"2010-05-15"},
		"Type": {"RESOURCE"}, "TypeName": {typeName},
		"Configuration": {string(configuration)}, "ConfigurationAlias": {"default"},
	}
	reply, err := send(ctx, config, request{
		service: "cloudformation", operation: "SetTypeConfiguration", path: "/", timeout: 30 * time.Second,
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		body:   []byte(form.Encode()),
	})
	return Element(reply.body, "ConfigurationArn"), err
}
