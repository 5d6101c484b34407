package faultinject

import (
	"context"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

func (in *invocation) dial(ctx context.Context, network, address string) (net.Conn, error) {
	switch in.begin(Dial) {
	case "":
	case Hang:
		<-ctx.Done()
		return nil, ctx.Err()
	case Death:
		in.end(errDied)
		return nil, errDied
	default:
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	inner, err := in.Env.Complete().Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, in: in, changed: make(chan struct{}, 1)}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.conns = append(in.conns, c)
	return c, nil
}

// conn finds exchanges without reading them, so it works under TLS and for any database: one begins
// with the first write after a read.
type conn struct {
	net.Conn
	in *invocation

	mu       sync.Mutex
	writing  bool
	injected Fault // awaits the reply
	hung     bool
	closed   bool
	deadline time.Time
	changed  chan struct{}
}

func (c *conn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *conn) Write(data []byte) (int, error) {
	var begins bool
	c.update(func() { begins, c.writing = !c.writing && !c.hung, true })
	if begins {
		injected := c.in.begin(Exchange)
		if injected == RequestLost || injected == Expiry {
			return 0, c.reset("write")
		}
		c.update(func() { c.injected = injected })
	}
	return c.Conn.Write(data)
}

func (c *conn) Read(into []byte) (int, error) {
	var hung bool
	if c.update(func() { hung = c.hung }); hung {
		return 0, c.hang()
	}
	n, err := c.Conn.Read(into)
	var injected Fault
	c.update(func() { injected, c.injected, c.writing, c.hung = c.injected, "", false, c.injected == Hang })
	switch injected {
	case "":
		return n, err
	case Hang:
		return 0, c.hang()
	case Death:
		c.in.end(errDied)
		return 0, errDied
	case CutOff:
		_ = c.Close()
		return n / 2, io.EOF
	default:
		return 0, c.reset("read")
	}
}

// hang waits as a silent socket would, but in a way that lets virtual time pass.
func (c *conn) hang() error {
	for {
		c.mu.Lock()
		closed, deadline := c.closed, c.deadline
		c.mu.Unlock()
		var expired <-chan time.Time
		if closed {
			return net.ErrClosed
		} else if !deadline.IsZero() {
			expired = time.After(time.Until(deadline))
		}
		select {
		case <-c.changed:
		case <-expired:
			return &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
		}
	}
}

func (c *conn) reset(operation string) error {
	_ = c.Close()
	return &net.OpError{Op: operation, Net: "tcp", Err: syscall.ECONNRESET}
}

func (c *conn) Close() error {
	c.update(func() { c.closed = true })
	return c.Conn.Close()
}

func (c *conn) SetDeadline(deadline time.Time) error {
	c.update(func() { c.deadline = deadline })
	return c.Conn.SetDeadline(deadline)
}

func (c *conn) SetReadDeadline(deadline time.Time) error {
	c.update(func() { c.deadline = deadline })
	return c.Conn.SetReadDeadline(deadline)
}
