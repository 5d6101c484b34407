package grant

import (
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
)

func validate(m *Model) sdk.Problems {
	problems := slices.Concat(
		mysql.CheckUserName("User", m.User), mysql.CheckHost("Host", m.Host),
		mysql.CheckName("Database", m.Database), mysql.CheckName("Table", m.Table),
		mysql.CheckName("Procedure", m.Procedure), mysql.CheckName("Function", m.Function),
		checkPrivileges(m), checkColumns(m),
	)
	for path, routine := range map[string]*string{"Procedure": m.Procedure, "Function": m.Function} {
		switch {
		case routine == nil:
		case isEvery(m.Database):
			problems.Add(path, "needs the name of its database in Database, not *")
		case m.Table != nil && !isEvery(m.Table), path == "Function" && m.Procedure != nil:
			problems.Add(path, "is one of Table, Procedure and Function, of which a grant has one: give each its own grant")
		}
	}
	if isEvery(m.Database) && m.Table != nil && !isEvery(m.Table) {
		problems.Add("Table", "needs the name of its database in Database, not *")
	}
	if len(m.Privileges)+len(m.ColumnPrivileges) == 0 {
		problems.Missing("Privileges", "needs at least one privilege, unless ColumnPrivileges has one: the server stores nothing for an empty grant")
	}
	return problems
}

func isEvery(name *string) bool { return name != nil && *name == mysql.Every }

// level is the widest that the grant may have, where its Database or Table is not known yet.
func level(m *Model) db.Level {
	switch {
	case m.Procedure != nil || m.Function != nil:
		return routineLevel()
	case isEvery(m.Database):
		return serverLevel()
	case m.Table != nil && !isEvery(m.Table):
		return tableLevel()
	case m.Database != nil && m.Table != nil:
		return databaseLevel()
	}
	widest := databaseLevel()
	if m.Database == nil {
		widest.Others = db.Without(slices.Concat(widest.Others, serverLevel().Others), widest.All)
	}
	return widest
}

func checkPrivileges(m *Model) (problems sdk.Problems) {
	for i, name := range m.Privileges {
		switch path, name := jsonvalue.Index("Privileges", i), strings.ToUpper(name); {
		case name == "USAGE":
			problems.Add(path, "USAGE means no privilege, and every user has it: remove it")
		case name == grantOption:
			problems.Add(path, "is a property of its own: write GrantOption: true")
		case name == "BINLOG MONITOR":
			problems.Add(path, "%q would read back as REPLICATION CLIENT: write that", m.Privileges[i])
		case isEvery(m.Database) && strings.TrimSuffix(name, " PRIVILEGES") == db.All:
			problems.Add(path, "ALL on the whole server differs from release to release, and no RDS master user can grant it: list the privileges")
		}
	}
	if len(problems) > 0 {
		return problems
	}
	known := level(m)
	for _, name := range m.Privileges {
		if name = strings.ToUpper(name); isDynamic(name) && (m.Database == nil || isEvery(m.Database)) && !slices.Contains(namesAt(serverLevel()), strings.ReplaceAll(name, "_", " ")) {
			known.Others = append(slices.Clip(known.Others), name)
		}
	}
	return known.Check("Privileges", m.Privileges)
}

func checkColumns(m *Model) (problems sdk.Problems) {
	if len(m.ColumnPrivileges) > 0 && isEvery(m.Table) {
		problems.Add("ColumnPrivileges", "needs the name of a table in Table")
	}
	seen := map[string]bool{}
	for i, entry := range m.ColumnPrivileges {
		path, name := jsonvalue.Index("ColumnPrivileges", i), *entry.Privilege
		switch {
		case seen[name]:
			problems.Add(path, "is a second entry for %s, and they would read back as one: join their Columns", name)
		case slices.Contains(level(m).Expand(m.Privileges), name):
			problems.Add(path, "adds nothing, since Privileges gives %s on every column: keep one of the two", name)
		}
		seen[name] = true
		for j, column := range entry.Columns {
			problems = append(problems, mysql.CheckName(jsonvalue.Index(path+".Columns", j), &column)...)
		}
	}
	return problems
}
