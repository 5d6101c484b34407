// Package user is Outboard::MySQL::User.
package user

import (
	"context"
	_ "embed"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = engine.Define(engine.Definition[db.Config, Model]{
	Schema:   source,
	Key:      []string{"Server", "Name", "Host"},
	Validate: validate,
	Open: func(env engine.Env, config db.Config) (engine.Handlers[Model], error) {
		return handlers{mysql.NewClient(env, config)}, nil
	},
})

func validate(m *Model) schema.Problems {
	problems := slices.Concat(mysql.CheckUserName("Name", m.Name), mysql.CheckHost("Host", m.Host), mysql.CheckPassword("Password", m.Password))
	if m.Password != nil && wantsIAM(m) {
		problems.Add("Password", "is never asked for once IamAuthentication is true: keep one of the two")
	}
	return problems
}

func wantsIAM(m *Model) bool { return m.IamAuthentication != nil && *m.IamAuthentication }

func accountOf(m *Model) mysql.Account { return mysql.Account{User: *m.Name, Host: *m.Host} }

type handlers struct{ *mysql.Client }

func (h handlers) Look(ctx context.Context, change *engine.Change[Model]) (engine.Claim, error) {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return engine.ByAbsence, err
	}
	claim, err := session.ClaimUser(ctx, accountOf(m), change.Stamp)
	// Not in validate, since an imported or updated user may leave both out.
	if err == nil && m.Password == nil && !wantsIAM(m) {
		err = fault.New(fault.InvalidRequest, "a new user needs a Password, or IamAuthentication: true; without either, anyone could log in as it")
	}
	return claim, err
}

func (h handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	return session.CreateUser(ctx, accountOf(m), mysql.UserSettings{
		Password: m.Password, IAM: wantsIAM(m), RequireTLS: m.RequireTls, MaxConnections: m.MaxConnections, Locked: m.Locked,
	}, change.Stamp)
}

func (h handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	session, err := h.Session(ctx, *key.Server)
	if err != nil {
		return nil, err
	}
	live, err := session.User(ctx, accountOf(key))
	if err != nil {
		return nil, err
	}
	return &Model{
		UserName: key.Name, IamAuthentication: new(live.UsesIAM()),
		RequireTls: &live.RequireTLS, MaxConnections: &live.MaxConnections, Locked: &live.Locked,
	}, nil
}

func (h handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	live, err := session.User(ctx, accountOf(m))
	if err != nil {
		return err
	}
	settings := mysql.UserSettings{
		IAM:            wantsIAM(m) && !live.UsesIAM(),
		RequireTLS:     unless(live.RequireTLS, m.RequireTls),
		MaxConnections: unless(live.MaxConnections, m.MaxConnections),
		Locked:         unless(live.Locked, m.Locked),
		Password:       m.Password,
	}
	if previous := change.Previous.Password; previous != nil && live.UsesPassword() {
		settings.Password = unless(*previous, m.Password)
	}
	if live.UsesIAM() && m.IamAuthentication != nil && !wantsIAM(m) && m.Password == nil {
		return fault.New(fault.InvalidRequest, "the user %s logs in through IAM and has no password: give a Password to turn IamAuthentication off", accountOf(m))
	}
	return session.AlterUser(ctx, accountOf(m), live, settings)
}

// unless returns wanted, unless it is the present value.
func unless[T comparable](present T, wanted *T) *T {
	if wanted != nil && *wanted == present {
		return nil
	}
	return wanted
}

func (h handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	session, err := h.Session(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return session.DropUser(ctx, accountOf(change.Desired))
}

func (h handlers) List(ctx context.Context, filter *Model, token string) ([]*Model, string, error) {
	return mysql.Page(ctx, h.Client, filter.Server, token, (*mysql.Session).Accounts, func(server string, account mysql.Account) *Model {
		return &Model{Server: &server, Name: &account.User, Host: &account.Host}
	})
}
