// Package customtest plays CloudFormation, Lambda and the response bucket for a custom resource
// function. It follows AWS's documents and public reports, shares no wire types with the function,
// and fails the test on any answer that CloudFormation would reject or misread.
//
// In process it belongs in a testing/synctest bubble, since retries and time-outs take minutes.
package customtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
)

// Where the stack and its function are.
const (
	FunctionARN = "arn:aws:lambda:us-east-1:123456789012:function:outboard"
	StackID     = "arn:aws:cloudformation:us-east-1:123456789012:stack/test/5b918d10-cd98-11ea-90d5-0a9cd3354c18"
)

// Stack is one CloudFormation stack with its function. Set the fields before the first request.
type Stack struct {
	// Bucket is the scheme and host of response URLs. The Stack is the http.Handler behind it.
	Bucket string
	// Timeout is the function's.
	Timeout time.Duration
	// ViaSNS wraps each request in a notification.
	ViaSNS bool
	// Twice delivers each request twice at once.
	Twice bool

	t           testing.TB
	invoke      func(ctx context.Context, payload []byte) error
	running     sync.WaitGroup
	invocations atomic.Int64
	serial      atomic.Int64

	mu    sync.Mutex
	slots map[string]*slot // by request URI
}

// New returns a stack whose function is server, and sets the server's Responses and Invoke.
func New(t testing.TB, server *custom.Server) *Stack {
	s := Calling(t, func(ctx context.Context, payload []byte) error { return server.Serve(ctx, FunctionARN, payload) })
	server.Responses, server.Invoke = s, s.Queue
	return s
}

// Calling returns a stack for any function. An error from invoke is a failed invocation.
func Calling(t testing.TB, invoke func(ctx context.Context, payload []byte) error) *Stack {
	s := &Stack{
		Bucket:  "https://cloudformation-custom-resource-response-useast1.s3.amazonaws.com",
		Timeout: 15 * time.Minute, t: t, invoke: invoke, slots: map[string]*slot{},
	}
	t.Cleanup(s.Settle)
	return s
}

// Request is an event as CloudFormation sends it.
type Request map[string]any

// Request returns a new request. Old is for an Update, and id for an Update or a Delete.
func (s *Stack) Request(requestType string, r *Resource, id string, properties, old map[string]any) Request {
	serial := s.serial.Add(1)
	requestID := fmt.Sprintf("00000000-0000-4000-8000-%012d", serial)
	withToken := func(properties map[string]any) map[string]any {
		properties = jsonvalue.Without(jsonvalue.Stringify(properties))
		properties["ServiceToken"] = FunctionARN
		return properties
	}
	request := Request{
		"RequestType": requestType, "ServiceToken": FunctionARN, "StackId": StackID, "RequestId": requestID,
		"ResourceType": r.Type, "LogicalResourceId": r.LogicalID, "ResourceProperties": withToken(properties),
		"ResponseURL": fmt.Sprintf("%s/arn%%3Aaws%%3Acloudformation%%3Aus-east-1%%3A123456789012%%3Astack/test%%7C%s%%7C%s"+
			"?X-Amz-Credential=KEY%%2Fus-east-1%%2Fs3&X-Amz-Date=%s&X-Amz-Expires=7200&X-Amz-Signature=%064x",
			s.Bucket, url.PathEscape(r.LogicalID), requestID, time.Now().UTC().Format("20060102T150405Z"), serial),
	}
	if requestType != "Create" {
		request["PhysicalResourceId"] = id
	}
	if requestType == "Update" {
		request["OldResourceProperties"] = withToken(old)
	}
	return request
}

// Post hands a request to Lambda and returns at once.
func (s *Stack) Post(request Request) {
	s.slotOf(request)
	payload := []byte(jsonvalue.Text(request))
	if s.ViaSNS {
		payload = []byte(jsonvalue.Text(map[string]any{"Records": []any{map[string]any{
			"EventSource": "aws:sns",
			"Sns":         map[string]any{"Subject": "AWS CloudFormation custom resource request", "Message": string(payload)},
		}}}))
	}
	s.queue(payload)
	if s.Twice {
		s.queue(payload)
	}
}

// ErrNoAnswer means that a stack waited out its ServiceTimeout.
var ErrNoAnswer = errors.New("the function did not answer within ServiceTimeout")

// Await returns the answer to a posted request, or ErrNoAnswer.
func (s *Stack) Await(request Request) (Answer, error) {
	timeout := time.Hour
	properties, _ := request["ResourceProperties"].(map[string]any)
	if seconds, err := strconv.Atoi(fmt.Sprint(properties["ServiceTimeout"])); err == nil {
		timeout = time.Duration(seconds) * time.Second
	}
	slot := s.slotOf(request)
	select {
	case <-slot.answered:
		return slot.answer, nil
	case <-time.After(time.Until(slot.opened.Add(timeout))):
		return Answer{}, ErrNoAnswer
	}
}

// Send posts a request and returns its answer. It fails the test if none comes in time.
func (s *Stack) Send(request Request) Answer {
	s.t.Helper()
	s.Post(request)
	answer, err := s.Await(request)
	if err != nil {
		s.t.Fatalf("%s of %s: %v", request["RequestType"], request["LogicalResourceId"], err)
	}
	return answer
}

// Queue is Lambda's asynchronous Invoke, in the shape of custom.Server.Invoke.
func (s *Stack) Queue(_ context.Context, function string, payload []byte) error {
	if function != FunctionARN || !json.Valid(payload) {
		return fmt.Errorf("cannot invoke %q with %.40q", function, payload)
	}
	s.queue(payload)
	return nil
}

// queue runs an event, and after a failure twice more, one and then two minutes later.
func (s *Stack) queue(payload []byte) {
	s.running.Go(func() {
		for _, delay := range []time.Duration{0, time.Minute, 2 * time.Minute} {
			if delay > 0 {
				select {
				case <-time.After(delay):
				case <-s.t.Context().Done():
					return
				}
			}
			if s.run(payload) {
				return
			}
		}
	})
}

type crashKey struct{}

func (s *Stack) run(payload []byte) (succeeded bool) {
	s.invocations.Add(1)
	crashed := new(atomic.Bool)
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), crashKey{}, crashed), s.Timeout)
	defer cancel()
	began := time.Now()
	err := s.invoke(ctx, payload)
	if took := time.Since(began); took > s.Timeout {
		s.t.Errorf("an invocation took %s, and Lambda stops it after %s", took, s.Timeout)
	}
	return err == nil && !crashed.Load()
}

// Crash ends the invocation that ctx belongs to on the spot, and Lambda will run its event again.
// Call it on the function's own goroutine, as from a handler, a ledger or a transport.
func Crash(ctx context.Context) {
	ctx.Value(crashKey{}).(*atomic.Bool).Store(true)
	runtime.Goexit()
}

// Settle waits until Lambda has nothing left to run.
func (s *Stack) Settle() { s.running.Wait() }

// Invocations counts the function's runs so far.
func (s *Stack) Invocations() int { return int(s.invocations.Load()) }
