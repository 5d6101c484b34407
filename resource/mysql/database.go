package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Database is a live database.
type Database struct {
	Encoding
	stamp string
}

// Encoding is a database's defaults for text. In a statement, either part implies the other.
type Encoding struct{ CharacterSet, Collation string }

func (e Encoding) clauses() (clauses string) {
	if e.CharacterSet != "" {
		clauses += " CHARACTER SET " + literal(e.CharacterSet)
	}
	if e.Collation != "" {
		clauses += " COLLATE " + literal(e.Collation)
	}
	return clauses
}

// Canonical spells a character set or collation as current servers report it.
func Canonical(name string) string {
	name = strings.ToLower(name)
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + name[len("utf8"):]
	}
	return name
}

// DefaultEncoding is what a database gets when it is created without one.
func (s *Session) DefaultEncoding() Encoding { return Encoding{Collation: s.defaultCollation} }

// Database reads a database, or fails with fault.NotFound.
func (s *Session) Database(ctx context.Context, name string) (Database, error) {
	if err := s.checkCase(name); err != nil {
		return Database{}, fault.New(fault.NotFound, "%w", err)
	}
	rows, err := s.query(ctx, "read the database "+identifier(name), "SELECT schema_name name, default_character_set_name character_set, "+
		"default_collation_name default_collation /*M! , schema_comment stamp */ FROM information_schema.schemata WHERE schema_name = "+literal(name))
	if err != nil {
		return Database{}, err
	}
	for _, row := range rows {
		if row["name"] == name {
			return Database{Encoding{Canonical(row["character_set"]), Canonical(row["default_collation"])}, row["stamp"]}, nil
		}
	}

	// information_schema leaves out, without an error, what the admin may not see.
	if err := s.findDatabase(ctx, name); err != nil {
		return Database{}, err
	}
	return Database{}, fault.New(fault.ResourceConflict, "the database %s appeared while it was being read", identifier(name))
}

// findDatabase is the quick way to learn that a database exists. It fails with fault.NotFound otherwise.
func (s *Session) findDatabase(ctx context.Context, name string) error {
	_, err := s.query(ctx, "read the database "+identifier(name), "SHOW CREATE DATABASE "+identifier(name))
	if numberOf(err) == errUnknownDatabase {
		return s.noDatabase(name)
	}
	return err
}

func (s *Session) noDatabase(name string) error {
	return fault.New(fault.NotFound, "%s has no database %s", s.server, identifier(name))
}

// Databases lists the names of the databases that a template could manage.
func (s *Session) Databases(ctx context.Context) ([]string, error) {
	rows, err := s.query(ctx, "list the databases", "SELECT schema_name name FROM information_schema.schemata ORDER BY 1")
	return slices.DeleteFunc(column(rows, "name"), func(name string) bool { return len(CheckDatabaseName("", &name)) > 0 }), err
}

// ClaimDatabase is the first look of a Create. Only MariaDB can stamp a database, in its comment.
func (s *Session) ClaimDatabase(ctx context.Context, name, stamp string) (engine.Claim, error) {
	if err := s.checkCase(name); err != nil {
		return engine.ByAbsence, err
	}
	live, err := s.Database(ctx, name)
	return s.claim("a database "+identifier(name), s.mariaDB, live.stamp == stamp, err)
}

// claim turns the outcome of a read into that of a first look.
func (s *Session) claim(what string, stampable, stamped bool, err error) (engine.Claim, error) {
	switch {
	case err == nil && !stamped:
		return engine.ByAbsence, fault.New(fault.AlreadyExists, "%s already has %s", s.server, what)
	case err != nil && !fault.Is(err, fault.NotFound):
		return engine.ByAbsence, err
	case stampable:
		return engine.ByStamp, nil
	default:
		return engine.ByAbsence, nil
	}
}

// CreateDatabase makes a database that ClaimDatabase has claimed, unless an earlier try did.
func (s *Session) CreateDatabase(ctx context.Context, name string, encoding Encoding, stamp string) error {
	statement := "CREATE DATABASE " + identifier(name) + encoding.clauses()
	if s.mariaDB {
		statement += " COMMENT " + literal(stamp)
	}
	err := s.exec(ctx, "create the database "+identifier(name), statement)
	if numberOf(err) != errDatabaseExists {
		return err
	}
	if s.mariaDB {
		_, err := s.ClaimDatabase(ctx, name, stamp)
		return err
	}
	return nil
}

// AlterDatabase changes the defaults for new tables. Existing tables keep theirs.
func (s *Session) AlterDatabase(ctx context.Context, name string, encoding Encoding) error {
	return s.exec(ctx, "change the database "+identifier(name), "ALTER DATABASE "+identifier(name)+encoding.clauses())
}

// DropDatabase drops a database, but one with tables or views only by force.
func (s *Session) DropDatabase(ctx context.Context, name string, force bool) error {
	if err := s.checkCase(name); err != nil {
		return fault.New(fault.NotFound, "%w", err)
	}
	if !force {
		// Whoever may drop the database can see all its tables.
		rows, err := s.query(ctx, "look for tables in "+identifier(name),
			"SELECT table_name name FROM information_schema.tables WHERE table_schema = "+literal(name)+" ORDER BY 1")
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return fault.New(fault.InvalidRequest, "the database %s holds tables (%s), so it was not deleted. To drop them with it, "+
				"deploy ForceDelete: true and delete again; to keep it, use DeletionPolicy: Retain", identifier(name), some(column(rows, "name")))
		}
	}
	err := s.exec(ctx, "drop the database "+identifier(name), "DROP DATABASE "+identifier(name))
	if numberOf(err) == errNothingToDrop {
		return s.noDatabase(name)
	}
	return err
}
