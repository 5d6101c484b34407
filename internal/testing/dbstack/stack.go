// Package dbstack plays CloudFormation in front of a database type, and counts what that costs.
package dbstack

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Model is a resource's properties. A Stack fills in Server.
type Model = map[string]any

// Stack runs one type's operations as CloudFormation would, over plain connections that it listens in on.
type Stack struct {
	// Before, if set, runs ahead of each round trip. Its error breaks the connection instead.
	Before func(sql string) error

	t             *testing.T
	kind          dbtest.Kind
	name, service string
	entry         Model
	client        registry.Client

	mu          sync.Mutex
	cost        Cost
	open        int
	shown, sent bytes.Buffer
}

// Cost is what operations took.
type Cost struct{ Connections, RoundTrips, Callbacks int }

// New returns a stack whose server is named "main". The test fails if a connection is left open.
func New(t *testing.T, server *dbtest.Server, subject *engine.Type) *Stack {
	s := &Stack{t: t, kind: server.Spec.Kind(), name: subject.Name(), service: subject.Service(), entry: server.Entry("main")}
	s.entry["Tls"] = "disable"
	env := engine.Env{Dial: s.dial, Log: slog.New(slog.NewTextHandler(transcript{s}, nil))}
	s.client = registry.Client{Invoke: registry.Server{Handler: subject.Handle, Env: env}.Invoke}
	s.configure()
	t.Cleanup(func() {
		if s.open != 0 {
			t.Errorf("%d connections outlived their calls", s.open)
		}
	})
	return s
}

// Fence gives the server these AllowedNames from now on.
func (s *Stack) Fence(patterns ...string) {
	s.entry["AllowedNames"] = patterns
	s.configure()
}

func (s *Stack) configure() {
	s.client.Config = jsonvalue.Raw(Model{s.service: Model{"Servers": []any{s.entry}}})
}

func (s *Stack) operate(action engine.Action, id string, previous, properties Model) (engine.Event, string) {
	complete := func(m Model) Model {
		m = jsonvalue.Without(m)
		m["Server"] = "main"
		if id != "" {
			m[engine.IDProperty] = id
		}
		return m
	}
	op := &registry.Operation{TypeName: s.name, Action: action, Properties: complete(properties)}
	if previous != nil {
		op.Previous = complete(previous)
	}
	event, err := s.client.Run(s.t.Context(), op, func(event engine.Event) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shown.WriteString(event.Message + "\n")
		if event.OperationStatus == engine.InProgress {
			s.cost.Callbacks++
		}
		return nil
	})
	if err != nil {
		event = engine.Failure(err)
	}
	return event, op.ID
}

// Create returns the Id that a rollback would delete, after a failure too.
func (s *Stack) Create(m Model) (string, error) {
	event, id := s.operate(engine.Create, "", nil, m)
	return id, engine.ErrorOf(event)
}

// MustCreate returns the Id.
func (s *Stack) MustCreate(m Model) string {
	s.t.Helper()
	id, err := s.Create(m)
	s.Must(err)
	return id
}

// Read asks by Id alone.
func (s *Stack) Read(id string) (Model, error) {
	event, _ := s.operate(engine.Read, id, nil, nil)
	return event.ResourceModel, engine.ErrorOf(event)
}

// Reads fails the test unless a property reads back as the given JSON.
func (s *Stack) Reads(id, property, want string) {
	s.t.Helper()
	live, err := s.Read(id)
	if got := jsonvalue.Text(live[property]); err != nil || got != want {
		s.t.Errorf("%s of %s is %s (%v), want %s", property, id, got, err, want)
	}
}

// Update goes from one set of properties to another.
func (s *Stack) Update(id string, previous, desired Model) error {
	event, _ := s.operate(engine.Update, id, previous, desired)
	return engine.ErrorOf(event)
}

var writes = regexp.MustCompile(`(^|; *)(ALTER|COMMENT|CREATE|DROP|GRANT|REASSIGN|REVOKE|SET DEFAULT ROLE) `)

