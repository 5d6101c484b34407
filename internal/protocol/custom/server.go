package custom

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Server answers custom resource requests. It trusts no payload: template authors can invoke the
// function directly. It is safe for concurrent use.
type Server struct {
	Catalog engine.Catalog
	// Handler serves the catalogue's types.
	Handler engine.Handler
	Extras  []Type
	// Env is the base of every call's.
	Env engine.Env
	// Config returns the function's configuration for one service, its references resolved.
	Config func(ctx context.Context, env engine.Env, service string) (json.RawMessage, error)

	// Ledger may be nil. The server then remembers only what this process has seen.
	Ledger Ledger
	// Responses carries the answers. Nil means http.DefaultTransport.
	Responses http.RoundTripper
	// Invoke queues a payload for another run of the function.
	Invoke func(ctx context.Context, function string, payload []byte) error

	// AllowedReferences holds prefixes of the ARNs that properties may refer to.
	AllowedReferences []string
	// ResponseHosts names hosts that may get an answer besides CloudFormation's known buckets.
	ResponseHosts []string

	memory Memory
}

// Serve answers the requests in a payload before ctx ends, or hands them to another run of
// function, an ARN. It fails only where a request got no answer, so that Lambda tries it again.
func (s *Server) Serve(ctx context.Context, function string, payload []byte) error {
	events, err := parse(payload)
	self, _ := arn.Parse(function) // without it, only full ARNs and regional buckets are recognised
	problems := make([]error, len(events))
	var runs sync.WaitGroup
	for i, e := range events {
		runs.Go(func() { problems[i] = s.newRun(e, self).serve(ctx) })
	}
	runs.Wait()
	return errors.Join(err, errors.Join(problems...))
}
