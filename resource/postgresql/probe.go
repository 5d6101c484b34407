package postgresql

import (
	"context"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// probe logs in and reads the admin's own rights.
func probe(ctx context.Context, client *Client, server string) (string, error) {
	conn, err := client.Connect(ctx, server)
	if err != nil {
		return "", err
	}
	able, err := QueryRow[struct{}](ctx, conn, "SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolcreatedb AND rolcreaterole)")
	if err == nil && able == nil {
		return "", fault.New(fault.AccessDenied, "%s does not let %q make both databases and roles: run ALTER ROLE %s CREATEDB CREATEROLE, or use the master user",
			conn.server, conn.Admin, Ident(conn.Admin))
	}
	return fmt.Sprintf("version %d, as %s", conn.Version(), conn.Admin), err
}
