// Package grant is Outboard::MySQL::Grant.
package grant

import (
	"context"
	_ "embed"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/mysql"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = engine.Define(engine.Definition[db.Config, Model]{
	Schema:   source,
	Key:      []string{"Server", "User", "Host", "Database", "Table"},
	Validate: validate,
	Open: func(env engine.Env, config db.Config) (engine.Handlers[Model], error) {
		return handlers{mysql.NewClient(env, config)}, nil
	},
})

func scopeOf(m *Model) mysql.Scope {
	return mysql.Scope{Account: mysql.Account{User: *m.User, Host: *m.Host}, Database: *m.Database, Table: *m.Table}
}

// wanted returns the privileges that m declares, and those held whose property it leaves out.
func wanted(m *Model, held []mysql.Privilege) []mysql.Privilege {
	privileges := slices.DeleteFunc(slices.Clone(held), func(p mysql.Privilege) bool {
		switch {
		case p.Column != "":
			return m.ColumnPrivileges != nil
		case p.Name == mysql.GrantOption:
			return m.GrantOption != nil
		default:
			return m.Privileges != nil
		}
	})
	for _, name := range scopeOf(m).Level().Expand(m.Privileges) {
		privileges = append(privileges, mysql.Privilege{Name: name})
	}
	for _, entry := range m.ColumnPrivileges {
		for _, column := range entry.Columns {
			privileges = append(privileges, mysql.Privilege{Name: *entry.Privilege, Column: column})
		}
	}
	if m.GrantOption != nil && *m.GrantOption {
		privileges = append(privileges, mysql.Privilege{Name: mysql.GrantOption})
	}
	return privileges
}

func modelOf(level db.Level, held []mysql.Privilege) *Model {
	m := &Model{ColumnPrivileges: []ColumnPrivilege{}, GrantOption: new(false)}
	columns := map[string][]string{}
	for _, p := range held {
		switch {
		case p.Column != "":
			columns[p.Name] = append(columns[p.Name], p.Column)
		case p.Name == mysql.GrantOption:
			*m.GrantOption = true
		default:
			m.Privileges = append(m.Privileges, p.Name)
		}
	}
	m.Privileges = level.Fold(m.Privileges)
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		slices.Sort(columns[name])
		m.ColumnPrivileges = append(m.ColumnPrivileges, ColumnPrivilege{Privilege: &name, Columns: columns[name]})
	}
	return m
}

type handlers struct{ *mysql.Client }

func (h handlers) Look(ctx context.Context, change *engine.Change[Model]) (engine.Claim, error) {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return engine.ByAbsence, err
	}
	return session.ClaimGrant(ctx, scopeOf(m), wanted(m, nil))
}

func (h handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	return session.Grant(ctx, scopeOf(m), wanted(m, nil))
}

func (h handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	session, err := h.Session(ctx, *key.Server)
	if err != nil {
		return nil, err
	}
	held, err := session.Privileges(ctx, scopeOf(key))
	if err != nil {
		return nil, err
	}
	return modelOf(scopeOf(key).Level(), held), nil
}

func (h handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	return session.ChangeGrant(ctx, scopeOf(m), func(held []mysql.Privilege) []mysql.Privilege { return wanted(m, held) })
}

func (h handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	session, err := h.Session(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return session.ChangeGrant(ctx, scopeOf(change.Desired), func([]mysql.Privilege) []mysql.Privilege { return nil })
}

func (h handlers) List(ctx context.Context, filter *Model, token string) ([]*Model, string, error) {
	return mysql.Page(ctx, h.Client, filter.Server, token, (*mysql.Session).Scopes, func(server string, scope mysql.Scope) *Model {
		return &Model{Server: &server, User: &scope.User, Host: &scope.Host, Database: &scope.Database, Table: &scope.Table}
	})
}