// MustNotWrite updates an object to the properties that it has, and fails the test if that changes the server.
func (s *Stack) MustNotWrite(id string, m Model) {
	s.t.Helper()
	s.Before = func(sql string) error {
		if writes.MatchString(sql) {
			s.t.Errorf("an update that changes nothing sent %s", sql)
		}
		return nil
	}
	s.Must(s.Update(id, m, m))
	s.Before = nil
}

// Delete sends the given properties, which may be nil, with the Id.
func (s *Stack) Delete(id string, declared Model) error {
	event, _ := s.operate(engine.Delete, id, nil, declared)
	return engine.ErrorOf(event)
}

// List returns the Ids that match a filter.
func (s *Stack) List(filter Model) (ids []string) {
	s.t.Helper()
	event, _ := s.operate(engine.List, "", nil, filter)
	s.Must(engine.ErrorOf(event))
	for _, model := range event.ResourceModels {
		ids = append(ids, engine.IDOf(model))
	}
	return ids
}

// Must ends the test on an error.
func (s *Stack) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", fault.CodeOf(err), err)
	}
}

// Refused fails the test unless err has the code and all the texts.
func (s *Stack) Refused(err error, code fault.Code, texts ...string) {
	s.t.Helper()
	if !fault.Is(err, code) {
		s.t.Fatalf("got %s (%v), want %s", fault.CodeOf(err), err, code)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			s.t.Errorf("%q lacks %q", err, text)
		}
	}
}

// Costs fails the test unless the operations since the last such check took exactly this much.
func (s *Stack) Costs(what string, want Cost) {
	s.t.Helper()
	if got := s.Spent(); got != want {
		s.t.Errorf("%s took %+v, want %+v", what, got, want)
	}
}

// Spent returns the cost so far and starts a new count.
func (s *Stack) Spent() (cost Cost) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cost, s.cost = s.cost, Cost{}
	return cost
}

// Shown returns every message and log record so far.
func (s *Stack) Shown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

// Said returns all that Shown does, and every statement.
func (s *Stack) Said() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String() + s.sent.String()
}

type transcript struct{ *Stack }

func (t transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown.Write(text)
}

func (s *Stack) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cost.Connections++
	s.open++
	return &tap{Conn: conn, stack: s}, nil
}

type tap struct {
	net.Conn
	stack  *Stack
	closed sync.Once
}

// isQuery tells statements from the other requests. In both protocols their text starts at the sixth byte.
func (s *Stack) isQuery(request []byte) bool {
	if s.kind != dbtest.MySQL && s.kind != dbtest.MariaDB {
		return request[0] == 'Q' || request[0] == 'P' // statements, or a query with parameters
	}
	return len(request) > 4 && request[3] == 0 && request[4] == 3 // COM_QUERY, as an exchange's first packet
}

// Write sees a whole request at a time.
func (t *tap) Write(request []byte) (int, error) {
	if s := t.stack; s.isQuery(request) {
		s.mu.Lock()
		s.cost.RoundTrips++
		s.sent.Write(request[5:])
		s.mu.Unlock()
		if s.Before != nil {
			if err := s.Before(string(request[5:])); err != nil {
				_ = t.Close()
				return 0, err
			}
		}
	}
	return t.Conn.Write(request)
}

func (t *tap) Close() error {
	t.closed.Do(func() {
		t.stack.mu.Lock()
		defer t.stack.mu.Unlock()
		t.stack.open--
	})
	return t.Conn.Close()
}

// AwkwardText returns a name or password of at most 63 bytes, made of what quoting gets wrong.
func AwkwardText(r *rand.Rand) string {
	pieces := []string{`'`, `"`, "`", `\`, `%`, `/`, `|`, ` `, `:`, `;`, `--`, `$$`, `$1`, `%s`, `.`, `,`, `=`, `{`, `*`, "\n", `_`, `a`, `Z`, `é`, `ß`, `名`, `🙂`}
	text := make([]string, 3+r.IntN(12))
	for i := range text {
		text[i] = pieces[r.IntN(len(pieces))]
	}
	return "x" + strings.Join(text, "")
}

// Maybe gives a property one of the values, or leaves it out.
func Maybe(r *rand.Rand, m Model, property string, values ...any) {
	if i := r.IntN(len(values) + 1); i < len(values) {
		m[property] = values[i]
	}
}
