package custom_test

import (
	"bytes"
	"cmp"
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
	"github.com/outboard-cfn/outboard/sdk"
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
	definition := sdk.Definition[*shop, item]{
		Schema: fmt.Appendf(nil, shopSchema, name), Identity: sdk.Identity{Kind: sdk.Named, Key: key},
		Create: createItem, Read: readItem, Update: updateItem, Delete: deleteItem, List: listItems,
	}
	if name == "Ticket" {
		definition.Identity.Kind, definition.Identity.OwnStamp = sdk.Stamped, true
		definition.Complete = func(_ *shop, m *item) error {
			m.Aisle = cmp.Or(m.Aisle, new("front"))
			return nil
		}
		definition.Create = func(ctx context.Context, s *shop, change *sdk.Change[item]) error {
			change.Desired.stamp = change.Stamp
			return createItem(ctx, s, change)
		}
	}
	return sdk.Define(&sdk.Service[any, *shop]{Name: "Shop", Open: func(sdk.Env, any) (*shop, error) { return s, nil }}, definition)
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

func createItem(ctx context.Context, w *shop, change *sdk.Change[item]) error {
	m := change.Desired
	return w.do(ctx, "Create", m, func(found *item) error {
		if found == nil {
			w.serials++
			found = &item{Serial: new(fmt.Sprint("s", w.serials)), Name: m.Name, Aisle: m.Aisle, Material: m.Material, Size: new(1), stamp: m.stamp}
			found.ready = time.Now().Add(w.building)
			w.items[*found.Serial] = found
		}
		m.Serial = found.Serial
		return found.set(m)
	})
}

func (i *item) set(m *item) error {
	if m.Size != nil {
		i.Size = m.Size
	}
	if m.Password != nil {
		i.Password = m.Password
	}
	if left := time.Until(i.ready); left > 0 {
		return sdk.Wait(min(left, 10*time.Second), "still building")
	}
	return nil
}

func readItem(ctx context.Context, w *shop, key *item) (live sdk.Object[item], err error) {
	err = w.do(ctx, "Read", key, func(found *item) error { live.Model = new(*found); return nil })
	return live, err
}

func updateItem(ctx context.Context, w *shop, change *sdk.Change[item]) error {
	return w.do(ctx, "Update", change.Desired, func(found *item) error { return found.set(change.Desired) })
}

func deleteItem(ctx context.Context, w *shop, change *sdk.Change[item]) error {
	return w.do(ctx, "Delete", change.Desired, func(found *item) error { delete(w.items, *found.Serial); return nil })
}

func listItems(_ context.Context, w *shop, _ *item, _ string) (objects []sdk.Object[item], _ string, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, found := range w.items {
		objects = append(objects, sdk.Object[item]{Model: new(*found), Stamp: found.stamp})
	}
	return objects, "", nil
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
