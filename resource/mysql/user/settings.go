package user

import (
	"context"
	"crypto/sha1" //nolint:gosec // MariaDB's stored form of a password is fixed.
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const iamPlugin = "AWSAuthenticationPlugin"

// options is what to write to an account. Nil is left as it is, or as the server makes it.
type options struct {
	// Password and IAM each replace the way that the user logs in.
	Password           *string
	IAM                bool
	RequireTLS, Locked *bool
	MaxConnections     *int
}

// usesIAM reports whether the user logs in with an RDS token.
func (u user) usesIAM() bool { return u.plugin == iamPlugin }

// usesPassword reports whether the server keeps a password for the user.
func (u user) usesPassword() bool { return keepsPassword(u.plugin) && !u.passwordless }

func keepsPassword(plugin string) bool {
	return slices.Contains([]string{"caching_sha2_password", "mysql_native_password", "sha256_password", "ed25519", "parsec"}, plugin)
}

// execUser sends a CREATE USER or ALTER USER. plugin is the account's present one, if it exists.
func execUser(ctx context.Context, conn *mysql.Conn, purpose, head string, settings options, plugin, tail string) error {
	if !conn.MariaDB && settings.Password != nil && len(*settings.Password) > 256 {
		return fault.New(fault.InvalidRequest, "Password is longer than the 256 bytes that MySQL allows: shorten it")
	}
	send := func(hash bool) error {
		err := conn.Exec(ctx, purpose, head+identified(conn, settings, plugin, hash)+settings.clauses()+tail)
		if conn.MariaDB && plugin != "" && mysql.Number(err) == mysql.ErrUserOperation {
			return conn.Explain(ctx, purpose, err)
		}
		return err
	}
	// MariaDB's logs show statements whole, so it gets a hash, unless it has a policy to check.
	err := send(conn.MariaDB)
	if mysql.Number(err) == mysql.ErrForbiddenByFlag && strings.Contains(err.Error(), "strict-password-validation") {
		return send(false)
	}
	return err
}

// identified always sends the password along with a change of plugin, which would blank it.
func identified(conn *mysql.Conn, settings options, plugin string, hash bool) string {
	switch password := settings.Password; {
	case settings.IAM:
		return " IDENTIFIED WITH " + iamPlugin + " AS 'RDS'"
	case password == nil:
		return ""
	case conn.MariaDB && (plugin == "ed25519" || plugin == "parsec"):
		return " IDENTIFIED VIA " + plugin + " USING PASSWORD(" + mysql.Literal(*password) + ")"
	case hash:
		return " IDENTIFIED BY PASSWORD " + mysql.Literal(nativeHash(*password))
	case !conn.MariaDB && plugin != "" && !keepsPassword(plugin):
		return " IDENTIFIED WITH caching_sha2_password BY " + mysql.Literal(*password)
	default:
		return " IDENTIFIED BY " + mysql.Literal(*password)
	}
}

// nativeHash is what mysql_native_password stores.
//
//nolint:gosec // The server fixes the algorithm.
func nativeHash(password string) string {
	once := sha1.Sum([]byte(password))
	return fmt.Sprintf("*%X", sha1.Sum(once[:]))
}

func (u options) clauses() (clauses string) {
	if u.RequireTLS != nil {
		clauses += map[bool]string{true: " REQUIRE SSL", false: " REQUIRE NONE"}[*u.RequireTLS]
	}
	if u.MaxConnections != nil {
		clauses += fmt.Sprint(" WITH MAX_USER_CONNECTIONS ", *u.MaxConnections)
	}
	if u.Locked != nil {
		clauses += map[bool]string{true: " ACCOUNT LOCK", false: " ACCOUNT UNLOCK"}[*u.Locked]
	}
	return clauses
}
