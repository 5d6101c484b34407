package rescue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/protocol/custom"
)

// Request is a custom resource request without its properties.
type Request custom.Unanswered

// Stack returns the name of the request's stack.
func (r Request) Stack() string {
	if parts := strings.Split(r.StackID, "/"); len(parts) == 3 {
		return parts[1]
	}
	return r.StackID
}

// Host returns where an answer goes. The rest of the URL is a credential.
func (r Request) Host() string { return r.url().Host }

func (r Request) url() *url.URL {
	if target, err := url.Parse(r.ResponseURL); err == nil {
		return target
	}
	return new(url.URL)
}

// Expires returns when the URL stops working, or the zero time if it does not say.
func (r Request) Expires() time.Time {
	query := r.url().Query()
	if at, err := strconv.ParseUint(query.Get("Expires"), 10, 34); err == nil {
		return time.Unix(int64(at), 0).UTC()
	}
	signed, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	seconds, err2 := strconv.ParseUint(query.Get("X-Amz-Expires"), 10, 31)
	if err != nil || err2 != nil {
		return time.Time{}
	}
	return signed.Add(time.Duration(seconds) * time.Second)
}

// Check says why the request cannot be answered, and what to try instead.
func (r Request) Check(extraHosts []string) error {
	if r.Host() == "" {
		return fmt.Errorf("the log has no usable ResponseURL; some libraries blank it on purpose.\n%s", r.nextStep())
	}
	if expires := r.Expires(); !expires.IsZero() && time.Now().After(expires) {
		return fmt.Errorf("the response URL expired at %s, so the stack no longer waits for this request. Look for a later one in the log.\n%s",
			expires.Format(time.RFC3339), r.nextStep())
	}
	stack, _ := arn.Parse(r.StackID) // without a region, only regional buckets pass
	if err := custom.CheckURL(r.ResponseURL, stack.Region, extraHosts); err != nil {
		return fmt.Errorf("%w; if you trust it, pass --allow-host", err)
	}
	return nil
}

func (r Request) nextStep() string {
	stack, resource := shellWord(r.Stack()), shellWord(r.LogicalResourceID)
	switch r.RequestType {
	case custom.Delete:
		return "Once the stack is in DELETE_FAILED (within an hour), delete it without this resource, whose object stays behind:\n" +
			"  aws cloudformation delete-stack --stack-name " + stack + " --retain-resources " + resource
	case custom.Update:
		return "The stack rolls back within an hour. If it ends in UPDATE_ROLLBACK_FAILED, skip this resource:\n" +
			"  aws cloudformation continue-update-rollback --stack-name " + stack + " --resources-to-skip " + resource
	default:
		return "The stack rolls back within an hour and then sends a Delete, which you can answer. To stop waiting now:\n" +
			"  aws cloudformation delete-stack --stack-name " + stack
	}
}

// shellWord quotes text from a log for a command that the user may paste.
func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
		return text
	}
	return "'" + strings.NewReplacer("'", `'\''`, "\n", " ").Replace(text) + "'"
}

// Choose returns the request to answer: the one with requestID, if that is given, and otherwise the
// only one that can still be answered. It never guesses between several.
func Choose(requests []Request, requestID string, extraHosts []string) (Request, error) {
	var matching, open []Request
	for _, r := range requests {
		if requestID == "" || r.RequestID == requestID {
			if matching = append(matching, r); r.Check(extraHosts) == nil {
				open = append(open, r)
			}
		}
	}
	switch {
	case len(requests) == 0:
		return Request{}, errors.New("the input holds no custom resource request. Copy the whole event, with its RequestType, " +
			"ResponseURL, StackId, RequestId and LogicalResourceId, from the function's log")
	case len(matching) == 0:
		return Request{}, fmt.Errorf("no request has the id %q. The input holds:\n%s", requestID, table(requests))
	case len(open) == 0:
		last := matching[len(matching)-1]
		return Request{}, last.Check(extraHosts)
	case len(open) > 1 && requestID == "":
		return Request{}, fmt.Errorf("the input holds %d requests that could still be answered; pick one with --request:\n%s", len(open), table(open))
	default:
		return open[len(open)-1], nil // a retried deployment can bring a RequestId back
	}
}

func table(requests []Request) string {
	var lines []string
	for _, r := range requests {
		lines = append(lines, strings.ReplaceAll(fmt.Sprintf("%s  %s  %s in %s", r.RequestID, r.RequestType, r.LogicalResourceID, r.Stack()), "\n", " "))
	}
	return strings.Join(lines, "\n")
}

// Answer returns the response to send. With no status given, it is the one that Outboard's function
// meant to send, which goes with the id that it logged. Failing that, a Delete succeeds and anything
// else fails, since the stack should not believe in an object that nobody made.
func (r Request) Answer(status, reason, physicalID string) (custom.Response, error) {
	if status = cmp.Or(strings.ToUpper(status), r.Status); status == "" && r.RequestType == custom.Delete {
		status = custom.Success
	}
	response := r.Respond(cmp.Or(status, custom.Failed), cmp.Or(reason, "Answered by hand with outboard rescue"))
	response.PhysicalResourceID = cmp.Or(physicalID, r.PhysicalResourceID, "rescued-"+r.RequestID)
	switch {
	case response.Status != custom.Success && response.Status != custom.Failed:
		return response, fmt.Errorf("--status is %q: use SUCCESS or FAILED", status)
	case r.RequestType != custom.Create && r.PhysicalResourceID == "" && physicalID == "":
		return response, fmt.Errorf("this %s lacks its PhysicalResourceId: take it from the stack's resources and pass --physical-id", r.RequestType)
	case r.RequestType != custom.Create && r.PhysicalResourceID != "" && response.PhysicalResourceID != r.PhysicalResourceID:
		return response, fmt.Errorf("--physical-id would make the stack delete or forget %q: leave it out", r.PhysicalResourceID)
	}
	return response, nil
}

// Send delivers a response.
func (r Request) Send(ctx context.Context, transport http.RoundTripper, response custom.Response) error {
	err := custom.Deliver(ctx, transport, r.ResponseURL, response.Encode())
	refusal, refused := errors.AsType[*custom.RefusedError](err)
	switch {
	case !refused:
		return err
	case strings.Contains(strings.ToLower(refusal.Code+refusal.Message), "expired"):
		return fmt.Errorf("the response URL has expired (%w). Look for a later request in the log.\n%s", err, r.nextStep())
	case refusal.Status == http.StatusForbidden, refusal.Status == http.StatusBadRequest:
		return fmt.Errorf("%w\nThe URL may have been cut or respelt in copying: save the log to a file, and give that", err)
	default:
		return err
	}
}
