package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // damage becomes U+FFFD, not an error
	if text = bytes.TrimLeft(text, "\uFEFF"); len(text) > MaxSize || len(data) > maxEncodedSize {
		return nil, p.errorf(0, "is larger than 1 MB, CloudFormation's limit for a template; split it")
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if at := bytes.IndexRune(text, utf8.RuneError); at >= 0 && !utf8.Valid(data) {
		return nil, p.errorf(lineAt(text, at), "holds a byte that is not UTF-8; save the file with the encoding UTF-8")
	}
	if at := bytes.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }); at >= 0 {
		return nil, p.errorf(lineAt(text, at), "holds the control character %U; remove it, and save the file as UTF-8 text", text[at])
	}
	return text, nil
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
