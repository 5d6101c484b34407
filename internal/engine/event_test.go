package engine_test

import (
	"slices"
	"testing"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go/service/cloudformation"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestEventIsThePluginsProgressEvent(t *testing.T) {
	model := map[string]any{"Id": "a"}
	for ours, theirs := range map[engine.Status]handler.Status{
		engine.InProgress: handler.InProgress, engine.Success: handler.Success, engine.Failed: handler.Failed,
	} {
		got := jsonvalue.Text(engine.Event{
			OperationStatus: ours, HandlerErrorCode: fault.NotFound, Message: "m", CallbackContext: model, CallbackDelaySeconds: 1,
			ResourceModel: model, ResourceModels: []map[string]any{model}, NextToken: "n",
		})
		want := jsonvalue.Text(handler.ProgressEvent{
			OperationStatus: theirs, HandlerErrorCode: "NotFound", Message: "m", CallbackContext: model, CallbackDelaySeconds: 1,
			ResourceModel: model, ResourceModels: []any{model}, NextToken: "n",
		})
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCodesAreThePlugins(t *testing.T) {
	for _, code := range []fault.Code{
		fault.AccessDenied, fault.AlreadyExists, fault.GeneralServiceException, fault.InternalFailure, fault.InvalidCredentials,
		fault.InvalidRequest, fault.InvalidTypeConfiguration, fault.NotFound, fault.NotStabilized, fault.NotUpdatable,
		fault.ServiceLimitExceeded, fault.NetworkFailure, fault.ResourceConflict, fault.ServiceInternalError, fault.Throttling,
	} {
		if !slices.Contains(cloudformation.HandlerErrorCode_Values(), string(code)) {
			t.Errorf("CloudFormation has no code %s", code)
		}
	}
}
