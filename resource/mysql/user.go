package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Account names a user and the hosts that it may come from.
type Account struct{ User, Host string }

// String is the account as statements spell it.
func (a Account) String() string { return identifier(a.User) + "@" + identifier(a.Host) }

// condition picks the account's rows from a grant table.
func (a Account) condition() string {
	return "User = " + literal(a.User) + " AND Host = " + literal(a.Host)
}

// unquoted is the account as CURRENT_USER() and a definer spell it.
func (a Account) unquoted() string { return a.User + "@" + a.Host }

// reserved accounts belong to the server, its package or RDS.
func (a Account) reserved() bool {
	return slices.Contains([]string{
		"root", "mysql.sys", "mysql.session", "mysql.infoschema", "mariadb.sys", "debian-sys-maint",
		"rdsadmin", "rdsrepladmin", "rdsrepladmin_priv_checks_user", "rdsproxyadmin", "rds_superuser_role",
		"AWS_BEDROCK_ACCESS", "AWS_COMPREHEND_ACCESS", "AWS_LAMBDA_ACCESS", "AWS_LOAD_S3_ACCESS", "AWS_SAGEMAKER_ACCESS", "AWS_SELECT_S3_ACCESS",
	}, a.User) || a == Account{"mysql", "localhost"}
}

// User is a live account.
type User struct {
	RequireTLS, Locked bool
	MaxConnections     int

	plugin, stamp string
	passwordless  bool
}

// User reads an account, or fails with fault.NotFound. It never fetches a password's hash.
func (s *Session) User(ctx context.Context, account Account) (User, error) {
	query := "SELECT plugin, ssl_type <> '' tls, max_user_connections connections, account_locked = 'Y' locked, " +
		"COALESCE(authentication_string, '') = '' passwordless, User_attributes->>'$.metadata.outboard' stamp FROM mysql.user"
	if s.mariaDB {
		query = "SELECT JSON_VALUE(Priv, '$.plugin') plugin, JSON_VALUE(Priv, '$.ssl_type') > 0 tls, " +
			"COALESCE(JSON_VALUE(Priv, '$.authentication_string'), '') = '' passwordless, " +
			"JSON_VALUE(Priv, '$.max_user_connections') connections, JSON_CONTAINS(Priv, 'true', '$.account_locked') locked FROM mysql.global_priv"
	}
	rows, err := s.query(ctx, "read the user "+account.String(), query+" WHERE "+account.condition())
	if err != nil {
		return User{}, err
	}
	if len(rows) == 0 {
		return User{}, s.noUser(account)
	}
	live := rows[0]
	connections, _ := strconv.Atoi(live["connections"]) // MariaDB leaves out a limit that was never set.
	return User{
		RequireTLS: live["tls"] == "1", Locked: live["locked"] == "1", MaxConnections: connections,
		plugin: live["plugin"], stamp: live["stamp"], passwordless: live["passwordless"] == "1",
	}, nil
}

func (s *Session) noUser(account Account) error {
	return fault.New(fault.NotFound, "%s has no user %s", s.server, account)
}

// Accounts lists the accounts that a template could manage.
func (s *Session) Accounts(ctx context.Context) ([]Account, error) {
	rows, err := s.query(ctx, "list the users", "SELECT User, Host FROM mysql.user ORDER BY User, Host")
	var accounts []Account
	for _, row := range rows {
		if account := (Account{row["User"], row["Host"]}); s.manageable(account) {
			accounts = append(accounts, account)
		}
	}
	return accounts, err
}

// manageable also leaves out anonymous users and MariaDB's roles, which have no host.
func (s *Session) manageable(account Account) bool {
	return account.User != "" && account.Host != "" && s.protect(account) == nil
}

// protect refuses changes that could lock out Outboard or break the server.
func (s *Session) protect(account Account) error {
	switch {
	case account.unquoted() == s.admin:
		return fault.New(fault.InvalidRequest, "%s is the admin that Outboard logs in as, so a template may not change it", account)
	case account.reserved():
		return fault.New(fault.InvalidRequest, "%s belongs to the server, so a template may not change it", account)
	}
	return nil
}

