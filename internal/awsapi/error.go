package awsapi

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Is reports whether err is a service's refusal with the given name, such as "ResourceNotFoundException".
func Is(err error, name string) bool {
	refused, ok := errors.AsType[smithy.APIError](err)
	return ok && refused.ErrorCode() == name
}

// refusal has the SDK's error without the words that it adds to some.
type refusal struct{ smithy.APIError }

func (r refusal) Error() string { return strings.TrimSuffix(r.ErrorCode()+": "+r.ErrorMessage(), ": ") }

// Fault gives a client's error a code. That is never NotFound: a missing secret or table says
// nothing about the resource in hand.
func Fault(err error) error {
	failed, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return err
	}
	call := actionOf(failed)
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return fault.New(fault.NetworkFailure, "%s got no answer (in a VPC it needs a NAT gateway or an endpoint): %w", call, unsent.Err)
	}
	if answered, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && answered.HTTPStatusCode() != 0 {
		return answerFault(call, answered)
	}
	if strings.Contains(err.Error(), "get identity") { // The SDK has no type for it.
		return fault.New(fault.InvalidCredentials, "%s needs AWS credentials: %w", call, failed.Err)
	}
	return fault.New(fault.CodeOf(err), "%s: %w", call, failed.Err)
}

// actionOf names a call as an IAM policy does, such as "ssm:GetParameter".
func actionOf(failed *smithy.OperationError) string {
	action := strings.ToLower(strings.ReplaceAll(failed.Service(), " ", "")) + ":" + failed.Operation()
	return strings.NewReplacer("cloudwatchlogs:", "logs:", "lambda:Invoke", "lambda:InvokeFunction").Replace(action)
}

func answerFault(call string, answered *smithyhttp.ResponseError) error {
	status := answered.HTTPStatusCode()
	// The decoder's own message could quote a secret.
	coded := fault.New(codeOf("", status), "%s answered %d with a reply that cannot be read", call, status)
	if status == http.StatusBadRequest { // These services say all that matters in the body.
		coded.Code = fault.ServiceInternalError
	}
	if refused, ok := errors.AsType[smithy.APIError](answered); ok {
		coded = fault.New(codeOf(refused.ErrorCode(), status), "%s: %w", call, refusal{refused})
	}
	if seconds, err := strconv.ParseUint(answered.Response.Header.Get("Retry-After"), 10, 16); err == nil {
		coded.RetryAfter = time.Duration(seconds) * time.Second
	}
	return coded
}

func codeOf(name string, status int) fault.Code {
	if _, throttled := retry.DefaultThrottleErrorCodes[name]; throttled || status == http.StatusTooManyRequests {
		return fault.Throttling
	}
	switch strings.TrimSuffix(name, "Exception") {
	case "UnrecognizedClient", "InvalidClientTokenId", "ExpiredToken", "InvalidSignature", "SignatureDoesNotMatch",
		"IncompleteSignature", "MissingAuthenticationToken":
		return fault.InvalidCredentials
	case "AccessDenied", "DecryptionFailure", "KMSAccessDenied", "EC2AccessDenied":
		return fault.AccessDenied
	case "ResourceConflict", "TransactionConflict", "OperationAborted":
		return fault.ResourceConflict
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.AccessDenied
	case status >= 500, status/100 == 2:
		return fault.ServiceInternalError
	case status >= 400:
		return fault.InvalidRequest
	default:
		return fault.GeneralServiceException
	}
}
