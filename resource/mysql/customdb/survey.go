package customdb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// survey asks the desired server what is there and whose it is. It writes nothing. After the first
// error every answer is no, and err makes the conclusions void.
type survey struct {
	*request
	ctx     context.Context
	err     error
	clients []*mysql.Client
	session *mysql.Session
}

func (r *request) newSurvey(ctx context.Context) *survey { return &survey{request: r, ctx: ctx} }

func (s *survey) close() {
	for _, client := range s.clients {
		_ = client.Close() // Nothing was written.
	}
}

func (s *survey) refuse(code fault.Code, format string, args ...any) {
	s.err = cmp.Or[error](s.err, fault.New(code, format, args...))
}

func (s *survey) login(ctx context.Context, p properties) (*mysql.Session, error) {
	config, err := s.config(p)
	if err != nil {
		return nil, err
	}
	client := mysql.NewClient(s.env, config)
	s.clients = append(s.clients, client)
	return client.Session(ctx, serverName)
}

// finds reports whether a read succeeds, where NotFound is an answer.
func finds[T any](s *survey, read func(*mysql.Session) (T, error)) (found T, ok bool) {
	if s.err == nil && s.session == nil {
		s.session, s.err = s.login(s.ctx, s.desired)
	}
	if s.err != nil {
		return found, false
	}
	found, err := read(s.session)
	if !fault.Is(err, fault.NotFound) {
		s.err = err
	}
	return found, err == nil
}

func (s *survey) hasDatabase(name string) bool {
	_, ok := finds(s, func(session *mysql.Session) (mysql.Database, error) { return session.Database(s.ctx, name) })
	return ok
}

func (s *survey) hasAccount(account mysql.Account) bool {
	_, ok := finds(s, func(session *mysql.Session) (mysql.User, error) { return session.User(s.ctx, account) })
	return ok
}

func (s *survey) hasUser(name string) bool { return s.hasAccount(accountOf(name)) }

func (s *survey) hasReceipt(database string) bool { return s.hasAccount(receipt(s.ID, database)) }

func accountOf(user string) mysql.Account { return mysql.Account{User: user, Host: "%"} }

// privileges also finds a grant whose database's name was not escaped.
func (s *survey) privileges(user, database string) ([]mysql.Privilege, bool) {
	scope := mysql.Scope{Account: accountOf(user), Database: database, Table: mysql.Every}
	return finds(s, func(session *mysql.Session) ([]mysql.Privilege, error) { return session.Privileges(s.ctx, scope) })
}

func (s *survey) holdsAny(user, database string) bool {
	_, ok := s.privileges(user, database)
	return ok
}

// holdsAll is the mark of a Custom::DB's user.
func (s *survey) holdsAll(user, database string) bool {
	held, _ := s.privileges(user, database)
	names := make([]string, len(held))
	for i, privilege := range held {
		names[i] = privilege.Name
	}
	return slices.Contains(mysql.DatabaseLevel().Fold(names), db.All)
}

// otherGrants lists the user's grants besides that on the desired database.
func (s *survey) otherGrants(user string) []mysql.Scope {
	scopes, _ := finds(s, func(session *mysql.Session) ([]mysql.Scope, error) { return session.Scopes(s.ctx) })
	return slices.DeleteFunc(scopes, func(scope mysql.Scope) bool {
		return scope.Account != accountOf(user) || scope.Database == s.desired.DBName && scope.Table == mysql.Every
	})
}

// servesAnother reports whether the user is also that of another database, as it is between a change
// of DBName and its clean-up.
func (s *survey) servesAnother(user string) bool {
	return slices.ContainsFunc(s.otherGrants(user), func(scope mysql.Scope) bool {
		return scope.Table == mysql.Every && s.holdsAll(user, scope.Database) && s.hasDatabase(scope.Database)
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
func (s *survey) onPreviousServer(ask func(ctx context.Context, previous *mysql.Session) (bool, error)) bool {
	ctx, cancel := context.WithTimeout(s.ctx, 15*time.Second)
	defer cancel()
	as := s.previous
	if dynref.Contains(as.RDSPassword) {
		as.RDSPassword = s.desired.RDSPassword
	}
	session, err := s.login(ctx, as)
	yes := false
	if err == nil {
		yes, err = ask(ctx, session)
	}
	if err != nil {
		s.env.Log.Info("the previous RDSEndpoint gave no answer", "error", err)
	}
	return yes
}

// sameServer needs the desired server to have been asked something already.
func (s *survey) sameServer() bool {
	return s.err == nil && s.onPreviousServer(func(ctx context.Context, previous *mysql.Session) (bool, error) {
		return previous.SameServer(ctx, s.session)
	})
}

func (s *survey) previousHasReceipt() bool {
	return s.onPreviousServer(func(ctx context.Context, previous *mysql.Session) (bool, error) {
		_, err := previous.User(ctx, receipt(s.ID, s.previous.DBName))
		return err == nil, err
	})
}
