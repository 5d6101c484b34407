package awsapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Error is a service's refusal. It comes inside a fault.Error whose code is never NotFound: a
// missing secret or table says nothing about the resource in hand.
type Error struct {
	// Call is the action as IAM names it, such as "ssm:GetParameter".
	Call string
	// Type is AWS's name for the error, such as "ResourceNotFoundException".
	Type    string
	Message string
}

func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", e.Call, e.Type, e.Message), ": ")
}

// Is reports whether err is a service's refusal of the given type.
func Is(err error, errorType string) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Type == errorType
}

func refusal(r request, reply *http.Response, body []byte) error {
	var document struct {
		Type    string `json:"__type"`
		Message string
	}
	if json.Unmarshal(body, &document) != nil {
		document.Type, document.Message = Element(body, "Code"), Element(body, "Message")
	}
	// The name may come as "namespace#Name" or as "Name:url".
	name, _, _ := strings.Cut(cmp.Or(reply.Header.Get("X-Amzn-Errortype"), document.Type), ":")
	name = cmp.Or(name[strings.LastIndex(name, "#")+1:], "HTTP "+strconv.Itoa(reply.StatusCode))

	coded := fault.New(codeOf(name, reply.StatusCode), "%w", &Error{Call: r.String(), Type: name, Message: document.Message})
	if seconds, err := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16); err == nil {
		coded.RetryAfter = time.Duration(seconds) * time.Second
	}
	return coded
}

// Element returns the text of the first element of that name in the flat XML of an AWS reply.
func Element(body []byte, name string) string {
	_, rest, _ := strings.Cut(string(body), "<"+name+">")
	text, _, _ := strings.Cut(rest, "</"+name+">")
	return html.UnescapeString(text)
}

func codeOf(errorType string, status int) fault.Code {
	switch strings.TrimSuffix(errorType, "Exception") {
	case "Throttling", "TooManyRequests", "ProvisionedThroughputExceeded", "RequestLimitExceeded", "EC2Throttled":
		return fault.Throttling
	case "UnrecognizedClient", "InvalidClientTokenId", "ExpiredToken", "InvalidSignature", "SignatureDoesNotMatch",
		"IncompleteSignature", "MissingAuthenticationToken":
		return fault.InvalidCredentials
	case "AccessDenied", "DecryptionFailure", "KMSAccessDenied", "EC2AccessDenied":
		return fault.AccessDenied
	case "ResourceConflict", "TransactionConflict", "OperationAborted":
		return fault.ResourceConflict
	}
	switch {
	case status == http.StatusTooManyRequests:
		return fault.Throttling
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.AccessDenied
	case status >= 500:
		return fault.ServiceInternalError
	case status >= 400:
		return fault.InvalidRequest
	default:
		return fault.GeneralServiceException
	}
}
