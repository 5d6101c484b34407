package mysql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
)

// GrantOption is the right to pass privileges on. The server keeps it as one more privilege.
const GrantOption = "GRANT OPTION"

// deleteHistory exists only on MariaDB. It is in no fixed list, because the RDS master lacks it.
const deleteHistory = "DELETE HISTORY"

// Privilege is one privilege on the whole of a grant's object, or else on one column.
type Privilege struct{ Name, Column string }

var (
	onTable = []string{
		"ALTER", "CREATE", "CREATE VIEW", "DELETE", "DROP", "INDEX", "INSERT", "REFERENCES", "SELECT", "SHOW VIEW", "TRIGGER", "UPDATE",
	}
	onDatabaseToo = []string{"ALTER ROUTINE", "CREATE ROUTINE", "CREATE TEMPORARY TABLES", "EVENT", "EXECUTE", "LOCK TABLES"}
	onServerToo   = []string{
		"CREATE TABLESPACE", "CREATE USER", "FILE", "PROCESS", "RELOAD", "REPLICATION CLIENT", "REPLICATION SLAVE", "SHOW DATABASES", "SHUTDOWN", "SUPER",
	}
)

// TableLevel is what can be granted on a table.
func TableLevel() db.Level {
	return db.Level{Name: "a table", All: onTable, Others: []string{deleteHistory}}
}

// DatabaseLevel is what can be granted on a database.
func DatabaseLevel() db.Level {
	return db.Level{Name: "a database", All: slices.Concat(onTable, onDatabaseToo), Others: []string{deleteHistory}}
}

// ServerLevel has no ALL: each release means something else by it, and no RDS master holds it.
func ServerLevel() db.Level {
	return db.Level{Name: "the whole server", Others: slices.Concat(onTable, onDatabaseToo, onServerToo)}
}

// columnOf names a privilege's column in mysql.user and mysql.db. MariaDB's BINLOG MONITOR shows in
// that of REPLICATION CLIENT, and so reads back under the name that both servers accept.
func columnOf(privilege string) string {
	column := cmp.Or(map[string]string{
		"CREATE TEMPORARY TABLES": "Create_tmp_table",
		"REPLICATION CLIENT":      "Repl_client",
		"REPLICATION SLAVE":       "Repl_slave",
		"SHOW DATABASES":          "Show_db",
		GrantOption:               "Grant",
	}[privilege], privilege[:1]+strings.ToLower(strings.ReplaceAll(privilege[1:], " ", "_")))
	return column + "_priv"
}

func namesAt(level db.Level) []string {
	return slices.Concat(level.All, level.Others, []string{GrantOption})
}

// flagged reads a row of mysql.user or mysql.db.
func flagged(r row, level db.Level) (held []Privilege) {
	for _, name := range namesAt(level) {
		if r[columnOf(name)] == "Y" {
			held = append(held, Privilege{Name: name})
		}
	}
	return held
}

// listed reads a SET value of mysql.tables_priv or mysql.columns_priv.
func listed(set, column string) (held []Privilege) {
	for name := range strings.FieldsFuncSeq(strings.ToUpper(set), func(r rune) bool { return r == ',' }) {
		name = cmp.Or(map[string]string{"GRANT": GrantOption, "DELETE VERSIONING ROWS": deleteHistory}[name], name)
		held = append(held, Privilege{name, column})
	}
	return held
}

// without ignores the case of columns, as the server does.
func without(privileges, others []Privilege) []Privilege {
	return slices.DeleteFunc(slices.Clone(privileges), func(p Privilege) bool {
		return slices.ContainsFunc(others, func(o Privilege) bool { return o.Name == p.Name && strings.EqualFold(o.Column, p.Column) })
	})
}

// spell lists privileges for GRANT and REVOKE, always by name: what ALL means differs between servers,
// and revoking it from the whole server also wipes the user's other grants.
func spell(privileges []Privilege) string {
	words := make([]string, len(privileges))
	for i, p := range privileges {
		if words[i] = p.Name; p.Column != "" {
			words[i] += " (" + identifier(p.Column) + ")"
		}
	}
	return strings.Join(words, ", ")
}
