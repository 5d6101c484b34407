package postgresql

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// SQLSTATE codes that callers tell apart.
const (
	DependentObjects = "2BP01"
	UndefinedObject  = "42704"
)

// Is reports whether err is the server's error with the given SQLSTATE code.
func Is(err error, state string) bool {
	refused := serverErrorIn(err)
	return refused != nil && refused.state == state
}

// Refusal returns the server's own words in err, without Outboard's advice, or nil.
func Refusal(err error) error {
	if refused := serverErrorIn(err); refused != nil {
		return refused
	}
	return nil
}

func serverErrorIn(err error) *serverError {
	refused, _ := errors.AsType[*serverError](err)
	return refused
}

func noDatabase(name string) error {
	return fault.New(fault.NotFound, "the database %q does not exist", name)
}

// serverError leaves out the statement and its context, which may hold a password's verifier.
type serverError struct{ state, text string }

func (e *serverError) Error() string { return e.text }

func serverErrorOf(e *pgconn.PgError) *serverError {
	text := "PostgreSQL says: " + e.Message
	if e.Detail != "" {
		text += ": " + strings.ReplaceAll(strings.TrimSuffix(e.Detail, "."), "\n", "; ")
	}
	return &serverError{e.Code, text + " [" + e.Code + "]"}
}

func (c *Conn) explain(err error) error {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return c.server.Unreachable(err)
	}
	cause := serverErrorOf(refused)
	switch code := codeOf(refused); {
	case code == fault.NetworkFailure:
		return c.server.Unreachable(cause)
	case code == fault.InvalidCredentials:
		return c.server.LoginRefused(cause)
	case refused.Code == "25006":
		return fault.New(code, "%w. Unless a failover is under way, %s is a replica: give the writer endpoint", cause, c.server)
	default:
		return fault.New(code, "%w", cause)
	}
}

func (c *Conn) explainLogin(err error) error {
	explained := c.explain(err)
	switch {
	case Is(explained, "3D000"):
		return noDatabase(c.Database)
	case Is(explained, "42501"):
		return fault.New(fault.AccessDenied, "%w. As the database's owner, run GRANT CONNECT ON DATABASE %s TO %s",
			explained, Ident(c.Database), Ident(c.Admin))
	case strings.Contains(err.Error(), "server refused TLS connection"): // The driver has no type for it.
		return c.server.WithoutTLS()
	}
	return explained
}

// codeOf never returns NotFound: only a look at the catalog may say that.
func codeOf(e *pgconn.PgError) fault.Code {
	if strings.HasPrefix(e.Message, "tuple concurrently") {
		return fault.ResourceConflict
	}
	switch e.Code {
	case "42501": // insufficient privilege
		return fault.AccessDenied
	case "42710", "42P04", "42P06": // a role, extension, database or schema made by someone who does not take our lock
		return fault.AlreadyExists
	case "23505", "42P01", "55006", "55P03": // made, dropped, in use or locked by another session
		return fault.ResourceConflict
	case "53300": // too many connections
		return fault.Throttling
	case "25P03", "57P01", "57P02", "57P03", "57P04", "57P05": // stopping, starting, or our session was ended
		return fault.NetworkFailure
	case "25006": // read-only
		return fault.ServiceInternalError
	}
	switch e.Code[:min(2, len(e.Code))] {
	case "08":
		return fault.NetworkFailure
	case "28":
		return fault.InvalidCredentials
	case "40":
		return fault.ResourceConflict
	case "53", "57", "58", "XX":
		return fault.ServiceInternalError
	case "0A", "0L", "22", "2B", "3D", "3F", "42", "55":
		return fault.InvalidRequest
	}
	return fault.GeneralServiceException
}

// noteIgnored catches the warnings with which GRANT and REVOKE succeed without doing their work.
func (c *Conn) noteIgnored(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Code == "01006" || notice.Code == "01007" || notice.Routine == "DelRoleMems" {
		c.ignored = fault.New(fault.AccessDenied, "%w", serverErrorOf((*pgconn.PgError)(notice)))
	}
}
