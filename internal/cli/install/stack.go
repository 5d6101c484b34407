package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/retry"
)

func (p *Plan) describe(ctx context.Context, name string) (*types.Stack, error) {
	found, err := p.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	switch {
	case awsapi.Is(err, "ValidationError") && strings.Contains(err.Error(), "does not exist"): // It has no code of its own.
		return nil, nil
	case err != nil || len(found.Stacks) == 0:
		return nil, awsapi.Fault(err)
	}
	return &found.Stacks[0], nil
}

// installed returns the parameters of an earlier installation, or nil. Any other stack is refused.
func (p *Plan) installed(ctx context.Context) (map[string]string, error) {
	stack, err := p.describe(ctx, p.Stack)
	if stack == nil || stack.StackStatus == types.StackStatusDeleteComplete {
		return nil, err
	}
	parameters := map[string]string{}
	for _, parameter := range stack.Parameters {
		parameters[aws.ToString(parameter.ParameterKey)] = aws.ToString(parameter.ParameterValue)
	}
	if parameters["Packages"] == "" || parameters["Org"] == "" {
		return nil, fmt.Errorf("the stack %s comes from another template, and was left untouched: choose another name with --stack", p.Stack)
	}
	return parameters, nil
}

// Deploy makes or updates the stack, waits for it, and returns its outputs.
func (p *Plan) Deploy(ctx context.Context, values map[string]string) (map[string]string, error) {
	p.Progress("Deploying the stack " + p.Stack + ", which takes some minutes")
	id, err := p.start(ctx, values)
	if err != nil {
		return nil, awsapi.Fault(err)
	}
	for {
		stack, err := p.describe(ctx, id)
		if stack == nil {
			return nil, fmt.Errorf("cannot follow the stack %s, which may still be deploying: %w", p.Stack, cmp.Or(err, errors.New("it is gone")))
		}
		switch status := stack.StackStatus; {
		case status == types.StackStatusCreateComplete, status == types.StackStatusUpdateComplete, id == p.Stack:
			outputs := map[string]string{}
			for _, output := range stack.Outputs {
				outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
			}
			return outputs, nil
		case !strings.HasSuffix(string(status), "_IN_PROGRESS"):
			return nil, fmt.Errorf("the stack %s ended as %s:%s", p.Stack, status, p.failures(ctx, id))
		}
		if err := retry.Sleep(ctx, 2*time.Second); err != nil {
			return nil, fmt.Errorf("interrupted; the stack %s goes on deploying", p.Stack)
		}
	}
}

// start returns the stack's id, which outlasts it, or its name if there is nothing to wait for.
func (p *Plan) start(ctx context.Context, values map[string]string) (string, error) {
	var parameters []types.Parameter
	for name, value := range values {
		parameters = append(parameters, types.Parameter{ParameterKey: &name, ParameterValue: &value})
	}
	body, capabilities := string(p.template), []types.Capability{types.CapabilityCapabilityIam}
	if p.previous == nil {
		made, err := p.stacks.CreateStack(ctx, &cloudformation.CreateStackInput{
			StackName: &p.Stack, TemplateBody: &body, Parameters: parameters, Capabilities: capabilities,
			OnFailure: types.OnFailureDelete, // so that the same command can be run again
		})
		if err != nil {
			return "", err
		}
		return aws.ToString(made.StackId), nil
	}
	updated, err := p.stacks.UpdateStack(ctx, &cloudformation.UpdateStackInput{StackName: &p.Stack, TemplateBody: &body, Parameters: parameters, Capabilities: capabilities})
	if err != nil && strings.Contains(err.Error(), "No updates are to be performed") {
		return p.Stack, nil
	} else if err != nil {
		return "", err
	}
	return aws.ToString(updated.StackId), nil
}

// failures returns a line for each resource that failed in the latest deployment, first one first.
func (p *Plan) failures(ctx context.Context, id string) (lines string) {
	pages := cloudformation.NewDescribeStackEventsPaginator(p.stacks, &cloudformation.DescribeStackEventsInput{StackName: &id})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return lines + "\nits events cannot be read: " + awsapi.Fault(err).Error()
		}
		for _, event := range page.StackEvents {
			resource, reason := aws.ToString(event.LogicalResourceId), aws.ToString(event.ResourceStatusReason)
			switch status := event.ResourceStatus; {
			case resource == p.Stack && slices.Contains([]types.ResourceStatus{types.ResourceStatusCreateInProgress, types.ResourceStatusUpdateInProgress}, status):
				return lines
			case strings.HasSuffix(string(status), "_FAILED") && !strings.HasSuffix(reason, "cancelled"):
				lines = "\n" + resource + ": " + reason + lines
			}
		}
	}
	return lines
}
