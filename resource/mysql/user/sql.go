package user

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// user is a live account.
type user struct {
	RequireTLS, Locked bool
	MaxConnections     int

	plugin, stamp string
	passwordless  bool
}

// get reads an account, or fails with fault.NotFound. It never fetches a password's hash.
func get(ctx context.Context, conn *mysql.Conn, account mysql.Account) (user, error) {
	query := "SELECT plugin, ssl_type <> '' tls, max_user_connections connections, account_locked = 'Y' locked, " +
		"COALESCE(authentication_string, '') = '' passwordless, User_attributes->>'$.metadata.outboard' stamp FROM mysql.user"
	if conn.MariaDB {
		query = "SELECT JSON_VALUE(Priv, '$.plugin') plugin, JSON_VALUE(Priv, '$.ssl_type') > 0 tls, " +
			"COALESCE(JSON_VALUE(Priv, '$.authentication_string'), '') = '' passwordless, " +
			"JSON_VALUE(Priv, '$.max_user_connections') connections, JSON_CONTAINS(Priv, 'true', '$.account_locked') locked FROM mysql.global_priv"
	}
	rows, err := conn.Query(ctx, "read the user "+account.String(), query+" WHERE "+account.Condition())
	if err != nil {
		return user{}, err
	}
	if len(rows) == 0 {
		return user{}, conn.NoUser(account)
	}
	live := rows[0]
	connections, _ := strconv.Atoi(live["connections"]) // MariaDB leaves out a limit that was never set.
	return user{
		RequireTLS: live["tls"] == "1", Locked: live["locked"] == "1", MaxConnections: connections,
		plugin: live["plugin"], stamp: live["stamp"], passwordless: live["passwordless"] == "1",
	}, nil
}

// accounts lists the accounts that a template could manage.
func accounts(ctx context.Context, conn *mysql.Conn) ([]mysql.Account, error) {
	rows, err := conn.Query(ctx, "list the users", "SELECT User, Host FROM mysql.user ORDER BY User, Host")
	var found []mysql.Account
	for _, row := range rows {
		if account := (mysql.Account{User: row["User"], Host: row["Host"]}); conn.Manageable(account) {
			found = append(found, account)
		}
	}
	return found, err
}

// isOwn goes by the credential, which is the nearest thing to a stamp that a MariaDB user has.
func isOwn(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return false, err
	}
	member, value := "plugin", iamPlugin
	if m.Password != nil {
		member, value = "authentication_string", nativeHash(*m.Password)
	}
	account := accountOf(m)
	rows, err := conn.Query(ctx, "read the user "+account.String(), "SELECT 1 FROM mysql.global_priv WHERE "+account.Condition()+
		" AND JSON_VALUE(Priv, '$."+member+"') = "+mysql.Literal(value))
	return len(rows) > 0, err
}

// alter applies the settings that are not nil.
func alter(ctx context.Context, conn *mysql.Conn, account mysql.Account, live user, settings options) error {
	if settings == (options{}) {
		return nil
	}
	if err := conn.Protect(account); err != nil {
		return err
	}
	return execUser(ctx, conn, "change the user "+account.String(), "ALTER USER "+account.String(), settings, live.plugin, "")
}

// drop drops an account with its grants, unless something still runs with its rights. MariaDB,
// and MySQL under an admin like that of RDS, would drop it anyway and break those objects.
func drop(ctx context.Context, conn *mysql.Conn, account mysql.Account) error {
	if _, err := get(ctx, conn, account); err != nil {
		return err
	}
	if err := conn.Protect(account); err != nil {
		return err
	}
	dependents, err := definedBy(ctx, conn, account)
	if err != nil {
		return err
	}
	if len(dependents) > 0 {
		return fault.New(fault.InvalidRequest, "the user %s was not deleted, because it is the definer of %s. Drop them or give them "+
			"another DEFINER; if their database goes too, make it depend on the user so that it is deleted first", account, mysql.Some(dependents))
	}
	return conn.Exec(ctx, "drop the user "+account.String(), "DROP USER IF EXISTS "+account.String())
}

func definedBy(ctx context.Context, conn *mysql.Conn, account mysql.Account) ([]string, error) {
	var selects []string
	for _, source := range []struct{ kind, table, database, name string }{
		{"view", "views", "table_schema", "table_name"},
		{"routine", "routines", "routine_schema", "routine_name"},
		{"trigger", "triggers", "trigger_schema", "trigger_name"},
		{"event", "events", "event_schema", "event_name"},
	} {
		selects = append(selects, fmt.Sprintf(
			"SELECT '%s' kind, CAST(%s AS BINARY) db, CAST(%s AS BINARY) name FROM information_schema.%s WHERE CAST(definer AS BINARY) = %s",
			source.kind, source.database, source.name, source.table, mysql.Literal(account.Unquoted())))
	}
	rows, err := conn.Query(ctx, "look for objects defined by "+account.String(), strings.Join(selects, " UNION ALL "))
	var objects []string
	for _, row := range rows {
		objects = append(objects, fmt.Sprintf("the %s %s.%s", row["kind"], mysql.Ident(row["db"]), mysql.Ident(row["name"])))
	}
	return objects, err
}
