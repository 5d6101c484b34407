package mysql

import (
	"slices"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Ident quotes a name, also that of a user or host.
func Ident(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Literal quotes a string for a connection under NO_BACKSLASH_ESCAPES. The statements that manage
// accounts take no placeholders.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// CheckName refuses a name that a server would change or cannot store. Like the other checks, it
// accepts nil.
func CheckName(path string, name *string) (problems sdk.Problems) {
	switch {
	case name == nil:
	case strings.ContainsFunc(*name, func(r rune) bool { return r > 0xFFFF }):
		problems.Add(path, "holds an emoji or another character beyond U+FFFF, which the server cannot store in a name: remove it")
	case strings.ContainsFunc(*name, unicode.IsControl):
		problems.Add(path, "holds a line break or another control character: remove it")
	case strings.HasSuffix(*name, " "):
		problems.Add(path, "ends in a space, which the server refuses or ignores: remove it")
	}
	return problems
}

// CheckUserName is CheckName for a user.
func CheckUserName(path string, name *string) sdk.Problems {
	problems := CheckName(path, name)
	switch {
	case name == nil:
	case strings.HasPrefix(*name, " "):
		problems.Add(path, "begins with a space, which the server drops: remove it")
	case len(*name) > 1 && strings.HasPrefix(*name, "'") && strings.HasSuffix(*name, "'"):
		problems.Add(path, "is wrapped in quotes, which the server drops at login: remove them")
	}
	return problems
}

// CheckHost refuses a host that would read back differently.
func CheckHost(path string, host *string) (problems sdk.Problems) {
	if host != nil && *host != strings.ToLower(*host) {
		problems.Add(path, "%q would read back as %s: write that", *host, strings.ToLower(*host))
	}
	return problems
}

// CheckDatabaseName is CheckName for a database that is to be created and dropped.
func CheckDatabaseName(path string, name *string) sdk.Problems {
	problems := CheckName(path, name)
	switch {
	case name == nil:
	case slices.Contains([]string{"information_schema", "mysql", "performance_schema", "sys"}, strings.ToLower(*name)):
		problems.Add(path, "%s is the server's own database: choose another name", *name)
	case *name == Every, strings.HasPrefix(*name, "#mysql50#"):
		problems.Add(path, "%q has a special meaning to the server: choose another name", *name)
	case folderNameLength(*name) > 255:
		problems.Add(path, "is too long for the folder that the server names after it, where most characters besides "+
			"A-Z, a-z, 0-9 and _ take 5 of 255 bytes: shorten it")
	}
	return problems
}

func folderNameLength(name string) (length int) {
	for _, r := range name {
		switch {
		case r < unicode.MaxASCII && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)):
			length++
		case unicode.IsUpper(r) || unicode.IsLower(r):
			length += len("@0G")
		default:
			length += len("@002d")
		}
	}
	return length
}

// CheckCase refuses the name of a database or table that this server would store differently.
func (c *Conn) CheckCase(name string) error {
	if lower := strings.ToLower(name); c.foldsCase && name != lower {
		return fault.New(fault.InvalidRequest, "%s has lower_case_table_names set, so %q would read back as %s: write that", c.Server, name, lower)
	}
	return nil
}

// CheckPassword refuses a password that no client could send.
func CheckPassword(path string, password *string) (problems sdk.Problems) {
	if password != nil && strings.ContainsRune(*password, 0) {
		problems.Add(path, "holds a NUL character, where a login would cut it short: remove it")
	}
	return problems
}

// Every stands for all databases, or for all tables of one.
const Every = "*"
