// Package sim is the plumbing of vendor simulators: routing, replies, a request log, rate limits,
// ids and switches. Nothing here runs in the background. A simulator catches up with the clock when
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

// Vendor is what a simulator tells its Core.
type Vendor struct {
	// Advance, if set, brings the state up to now. It runs before each request and each Do.
	Advance func(now time.Time)
	// Finish gives a reply the vendor's headers, and a refusal the vendor's error body.
	Finish func(r *Request, reply *Reply)
}

// Core serves one request at a time, so a simulator's handlers need no locks of their own.
type Core struct {
	vendor Vendor
	routes *http.ServeMux

	mu    sync.Mutex
	calls []Call
	fail  func(Call) int
	ids   int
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

// NewCore returns a Core that answers 404 until it is given routes.
func NewCore(vendor Vendor) *Core {
	c := &Core{vendor: vendor, routes: http.NewServeMux()}
	c.Handle("/", func(r *Request) Reply {
		return Refuse(http.StatusNotFound, "There is no %s %s.", r.Method, r.URL.Path)
	})
	return c
}

// Handle adds a route, written as for http.ServeMux.
func (c *Core) Handle(pattern string, handler Handler) {
	c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var content []byte
		var err error
		if r.Body != nil {
			content, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		}
		answer := handler
		if err != nil {
			answer = func(*Request) Reply { return Refuse(http.StatusBadRequest, "The body is unreadable: %v.", err) }
		}
		c.answer(&Request{Request: r, Content: content}, answer).send(w)
	})
}

func (c *Core) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux notes its match on the request, which an in-memory caller still owns.
	c.routes.ServeHTTP(w, r.WithContext(r.Context()))
}

func (c *Core) answer(r *Request, handler Handler) (reply Reply) {
	c.Do(func() {
		r.Now = time.Now()
		call := Call{Method: r.Method, Route: r.Pattern, URL: r.URL.RequestURI(), Body: string(r.Content)}
		if c.fail != nil {
			call.Status = c.fail(call)
		}
		if call.Status != 0 {
			reply = Refuse(call.Status, "%s", http.StatusText(call.Status))
		} else {
			reply = handler(r)
		}
		if reply.Header == nil {
			reply.Header = http.Header{}
		}
		c.vendor.Finish(r, &reply)
		reply.encode()

		call.Status = reply.Status
		if len(c.calls) == maxCalls {
			c.calls = slices.Delete(c.calls, 0, maxCalls/2)
		}
		c.calls = append(c.calls, call)
	})
	return reply
}

// Do runs f between requests, on state that is up to date.
func (c *Core) Do(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.vendor.Advance != nil {
		c.vendor.Advance(time.Now())
	}
	f()
}

// NewID returns a UUID, for use in a handler or in Do. The ids are the same in every run, and their
// order says nothing of their age.
func (c *Core) NewID() string {
	c.ids++
	b := sha256.Sum256(fmt.Append(nil, c.ids))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// TakeCalls returns the requests since it was last called, oldest first. A log that nobody takes
// forgets its older half at 65,536 entries.
func (c *Core) TakeCalls() (calls []Call) {
	c.Do(func() { calls, c.calls = c.calls, nil })
	return calls
}

// Fail refuses, in the vendor's format and with no other effect, each request for which status
// returns anything but 0. It must not call the simulator. Nil ends the failures.
func (c *Core) Fail(status func(Call) int) {
	c.Do(func() { c.fail = status })
}
