package custom_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type props = map[string]any

const shopSchema = `{
	"typeName": "Outboard::Shop::%s",
	"properties": {
		"Id": {"type": "string"}, "Serial": {"type": "string"},
		"Name": {"type": "string", "minLength": 1}, "Aisle": {"type": "string"}, "Material": {"type": "string"},
		"Size": {"type": "integer", "default": 1}, "Password": {"type": "string", "format": "password"}
	},
	"required": ["Name"],
	"readOnlyProperties": ["/properties/Id", "/properties/Serial"],
	"createOnlyProperties": ["/properties/Name", "/properties/Aisle", "/properties/Material"],
	"writeOnlyProperties": ["/properties/Password"],
	"typeConfiguration": {"properties": {"Shop": {"type": "object", "properties": {"Key": {"type": "string", "format": "password"}}}}}
}`

type item struct {
	Serial, Name, Aisle, Material, Password *string `json:",omitempty"`
	Size                                    *int    `json:",omitempty"`
	stamp                                   string
	ready                                   time.Time
}

// shop is a vendor with two types. A Widget is known by its name and cannot be stamped; a Ticket
// has a serial that the shop chooses, and bears a stamp.
type shop struct {
	mu      sync.Mutex
	items   map[string]*item // by serial
	serials int
	// building is how long a new item takes to become ready.
	building time.Duration
	// hook sees each call as "before Create", "after Create" and so on, and may fail it.
	hook func(ctx context.Context, moment string, m *item) error
}

func (s *shop) define(name string, key ...string) *engine.Type {
	return engine.Define(engine.Definition[struct{}, item]{
		Schema: fmt.Appendf(nil, shopSchema, name), Key: key,
		Open: func(engine.Env, struct{}) (engine.Handlers[item], error) {
			if name == "Ticket" {
				return tickets{widgets{s}}, nil
			}
			return widgets{s}, nil
		},
	})
}

func (s *shop) do(ctx context.Context, call string, m *item, work func(found *item) error) error {
	at := func(moment string) error {
		if s.hook == nil {
			return nil
		}
		return s.hook(ctx, moment+" "+call, m)
	}
	if err := at("before"); err != nil {
		return err
	}
	s.mu.Lock()
	var found *item
	for serial, candidate := range s.items {
		if m.Serial != nil && *m.Serial == serial || m.Serial == nil && *m.Name == *candidate.Name && candidate.stamp == m.stamp {
			found = candidate
		}
	}
	var err error = fault.New(fault.NotFound, "no such item")
	if found != nil || call == "Create" {
		err = work(found)
	}
	s.mu.Unlock()
	if after := at("after"); after != nil {
		return after
	}
	return err
}

// stock describes each item as "serial name size".
func (s *shop) stock() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, serial := range slices.Sorted(maps.Keys(s.items)) {
		lines = append(lines, fmt.Sprintf("%s %s %d", serial, *s.items[serial].Name, *s.items[serial].Size))
	}
	return strings.Join(lines, ", ")
}

type widgets struct{ *shop }

func (w widgets) Create(ctx context.Context, change *engine.Change[item]) error {
	m := change.Desired
	return w.do(ctx, "Create", m, func(found *item) error {
		if found == nil {
			w.serials++
			found = &item{Serial: new(fmt.Sprint("s", w.serials)), Name: m.Name, Aisle: m.Aisle, Material: m.Material, Size: new(1), stamp: m.stamp}
			found.ready = time.Now().Add(w.building)
			w.items[*found.Serial] = found
		}
		m.Serial = found.Serial
		found.set(m)
		if left := time.Until(found.ready); left > 0 {
			return engine.Wait(min(left, 10*time.Second), "still building")
		}
		return nil
	})
}

func (i *item) set(m *item) {
	if m.Size != nil {
		i.Size = m.Size
	}
	if m.Password != nil {
		i.Password = m.Password
	}
}

func (w widgets) Read(ctx context.Context, key *item) (live *item, err error) {
	err = w.do(ctx, "Read", key, func(found *item) error { live = new(*found); return nil })
	return live, err
}

func (w widgets) Update(ctx context.Context, change *engine.Change[item]) error {
	return w.do(ctx, "Update", change.Desired, func(found *item) error { found.set(change.Desired); return nil })
}

func (w widgets) Delete(ctx context.Context, change *engine.Change[item]) error {
	return w.do(ctx, "Delete", change.Desired, func(found *item) error { delete(w.items, *found.Serial); return nil })
}

