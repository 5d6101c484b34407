package postgresql

import (
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Public is the keyword for every role.
const Public = "PUBLIC"

// longestName is in bytes. The server cuts a longer name with only a notice, so two could collide.
const longestName = 63

// Ident quotes a name for a statement.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text for a statement, whatever standard_conforming_strings says.
func Literal(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// CheckName reports a name that the server would not store as it is written. name may be nil.
func CheckName(problems *sdk.Problems, path string, name *string) {
	switch {
	case name == nil:
	case len(*name) > longestName:
		problems.Add(path, "takes %d bytes, and PostgreSQL would cut it to %d: shorten it", len(*name), longestName)
	case strings.ContainsRune(*name, 0):
		problems.Add(path, "holds a NUL character, which PostgreSQL cannot store: remove it")
	}
}

// CheckVisible refuses roles that this session could not find. A role's name is stored once for the
// whole server, and each database reads those bytes in its own encoding.
func (c *Conn) CheckVisible(roles ...string) error {
	encoding := c.pg.ParameterStatus("server_encoding")
	for _, role := range roles {
		if encoding != "UTF8" && encoding != "SQL_ASCII" && strings.ContainsFunc(role, func(r rune) bool { return r > unicode.MaxASCII }) {
			return fault.New(fault.InvalidRequest,
				"the database %q has the encoding %s, in which the role %q goes by another name: use a role whose name is ASCII, or a UTF8 database",
				c.Database, encoding, role)
		}
	}
	return nil
}

// CheckRole is CheckName for a role, some of whose names statements take for keywords.
func CheckRole(problems *sdk.Problems, path string, name *string) {
	CheckName(problems, path, name)
	if name != nil && (strings.EqualFold(*name, Public) || *name == "none") {
		problems.Add(path, "%q is a keyword in PostgreSQL, not a role: choose another name", *name)
	}
}

// SplitNames reads a list of names as the server does: one in double quotes as it is, and any other in
// lower case.
func SplitNames(text string, separator rune) (names []string) {
	for _, part := range SplitOutside(text, separator) {
		if part = strings.TrimSpace(part); len(part) > 1 && strings.HasPrefix(part, `"`) && strings.HasSuffix(part, `"`) {
			names = append(names, strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		} else {
			names = append(names, strings.Map(lowerASCII, part))
		}
	}
	return names
}

func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}

// SplitOutside splits text at each separator that is neither in double quotes nor in brackets.
func SplitOutside(text string, separator rune) (parts []string) {
	quoted, depth, start := false, 0, 0
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		case r == '(':
			depth++
		case r == ')':
			depth--
		}
	}
	return append(parts, text[start:])
}
