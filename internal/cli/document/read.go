package document

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// MaxSize is CloudFormation's limit on a template, in bytes of UTF-8.
	MaxSize = 1_000_000
	// maxDepth is several times the nesting of the deepest real templates.
	maxDepth = 200
)

// Load returns a file's bytes. See Take.
func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return Take(path, file)
}

// Take returns a stream's bytes, but no more than Parse needs to find them too many.
func Take(name string, stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxEncodedSize+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	return data, nil
}

func unreadable(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return Errors{{Position: Position{File: name}, Message: "cannot be read: " + err.Error()}}
}

// maxEncodedSize is MaxSize in UTF-16, with a byte order mark.
const maxEncodedSize = 2*MaxSize + 2

// Parse reads YAML, or JSON with comments. The error is Errors. A duplicate key does not end the
// reading: the tree, with the key's first value, comes back beside the error.
func Parse(name string, data []byte) (*Node, error) {
	p := &parser{file: name}
	root, err := p.parse(data)
	if err != nil {
		return nil, Errors{err}
	}
	return root, p.duplicates.Err()
}

type parser struct {
	file       string
	duplicates Errors
}

func (p *parser) errorf(line int, format string, args ...any) *Error {
	return &Error{Position: Position{p.file, line}, Message: fmt.Sprintf(format, args...)}
}

func (p *parser) parse(data []byte) (*Node, *Error) {
	text, err := p.decode(data)
	if err != nil {
		return nil, err
	}
	if !looksLikeJSON(text) {
		return p.parseYAML(text)
	}
	root, err := p.parseJSON(text)
	// Only a file that claims to be YAML gets a second reading, which would take a typing mistake in
	// JSON for unquoted text.
	if extension := strings.ToLower(filepath.Ext(p.file)); err != nil && (extension == ".yml" || extension == ".yaml") {
		p.duplicates = nil
		return p.parseYAML(text)
	}
	return root, err
}

// decode returns UTF-8 with plain line ends and no byte order mark.
func (p *parser) decode(data []byte) ([]byte, *Error) {
	if order := utf16Order(data); order != nil && len(data) <= maxEncodedSize {
		var whole bool
		if data, whole = fromUTF16(data, order); !whole {
			return nil, p.errorf(lineAt(data, len(data)), "the UTF-16 text is damaged here; save the file as UTF-8")
		}
	}
	data = bytes.TrimLeft(data, "\uFEFF")
	if len(data) > MaxSize {
		return nil, p.errorf(0, "is larger than 1 MB, CloudFormation's limit for a template; split it")
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for offset := 0; offset < len(data); {
		r, size := utf8.DecodeRune(data[offset:])
		switch {
		case r == utf8.RuneError && size == 1:
			return nil, p.errorf(lineAt(data, offset), "byte 0x%02X is not UTF-8; save the file with the encoding UTF-8", data[offset])
		case r < ' ' && r != '\n' && r != '\t':
			return nil, p.errorf(lineAt(data, offset), "holds the control character %U; remove it, and save the file as UTF-8 text", r)
		}
		offset += size
	}
	return data, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	default:
		return nil
	}
}

// fromUTF16 stops at damage, where a library decoder would put a replacement character.
func fromUTF16(data []byte, order binary.ByteOrder) (text []byte, whole bool) {
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if data = data[2:]; len(data) < 2 {
				return text, false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return text, false
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// child appends a new node to parent, which is nil for the root.
func (p *parser) child(parent *Node, key string, line int) *Node {
	n := &Node{Position: Position{p.file, line}, Key: key, parent: parent}
	if parent != nil {
		n.index = len(parent.Children)
		parent.Children = append(parent.Children, n)
	}
	return n
}

// dropDuplicates reports and removes each later use of a key in the map n.
func (p *parser) dropDuplicates(n *Node) {
	first := make(map[string]int, len(n.Children))
	kept := n.Children[:0]
	for _, member := range n.Children {
		if line, seen := first[member.Key]; seen {
			p.duplicates = append(p.duplicates, member.Errorf("duplicate key, first given on line %d; keep one of the two", line))
			continue
		}
		first[member.Key] = member.Line
		kept = append(kept, member)
	}
	n.Children = kept
}

func (p *parser) tooDeep(line int) *Error {
	return p.errorf(line, "values are nested more than %d deep; flatten them, or look for an alias inside its own anchor", maxDepth)
}
