package mysql

import (
	"context"
	"slices"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Account names a user and the hosts that it may come from. A role of MariaDB's has no host.
type Account struct{ User, Host string }

// String is the account as statements spell it.
func (a Account) String() string {
	if a.Host == "" {
		return Ident(a.User)
	}
	return Ident(a.User) + "@" + Ident(a.Host)
}

// Condition picks the account's rows from a grant table.
func (a Account) Condition() string {
	return "User = " + Literal(a.User) + " AND Host = " + Literal(a.Host)
}

// Unquoted is the account as CURRENT_USER() and a definer spell it.
func (a Account) Unquoted() string { return a.User + "@" + a.Host }

// Reserved accounts belong to the server, its package or RDS.
func (a Account) Reserved() bool {
	return slices.Contains([]string{
		"root", "mysql.sys", "mysql.session", "mysql.infoschema", "mariadb.sys", "debian-sys-maint",
		"rdsadmin", "rdsrepladmin", "rdsrepladmin_priv_checks_user", "rdsproxyadmin", "rds_superuser_role", "rdswriteforwarduser",
		"AWS_BEDROCK_ACCESS", "AWS_COMPREHEND_ACCESS", "AWS_LAMBDA_ACCESS", "AWS_LOAD_S3_ACCESS", "AWS_SAGEMAKER_ACCESS", "AWS_SELECT_S3_ACCESS",
	}, a.User) || a == Account{"mysql", "localhost"} || a == Account{User: "PUBLIC"}
}

// NoUser is the error for an account that is absent.
func (c *Conn) NoUser(account Account) error {
	return fault.New(fault.NotFound, "%s has no user %s", c.Server, account)
}

// Manageable also leaves out anonymous users and MariaDB's roles, which have no host.
func (c *Conn) Manageable(account Account) bool {
	return account.User != "" && account.Host != "" && c.Protect(account) == nil
}

// Protect refuses changes that could lock out Outboard or break the server.
func (c *Conn) Protect(account Account) error {
	switch {
	case account.Unquoted() == c.admin:
		return fault.New(fault.InvalidRequest, "%s is the admin that Outboard logs in as, so a template may not change it", account)
	case account.Reserved():
		return fault.New(fault.InvalidRequest, "%s belongs to the server, so a template may not change it", account)
	}
	return nil
}

// FindAccount fails with fault.NotFound unless the account exists.
func (c *Conn) FindAccount(ctx context.Context, account Account) error {
	rows, err := c.Query(ctx, "read the user "+account.String(), "SELECT 1 FROM mysql.user WHERE "+account.Condition())
	if err == nil && len(rows) == 0 {
		return c.NoUser(account)
	}
	return err
}
