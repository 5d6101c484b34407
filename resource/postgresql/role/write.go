package role

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func beforeCreate(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if name := *change.Desired.Name; err == nil && conn.ReservesRole(name) {
		return fault.New(fault.InvalidRequest, "%q is the name of one of RDS's own roles: choose another", name)
	}
	return err
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		return alter(ctx, conn, &role{ConnectionLimit: -1, Inherit: true, ValidUntil: forever, Comment: change.Stamp}, change,
			"CREATE ROLE "+postgresql.Ident(*change.Desired.Name), commentStatement(*change.Desired.Name, change.Stamp, false))
	})
}

func commentStatement(name, text string, noted bool) string {
	if noted {
		text += replicationNote
	}
	return "COMMENT ON ROLE " + postgresql.Ident(name) + " IS " + postgresql.Literal(text)
}

func restamp(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := get(ctx, conn, *change.Desired.Name)
		if err != nil {
			return err
		}
		return conn.Exec(ctx, commentStatement(*change.Desired.Name, change.Stamp, live.noted()))
	})
}

func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		if err := demote(ctx, conn, change); err != nil {
			return err
		}
		live, err := getToChange(ctx, conn, *change.Desired.Name)
		if err != nil {
			return err
		}
		return alter(ctx, conn, live, change)
	})
}

// demote undoes SUPERUSER on a role that Outboard made, if the template says so and the admin can.
func demote(ctx context.Context, conn *postgresql.Conn, change *sdk.Change[Model]) error {
	if change.Desired.Superuser == nil {
		return nil
	}
	name := *change.Desired.Name
	live, err := get(ctx, conn, name)
	if err != nil || !live.Super || !engine.IsStamp(live.stamp()) || conn.ReservesRole(name) {
		return err
	}
	statement := "ALTER ROLE " + postgresql.Ident(name) + " NOSUPERUSER"
	if err = conn.Exec(ctx, statement); fault.Is(err, fault.AccessDenied) {
		return fault.New(fault.AccessDenied, "%q has been made a superuser, which only another superuser can undo: have one run %s, and deploy again", name, statement)
	}
	return err
}

// getToChange is get for a role that a template may change. One that imported the admin must not
// lock Outboard out.
func getToChange(ctx context.Context, conn *postgresql.Conn, name string) (*role, error) {
	live, err := get(ctx, conn, name)
	if err == nil && (live.Super || conn.ReservesRole(name)) {
		return nil, fault.New(fault.InvalidRequest,
			"%q is a superuser, a role of RDS or the admin that Outboard logs in as, and is never changed or dropped: %s", name, postgresql.RetainAdvice)
	}
	return live, err
}

// alter runs the given statements, then those that make live match the change. It needs a transaction.
func alter(ctx context.Context, conn *postgresql.Conn, live *role, change *sdk.Change[Model], statements ...string) error {
	want, name := change.Desired, postgresql.Ident(*change.Desired.Name)
	replicates, err := replicationOf(ctx, conn, live, want)
	if err != nil {
		return err
	}
	if slices.Contains(want.MemberOf, replicationRole) && !isSet(want.Replication) {
		change.Unobservable("Replication") // A template that moves it to MemberOf gets its default.
	}
	groups := replicates.apply(groupsOf(live, want))
	join, leave := db.Without(groups, live.MemberOf), db.Without(live.MemberOf, groups)

	// The admin is no member of a role that these statements create.
	if isNew := len(statements) > 0; slices.Contains(join, iamRole) || len(join) > 0 && !isNew {
		if err := checkIAM(ctx, conn, *want.Name, join); err != nil {
			return err
		}
	}

	options := attributes(live, change, replicates)
	switch previous := change.Previous.Password; {
	case slices.Contains(join, iamRole):
		options = append(options, "PASSWORD NULL") // or it would work again when IAM is turned off
	case want.Password != nil && (previous == nil || *previous != *want.Password || slices.Contains(leave, iamRole)):
		password, err := conn.PasswordLiteral(*want.Password)
		if err != nil {
			return err
		}
		options = append(options, "PASSWORD "+password)
	}
	if len(options) > 0 {
		statements = append(statements, "ALTER ROLE "+name+" "+strings.Join(options, " "))
	}
	rights := ""
	if conn.Version() >= 16 { // Unless they are named, a membership that exists keeps its lack of them.
		rights = fmt.Sprintf(" WITH INHERIT %t, SET TRUE", live.Inherit)
	}
	for _, group := range groups {
		if slices.Contains(join, group) || slices.Contains(want.MemberOf, group) && slices.Contains(live.Uninherited, group) {
			statements = append(statements, "GRANT "+postgresql.Ident(group)+" TO "+name+rights)
		}
	}
	for _, group := range leave {
		statements = append(statements, "REVOKE "+postgresql.Ident(group)+" FROM "+name)
	}
	if replicates.noted != live.noted() {
		statements = append(statements, commentStatement(*want.Name, live.stamp(), replicates.noted))
	}
	if err := conn.Exec(ctx, statements...); err != nil {
		return explain(err)
	}
	return configure(ctx, conn, live, want)
}

