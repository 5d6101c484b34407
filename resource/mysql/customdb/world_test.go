package customdb

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/resource/mysql/internal/mysqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// world is a stack with one Custom::DB, in front of a real server.
type world struct {
	mysqltest.Server
	t      *testing.T
	ledger custom.Ledger
	stack  *customtest.Stack
	db     *customtest.Resource
	// hosts holds the loopback address behind each name. No other name is ever dialled.
	hosts      map[string]string
	beforeDial func()
	config     string
	// loseReply, once it has counted down to zero, breaks the connection after that write.
	loseReply atomic.Int64
}

// run runs test in virtual time, on MySQL with a ledger and on MariaDB without one.
func run(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	mysqltest.Each(t, func(t *testing.T, s mysqltest.Server) {
		synctest.Test(t, func(t *testing.T) {
			w := &world{
				Server: s, t: t, db: &customtest.Resource{Type: "Custom::DB", LogicalID: "Db"}, beforeDial: func() {}, config: "{}",
				hosts: map[string]string{"first.test": s.Address(), "alias.test": s.Address(), s.Host: s.Address()},
			}
			if !s.IsMariaDB() {
				w.ledger = new(custom.Memory)
			}
			// Each request meets a new process, so that only a ledger can remember the last.
			w.stack = customtest.Calling(t, func(ctx context.Context, payload []byte) error {
				fresh := &custom.Server{
					Extras: []custom.Type{Type()}, Env: engine.Env{Dial: w.dial}, Ledger: w.ledger, Responses: w.stack, Invoke: w.stack.Queue,
					Config: func(context.Context, engine.Env, string) (json.RawMessage, error) {
						return json.RawMessage(w.config), nil
					},
				}
				return fresh.Serve(ctx, customtest.FunctionARN, payload)
			})
			test(t, w)
		})
	})
}

func (w *world) dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.beforeDial()
	host, _, _ := net.SplitHostPort(strings.ToLower(address))
	if w.hosts[host] == "" {
		return nil, errors.New("no such host")
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, w.hosts[host])
	if err != nil {
		return nil, err
	}
	return lossy{conn, &w.loseReply}, nil
}

type lossy struct {
	net.Conn
	countdown *atomic.Int64
}

func (l lossy) Write(request []byte) (int, error) {
	n, err := l.Conn.Write(request)
	if l.countdown.Add(-1) == 0 {
		_, _ = l.Read(make([]byte, 1)) // The server has acted once it answers.
		_ = l.Close()
	}
	return n, err
}

// with returns the present properties, changed by pairs of name and value. Nil removes one.
func (w *world) with(pairs ...any) map[string]any {
	m := maps.Clone(w.db.Properties)
	if m == nil {
		m = map[string]any{
			"DBName": "shop_db", "DBUser": "app", "DBPassword": mysqltest.Password,
			"RDSEndpoint": "first.test", "RDSUser": w.Admin.Name, "RDSPassword": w.Admin.Password, "Tls": "disable",
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if m[pair[0].(string)] = pair[1]; pair[1] == nil {
			delete(m, pair[0].(string))
		}
	}
	return m
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) refused(err error, code fault.Code, text string) {
	w.t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func (w *world) create(pairs ...any) {
	w.t.Helper()
	w.must(w.stack.Create(w.db, w.with(pairs...)))
}

func (w *world) update(pairs ...any) {
	w.t.Helper()
	w.must(w.stack.Update(w.db, w.with(pairs...)))
}

func (w *world) deleteAll() {
	w.t.Helper()
	w.must(w.stack.Delete(w.db))
	w.Unchanged(w.t, nil)
}

func (w *world) works(database, user string) {
	w.t.Helper()
	w.Allows(w.t, user, "USE "+database, "CREATE TABLE proof (id INT)", "DROP TABLE proof")
}

// holds fails the test unless the server has exactly these databases and users.
func (w *world) holds(names ...string) {
	w.t.Helper()
	var found []string
	for _, line := range w.Inventory(w.t) {
		if words := strings.Fields(line); words[0] == "database" || words[0] == "user" {
			found = append(found, words[1])
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(names))) {
		w.t.Errorf("the server holds %q, want %q", found, names)
	}
}
