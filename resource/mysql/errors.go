package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// The server's error numbers that the code acts on.
const (
	ErrDatabaseExists  = 1007
	ErrNothingToDrop   = 1008
	ErrUnknownDatabase = 1049
	ErrSyntax          = 1064
	ErrUnknownTable    = 1146
	ErrIllegalSyntax   = 1149
	ErrForbiddenByFlag = 1290
	ErrUserOperation   = 1396 // both "exists" and "is missing"
	ErrRoleNotRevoked  = 1962
)

// Number returns the server's error number, or 0.
func Number(err error) int {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(refusal.Number)
	}
	return 0
}

func loginError(server *db.Server, err error) error {
	switch number := Number(err); {
	case errors.Is(err, mysql.ErrNoTLS):
		return server.WithoutTLS()
	case errors.Is(err, mysql.ErrCleartextPassword):
		return fault.New(fault.InvalidCredentials,
			"%s wants the password of %q in the clear, as it does for an IAM user: set IamAuthentication, or use an admin with a password", server, server.Username)
	case errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrOldPassword):
		return server.LoginRefused(err)
	case number == 0, number == 1043, number == 1053, number == 3032: // a broken handshake; stopping; offline
		return server.Unreachable(err)
	case number == 1040, number == 1203, number == 1226:
		return fault.New(fault.Throttling, "%s has no connection to spare: %w", server, err)
	case number == 3159:
		return fault.New(fault.InvalidTypeConfiguration, "%s insists on TLS: set Tls to verify-full (%w)", server, err)
	default:
		return server.LoginRefused(err)
	}
}

// statementError never gives NotFound or AlreadyExists: what a number means depends on the statement.
func (c *Conn) statementError(purpose string, err error) error {
	switch number := Number(err); {
	case err == nil:
		return nil
	case number == 0:
		return c.Server.Unreachable(fmt.Errorf("the connection broke while trying to %s: %w", purpose, err))
	case number == ErrSyntax:
		// Its text quotes a stretch of the statement, which may be just part of a password.
		return fault.New(fault.GeneralServiceException, "%s could not %s: it did not understand the statement (error %d)", c.Server, purpose, number)
	default:
		code, advice := meaningOf(number, err.Error())
		if advice != "" {
			advice = "; " + advice
		}
		return fault.New(code, "%s could not %s: %w%s", c.Server, purpose, err, advice)
	}
}

// Explain looks for the reason behind MariaDB's bare "operation failed", which it gives as a warning.
func (c *Conn) Explain(ctx context.Context, purpose string, failure error) error {
	warnings, err := c.Query(ctx, purpose, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		if number, err := strconv.ParseUint(warning["Code"], 10, 16); err == nil && number != ErrUserOperation {
			return c.statementError(purpose, &mysql.MySQLError{Number: uint16(number), Message: warning["Message"]})
		}
	}
	return failure
}

func meaningOf(number int, text string) (code fault.Code, advice string) {
	if number == ErrForbiddenByFlag && strings.Contains(text, "read-only") {
		number = 1836
	}
	switch number {
	case 1044, 1045, 1142, 1143, 1227, 1370:
		return fault.AccessDenied, "the admin needs SELECT on mysql.*, CREATE USER, and each privilege that it uses or passes on, with GRANT OPTION"
	case 1820:
		return fault.InvalidCredentials, "the admin's password has expired"
	case 1205, 1213:
		return fault.ResourceConflict, "another connection holds a lock, such as that of an open transaction"
	case 1141, 1147, 1403:
		return fault.ResourceConflict, "someone else changed the grant meanwhile"
	case 1226:
		return fault.Throttling, ""
	case 1053, 1317, 1927, 3024, 4031: // stopping, killed or timed out
		return fault.ServiceInternalError, ""
	case 1836: // passes after a failover
		return fault.ServiceInternalError, "name the writer, not a replica"
	case 1524:
		return fault.InvalidRequest, "IamAuthentication works only on RDS and Aurora, with IAM authentication turned on"
	case 1115, 1253, 1273:
		return fault.InvalidRequest, "SHOW COLLATION lists what this server has"
	case 1819, 3638:
		return fault.InvalidRequest, "choose a Password that meets the server's policy"
	case 1305:
		return fault.InvalidRequest, "create the routine first"
	case 1698:
		return fault.AccessDenied, "the admin needs the role WITH ADMIN OPTION, which it has for those that it made"
	case 3619:
		return fault.InvalidRequest, "SHOW PRIVILEGES lists what this server has"
	case 1133, 1410:
		return fault.InvalidRequest, "the user does not exist"
	case 4006:
		return fault.InvalidRequest, "give those objects another DEFINER, or drop them"
	case 1054, 1059, 1102, 1103, 1146, 1470: // a name that is unknown, or cannot be one
		return fault.InvalidRequest, ""
	default:
		return fault.GeneralServiceException, ""
	}
}

// Some names the first few of many things.
func Some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
