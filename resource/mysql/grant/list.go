package grant

import (
	"context"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
)

func list(ctx context.Context, client *mysql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	scopes := func(ctx context.Context, conn *mysql.Conn) ([]grantScope, error) {
		return listScopes(ctx, client, conn)
	}
	return mysql.Page(ctx, client, filter.Server, token, scopes, func(server string, scope grantScope) *Model {
		key := &Model{Server: &server, User: &scope.User, Host: &scope.Host, Database: &scope.Database, Table: &scope.Table}
		switch scope.RoutineType {
		case procedure:
			key.Procedure = &scope.Routine
		case function:
			key.Function = &scope.Routine
		}
		return key
	})
}

// listQuery has a row for each grant, and says in the column beyond what no template could declare.
func listQuery(conn *mysql.Conn) string {
	const server = " UNION SELECT User, Host, '*', '*', '', '', "
	query := "SELECT User, Host, Db, '*' Table_name, '' kind, '' routine, '' beyond FROM mysql.db" +
		" UNION SELECT User, Host, Db, Table_name, '', '', '' FROM mysql.tables_priv WHERE Table_priv <> '' OR Column_priv <> ''" +
		" UNION SELECT User, Host, Db, '*', Routine_type, CONVERT(Routine_name USING binary), IF(Routine_type LIKE 'PACKAGE%', 'a grant on a package', '') FROM mysql.procs_priv" +
		server + "'' FROM mysql.user WHERE 'Y' IN (" + serverColumns() + ")" +
		server + "'a PROXY grant' FROM mysql.proxies_priv"
	if conn.MariaDB {
		query += server + "'privileges on the whole server that only MariaDB has' FROM mysql.global_priv WHERE CAST(JSON_VALUE(Priv, '$.access') AS UNSIGNED) >> 30"
	} else {
		query += server + "IF(User_attributes->>'$.metadata." + dynamicMark + "' = 'true', '', 'dynamic privileges that no grant has declared')" +
			" FROM mysql.user u WHERE EXISTS (SELECT 1 FROM mysql.global_grants g WHERE g.USER = u.User AND g.HOST = u.Host)"
	}
	return query + " ORDER BY 1, 2, 3, 4, 5, 6"
}

// listScopes lists the grants that a template could manage, and warns of the others.
func listScopes(ctx context.Context, client *mysql.Client, conn *mysql.Conn) (scopes []grantScope, _ error) {
	rows, err := conn.Query(ctx, "list the grants", listQuery(conn))
	for _, row := range rows {
		scope, beyond := grantScope{mysql.Account{User: row["User"], Host: row["Host"]}, row["Db"], row["Table_name"], row["kind"], row["routine"]}, row["beyond"]
		if conn.Protect(scope.Account) != nil {
			continue
		}
		if scope.Account == conn.RoleAccount(scope.User) {
			scope.Host = "%"
		}
		if scope.isDatabase() && !conn.PartialRevokes {
			if scope.Database = unescapePattern(row["Db"]); stored(conn, scope) != row["Db"] && strings.ContainsAny(row["Db"], `%\`) {
				beyond = "a grant on a pattern of databases"
			}
		}
		if !conn.Manageable(scope.Account) {
			beyond = "a grant to an account without a name or a host"
		}
		if beyond != "" {
			client.LeaveOut(conn, scope.User, beyond, "host", row["Host"], "on", row["Db"])
		} else {
			scopes = append(scopes, scope)
		}
	}
	return scopes, err
}
