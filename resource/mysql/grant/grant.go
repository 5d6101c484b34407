// Package grant is Outboard::MySQL::Grant.
package grant

import (
	"context"
	_ "embed"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(mysql.Service, sdk.Definition[*mysql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "User", "Host", "Database", "Table"}, AddedKey: []string{"Procedure", "Function"}},
	Validate: validate, Permit: permit,
	Find: find, IsOwn: isOwn,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func scopeOf(m *Model) grantScope {
	scope := grantScope{Account: mysql.Account{User: *m.User, Host: *m.Host}, Database: *m.Database, Table: *m.Table}
	if m.Procedure != nil {
		scope.RoutineType, scope.Routine = procedure, *m.Procedure
	} else if m.Function != nil {
		scope.RoutineType, scope.Routine = function, *m.Function
	}
	return scope
}

// permit takes the whole server for a database named *, which only that pattern allows.
func permit(client *mysql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"User": m.User, "Database": m.Database})
}

// wanted returns the privileges that m declares, and those held whose property it leaves out.
func wanted(m *Model, held []privilege) []privilege {
	privileges := slices.DeleteFunc(slices.Clone(held), func(p privilege) bool {
		switch {
		case p.Column != "":
			return m.ColumnPrivileges != nil
		case p.Name == grantOption:
			return m.GrantOption != nil
		default:
			return m.Privileges != nil
		}
	})
	for _, name := range scopeOf(m).level().Expand(m.Privileges) {
		privileges = append(privileges, privilege{Name: name})
	}
	for _, entry := range m.ColumnPrivileges {
		for _, column := range entry.Columns {
			privileges = append(privileges, privilege{Name: *entry.Privilege, Column: column})
		}
	}
	if m.GrantOption != nil && *m.GrantOption {
		privileges = append(privileges, privilege{Name: grantOption})
	}
	return privileges
}

func modelOf(level db.Level, held []privilege) *Model {
	m := &Model{ColumnPrivileges: []ColumnPrivilege{}, GrantOption: new(false)}
	columns := map[string][]string{}
	for _, p := range held {
		switch {
		case p.Column != "":
			columns[p.Name] = append(columns[p.Name], p.Column)
		case p.Name == grantOption:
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

// locate returns a connection for a grant, and its scope with the account that it stands for there.
func locate(ctx context.Context, client *mysql.Client, m *Model) (conn *mysql.Conn, scope grantScope, err error) {
	scope = scopeOf(m)
	if conn, err = client.Connect(ctx, *m.Server); err == nil {
		scope.Account, err = conn.Grantee(ctx, scope.Account)
	}
	return conn, scope, err
}

func create(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, scope, err := locate(ctx, client, change.Desired)
	if err != nil {
		return err
	}
	static, dynamic := apart(wanted(change.Desired, nil))
	if len(dynamic) > 0 {
		if err := giveDynamic(ctx, conn, scope, dynamicHoldings{}, dynamic, sdk.Value(change.Desired.GrantOption)); err != nil {
			return err
		}
	}
	return give(ctx, conn, scope, static)
}

// isOwn knows that an earlier try granted nothing but what is declared.
func isOwn(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	conn, scope, err := locate(ctx, client, m)
	if err != nil {
		return false, err
	}
	held, err := heldIn(ctx, conn, scope)
	return len(without(held, wanted(m, nil))) == 0, err
}

func read(ctx context.Context, client *mysql.Client, key *Model) (sdk.Object[Model], error) {
	conn, scope, err := locate(ctx, client, key)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	held, err := heldIn(ctx, conn, scope)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: modelOf(scope.level(), held)}, nil
}

func update(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, scope, err := locate(ctx, client, change.Desired)
	if err != nil {
		return err
	}
	return revise(ctx, conn, scope, func(held []privilege) []privilege { return wanted(change.Desired, held) })
}

func remove(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, scope, err := locate(ctx, client, change.Desired)
	if err != nil {
		return err
	}
	return revise(ctx, conn, scope, func([]privilege) []privilege { return nil })
}
