package rescue

import (
	"strconv"
	"strings"
)

// deepest bounds the nesting of objects and lists.
const deepest = 32

// literals reads objects as the common runtimes print them: JSON, Python's repr, Node's
// console.log and Java's Map.toString. Every scalar is read as text.
type literals struct {
	text string
	at   int
}

func (l *literals) skipSpace() {
	for l.at < len(l.text) && strings.IndexByte(" \t\r\n", l.text[l.at]) >= 0 {
		l.at++
	}
}

// take skips the next character if it is one of the given ones.
func (l *literals) take(characters string) bool {
	if l.skipSpace(); l.at < len(l.text) && strings.IndexByte(characters, l.text[l.at]) >= 0 {
		l.at++
		return true
	}
	return false
}

func (l *literals) value(depth int) (any, bool) {
	switch {
	case depth > deepest:
		return nil, false
	case l.take("{"):
		object := map[string]any{}
		return object, l.items("}", func() (ok bool) {
			key, ok := l.scalar(":={}[],\n")
			if ok = ok && l.take(":="); ok {
				object[key], ok = l.value(depth + 1)
			}
			return ok
		})
	case l.take("["):
		var list []any
		ok := l.items("]", func() bool {
			item, ok := l.value(depth + 1)
			list = append(list, item)
			return ok
		})
		return list, ok
	default:
		return l.scalar("{}[],\n")
	}
}

func (l *literals) items(closing string, item func() bool) bool {
	for !l.take(closing) {
		if !item() {
			return false
		}
		if !l.take(",") {
			return l.take(closing)
		}
	}
	return true
}

// scalar reads a quoted string, or bare text up to one of the ends.
func (l *literals) scalar(ends string) (string, bool) {
	if l.skipSpace(); strings.HasPrefix(l.text[l.at:], "u'") { // Python 2
		l.at++
	}
	if l.take("\"'`") {
		return l.quoted(l.text[l.at-1])
	}
	length := strings.IndexAny(l.text[l.at:], ends)
	if length < 0 {
		l.at = len(l.text)
		return "", false
	}
	l.at += length
	return strings.TrimSpace(l.text[l.at-length : l.at]), true
}

func (l *literals) quoted(quote byte) (string, bool) {
	var text strings.Builder
	for l.at < len(l.text) && l.text[l.at] != '\n' {
		c := l.text[l.at]
		switch {
		case c == quote:
			l.at++
			return text.String(), true
		case c != '\\' || l.at+1 == len(l.text):
			text.WriteByte(c)
			l.at++
		default:
			character, _, rest, err := strconv.UnquoteChar(l.text[l.at:], 0)
			if err != nil { // such as \" \' and \/
				character, rest = rune(l.text[l.at+1]), l.text[l.at+2:]
			}
			text.WriteRune(character)
			l.at = len(l.text) - len(rest)
		}
	}
	return "", false
}
