package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/redact"
)

// Action is a handler, spelt as CloudFormation spells it.
type Action string

// The actions.
const (
	Create Action = "CREATE"
	Read   Action = "READ"
	Update Action = "UPDATE"
	Delete Action = "DELETE"
	List   Action = "LIST"
	// Examine is Outboard's own. It tries the configuration of the type's service, for `outboard doctor`.
	Examine Action = "EXAMINE"
)

// Reads reports whether an action changes nothing, and so has no callbacks.
func (a Action) Reads() bool { return a == Read || a == List || a == Examine }

// Request is one call, free of any protocol.
type Request struct {
	// TypeName may have any organisation prefix.
	TypeName string
	Action   Action
	// Token is the same for every call of one operation and differs between operations.
	// Without one, a repeat of an operation's first call is not recognised as such.
	Token string
	// Stack is the id of the stack that asks, if one does.
	Stack string
	// Properties and Previous are JSON objects, typed or stringified. Absent and null mean empty.
	// On a callback, Properties is the model of the last event, if it had one.
	Properties json.RawMessage
	Previous   json.RawMessage
	// ExactPrevious says that a secret which is the same in both is unchanged. CloudFormation cannot
	// say so: it resolves the old dynamic references anew.
	ExactPrevious bool
	// Alone says that no call with this Token came before, and that none will overlap this one.
	// CloudFormation cannot say so either: it may deliver a first call twice.
	Alone bool
	// Config is the whole configuration document, its dynamic references resolved.
	Config          json.RawMessage
	CallbackContext map[string]any
	NextToken       string
}

// Handler answers one call. It never panics and answers before ctx ends.
type Handler func(ctx context.Context, env Env, request Request) Event

// Env is a call's way to the outside. Handlers get one with every field set.
type Env struct {
	// Transport carries HTTP requests to vendors.
	Transport http.RoundTripper
	// Dial opens every other connection to a vendor.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// AWS returns the credentials and region that this call may use.
	AWS func(ctx context.Context) (aws.Config, error)
	// Log takes structured records.
	Log *slog.Logger
	// Secrets are removed from every message and record. The engine adds those of the request; a
	// handler adds any that it fetches or derives.
	Secrets *redact.Secrets
	// ForChange says that the call is part of a Create, Update or Delete.
	ForChange bool
}

// Complete returns env with the defaults in place of unset fields, and a log that hides Secrets.
func (env Env) Complete() Env {
	if env.Transport == nil {
		env.Transport = http.DefaultTransport
	}
	if env.Dial == nil {
		env.Dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	}
	if env.AWS == nil {
		env.AWS = func(context.Context) (aws.Config, error) {
			return aws.Config{}, errors.New("this call came without AWS credentials: register the type with an execution role")
		}
	}
	if env.Secrets == nil {
		env.Secrets = new(redact.Secrets)
	}
	if env.Log == nil {
		env.Log = slog.New(slog.DiscardHandler)
	}
	env.Log = env.Secrets.Logger(env.Log)
	return env
}
