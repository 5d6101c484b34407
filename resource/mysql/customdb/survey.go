package customdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/resource/mysql/grant"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// survey asks the desired server what is there and whose it is. It writes nothing. After the first
// error every answer is no, and err makes the conclusions void.
type survey struct {
	*request
	ctx     context.Context
	err     error
	clients []*mysql.Client
	answers map[string]engine.Event
}

func (r *request) newSurvey(ctx context.Context) *survey {
	return &survey{request: r, ctx: ctx, answers: map[string]engine.Event{}}
}

func (s *survey) close() {
	for _, client := range s.clients {
		_ = client.Close() // Nothing was written.
	}
}

func (s *survey) refuse(code fault.Code, format string, args ...any) {
	s.err = cmp.Or[error](s.err, fault.New(code, format, args...))
}

func (s *survey) login(ctx context.Context, p properties) (*mysql.Conn, error) {
	config, err := s.config(p)
	if err != nil {
		return nil, err
	}
	client := mysql.NewClient(s.env, config)
	s.clients = append(s.clients, client)
	return client.Connect(ctx, serverName)
}

// ask puts a Read or a List to one of the three types, about the server of p.
func (s *survey) ask(ctx context.Context, p properties, kind *engine.Type, action engine.Action, model map[string]any) (engine.Event, error) {
	config, err := s.document(p)
	if err != nil {
		return engine.Event{}, err
	}
	model["Server"] = serverName
	if action == engine.Read {
		id, err := kind.Identify(s.env, config, model)
		if err != nil {
			return engine.Event{}, fault.New(fault.NotFound, "%w", err) // Nothing can have such a name.
		}
		model = map[string]any{engine.IDProperty: id}
	}
	event := kind.Handle(ctx, s.env, engine.Request{TypeName: kind.Name(), Action: action, Properties: jsonvalue.Raw(model), Config: config})
	return event, engine.ErrorOf(event)
}

// answer is ask about the desired server, where NotFound is an answer. Each question is put once.
func (s *survey) answer(kind *engine.Type, action engine.Action, model map[string]any) engine.Event {
	question := jsonvalue.Text([]any{kind.Name(), s.desired.RDSEndpoint, model})
	if _, known := s.answers[question]; !known && s.err == nil {
		event, err := s.ask(s.ctx, s.desired, kind, action, model)
		if s.answers[question] = event; !fault.Is(err, fault.NotFound) {
			s.err = err
		}
	}
	return s.answers[question]
}

func (s *survey) hasDatabase(name string) bool {
	return s.answer(database.Type, engine.Read, map[string]any{"Name": name}).ResourceModel != nil
}

func (s *survey) hasAccount(account mysql.Account) bool {
	return s.answer(user.Type, engine.Read, map[string]any{"Name": account.User, "Host": account.Host}).ResourceModel != nil
}

func (s *survey) hasUser(name string) bool { return s.hasAccount(accountOf(name)) }

func (s *survey) hasReceipt(database string) bool { return s.hasAccount(receipt(s.ID, database)) }

func accountOf(user string) mysql.Account { return mysql.Account{User: user, Host: "%"} }

// grantOn also finds a grant whose database's name was not escaped.
func (s *survey) grantOn(user, database string) map[string]any {
	return s.answer(grant.Type, engine.Read, allOn(user, database)).ResourceModel
}

func (s *survey) holdsAny(user, database string) bool { return s.grantOn(user, database) != nil }

// holdsAll is the mark of a Custom::DB's user.
func (s *survey) holdsAll(user, database string) bool {
	held, _ := s.grantOn(user, database)["Privileges"].([]any)
	return slices.Contains(held, any(db.All))
}

// otherGrants lists the keys of the user's grants besides that on the desired database.
func (s *survey) otherGrants(user string) []map[string]any {
	all := s.answer(grant.Type, engine.List, map[string]any{}).ResourceModels
	return slices.DeleteFunc(slices.Clone(all), func(key map[string]any) bool {
		onRoutine := key["Procedure"] != nil || key["Function"] != nil
		return key["User"] != user || key["Host"] != "%" || onRoutine || key["Database"] == s.desired.DBName && key["Table"] == mysql.Every
	})
}

// servesAnother reports whether the user is also that of another database, as it is between a change
// of DBName and its clean-up.
func (s *survey) servesAnother(user string) bool {
	return slices.ContainsFunc(s.otherGrants(user), func(key map[string]any) bool {
		other := fmt.Sprint(key["Database"])
		return key["Table"] == mysql.Every && s.holdsAll(user, other) && s.hasDatabase(other)
	})
}

// logsIn reports whether p's DBPassword is its DBUser's on the desired server.
func (s *survey) logsIn(p properties) bool {
	if s.err != nil || p.DBPassword == "" || dynref.Contains(p.DBPassword) {
		return false
	}
	as := s.desired
	as.RDSUser, as.RDSPassword = p.DBUser, p.DBPassword
	_, err := s.login(s.ctx, as)
	if !fault.Is(err, fault.InvalidCredentials) {
		s.err = err
	}
	return err == nil
}

// proven reports whether the template shows that the desired database is its own.
func (s *survey) proven() bool {
	return s.holdsAll(s.desired.DBUser, s.desired.DBName) && s.logsIn(s.desired)
}

// onPreviousServer answers no, with no error, if that server cannot be asked: its name may be gone.
func (s *survey) onPreviousServer(ask func(ctx context.Context, previous properties) (bool, error)) bool {
	ctx, cancel := context.WithTimeout(s.ctx, 15*time.Second)
	defer cancel()
	// After a switchover it is read-only, and may still be asked.
	s.env.ForChange = false
	defer func() { s.env.ForChange = true }()
	as := s.previous
	if dynref.Contains(as.RDSPassword) {
		as.RDSPassword = s.desired.RDSPassword
	}
	yes, err := ask(ctx, as)
	if err != nil {
		s.env.Log.Info("the previous RDSEndpoint gave no answer", "error", err)
	}
	return yes
}

func (s *survey) sameServer() bool {
	var desired *mysql.Conn
	if s.err == nil {
		desired, s.err = s.login(s.ctx, s.desired)
	}
	return s.err == nil && s.onPreviousServer(func(ctx context.Context, previous properties) (bool, error) {
		conn, err := s.login(ctx, previous)
		if err != nil {
			return false, err
		}
		return conn.SameServer(ctx, desired)
	})
}

func (s *survey) previousHasReceipt() bool {
	return s.onPreviousServer(func(ctx context.Context, previous properties) (bool, error) {
		account := receipt(s.ID, previous.DBName)
		_, err := s.ask(ctx, previous, user.Type, engine.Read, map[string]any{"Name": account.User, "Host": account.Host})
		return err == nil, err
	})
}
