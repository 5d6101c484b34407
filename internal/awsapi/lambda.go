package awsapi

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
)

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
	output, err := invoke(ctx, limited(config, 0), function, types.InvocationTypeRequestResponse, payload)
	if err != nil {
		return nil, err
	}
	if output.FunctionError != nil {
		failure := new(FunctionError)
		if json.Unmarshal(output.Payload, failure) != nil || failure.Message == "" {
			failure.Message = cmp.Or(string(output.Payload[:min(len(output.Payload), 200)]), *output.FunctionError)
		}
		return nil, failure
	}
	return output.Payload, nil
}

// InvokeLater queues an event for a Lambda function.
func InvokeLater(ctx context.Context, config aws.Config, function string, payload []byte) error {
	_, err := invoke(ctx, Limited(config), function, types.InvocationTypeEvent, payload)
	return err
}

func invoke(ctx context.Context, config aws.Config, function string, kind types.InvocationType, payload []byte) (*lambda.InvokeOutput, error) {
	config, err := inRegionOf(config, function)
	if err != nil {
		return nil, err
	}
	output, err := lambda.NewFromConfig(config).Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, InvocationType: kind, Payload: payload})
	return output, Fault(err)
}
