// Package user is Outboard::MySQL::User.
package user

import (
	"cmp"
	"context"
	_ "embed"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(mysql.Service, sdk.Definition[*mysql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name", "Host"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	CanStamp: canStamp, Restamp: restamp, BeforeCreate: beforeCreate, IsOwn: isOwn,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func validate(m *Model) sdk.Problems {
	problems := slices.Concat(mysql.CheckUserName("Name", m.Name), mysql.CheckHost("Host", m.Host), mysql.CheckPassword("Password", m.Password))
	if m.Password != nil && wantsIAM(m) {
		problems.Add("Password", "is never asked for once IamAuthentication is true: keep one of the two")
	}
	for i := range m.Roles {
		problems = append(problems, mysql.CheckUserName(jsonvalue.Index("Roles", i), &m.Roles[i])...)
	}
	return append(problems, db.CheckPasswordVersion(m.Password, m.PasswordVersion)...)
}

func permit(client *mysql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"Name": m.Name}.With("Roles", m.Roles))
}

func wantsIAM(m *Model) bool { return m.IamAuthentication != nil && *m.IamAuthentication }

func accountOf(m *Model) mysql.Account { return mysql.Account{User: *m.Name, Host: *m.Host} }

func canStamp(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	return client.CanStamp(ctx, *m.Server)
}

func restamp(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	return client.Restamp(ctx, *change.Desired.Server, accountOf(change.Desired), change.Stamp)
}

func beforeCreate(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	m, account := change.Desired, accountOf(change.Desired)
	conn, err := client.Connect(ctx, *m.Server)
	switch {
	case err != nil:
		return err
	case account.Reserved():
		return conn.Protect(account)
	case m.Password == nil && !wantsIAM(m): // Not in validate, since an imported or updated user may leave both out.
		return fault.New(fault.InvalidRequest, "a new user needs a Password, or IamAuthentication: true; without either, anyone could log in as it")
	}
	return cmp.Or(conn.CheckLength("user", account.User), checkRoles(ctx, conn, m.Roles, m.Roles))
}

// create sets all but the roles in one statement, so the account never exists without its protections.
func create(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	m, account := change.Desired, accountOf(change.Desired)
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return err
	}
	attribute := ""
	if !conn.MariaDB {
		attribute = mysql.StampClause(change.Stamp)
	}
	settings := options{Password: m.Password, IAM: wantsIAM(m), RequireTLS: m.RequireTls, MaxConnections: m.MaxConnections, Locked: m.Locked}
	refusal := execUser(ctx, conn, "create the user "+account.String(), "CREATE USER "+account.String(), settings, "", attribute)
	if refusal == nil {
		return setRoles(ctx, conn, account, nil, m.Roles)
	} else if mysql.Number(refusal) != mysql.ErrUserOperation {
		return refusal
	}
	switch err := conn.FindAccount(ctx, account); {
	case err == nil:
		return fault.New(fault.AlreadyExists, "%s already has a user %s", conn.Server, account)
	case fault.Is(err, fault.NotFound):
		return refusal
	default:
		return err
	}
}

func read(ctx context.Context, client *mysql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	live, err := get(ctx, conn, accountOf(key))
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	memberships, err := membershipsOf(ctx, conn, accountOf(key))
	return sdk.Object[Model]{Model: &Model{
		Roles:    namesOf(conn, memberships),
		UserName: key.Name, IamAuthentication: new(live.usesIAM()),
		RequireTls: &live.RequireTLS, MaxConnections: &live.MaxConnections, Locked: &live.Locked,
	}, Stamp: live.stamp}, err
}

func update(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	m := change.Desired
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return err
	}
	live, err := get(ctx, conn, accountOf(m))
	if err != nil {
		return err
	}
	settings := options{
		IAM:            wantsIAM(m) && !live.usesIAM(),
		RequireTLS:     unless(live.RequireTLS, m.RequireTls),
		MaxConnections: unless(live.MaxConnections, m.MaxConnections),
		Locked:         unless(live.Locked, m.Locked),
		Password:       m.Password,
	}
	if previous := change.Previous.Password; previous != nil && live.usesPassword() {
		settings.Password = unless(*previous, m.Password)
	}
	if live.usesIAM() && m.IamAuthentication != nil && !wantsIAM(m) && m.Password == nil {
		return fault.New(fault.InvalidRequest, "the user %s logs in through IAM and has no password: give a Password to turn IamAuthentication off", accountOf(m))
	}
	if m.Roles != nil {
		if err := reviseRoles(ctx, conn, accountOf(m), m.Roles); err != nil {
			return err
		}
	}
	return alter(ctx, conn, accountOf(m), live, settings)
}

// unless returns wanted, unless it is the present value.
func unless[T comparable](present T, wanted *T) *T {
	if wanted != nil && *wanted == present {
		return nil
	}
	return wanted
}

func remove(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	if _, err := get(ctx, conn, accountOf(change.Desired)); err != nil {
		return err
	}
	return conn.Drop(ctx, "user", accountOf(change.Desired))
}

func list(ctx context.Context, client *mysql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	users := func(ctx context.Context, conn *mysql.Conn) ([]mysql.Account, error) {
		return accounts(ctx, client, conn)
	}
	return mysql.Page(ctx, client, filter.Server, token, users, func(server string, account mysql.Account) *Model {
		return &Model{Server: &server, Name: &account.User, Host: &account.Host}
	})
}
