package grant

import (
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
)

// The values of ObjectType.
const (
	onDatabase = "DATABASE"
	onSchema   = "SCHEMA"
	onTable    = "TABLE"
	onSequence = "SEQUENCE"
	onFunction = "FUNCTION"
	onType     = "TYPE"
	onColumn   = "COLUMN"
)

// everyObject is the Object that stands for all present and future ones.
const everyObject = "*"

// scope is a grant's key, with "" for what it leaves out.
type scope struct{ server, role, database, objectType, schema, object, creator string }

func scopeOf(m *Model) scope {
	text := sdk.Value[string]
	return scope{text(m.Server), text(m.Role), text(m.Database), text(m.ObjectType), text(m.Schema), text(m.Object), text(m.FutureObjectsOf)}
}

func (s scope) level() db.Level {
	level := db.Level{Name: "a " + strings.ToLower(s.objectType)}
	switch s.objectType {
	case onDatabase:
		level.All = []string{"CONNECT", "CREATE", "TEMPORARY"}
	case onSchema:
		level.All = []string{"CREATE", "USAGE"}
	case onTable:
		level.All = []string{"DELETE", "INSERT", "REFERENCES", "SELECT", "TRIGGER", "TRUNCATE", "UPDATE"}
		level.Others = []string{"MAINTAIN"} // from 17
	case onSequence:
		level.All = []string{"SELECT", "UPDATE", "USAGE"}
	case onFunction:
		level.Others = []string{"EXECUTE"}
	case onType:
		level.Others = []string{"USAGE"}
	}
	return level
}

// keyword is the object type in a statement, where FUNCTION would leave procedures out.
func (s scope) keyword() string {
	if s.objectType == onFunction {
		return "ROUTINE"
	}
	return s.objectType
}

func (s scope) grantee() string {
	if s.role == postgresql.Public {
		return postgresql.Public
	}
	return postgresql.Ident(s.role)
}

// String names the objects in messages.
func (s scope) String() string {
	kind := strings.ToLower(s.objectType)
	switch {
	case s.objectType == onDatabase:
		return fmt.Sprintf("the database %q", s.database)
	case s.objectType == onSchema:
		return fmt.Sprintf("the schema %q of the database %q", s.schema, s.database)
	case s.objectType == onColumn:
		return fmt.Sprintf("columns of the table %q in the schema %q of the database %q", s.object, s.schema, s.database)
	case s.object == everyObject:
		return fmt.Sprintf("%ss in the schema %q of the database %q", kind, s.schema, s.database)
	default:
		return fmt.Sprintf("the %s %q in the schema %q of the database %q", kind, s.object, s.schema, s.database)
	}
}

func validate(m *Model) (problems sdk.Problems) {
	s := scopeOf(m)
	if strings.EqualFold(s.role, postgresql.Public) {
		if s.role != postgresql.Public {
			problems.Add("Role", "%q would read back as PUBLIC: write that", s.role)
		} else if m.GrantOption != nil && *m.GrantOption {
			problems.Add("GrantOption", "cannot be given to PUBLIC: remove it")
		}
	} else {
		postgresql.CheckRole(&problems, "Role", m.Role)
	}
	postgresql.CheckName(&problems, "Database", m.Database)
	postgresql.CheckName(&problems, "Schema", m.Schema)
	postgresql.CheckRole(&problems, "FutureObjectsOf", m.FutureObjectsOf)
	if s.creator != "" && s.creator == s.role {
		problems.Add("FutureObjectsOf", "is the Role itself, which has every privilege on what it creates: name the role that runs your migrations")
	}
	if s.objectType == "" {
		return problems
	}

	needs := func(path string, value *string, needed bool, advice string) {
		if needed && value == nil {
			problems.Missing(path, "is needed with ObjectType %s: %s", s.objectType, advice)
		} else if !needed && value != nil {
			problems.Add(path, "has no meaning with ObjectType %s: remove it", s.objectType)
		}
	}
	inSchema := s.objectType != onDatabase && s.objectType != onSchema
	needs("Schema", m.Schema, s.objectType != onDatabase, "give its name, such as public")
	needs("Object", m.Object, inSchema, "give a name, or * for all present and future ones")
	if s.creator != "" && (!inSchema || s.object != "" && s.object != everyObject) {
		problems.Add("FutureObjectsOf", "has a meaning only where Object is *: remove it")
	}
	if s.objectType != onFunction {
		postgresql.CheckName(&problems, "Object", m.Object)
	} else if s.object != "" && s.object != everyObject && (!strings.HasSuffix(s.object, ")") || strings.ContainsRune(s.object, 0)) {
		problems.Add("Object", "needs the function's argument types, as in add(integer, integer) or refresh()")
	}
	if s.objectType == onColumn {
		return append(problems, checkColumns(m)...)
	}
	if m.ColumnPrivileges != nil {
		problems.Add("ColumnPrivileges", "needs ObjectType COLUMN: give the columns a grant of their own")
	}
	if m.Privileges == nil {
		problems.Missing("Privileges", "is required")
	}
	return append(problems, s.level().Check("Privileges", m.Privileges)...)
}

func permit(client *postgresql.Client, m *Model) error {
	names := db.Names{"Database": m.Database, "FutureObjectsOf": m.FutureObjectsOf}
	if sdk.Value(m.Role) != postgresql.Public {
		names["Role"] = m.Role
	}
	return client.Permit(m.Server, names)
}
