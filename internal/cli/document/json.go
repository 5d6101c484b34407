package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

func looksLikeJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && strings.IndexByte("{[/", text[0]) >= 0
}

// jsonReader walks text that encoding/json has found valid, to learn the lines that it does not tell.
type jsonReader struct {
	*parser
	rest []byte
	line int
}

func (p *parser) parseJSON(text []byte) (*Node, *Error) {
	text, err := p.blankExtras(text)
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		return nil, p.explainJSON(text)
	}
	r := &jsonReader{parser: p, rest: text, line: 1}
	r.next()
	root := p.child(nil, "", r.line)
	return root, r.value(root, 0)
}

// blankExtras overwrites comments and trailing commas with spaces, so that every line stays put.
func (p *parser) blankExtras(text []byte) ([]byte, *Error) {
	text = bytes.Clone(text)
	comma, previous := -1, byte(0)
	for i := 0; i < len(text); i++ {
		c, rest := text[i], text[i:]
		switch {
		case c == ' ' || c == '\t' || c == '\n':
			continue
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			blank(comment)
			continue
		case bytes.HasPrefix(rest, []byte("/*")):
			end := bytes.Index(rest[2:], []byte("*/"))
			if end < 0 {
				return nil, p.errorf(lineAt(text, i), "the comment that starts here never ends; close it with */")
			}
			blank(rest[:end+4])
			continue
		case c == '"':
			i += stringLength(rest) - 1
		case (c == '}' || c == ']') && comma >= 0:
			text[comma] = ' '
		}
		comma = -1
		if c == ',' && previous != '{' && previous != '[' {
			comma = i
		}
		previous = c
	}
	return text, nil
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// stringLength measures the string literal that text starts with.
func stringLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func (p *parser) explainJSON(text []byte) *Error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return p.errorf(0, "is not valid JSON")
	}
	offset := min(max(int(syntax.Offset)-1, 0), len(text)-1)
	line, cause := lineAt(text, offset), syntax.Error()
	found, _ := utf8.DecodeRune(text[offset:])
	var hint string
	switch {
	case strings.Contains(cause, "max depth"):
		return p.tooDeep(line)
	case strings.Contains(cause, "unexpected end"):
		return p.errorf(line, "the JSON ends too soon; a bracket or quote is not closed, or the file was cut short")
	case strings.Contains(cause, "escape"):
		hint = `write a backslash as \\`
	case strings.Contains(cause, "in string literal"):
		hint = `close the quote, or write a line break as \n and a tab as \t`
	case strings.ContainsRune("'‘’“”", found):
		return p.errorf(line, `found the quotation mark %c; JSON takes only straight double quotes (")`, found)
	case found >= utf8.RuneSelf:
		return p.errorf(line, "found the character %U outside quotes; remove it, or put a plain space there", found)
	case found == '#':
		hint = "start a comment with //"
	case strings.Contains(cause, "after top-level"):
		hint = "a file holds one object, so remove what follows it"
	case strings.Contains(cause, "beginning of"), strings.Contains(cause, "in literal"):
		hint = "put keys and text in double quotes, and write true, false and null in lower case"
	case '0' <= found && found <= '9' || found == '.':
		hint = "put a value such as 010 or 1.2.3 in double quotes"
	default:
		hint = "look for a missing comma, colon or bracket"
	}
	return p.errorf(line, "invalid JSON: %s; %s", cause, hint)
}

// next moves to the next value or closing bracket and returns its first byte.
func (r *jsonReader) next() byte {
	for ; strings.IndexByte(" \t\n,:", r.rest[0]) >= 0; r.rest = r.rest[1:] {
		if r.rest[0] == '\n' {
			r.line++
		}
	}
	return r.rest[0]
}

func (r *jsonReader) take(length int) []byte {
	taken := r.rest[:length]
	r.rest = r.rest[length:]
	return taken
}

func (r *jsonReader) value(n *Node, depth int) (err *Error) {
	if depth > maxDepth {
		return r.tooDeep(r.line)
	}
	switch r.next() {
	case '{':
		n.Kind = Map
		err = r.children(n, '}', depth)
		r.dropDuplicates(n)
	case '[':
		n.Kind = List
		err = r.children(n, ']', depth)
	case '"':
		n.Kind = String
		n.Text, err = r.text()
	default:
		length := bytes.IndexAny(r.rest, " \t\n,]}")
		if length < 0 {
			length = len(r.rest)
		}
		n.Text = string(r.take(length))
		n.Kind = kindOfUnquoted(n.Text)
	}
	return err
}

func (r *jsonReader) children(n *Node, closer byte, depth int) (err *Error) {
	r.take(1)
	for err == nil && r.next() != closer {
		child := r.child(n, "", r.line)
		if n.Kind == Map {
			if child.Key, err = r.text(); err != nil {
				return err
			}
		}
		err = r.value(child, depth+1)
	}
	r.take(1)
	return err
}

func (r *jsonReader) text() (string, *Error) {
	literal := r.take(stringLength(r.rest))
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1]), nil
	}
	var text string
	// encoding/json turns half a surrogate pair into the replacement character without a word.
	replacement := string(utf8.RuneError)
	written := bytes.Count(literal, []byte(replacement)) + bytes.Count(bytes.ToLower(literal), []byte(`\ufffd`))
	if json.Unmarshal(literal, &text) != nil || strings.Count(text, replacement) > written {
		return "", r.errorf(r.line, `a \u escape stands for half a character; write the character itself`)
	}
	return text, nil
}
