package mysql

import (
	"context"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// probe logs in and reads the admin's own rights, which it may hold through a role.
func probe(ctx context.Context, client *Client, server string) (string, error) {
	conn, err := client.Connect(ctx, server)
	if err != nil {
		return "", err
	}
	admin, err := conn.QueryOne(ctx, "read the admin's rights", `
		SELECT VERSION() version, SUM(Create_user_priv = 'Y') > 0 makes_users FROM mysql.user
		WHERE CAST(CONCAT(User, '@', Host) AS BINARY) = CAST(CURRENT_USER() AS BINARY)
			OR CAST(User AS BINARY) IN (SELECT CAST(role_name AS BINARY) FROM information_schema.enabled_roles)`)
	if err == nil && admin["makes_users"] != "1" {
		return "", fault.New(fault.AccessDenied, "%s lets %s make no users: grant it CREATE USER, or use the master user", conn.Server, conn.admin)
	}
	return "version " + admin["version"] + ", as " + conn.admin, err
}
