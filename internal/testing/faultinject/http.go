package faultinject

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing/iotest"
)

// RoundTrip implements http.RoundTripper.
func (in *invocation) RoundTrip(request *http.Request) (*http.Response, error) {
	step := HTTPWrite
	if request.Method == http.MethodGet {
		step = HTTPRead
	}
	forged := func(status int, body string, header http.Header) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: request}, nil
	}
	injected := in.begin(step)
	if in.Expired() {
		// Some gateways quote what they refuse.
		return forged(http.StatusUnauthorized, "expired: "+request.Header.Get("Authorization"), http.Header{})
	}
	switch injected {
	case RequestLost:
		return nil, errLost
	case Hang:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case Throttled:
		return forged(http.StatusTooManyRequests, "", http.Header{})
	case ThrottledAWhile:
		return forged(http.StatusTooManyRequests, "", http.Header{"Retry-After": {"7"}})
	case Unavailable:
		return forged(http.StatusServiceUnavailable, "<html>unavailable</html>", http.Header{})
	case Ignored:
		return forged(http.StatusOK, "{}", http.Header{})
	}

	reply, err := in.Env.Transport.RoundTrip(request)
	if err != nil || injected == "" {
		return reply, err
	}
	body, _ := io.ReadAll(reply.Body) // a part of it would do
	_ = reply.Body.Close()
	reply.ContentLength = -1
	switch injected {
	case Death:
		in.end(errDied)
		return nil, errDied
	case GatewayTimeout:
		return forged(http.StatusGatewayTimeout, "<html>timed out</html>", http.Header{})
	case CutOff:
		reply.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:len(body)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	case NotJSON:
		reply.Body = io.NopCloser(strings.NewReader("<html>maintenance</html>"))
	case Endless:
		reply.Body = io.NopCloser(spaces{})
	default:
		return nil, errLost
	}
	return reply, nil
}

// spaces never ends, and never stops being the start of valid JSON.
type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte{' '}, len(into))), nil
}
