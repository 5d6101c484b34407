package grant

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
)

// grantOption is the right to pass privileges on. The server keeps it as one more privilege.
const grantOption = "GRANT OPTION"

// deleteHistory exists only on MariaDB. It is in no fixed list, because the RDS master lacks it.
const deleteHistory = "DELETE HISTORY"

// privilege is one privilege on the whole of a grant's object, or else on one column.
type privilege struct{ Name, Column string }

var (
	onTable = []string{
		"ALTER", "CREATE", "CREATE VIEW", "DELETE", "DROP", "INDEX", "INSERT", "REFERENCES", "SELECT", "SHOW VIEW", "TRIGGER", "UPDATE",
	}
	onDatabaseToo = []string{"ALTER ROUTINE", "CREATE ROUTINE", "CREATE TEMPORARY TABLES", "EVENT", "EXECUTE", "LOCK TABLES"}
	onServerToo   = []string{
		"CREATE TABLESPACE", "CREATE USER", "FILE", "PROCESS", "RELOAD", "REPLICATION CLIENT", "REPLICATION SLAVE", "SHOW DATABASES", "SHUTDOWN", "SUPER",
	}
)

// tableLevel is what can be granted on a table.
func tableLevel() db.Level {
	return db.Level{Name: "a table", All: onTable, Others: []string{deleteHistory}}
}

// databaseLevel is what can be granted on a database.
func databaseLevel() db.Level {
	return db.Level{Name: "a database", All: slices.Concat(onTable, onDatabaseToo), Others: []string{deleteHistory}}
}

// routineLevel is what can be granted on a procedure or a function.
func routineLevel() db.Level {
	return db.Level{Name: "a routine", Others: []string{"ALTER ROUTINE", "EXECUTE"}}
}

// serverLevel has no ALL: each release means something else by it, and no RDS master holds it.
func serverLevel() db.Level {
	return db.Level{Name: "the whole server", Others: slices.Concat(onTable, onDatabaseToo, onServerToo)}
}

// columnOf names a privilege's column in mysql.user and mysql.db. MariaDB's BINLOG MONITOR shows in
// that of REPLICATION CLIENT, and so reads back under the name that both servers accept.
func columnOf(name string) string {
	column := cmp.Or(map[string]string{
		"CREATE TEMPORARY TABLES": "Create_tmp_table",
		"REPLICATION CLIENT":      "Repl_client",
		"REPLICATION SLAVE":       "Repl_slave",
		"SHOW DATABASES":          "Show_db",
		grantOption:               "Grant",
	}[name], name[:1]+strings.ToLower(strings.ReplaceAll(name[1:], " ", "_")))
	return column + "_priv"
}

func namesAt(level db.Level) []string {
	return slices.Concat(level.All, level.Others, []string{grantOption})
}

// flagged reads a row of mysql.user or mysql.db.
func flagged(r mysql.Row, level db.Level) (held []privilege) {
	for _, name := range namesAt(level) {
		if r[columnOf(name)] == "Y" {
			held = append(held, privilege{Name: name})
		}
	}
	return held
}

// listed reads a SET value of mysql.tables_priv, columns_priv or procs_priv.
func listed(set, column string) (held []privilege) {
	for name := range strings.FieldsFuncSeq(strings.ToUpper(set), func(r rune) bool { return r == ',' }) {
		name = cmp.Or(map[string]string{"GRANT": grantOption, "DELETE VERSIONING ROWS": deleteHistory}[name], name)
		held = append(held, privilege{name, column})
	}
	return held
}

// without ignores the case of columns, as the server does.
func without(privileges, others []privilege) []privilege {
	return slices.DeleteFunc(slices.Clone(privileges), func(p privilege) bool {
		return slices.ContainsFunc(others, func(o privilege) bool { return o.Name == p.Name && strings.EqualFold(o.Column, p.Column) })
	})
}

// spell lists privileges for GRANT and REVOKE, always by name: what ALL means differs between servers,
// and revoking it from the whole server also wipes the user's other grants.
func spell(privileges []privilege) string {
	words := make([]string, len(privileges))
	for i, p := range privileges {
		if words[i] = p.Name; p.Column != "" {
			words[i] += " (" + mysql.Ident(p.Column) + ")"
		}
	}
	return strings.Join(words, ", ")
}
