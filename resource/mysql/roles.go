package mysql

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// RoleAccount returns the account of the role with a name.
func (c *Conn) RoleAccount(name string) Account {
	if c.MariaDB {
		return Account{User: name}
	}
	return Account{User: name, Host: "%"}
}

// IsRole is a condition on mysql.user. To MySQL a role is an account that nobody could ever log in to.
func (c *Conn) IsRole() string {
	if c.MariaDB {
		return "is_role = 'Y'"
	}
	return "(account_locked = 'Y' AND password_expired = 'Y' AND COALESCE(authentication_string, '') = '')"
}

// Grantee returns the account that a grant's User and Host stand for. On MariaDB that is the role of that
// name, if Host has its default and there is no such user.
func (c *Conn) Grantee(ctx context.Context, account Account) (Account, error) {
	if !c.MariaDB || account.Host != "%" {
		return account, nil
	} else if c.grantee.User == account.User {
		return c.grantee, nil
	}
	rows, err := c.Query(ctx, "read the user "+account.String(), "SELECT Host FROM mysql.global_priv WHERE User = "+Literal(account.User)+" AND Host IN ('%', '')")
	if len(rows) == 1 {
		account.Host = rows[0]["Host"]
		c.grantee = account
	}
	return account, err
}

// StampClause ends a CREATE USER or ALTER USER of MySQL's.
func StampClause(stamp string) string {
	return " ATTRIBUTE " + Literal(fmt.Sprintf(`{"outboard": %q}`, stamp))
}

// StampColumn reads that back from mysql.user.
const StampColumn = "User_attributes->>'$.metadata.outboard' stamp"

// CanStamp reports whether a server's accounts can bear a stamp. MariaDB has no place that keeps one for good.
func (c *Client) CanStamp(ctx context.Context, server string) (bool, error) {
	conn, err := c.Connect(ctx, server)
	return err == nil && !conn.MariaDB, err
}

// Restamp replaces the stamp of an account of MySQL's.
func (c *Client) Restamp(ctx context.Context, server string, account Account, stamp string) error {
	conn, err := c.Connect(ctx, server)
	if err != nil {
		return err
	}
	return conn.Exec(ctx, "mark "+account.String(), "ALTER USER "+account.String()+StampClause(stamp))
}

// CheckLength refuses the name of a user or role that this server cannot store.
func (c *Conn) CheckLength(kind, name string) error {
	if length := utf8.RuneCountInString(name); !c.MariaDB && length > 32 {
		return fault.New(fault.InvalidRequest, "the %s name %q has %d characters, and MySQL allows 32: shorten it", kind, name, length)
	}
	return nil
}