func configure(ctx context.Context, conn *postgresql.Conn, live *role, want *Model) error {
	statements := postgresql.SettingStatements("ROLE "+postgresql.Ident(*want.Name), live.Settings, want.Settings)
	if len(statements) == 0 {
		return nil
	}
	if err := conn.Exec(ctx, statements...); err != nil {
		return fmt.Errorf("in Settings: %w", err)
	}
	live, err := get(ctx, conn, *want.Name)
	if err != nil {
		return err
	}
	return postgresql.CheckSpelling(live.Settings, want.Settings)
}

func explain(err error) error {
	switch {
	case postgresql.Is(err, postgresql.UndefinedObject):
		return fmt.Errorf("MemberOf: %w. Create that role first, and name it with Fn::GetAtt RoleName", err)
	case fault.Is(err, fault.AccessDenied):
		return fmt.Errorf("%w. The admin needs CREATEROLE and, from PostgreSQL 16, the ADMIN option on this role and on those of MemberOf. It can end only memberships that it granted. "+
			"To change Replication or BypassRls it must have that itself, and before 16 be a superuser", err)
	}
	return err
}

// attributes names only what differs, because the server checks the admin's right to each one named.
func attributes(live *role, change *sdk.Change[Model], replicates replication) (options []string) {
	flag := func(keyword string, live bool, want *bool) {
		switch {
		case want == nil || *want == live:
		case *want:
			options = append(options, keyword)
		default:
			options = append(options, "NO"+keyword)
		}
	}
	want := change.Desired
	flag("LOGIN", live.Login, loginOf(want, change.Previous))
	flag("CREATEDB", live.CreateDb, want.CreateDb)
	flag("CREATEROLE", live.CreateRole, want.CreateRole)
	flag("REPLICATION", live.Replication, replicates.attribute)
	flag("BYPASSRLS", live.BypassRls, want.BypassRls)
	if want.ValidUntil != nil && *want.ValidUntil != live.ValidUntil {
		options = append(options, "VALID UNTIL "+postgresql.Literal(*want.ValidUntil))
	}
	if want.ConnectionLimit != nil && *want.ConnectionLimit != live.ConnectionLimit {
		options = append(options, fmt.Sprintf("CONNECTION LIMIT %d", *want.ConnectionLimit))
	}
	return options
}

// loginOf applies Login's default when the property is removed or a first credential arrives.
func loginOf(want, previous *Model) *bool {
	hasCredential := func(m *Model) bool { return m.Password != nil || isSet(m.IamAuthentication) }
	if want.Login == nil && (previous.Login != nil || hasCredential(want) && !hasCredential(previous)) {
		return new(hasCredential(want))
	}
	return want.Login
}

// groupsOf returns the roles to be a member of, rds_iam included.
func groupsOf(live *role, want *Model) []string {
	groups := want.MemberOf
	if groups == nil {
		groups = live.MemberOf
	}
	groups = db.Without(groups, []string{iamRole})
	keepsIAM := want.IamAuthentication == nil && want.Password == nil && slices.Contains(live.MemberOf, iamRole)
	if keepsIAM || isSet(want.IamAuthentication) {
		groups = append(groups, iamRole)
	}
	return groups
}

// checkIAM refuses memberships through which the admin would come into rds_iam, however indirectly.
func checkIAM(ctx context.Context, conn *postgresql.Conn, name string, join []string) error {
	groups, err := json.Marshal(join)
	if err != nil {
		return err
	}
	server, err := postgresql.QueryRow[struct{ EndangersAdmin bool }](ctx, conn, `
		SELECT NOT me.rolsuper AND NOT pg_has_role(iam.oid, 'USAGE')
			AND EXISTS (SELECT FROM pg_roles WHERE rolname = $2 AND pg_has_role(oid, 'USAGE'))
			AND EXISTS (SELECT FROM pg_roles WHERE $3::jsonb ? rolname AND pg_has_role(oid, iam.oid, 'USAGE')) AS endangersadmin
		FROM pg_roles iam, pg_roles me WHERE iam.rolname = $1 AND me.rolname = current_user`, iamRole, name, string(groups))
	switch {
	case err != nil:
		return err
	case server == nil && slices.Contains(join, iamRole):
		return fault.New(fault.InvalidRequest, "IamAuthentication: this server has no %s role, as only RDS and Aurora do. Use Password", iamRole)
	case server != nil && server.EndangersAdmin:
		return fault.New(fault.InvalidRequest,
			"%q would come into %s, and the admin is a member of it, so RDS would stop taking the admin's password too. First run REVOKE %s FROM %s",
			name, iamRole, postgresql.Ident(name), postgresql.Ident(conn.Admin))
	}
	return nil
}
