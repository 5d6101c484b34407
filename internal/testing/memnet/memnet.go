// Package memnet carries HTTP requests to handlers in this process.
package memnet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Network is an http.RoundTripper that calls handlers directly, so that it works in virtual time
// and can reach nothing else. The zero value is ready.
type Network struct {
	mu    sync.Mutex
	hosts map[string]http.Handler
}

// Serve adds a host and returns its URL.
func (n *Network) Serve(handler http.Handler) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts == nil {
		n.hosts = map[string]http.Handler{}
	}
	host := fmt.Sprintf("127.0.0.1:%d", 1+len(n.hosts))
	n.hosts[host] = handler
	return "http://" + host
}

// RoundTrip implements http.RoundTripper.
func (n *Network) RoundTrip(request *http.Request) (*http.Response, error) {
	served := request.Clone(request.Context())
	served.RequestURI = request.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	defer func() { _ = served.Body.Close() }()

	n.mu.Lock()
	handler := n.hosts[request.URL.Host]
	n.mu.Unlock()
	if handler == nil {
		return nil, fmt.Errorf("the test's network has no host %s", request.URL.Host)
	}
	recorder := httptest.NewRecorder()
	if request.Context().Err() == nil {
		handler.ServeHTTP(recorder, served)
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}