func (widgets) List(context.Context, *item, string) ([]*item, string, error) { return nil, "", nil }

type tickets struct{ widgets }

func (tickets) Complete(m *item) error {
	if m.Aisle == nil {
		m.Aisle = new("front")
	}
	return nil
}

func (tickets) Look(context.Context, *engine.Change[item]) (engine.Claim, error) {
	return engine.ByStamp, nil
}

func (t tickets) Create(ctx context.Context, change *engine.Change[item]) error {
	change.Desired.stamp = change.Stamp
	return t.widgets.Create(ctx, change)
}

// world is a stack, its function and the shop.
type world struct {
	*testing.T
	*customtest.Stack
	shop           *shop
	server         *custom.Server
	ledger         *spyLedger
	log            lockedBuffer
	widget, ticket *customtest.Resource
}

const shopKey = "the-shop's-own-key"

// scenario runs in virtual time. The shop starts empty.
func scenario(t *testing.T, play func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T: t, shop: &shop{items: map[string]*item{}}, ledger: new(spyLedger),
			widget: &customtest.Resource{Type: "Custom::ShopWidget", LogicalID: "Widget"},
			ticket: &customtest.Resource{Type: "Custom::ShopTicket", LogicalID: "Ticket"},
		}
		w.server = w.newServer()
		w.server.Ledger = w.ledger
		w.Stack = customtest.New(t, w.server)
		play(w)
		w.Settle()
	})
}

func (w *world) newServer() *custom.Server {
	catalog := engine.Catalog{w.shop.define("Widget", "Name"), w.shop.define("Ticket", "Aisle", "Serial")}
	return &custom.Server{
		Catalog: catalog, Handler: catalog.Handle, Env: engine.Env{Log: slog.New(slog.NewJSONHandler(&w.log, nil))},
		Config: func(context.Context, engine.Env, string) (json.RawMessage, error) {
			return json.RawMessage(`{"Shop": {"Key": "` + shopKey + `"}}`), nil
		},
	}
}

// withoutTable gives every invocation a process of its own and no ledger.
func (w *world) withoutTable() {
	w.Stack = customtest.Calling(w.T, func(ctx context.Context, payload []byte) error {
		server := w.newServer()
		server.Responses, server.Invoke = w.Stack, w.Queue
		return server.Serve(ctx, customtest.FunctionARN, payload)
	})
}

// eachKind plays a scenario for a resource known by name and for one whose id the vendor chooses.
func eachKind(t *testing.T, play func(w *world, r *customtest.Resource)) {
	t.Helper()
	t.Run("named", func(t *testing.T) { scenario(t, func(w *world) { play(w, w.widget) }) })
	t.Run("numbered", func(t *testing.T) { scenario(t, func(w *world) { play(w, w.ticket) }) })
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) expectError(err error, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			w.Fatalf("got %v, want an error with %q", err, text)
		}
	}
}

func (w *world) expectStock(want string) {
	w.Helper()
	w.Settle()
	if got := w.shop.stock(); got != want {
		w.Fatalf("the shop holds %q, want %q", got, want)
	}
}

// failAt makes the shop refuse at one moment, for items of one name.
func (w *world) failAt(moment, name string) {
	w.shop.hook = func(_ context.Context, now string, m *item) error {
		if now == moment && m.Name != nil && *m.Name == name {
			return fault.New(fault.AccessDenied, "the shop refuses")
		}
		return nil
	}
}

// crashAt kills the invocation that first reaches a moment.
func (w *world) crashAt(moment string) {
	var crashed sync.Once
	w.shop.hook = func(ctx context.Context, now string, _ *item) error {
		if now == moment {
			crashed.Do(func() { customtest.Crash(ctx) })
		}
		return nil
	}
}

// spyLedger keeps all that was ever stored, and lets a test interfere.
type spyLedger struct {
	custom.Memory
	history lockedBuffer
	// hook is called before a Store and, with stored set, after it.
	hook func(ctx context.Context, stored bool) error
}

func (l *spyLedger) Store(ctx context.Context, key string, item custom.Item) error {
	if l.hook != nil {
		if err := l.hook(ctx, false); err != nil {
			return err
		}
	}
	err := l.Memory.Store(ctx, key, item)
	fmt.Fprintln(&l.history, item.Record)
	if err == nil && l.hook != nil {
		err = l.hook(ctx, true)
	}
	return err
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