// ClaimUser is the first look of a Create. Only MySQL can stamp a user for good, in its attributes.
func (s *Session) ClaimUser(ctx context.Context, account Account, stamp string) (engine.Claim, error) {
	if length := utf8.RuneCountInString(account.User); !s.mariaDB && length > 32 {
		return engine.ByAbsence, fault.New(fault.InvalidRequest, "the user name %q has %d characters, and MySQL allows 32: shorten it", account.User, length)
	}
	live, err := s.User(ctx, account)
	if fault.Is(err, fault.NotFound) && account.reserved() {
		err = s.protect(account)
	}
	return s.claim("a user "+account.String(), !s.mariaDB, live.stamp == stamp, err)
}

// CreateUser makes an account that ClaimUser has claimed, unless an earlier try did. One statement
// sets everything, so the account never exists half-made.
func (s *Session) CreateUser(ctx context.Context, account Account, settings UserSettings, stamp string) error {
	attribute := ""
	if !s.mariaDB {
		attribute = " ATTRIBUTE " + literal(fmt.Sprintf(`{"outboard": %q}`, stamp))
	}
	refusal := s.execUser(ctx, "create the user "+account.String(), "CREATE USER "+account.String(), settings, "", attribute)
	if numberOf(refusal) != errUserOperation {
		return refusal
	}
	live, err := s.User(ctx, account)
	if fault.Is(err, fault.NotFound) {
		return refusal
	}
	ours := live.stamp == stamp
	if s.mariaDB && err == nil {
		ours, err = s.logsInBy(ctx, account, live, settings)
	}
	_, err = s.claim("a user "+account.String(), !s.mariaDB, ours, err)
	return err
}

// logsInBy is the nearest thing to a stamp that a MariaDB user has.
func (s *Session) logsInBy(ctx context.Context, account Account, live User, settings UserSettings) (bool, error) {
	if settings.Password == nil {
		return live.UsesIAM(), nil
	}
	rows, err := s.query(ctx, "read the user "+account.String(), "SELECT 1 FROM mysql.global_priv WHERE "+account.condition()+
		" AND JSON_VALUE(Priv, '$.authentication_string') = "+literal(nativeHash(*settings.Password)))
	return len(rows) > 0, err
}

// AlterUser applies the settings that are not nil.
func (s *Session) AlterUser(ctx context.Context, account Account, live User, settings UserSettings) error {
	if settings == (UserSettings{}) {
		return nil
	}
	if err := s.protect(account); err != nil {
		return err
	}
	return s.execUser(ctx, "change the user "+account.String(), "ALTER USER "+account.String(), settings, live.plugin, "")
}

// DropUser drops an account with its grants, unless something still runs with its rights. MariaDB,
// and MySQL under an admin like that of RDS, would drop it anyway and break those objects.
func (s *Session) DropUser(ctx context.Context, account Account) error {
	if _, err := s.User(ctx, account); err != nil {
		return err
	}
	if err := s.protect(account); err != nil {
		return err
	}
	dependents, err := s.definedBy(ctx, account)
	if err != nil {
		return err
	}
	if len(dependents) > 0 {
		return fault.New(fault.InvalidRequest, "the user %s was not deleted, because it is the definer of %s. Drop them or give them "+
			"another DEFINER; if their database goes too, make it depend on the user so that it is deleted first", account, some(dependents))
	}
	return s.exec(ctx, "drop the user "+account.String(), "DROP USER IF EXISTS "+account.String())
}

func (s *Session) definedBy(ctx context.Context, account Account) ([]string, error) {
	var selects []string
	for _, source := range []struct{ kind, table, database, name string }{
		{"view", "views", "table_schema", "table_name"},
		{"routine", "routines", "routine_schema", "routine_name"},
		{"trigger", "triggers", "trigger_schema", "trigger_name"},
		{"event", "events", "event_schema", "event_name"},
	} {
		selects = append(selects, fmt.Sprintf(
			"SELECT '%s' kind, CAST(%s AS BINARY) db, CAST(%s AS BINARY) name FROM information_schema.%s WHERE CAST(definer AS BINARY) = %s",
			source.kind, source.database, source.name, source.table, literal(account.unquoted())))
	}
	rows, err := s.query(ctx, "look for objects defined by "+account.String(), strings.Join(selects, " UNION ALL "))
	var objects []string
	for _, row := range rows {
		objects = append(objects, fmt.Sprintf("the %s %s.%s", row["kind"], identifier(row["db"]), identifier(row["name"])))
	}
	return objects, err
}
