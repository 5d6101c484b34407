// Package sim makes simulators of vendors' HTTP APIs. A [Server] has routes, replies, a request log,
// rate limits and ids, and a [Collection] declares a whole set of routes with their objects.
//
// A simulator follows the vendor's documents, awkward parts included. It shares no types with the
// client, so that a mistake in one shows against the other.
//
// Nothing here runs in the background. A simulator catches up with the clock when
// it is used, so it works in memory under testing/synctest as it does on a socket.
package sim

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	maxBody  = 1 << 20
	maxCalls = 1 << 16
)

// Vendor is what all the routes of a simulator have in common. Every field is optional.
type Vendor struct {
	// Config returns the section of a configuration that leads to the simulator at baseURL.
	Config func(baseURL string) Object
	// Admit may refuse a request before its route sees it, for its credentials or its rate.
	Admit func(r *Request) Reply
	// Advance brings the state up to now. It runs before each request and each Do.
	Advance func(now time.Time)
	// Finish gives a reply the vendor's headers, and a refusal the vendor's error body. Without it
	// that body is {"message": reason}.
	Finish func(r *Request, reply *Reply)
}

// Token returns a Vendor.Admit that wants a header to have a value, such as "Bearer a-token".
func Token(header, value string) func(*Request) Reply {
	return func(r *Request) Reply {
		if r.Header.Get(header) != value {
			return Refuse(http.StatusUnauthorized, "The credentials are missing or unknown.")
		}
		return Reply{}
	}
}

// Server serves one request at a time, so a simulator's handlers need no locks of their own. It is an
// sdk.Simulator. One that keeps objects outside its collections embeds it, and has its own Inventory.
type Server struct {
	vendor Vendor
	routes *http.ServeMux

	mu     sync.Mutex
	calls  []Call
	fail   func(Call) int
	ids    int
	stores []*Store
}

// Request is an HTTP request whose body has been read.
type Request struct {
	*http.Request
	Content []byte
	Now     time.Time
}

// Handler answers a request.
type Handler func(r *Request) Reply

// Call is an entry of the request log.
type Call struct {
	Method string
	// Route is the pattern that matched, such as "GET /rest/orgs/{org}/targets".
	Route string
	// URL is the path and query.
	URL    string
	Body   string
	Status int
}

// Writes reports whether the call asked for anything but a read.
func (c Call) Writes() bool { return c.Method != http.MethodGet }

func (c Call) String() string { return fmt.Sprintf("%s %s: %d", c.Method, c.URL, c.Status) }

// New returns a Server that answers 404 until it is given routes.
func New(vendor Vendor) *Server {
	s := &Server{vendor: vendor, routes: http.NewServeMux()}
	s.Handle("/", func(r *Request) Reply {
		return Refuse(http.StatusNotFound, "There is no %s %s.", r.Method, r.URL.Path)
	})
	return s
}

// Handle adds a route, written as for http.ServeMux.
func (s *Server) Handle(pattern string, handler Handler) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var content []byte
		var err error
		if r.Body != nil {
			content, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		}
		answer := handler
		if err != nil {
			answer = func(*Request) Reply { return Refuse(http.StatusBadRequest, "The body is unreadable: %v.", err) }
		}
		s.answer(&Request{Request: r, Content: content}, answer).send(w)
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux notes its match on the request, which an in-memory caller still owns.
	s.routes.ServeHTTP(w, r.WithContext(r.Context()))
}

func (s *Server) answer(r *Request, handler Handler) (reply Reply) {
	s.Do(func() {
		r.Now = time.Now()
		call := Call{Method: r.Method, Route: r.Pattern, URL: r.URL.RequestURI(), Body: string(r.Content)}
		if s.fail != nil {
			call.Status = s.fail(call)
		}
		if call.Status != 0 {
			reply = Refuse(call.Status, "%s", http.StatusText(call.Status))
		} else if s.vendor.Admit != nil {
			reply = s.vendor.Admit(r)
		}
		if !reply.Refused() {
			reply = handler(r)
		}
		if reply.Header == nil {
			reply.Header = http.Header{}
		}
		if s.vendor.Finish != nil {
			s.vendor.Finish(r, &reply)
		} else if reply.Reason != "" {
			reply.Body = Object{"message": reply.Reason}
		}
		reply.encode()

		call.Status = reply.Status
		if len(s.calls) == maxCalls {
			s.calls = slices.Delete(s.calls, 0, maxCalls/2)
		}
		s.calls = append(s.calls, call)
	})
	return reply
}

// Do runs f between requests, on state that is up to date.
func (s *Server) Do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.vendor.Advance != nil {
		s.vendor.Advance(time.Now())
	}
	f()
}

// NewID returns a UUID, for use in a handler or in Do. The ids are the same in every run, and their
// order says nothing of their age.
func (s *Server) NewID() string {
	s.ids++
	b := sha256.Sum256(fmt.Append(nil, s.ids))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// TakeCalls returns the requests since it was last called, oldest first. A log that nobody takes
// forgets its older half at 65,536 entries.
func (s *Server) TakeCalls() (calls []Call) {
	s.Do(func() { calls, s.calls = s.calls, nil })
	return calls
}

// Fail refuses, in the vendor's format and with no other effect, each request for which status
// returns anything but 0. It must not call the simulator. Nil ends the failures.
func (s *Server) Fail(status func(Call) int) {
	s.Do(func() { s.fail = status })
}

// Config returns what Vendor.Config does.
func (s *Server) Config(baseURL string) Object {
	if s.vendor.Config == nil {
		return Object{"BaseUrl": baseURL}
	}
	return s.vendor.Config(baseURL)
}

// Inventory describes the objects of all collections, a line each, in order.
func (s *Server) Inventory() (lines []string) {
	s.Do(func() {
		for _, store := range s.stores {
			lines = append(lines, store.describe()...)
		}
	})
	slices.Sort(lines)
	return lines
}
