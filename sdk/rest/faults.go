package rest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// ResponseError is a reply other than 2xx. API.Classify may change its last four fields. A caller finds it
// in an error with errors.As.
type ResponseError struct {
	// Method is the request's.
	Method string
	Status int
	Header http.Header
	Body   []byte

	// Code starts as the status's usual one. A 404 is fault.GeneralServiceException unless
	// Request.Codes says otherwise, since only a caller knows whether it means absence.
	Code fault.Code
	// Message is the vendor's own explanation. If it is left empty, the start of the body is shown.
	Message string
	// Advice ends the error's text, and tells the user what to do. If it is left empty, the usual
	// advice for the Code is given.
	Advice string
	// RetryAfter starts as the wait that the Retry-After or X-RateLimit-Reset header names.
	RetryAfter time.Duration

	text string
}

func (r *ResponseError) Error() string { return r.text }

func usualCode(status int) fault.Code {
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fault.InvalidRequest
	case http.StatusUnauthorized:
		return fault.InvalidCredentials
	case http.StatusForbidden:
		return fault.AccessDenied
	case http.StatusRequestTimeout:
		return fault.NetworkFailure
	case http.StatusConflict:
		return fault.ResourceConflict
	case http.StatusTooManyRequests:
		return fault.Throttling
	}
	switch status / 100 {
	case 3:
		return fault.InvalidTypeConfiguration
	case 5:
		return fault.ServiceInternalError
	}
	return fault.GeneralServiceException
}

func (r *ResponseError) usualAdvice() string {
	switch {
	case r.Code == fault.InvalidCredentials:
		return "Check the credentials in the configuration"
	case r.Code == fault.AccessDenied:
		return "Check what the configured credentials are allowed to do"
	case r.Code == fault.InvalidTypeConfiguration && r.Status/100 == 3:
		return "Credentials do not follow a redirect: set BaseUrl to the API's own address"
	default:
		return ""
	}
}

func (r *ResponseError) isWebPage() bool {
	return strings.HasPrefix(http.DetectContentType(r.Body), "text/html")
}

// Status returns the status of the reply that err reports, or 0 if it reports none.
func Status(err error) int {
	if r, ok := errors.AsType[*ResponseError](err); ok {
		return r.Status
	}
	return 0
}

func (c *Client) refused(request *http.Request, response *http.Response, body []byte, codes map[int]fault.Code) error {
	status := response.StatusCode
	r := &ResponseError{
		Method: request.Method, Status: status, Header: response.Header, Body: body,
		Code: cmp.Or(codes[status], usualCode(status)), RetryAfter: retryAfter(response, time.Now()),
	}
	if r.Code == fault.NotFound && r.isWebPage() {
		// A proxy says this while the API behind it restarts.
		r.Code, r.Advice = fault.ServiceInternalError, "That is a web page and not the API's answer: check BaseUrl and the credentials"
	}
	if c.api.Classify != nil {
		c.api.Classify(r)
	}
	r.text = fmt.Sprintf("%s answered %d to %s", c.api.Name, status, describe(request))
	if r.Message = c.Quote(cmp.Or(r.Message, string(body))); r.Message != "" {
		r.text += ": " + strings.TrimSuffix(r.Message, ".")
	}
	if advice := cmp.Or(r.Advice, r.usualAdvice()); advice != "" {
		r.text += ". " + advice
	}
	err := fault.New(r.Code, "%w", r)
	err.RetryAfter = r.RetryAfter
	return err
}

func (c *Client) unanswered(request *http.Request, cause error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](cause); ok {
		return fault.New(fault.InvalidTypeConfiguration, "%s did not prove that it is %s: %s. Check BaseUrl", c.base.Host, c.api.Name, c.Quote(cause.Error()))
	}
	reason := c.Quote(cause.Error())
	if errors.Is(cause, context.DeadlineExceeded) {
		reason = "it took too long"
	}
	return fault.New(fault.NetworkFailure, "no whole reply from %s at %s to %s: %s", c.api.Name, c.base.Host, describe(request), reason)
}

// longestWait keeps a header gone wrong from parking an operation.
const longestWait = 15 * time.Minute

// retryAfter returns the longest wait that a reply names.
func retryAfter(response *http.Response, now time.Time) time.Duration {
	wait := parseWait(response.Header.Get("Retry-After"), now)
	// Vendors send the window's end with every reply. It is a wait only once the limit is reached.
	if response.StatusCode == http.StatusTooManyRequests || response.Header.Get("X-RateLimit-Remaining") == "0" {
		wait = max(wait, parseWait(response.Header.Get("X-RateLimit-Reset"), now))
	}
	return wait
}

// parseWait reads seconds from now, seconds since 1970 or a date.
func parseWait(text string, now time.Time) time.Duration {
	const earliestEpoch = 1e9
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		if date, err := http.ParseTime(text); err == nil {
			seconds = date.Sub(now).Seconds()
		}
	} else if seconds >= earliestEpoch {
		seconds -= float64(now.Unix())
	}
	if seconds > 0 {
		return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second))
	}
	return 0
}

// Quote makes a vendor's text fit for a message: one short line of printable characters.
func (c *Client) Quote(text string) string {
	const longest = 300
	var line []rune
	// Secrets are hidden first, since half of one would no longer be recognised.
	for _, r := range c.env.Secrets.Hide(text) {
		if !unicode.IsPrint(r) {
			r = ' '
		}
		if r == ' ' && (len(line) == 0 || line[len(line)-1] == ' ') {
			continue
		}
		if len(line) == longest {
			return string(line) + "…"
		}
		line = append(line, r)
	}
	return strings.TrimSpace(string(line))
}
