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

// Meaning is what a status says about a request.
type Meaning struct {
	Code fault.Code
	// Advice ends the message, and tells the user what to do.
	Advice string
}

func commonMeaning(status int) Meaning {
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return Meaning{Code: fault.InvalidRequest}
	case http.StatusUnauthorized:
		return Meaning{fault.InvalidCredentials, "Check the credentials in the configuration"}
	case http.StatusForbidden:
		return Meaning{fault.AccessDenied, "Check what the configured credentials are allowed to do"}
	case http.StatusRequestTimeout:
		return Meaning{Code: fault.NetworkFailure}
	case http.StatusConflict:
		return Meaning{Code: fault.ResourceConflict}
	case http.StatusTooManyRequests:
		return Meaning{Code: fault.Throttling}
	}
	switch status / 100 {
	case 3:
		return Meaning{fault.InvalidTypeConfiguration, "Credentials do not follow a redirect: set BaseUrl to the API's own address"}
	case 5:
		return Meaning{Code: fault.ServiceInternalError}
	}
	return Meaning{Code: fault.GeneralServiceException}
}

// refusal carries a reply's status through any wrapping.
type refusal struct {
	status         int
	words, message string
}

func (r *refusal) Error() string { return r.message }

// Status returns the status of the reply that err reports, or 0 if it reports none.
func Status(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// VendorMessage returns what the vendor said in the reply that err reports, fit for a message, or "".
func VendorMessage(err error) string {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.words
	}
	return ""
}

func (c *Client) refused(request *http.Request, response *http.Response, body []byte) error {
	status := response.StatusCode
	meaning := cmp.Or(c.api.Statuses[status], commonMeaning(status))
	var words string
	if c.api.Explain != nil {
		words = c.api.Explain(response.Header, body)
	}
	message := fmt.Sprintf("%s answered %d to %s", c.api.Name, status, describe(request))
	if words = c.Quote(cmp.Or(words, string(body))); words != "" {
		message += ": " + strings.TrimSuffix(words, ".")
	}
	if meaning.Advice != "" {
		message += ". " + meaning.Advice
	}
	err := fault.New(meaning.Code, "%w", &refusal{status, words, message})
	err.RetryAfter = retryAfter(response, time.Now())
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
	if response.StatusCode == http.StatusTooManyRequests {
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
