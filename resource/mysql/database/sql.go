package database

import (
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// database is a live database.
type database struct {
	encoding
	stamp string
}

// encoding is a database's defaults for text. In a statement, either part implies the other.
type encoding struct{ CharacterSet, Collation string }

func (e encoding) clauses() (clauses string) {
	if e.CharacterSet != "" {
		clauses += " CHARACTER SET " + mysql.Literal(e.CharacterSet)
	}
	if e.Collation != "" {
		clauses += " COLLATE " + mysql.Literal(e.Collation)
	}
	return clauses
}

// canonical spells a character set or collation as current servers report it.
func canonical(name string) string {
	name = strings.ToLower(name)
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + name[len("utf8"):]
	}
	return name
}

// get reads a database, or fails with fault.NotFound.
func get(ctx context.Context, conn *mysql.Conn, name string) (database, error) {
	if err := conn.CheckCase(name); err != nil {
		return database{}, fault.New(fault.NotFound, "%w", err)
	}
	rows, err := conn.Query(ctx, "read the database "+mysql.Ident(name), "SELECT schema_name name, default_character_set_name character_set, "+
		"default_collation_name default_collation /*M! , schema_comment stamp */ FROM information_schema.schemata WHERE schema_name = "+mysql.Literal(name))
	if err != nil {
		return database{}, err
	}
	for _, row := range rows {
		if row["name"] == name {
			return database{encoding{canonical(row["character_set"]), canonical(row["default_collation"])}, row["stamp"]}, nil
		}
	}

	// information_schema leaves out, without an error, what the admin may not see.
	if err := conn.FindDatabase(ctx, name); err != nil {
		return database{}, err
	}
	return database{}, fault.New(fault.ResourceConflict, "the database %s appeared while it was being read", mysql.Ident(name))
}

// names lists the names of the databases that a template could manage.
func names(ctx context.Context, conn *mysql.Conn) ([]string, error) {
	rows, err := conn.Query(ctx, "list the databases", "SELECT schema_name name FROM information_schema.schemata ORDER BY 1")
	return slices.DeleteFunc(mysql.Column(rows, "name"), func(name string) bool { return len(mysql.CheckDatabaseName("", &name)) > 0 }), err
}
