package custom

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/loopback"
	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	putAttempts  = 6
	putTimeout   = 5 * time.Second
	firstPutWait = 300 * time.Millisecond
	bucketPrefix = "cloudformation-custom-resource-response-"
)

// CheckURL refuses a response URL that is not CloudFormation's, lest a forged request aim a PUT at
// the function's network. Loopback and the extra hosts also pass. Region is the one whose bucket
// may go by S3's global name.
func CheckURL(responseURL, region string, extraHosts []string) error {
	target, err := url.Parse(responseURL)
	if err != nil || target.Host == "" || target.User != nil {
		return errors.New("the ResponseURL is not a URL")
	}
	host := strings.ToLower(target.Hostname())
	if loopback.Is(host) {
		return nil
	}
	if target.Scheme != "https" {
		return fmt.Errorf("the ResponseURL to %q does not use https", target.Host)
	}
	if slices.Contains(extraHosts, host) || target.Port() == "" && isResponseBucket(host, region) {
		return nil
	}
	return fmt.Errorf("the ResponseURL leads to %q, which is not one of CloudFormation's response buckets", target.Host)
}

// isResponseBucket ties the bucket's name to a real region, since anyone can own a bucket that
// merely starts like CloudFormation's.
func isResponseBucket(host, ownRegion string) bool {
	bucket, endpoint, _ := strings.Cut(host, ".")
	regions := []string{ownRegion, "us-east-1"}
	if endpoint != "s3.amazonaws.com" {
		rest, dotted := strings.CutPrefix(endpoint, "s3.")
		rest, dashed := strings.CutPrefix(rest, "s3-")
		region, domain, _ := strings.Cut(rest, ".")
		if dotted == dashed || !awsapi.IsRegion(region) || domain != awsapi.Domain(region) {
			return false
		}
		regions = []string{region}
	}
	return slices.ContainsFunc(regions, func(region string) bool {
		return region != "" && bucket == bucketPrefix+strings.ReplaceAll(region, "-", "")
	})
}

// RefusedError is S3's answer to a PUT that it did not accept.
type RefusedError struct {
	Status int
	// Code and Message are S3's, such as "AccessDenied" and "Request has expired".
	Code, Message string
}

func (r *RefusedError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the response bucket answered %d %s %s", r.Status, r.Code, r.Message))
}

func (r *RefusedError) code() fault.Code {
	if r.Status >= 500 || r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests || r.Code == "RequestTimeout" {
		return fault.ServiceInternalError
	}
	return fault.InvalidRequest
}

// Deliver puts body at a response URL, trying again after transient faults. Its errors leave the URL
// out, because anyone who has it can answer for the resource.
func Deliver(ctx context.Context, transport http.RoundTripper, responseURL string, body []byte) error {
	backoff := retry.Backoff{Seed: responseURL, First: firstPutWait, MostTries: putAttempts}
	return backoff.Do(ctx, func() error { return put(ctx, transport, responseURL, body) })
}

// put sends no Content-Type, which URLs signed the older way forbid, and follows no redirect.
func put(ctx context.Context, transport http.RoundTripper, responseURL string, body []byte) error {
	timeout := putTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, max(time.Until(deadline)/2, time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, responseURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the ResponseURL is not a URL")
	}
	// Given one character that it would have escaped, such as "|", net/url respells the whole path.
	if path := request.URL.RawPath; path != "" && path != request.URL.EscapedPath() {
		request.URL.Opaque = path
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return fault.New(fault.NetworkFailure, "no answer from %s (a function in a VPC needs a route to S3): %w", request.URL.Host, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 == 2 {
		return nil
	}
	refusal := new(RefusedError)
	_ = xml.NewDecoder(io.LimitReader(reply.Body, 2048)).Decode(refusal) // the status alone will do
	refusal.Status = reply.StatusCode
	return fault.New(refusal.code(), "%w", refusal)
}
