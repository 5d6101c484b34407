package user

import (
	"context"
	"strconv"

	"github.com/outboard-cfn/outboard/resource/mysql"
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
		"COALESCE(authentication_string, '') = '' passwordless, " + mysql.StampColumn + " FROM mysql.user"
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

// accounts lists the users that a template could manage.
func accounts(ctx context.Context, client *mysql.Client, conn *mysql.Conn) ([]mysql.Account, error) {
	rows, err := conn.Query(ctx, "list the users", "SELECT User, Host FROM mysql.user WHERE NOT "+conn.IsRole()+" ORDER BY User, Host")
	var found []mysql.Account
	for _, row := range rows {
		if account := (mysql.Account{User: row["User"], Host: row["Host"]}); conn.Manageable(account) {
			found = append(found, account)
		} else if conn.Protect(account) == nil {
			client.LeaveOut(conn, account.User, "an account without a name or a host", "host", account.Host)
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
