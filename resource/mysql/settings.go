package mysql

import (
	"context"
	"crypto/sha1" //nolint:gosec // MariaDB's stored form of a password is fixed.
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const iamPlugin = "AWSAuthenticationPlugin"

// UserSettings is what to write to an account. Nil is left as it is, or as the server makes it.
type UserSettings struct {
	// Password and IAM each replace the way that the user logs in.
	Password           *string
	IAM                bool
	RequireTLS, Locked *bool
	MaxConnections     *int
}

// UsesIAM reports whether the user logs in with an RDS token.
func (u User) UsesIAM() bool { return u.plugin == iamPlugin }

// UsesPassword reports whether the server keeps a password for the user.
func (u User) UsesPassword() bool { return keepsPassword(u.plugin) && !u.passwordless }

func keepsPassword(plugin string) bool {
	return slices.Contains([]string{"caching_sha2_password", "mysql_native_password", "sha256_password", "ed25519", "parsec"}, plugin)
}

// CheckPassword refuses a password that no client could send.
func CheckPassword(path string, password *string) (problems schema.Problems) {
	if password != nil && strings.ContainsRune(*password, 0) {
		problems.Add(path, "holds a NUL character, where a login would cut it short: remove it")
	}
	return problems
}

// execUser sends a CREATE USER or ALTER USER. plugin is the account's present one, if it exists.
func (s *Session) execUser(ctx context.Context, purpose, head string, settings UserSettings, plugin, tail string) error {
	if !s.mariaDB && settings.Password != nil && len(*settings.Password) > 256 {
		return fault.New(fault.InvalidRequest, "Password is longer than the 256 bytes that MySQL allows: shorten it")
	}
	send := func(hash bool) error {
		err := s.exec(ctx, purpose, head+s.identified(settings, plugin, hash)+settings.clauses()+tail)
		if s.mariaDB && plugin != "" && numberOf(err) == errUserOperation {
			return s.explain(ctx, purpose, err)
		}
		return err
	}
	// MariaDB's logs show statements whole, so it gets a hash, unless it has a policy to check.
	err := send(s.mariaDB)
	if numberOf(err) == errForbiddenByFlag && strings.Contains(err.Error(), "strict-password-validation") {
		return send(false)
	}
	return err
}

// identified always sends the password along with a change of plugin, which would blank it.
func (s *Session) identified(settings UserSettings, plugin string, hash bool) string {
	switch password := settings.Password; {
	case settings.IAM:
		return " IDENTIFIED WITH " + iamPlugin + " AS 'RDS'"
	case password == nil:
		return ""
	case s.mariaDB && (plugin == "ed25519" || plugin == "parsec"):
		return " IDENTIFIED VIA " + plugin + " USING PASSWORD(" + literal(*password) + ")"
	case hash:
		return " IDENTIFIED BY PASSWORD " + literal(nativeHash(*password))
	case !s.mariaDB && plugin != "" && !keepsPassword(plugin):
		return " IDENTIFIED WITH caching_sha2_password BY " + literal(*password)
	default:
		return " IDENTIFIED BY " + literal(*password)
	}
}

// nativeHash is what mysql_native_password stores.
//
//nolint:gosec // The server fixes the algorithm.
func nativeHash(password string) string {
	once := sha1.Sum([]byte(password))
	return fmt.Sprintf("*%X", sha1.Sum(once[:]))
}

func (u UserSettings) clauses() (clauses string) {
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
