// Package role is Outboard::MySQL::Role.
package role

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type. All its properties are create-only, so it has no Update.
var Type = sdk.Define(mysql.Service, sdk.Definition[*mysql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	CanStamp: canStamp, Restamp: restamp, BeforeCreate: beforeCreate, IsOwn: isOwn,
	Create: create, Read: read, Delete: remove, List: list,
})

func validate(m *Model) sdk.Problems {
	problems := mysql.CheckUserName("Name", m.Name)
	if slices.Contains([]string{"PUBLIC", "NONE"}, strings.ToUpper(sdk.Value(m.Name))) {
		problems.Add("Name", "%q is a keyword in MariaDB, not a role: choose another name", *m.Name)
	}
	return problems
}

func permit(client *mysql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"Name": m.Name})
}

func canStamp(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	return client.CanStamp(ctx, *m.Server)
}

func restamp(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	return client.Restamp(ctx, *change.Desired.Server, mysql.Account{User: *change.Desired.Name, Host: "%"}, change.Stamp)
}

// isOwn knows that nothing in a stack grants anything to a role of MariaDB's before its Create has succeeded.
func isOwn(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return false, err
	}
	where := " WHERE " + conn.RoleAccount(*m.Name).Condition()
	grants, err := conn.Query(ctx, "read the role's grants", "SELECT 1 FROM mysql.db"+where+" UNION SELECT 1 FROM mysql.tables_priv"+where)
	return len(grants) == 0, err
}

// beforeCreate refuses a user's name on MariaDB too, where a grant could not tell the two apart.
func beforeCreate(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	name := *change.Desired.Name
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	if err := cmp.Or(conn.CheckLength("role", name), conn.Protect(conn.RoleAccount(name))); err != nil {
		return err
	}
	user := mysql.Account{User: name, Host: "%"}
	users, err := conn.Query(ctx, "read the user "+user.String(), "SELECT 1 FROM mysql.user WHERE "+user.Condition()+" AND NOT "+conn.IsRole())
	if len(users) > 0 {
		return fault.New(fault.InvalidRequest, "%s has a user %s, and a role cannot share its name: choose another", conn.Server, user)
	}
	return err
}

func create(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	role := conn.RoleAccount(*change.Desired.Name).String()
	// This is what MySQL's CREATE ROLE does, which takes no stamp.
	statement := "CREATE USER " + role + " PASSWORD EXPIRE ACCOUNT LOCK" + mysql.StampClause(change.Stamp)
	if conn.MariaDB {
		statement = "CREATE ROLE " + role
	}
	if err = conn.Exec(ctx, "create the role "+role, statement); mysql.Number(err) == mysql.ErrUserOperation {
		return fault.New(fault.AlreadyExists, "%s already has a role %s", conn.Server, role)
	}
	return err
}

func read(ctx context.Context, client *mysql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	role, stamp := conn.RoleAccount(*key.Name), mysql.StampColumn
	if conn.MariaDB {
		stamp = "'' stamp"
	}
	rows, err := conn.Query(ctx, "read the role "+role.String(), "SELECT "+stamp+" FROM mysql.user WHERE "+role.Condition()+" AND "+conn.IsRole())
	if len(rows) == 0 {
		return sdk.Object[Model]{}, cmp.Or[error](err, fault.New(fault.NotFound, "%s has no role %s", conn.Server, role))
	}
	return sdk.Object[Model]{Model: &Model{RoleName: key.Name}, Stamp: rows[0]["stamp"]}, nil
}

func remove(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	if _, err := change.Live(ctx); err != nil {
		return err
	}
	return conn.Drop(ctx, "role", conn.RoleAccount(*change.Desired.Name))
}

func list(ctx context.Context, client *mysql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	names := func(ctx context.Context, conn *mysql.Conn) (names []string, _ error) {
		nested := "SELECT 1 FROM mysql.role_edges e WHERE e.TO_USER = u.User AND e.TO_HOST = u.Host"
		if conn.MariaDB {
			nested = "SELECT 1 FROM mysql.roles_mapping e WHERE e.User = u.User AND e.Host = ''"
		}
		rows, err := conn.Query(ctx, "list the roles", "SELECT User, Host, EXISTS ("+nested+") nested FROM mysql.user u WHERE "+conn.IsRole()+" ORDER BY 1, 2")
		for _, row := range rows {
			switch role := (mysql.Account{User: row["User"], Host: row["Host"]}); {
			case conn.Protect(role) != nil:
			case role != conn.RoleAccount(role.User):
				client.LeaveOut(conn, role.User, "a role with a host, which no template can name", "host", role.Host)
			default:
				if names = append(names, role.User); row["nested"] == "1" {
					client.LeaveOut(conn, role.User, "a role's membership in other roles, which no template can declare")
				}
			}
		}
		return names, err
	}
	return mysql.Page(ctx, client, filter.Server, token, names, func(server, name string) *Model { return &Model{Server: &server, Name: &name} })
}
