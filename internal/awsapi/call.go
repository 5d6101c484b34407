// Package awsapi makes the few signed AWS calls that Outboard needs. It stands on the SDK's core
// alone, because each generated service client adds milliseconds to every cold start.
package awsapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	attempts     = 3
	firstBackoff = 100 * time.Millisecond
	// attemptTimeout turns a network with no route to AWS into an error while there is time to report it.
	attemptTimeout = 5 * time.Second
	// maxReply is above Lambda's 6 MB, the largest reply of any call made here.
	maxReply = 8 << 20
)

// Service is an AWS service that speaks the JSON protocol.
type Service struct{ name, target, protocol string }

// The services that Call can reach.
var (
	DynamoDB       = Service{"dynamodb", "DynamoDB_20120810", "1.0"}
	Logs           = Service{"logs", "Logs_20140328", "1.1"}
	SecretsManager = Service{"secretsmanager", "secretsmanager", "1.1"}
	SSM            = Service{"ssm", "AmazonSSM", "1.1"}
)

// Call sends input as JSON and decodes the reply into output, which may be nil. A call that meets
// a transient fault is repeated, so the operation must be safe to repeat.
func Call(ctx context.Context, config aws.Config, service Service, operation string, input, output any) error {
	body, err := json.Marshal(input)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", operation, err)
	}
	reply, err := send(ctx, config, request{
		service: service.name, operation: operation, path: "/", body: body, timeout: attemptTimeout,
		header: http.Header{
			"Content-Type": {"application/x-amz-json-" + service.protocol},
			"X-Amz-Target": {service.target + "." + operation},
		},
	})
	if err != nil || output == nil {
		return err
	}
	if json.Unmarshal(reply.body, output) != nil {
		// The decoder's own message could quote a secret.
		return fault.New(fault.ServiceInternalError, "%s:%s gave a reply that is not the expected JSON", service.name, operation)
	}
	return nil
}

type request struct {
	service, operation string
	path               string // already escaped
	header             http.Header
	body               []byte
	timeout            time.Duration // of one attempt; zero leaves it to the context
}

func (r request) String() string { return r.service + ":" + r.operation }

type response struct {
	header http.Header
	body   []byte
}

func send(ctx context.Context, config aws.Config, r request) (response, error) {
	for attempt := 1; ; attempt++ {
		reply, err := sendOnce(ctx, config, r)
		if attempt == attempts || !fault.CodeOf(err).Transient() {
			return reply, err
		}
		backoff := firstBackoff << (attempt - 1)
		select {
		case <-ctx.Done():
			return reply, err
		case <-time.After(backoff + rand.N(backoff)):
		}
	}
}

func sendOnce(ctx context.Context, config aws.Config, r request) (response, error) {
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	signed, err := sign(ctx, config, r)
	if err != nil {
		return response{}, err
	}
	client := config.HTTPClient
	if client == nil {
		client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	reply, err := client.Do(signed)
	if err != nil {
		return response{}, fault.New(fault.NetworkFailure, "%s got no answer (in a VPC it needs a NAT gateway or an endpoint): %w", r, err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	switch {
	case err != nil:
		return response{}, fault.New(fault.NetworkFailure, "%s: the reply broke off: %w", r, err)
	case len(body) > maxReply:
		return response{}, fault.New(fault.ServiceInternalError, "%s: the reply is longer than %d bytes", r, maxReply)
	case reply.StatusCode/100 != 2:
		return response{}, refusal(r, reply, body)
	}
	return response{reply.Header, body}, nil
}

func sign(ctx context.Context, config aws.Config, r request) (*http.Request, error) {
	base, err := endpoint(config, r.service)
	if err != nil {
		return nil, err
	}
	if config.Credentials == nil {
		return nil, fault.New(fault.InvalidCredentials, "%s needs AWS credentials, and there are none", r)
	}
	credentials, err := config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, fault.New(fault.InvalidCredentials, "%s needs AWS credentials: %w", r, err)
	}
	signed, err := http.NewRequestWithContext(ctx, http.MethodPost, base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	signed.Header = r.header.Clone()
	// Lambda's loop detection follows this header from one invocation to the next.
	if trace := os.Getenv("_X_AMZN_TRACE_ID"); trace != "" {
		signed.Header.Set("X-Amzn-Trace-Id", trace)
	}
	digest := sha256.Sum256(r.body)
	err = v4.NewSigner().SignHTTP(ctx, credentials, signed, hex.EncodeToString(digest[:]), r.service, config.Region, time.Now())
	if err != nil {
		return nil, fmt.Errorf("signing %s: %w", r, err)
	}
	return signed, nil
}
