package typetest

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/faultinject"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// faultProtocol connects a stack to a faultRun's handler, with every invocation going through it.
type faultProtocol struct {
	name    string
	connect func(*faultRun) protocol
}

var faultProtocols = []faultProtocol{
	{"registry", func(o *faultRun) protocol {
		w := *o.world
		w.client.Retries = 2
		w.client.Invoke = func(ctx context.Context, payload []byte) ([]byte, error) {
			return o.invoke(ctx, func(ctx context.Context, env engine.Env) ([]byte, error) {
				return registry.Server{Handler: o.handle, Env: env}.Invoke(ctx, payload)
			})
		}
		return viaRegistry{&w}
	}},
	{"custom", func(o *faultRun) protocol {
		ledger := new(custom.Memory)
		var stack *customtest.Stack
		stack = customtest.Calling(o, func(ctx context.Context, payload []byte) error {
			_, err := o.invoke(ctx, func(ctx context.Context, env engine.Env) ([]byte, error) {
				server := o.customServer() // a process of its own, which shares only the ledger
				server.Handler, server.Env, server.Ledger = o.handle, env, ledger
				server.Responses, server.Invoke = stack, stack.Queue
				return nil, server.Serve(ctx, customtest.FunctionARN, payload)
			})
			return err
		})
		return viaCustom{o.world, stack}
	}},
}

// faultRun is one story with one fault.
type faultRun struct {
	*world
	set   inputSet
	stack protocol
	// planned strikes during withFault. At other times active is an injector with no plan.
	planned *faultinject.Injector
	active  atomic.Pointer[faultinject.Injector]
	// leakReported excuses one object that the rollback could not know of.
	leakReported bool

	mu sync.Mutex
	// output is all that was logged or sent besides the events, which handle checks.
	output bytes.Buffer
}

func (o *faultRun) play(story func(*faultRun)) {
	o.planned.Env.Log = slog.New(slog.NewJSONHandler(o, nil))
	o.active.Store(&faultinject.Injector{Env: o.planned.Env})
	// A driver may still be closing a connection in the background when a test fails.
	defer time.Sleep(time.Minute)

	before := o.inventory()
	story(o)
	o.expectSettled("at the end", before)
	o.mu.Lock()
	defer o.mu.Unlock()
	if leaks(o.output.String(), o.secrets(o.set.create, o.set.update)) {
		o.Errorf("a secret shows in:\n%s", &o.output)
	}
	if o.Failed() {
		o.Logf("the provider's log:\n%s", &o.output)
	}
}

func (o *faultRun) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.output.Write(text)
}

func (o *faultRun) withFault(operation func() error) error {
	defer o.active.Store(o.active.Swap(o.planned))
	return operation()
}

func (o *faultRun) invoke(ctx context.Context, handler faultinject.Handler) ([]byte, error) {
	return o.active.Load().Invoke(ctx, handler)
}

// handle is the type's handler, held to the contract and to CloudFormation's time limits.
func (o *faultRun) handle(ctx context.Context, env engine.Env, request engine.Request) engine.Event {
	if o.active.Load().Expired() {
		request.Config = o.expiredConfig()
	}
	began := time.Now()
	event := o.Type.Handle(ctx, env, request)
	limit := time.Minute
	if request.Action == engine.Read {
		limit /= 2
	}
	if took := time.Since(began); took >= limit {
		o.Errorf("a call of %s took %s", request.Action, took)
	}
	for _, breach := range o.breaches(request.Action, event, o.secrets(o.set.create, o.set.update)) {
		o.Errorf("%s: %s, in %s", request.Action, breach, registry.Encode(event))
	}
	if fault.Is(engine.ErrorOf(event), fault.InternalFailure) {
		o.Errorf("%s: %s", request.Action, event.Message)
	}
	return event
}

func (o *faultRun) expiredConfig() json.RawMessage {
	config, _ := jsonvalue.Object(o.config) // it was encoded here
	return jsonvalue.Raw(o.Type.Schema().Config.Rewrite(config, func(node *schema.Node, _ string, leaf any) any {
		if node != nil && node.Secret() {
			return "an-expired-credential"
		}
		return leaf
	}))
}

// expectSuccess excuses a failure only where the fault is one that does not pass.
func (o *faultRun) expectSuccess(err error) {
	o.Helper()
	if err != nil && o.planned.Fault.Transient() {
		o.Errorf("one transient fault failed the operation: %s: %v", fault.CodeOf(err), err)
	}
}

// expectSettled compares inventories once any job that the vendor had begun has had time to end.
func (o *faultRun) expectSettled(when string, want []string) {
	o.Helper()
	time.Sleep(15 * time.Minute)
	got := o.inventory()
	for i := range got {
		if o.leakReported && slices.Equal(slices.Concat(got[:i], got[i+1:]), want) {
			o.Logf("%s: one object is left, which the failure's message named", when)
			return
		}
	}
	o.expectInventory(when, want)
}
