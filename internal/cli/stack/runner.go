// Package stack runs the Outboard resources of a template on this machine, as CloudFormation would,
// and keeps what it deployed in a state file. Every call goes through the registry's wire encoding.
package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// model is a resource's properties, as JSON has them.
type model = map[string]any

// Options configure a Runner. Its hooks may be nil, and are never called concurrently.
type Options struct {
	Catalog engine.Catalog
	Env     engine.Env
	// Config is the configuration document. Its dynamic references are resolved when first needed.
	Config json.RawMessage
	// References gives the values of dynamic references, by their text, in place of AWS.
	References map[string]string
	// Retain names objects that are let go where they would be deleted, and ForceDelete those that
	// are deleted with their data. A name is an Id, or a logical id for all objects of that resource.
	Retain, ForceDelete []string
	// Parallelism is how many resources are worked on at once. Zero means DefaultParallelism.
	Parallelism int
	// Throwaway is for tests: the state file gets cheap digests, and need not outlast a power cut.
	Throwaway bool

	// Observe sees each event.
	Observe func(Event)
	// Review sees what a deployment is about to do.
	Review func(*Plan)
	// Confirm is asked before objects are deleted, and may refuse with an error.
	Confirm func(doomed []Object) error
}

// Object is something at a vendor. It has a Resource, its logical id, if a stack owns it.
type Object struct {
	Resource string `json:"resource,omitempty"`
	Type     string `json:"type"`
	ID       string `json:"id,omitempty"`
}

// Event is one line of a stack's events. Status is spelt as CloudFormation's are, or is Warning.
type Event struct {
	Time     time.Time `json:"time"`
	Resource string    `json:"resource,omitempty"`
	Status   string    `json:"status"`
	Message  string    `json:"message,omitempty"`
}

// Warning is the status of an event that needs a person's attention but stops nothing.
const Warning = "WARNING"

// Runner serves one command: it fetches each dynamic reference once.
type Runner struct {
	options    Options
	references *dynref.Resolver
	observing  sync.Mutex
	slots      slots
}

// NewRunner returns a Runner.
func NewRunner(options Options) *Runner {
	options.Env = options.Env.Complete()
	r := &Runner{
		options:    options,
		slots:      make(slots, cmp.Or(options.Parallelism, DefaultParallelism)),
		references: &dynref.Resolver{AWS: options.Env.AWS, Secrets: options.Env.Secrets, Given: options.References},
	}
	r.references.StandIn = r.sandboxSecret
	return r
}

func (r *Runner) emit(resource, status, format string, args ...any) {
	if r.options.Observe == nil {
		return
	}
	r.observing.Lock()
	defer r.observing.Unlock()
	r.options.Observe(Event{time.Now(), resource, status, r.options.Env.Secrets.Hide(fmt.Sprintf(format, args...))})
}

func (r *Runner) confirm(doomed []Object) error {
	if r.options.Confirm == nil || len(doomed) == 0 {
		return nil
	}
	return r.options.Confirm(doomed)
}

// resolve replaces the dynamic references in an object.
func (r *Runner) resolve(ctx context.Context, object model) (model, error) {
	resolved, err := r.references.Value(ctx, object)
	if err != nil {
		return nil, fmt.Errorf("%w; to do without AWS, pass --resolve '{{resolve:...}}=VALUE'", err)
	}
	object, _ = resolved.(model)
	return object, nil
}

// config returns the type's own section of the configuration, so no other's secrets are fetched.
func (r *Runner) config(ctx context.Context, t *engine.Type) (json.RawMessage, error) {
	document, err := jsonvalue.Object(r.options.Config)
	if err != nil {
		return nil, fmt.Errorf("the configuration: %w", err)
	} else if document[t.Service()] == nil {
		for name := range document {
			if _, near := schema.Nearest(name, []string{t.Service()}); near {
				return nil, fmt.Errorf("the configuration has no %s section; is %s a slip for it?", t.Service(), name)
			}
		}
		return nil, fmt.Errorf("the configuration has no %s section; `outboard example config` shows one", t.Service())
	}
	section, err := r.resolve(ctx, model{t.Service(): document[t.Service()]})
	if err == nil {
		_, problems := t.CheckConfig(section)
		err = problems.Err(fault.InvalidTypeConfiguration)
	}
	if err != nil {
		return nil, fmt.Errorf("the configuration: %w", err)
	}
	return json.Marshal(section)
}

// run takes an operation to its end. An error means that its outcome is unknown. alone says that no
// process has begun it before.
func (r *Runner) run(ctx context.Context, op *registry.Operation, alone bool, observe func(engine.Event) error) (engine.Event, error) {
	config, err := r.config(ctx, r.options.Catalog.Find(op.TypeName))
	if err != nil {
		return engine.Event{}, err
	}
	direct := &sideChannel{catalog: r.options.Catalog, alone: alone}
	server := registry.Server{Env: r.options.Env, Handler: direct.handle}
	client := registry.Client{Invoke: server.Invoke, Config: config}
	if op.Action != engine.Read && op.Action != engine.List {
		client.Retries = 1           // the engine has been patient already, and a person is waiting
		client.Sleep = r.slots.sleep // every change is made within a walk
	}
	event, err := client.Run(ctx, op, observe)
	event.Stamp = direct.stamp
	return event, err
}

// call is run for an operation that is safe to start afresh, so that failed and unknown are alike.
func (r *Runner) call(ctx context.Context, op *registry.Operation, observe func(engine.Event) error) (engine.Event, error) {
	event, err := r.run(ctx, op, true, observe)
	if err != nil {
		return event, err
	}
	return event, engine.ErrorOf(event)
}

// Read returns an object's live properties, or nil if the vendor says that it does not exist.
func (r *Runner) Read(ctx context.Context, object Object) (map[string]any, error) {
	event, err := r.read(ctx, object)
	return event.ResourceModel, err
}

func (r *Runner) read(ctx context.Context, object Object) (engine.Event, error) {
	op := &registry.Operation{TypeName: object.Type, Action: engine.Read, LogicalID: object.Resource, Properties: model{engine.IDProperty: object.ID}}
	event, err := r.call(ctx, op, nil)
	if fault.Is(err, fault.NotFound) {
		return engine.Event{}, nil
	}
	return event, err
}

// identify returns the Id that a Create of these properties would give.
func (r *Runner) identify(ctx context.Context, t *engine.Type, properties model) (string, error) {
	config, err := r.config(ctx, t)
	if err != nil {
		return "", err
	}
	if properties, err = r.resolve(ctx, properties); err != nil {
		return "", err
	}
	id, err := t.Identify(r.options.Env, config, properties)
	if err == nil && id == "" {
		err = errors.New("the vendor chooses it")
	}
	return id, err
}

// progress returns an observer that reports what a handler says while it works.
func (r *Runner) progress(resource, verb string) func(engine.Event) error {
	return func(event engine.Event) error {
		if event.OperationStatus == engine.InProgress {
			r.emit(resource, verb+"_IN_PROGRESS", "%s", event.Message)
		}
		return nil
	}
}

// failed reports a resource's failure, and returns it with the resource's name.
func (r *Runner) failed(ctx context.Context, resource, verb string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.emit(resource, verb+"_FAILED", "%v (%s)", err, fault.CodeOf(err))
	if resource == "" {
		return err
	}
	return fmt.Errorf("%s: %w", resource, err)
}
