// Package document reads YAML and JSON as people save them, into a tree that knows where each value
// stands and how it was spelt. Templates and configuration files are read here and nowhere else.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Kind is what a node holds.
type Kind int

// The kinds. Unquoted YAML is a Number or a Bool by the rules of YAML 1.1, which CloudFormation uses.
const (
	Null Kind = iota
	String
	Number
	Bool
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"no value", "text", "a number", "a boolean", "a list", "an object"}[k]
}

// Position is a place in a file. Line is 0 where the whole file is meant.
type Position struct {
	File string
	Line int
}

// Where returns the position as editors read it.
func (p Position) Where() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Node is one value. Aliases and merges are already expanded.
type Node struct {
	// Position is that of the key, for a member of a map.
	Position
	Kind Kind
	// Key is the node's name in its map.
	Key string
	// Text is a scalar exactly as written, without quotes and escapes.
	Text string
	// Tag is a local YAML tag, such as "!Ref".
	Tag string
	// Children are a list's items or a map's members, in the order of the file.
	Children []*Node

	parent *Node
	index  int
	// isSecret, if set, picks the keys at any depth below the node whose values are secret.
	isSecret func(key string) bool
}

// Conceal ends every path below n at the first key of a secret. What follows is part of the secret:
// YAML takes an unquoted {S3cret} for an object with that key. It accepts a nil receiver.
func (n *Node) Conceal(isSecret func(key string) bool) {
	if n != nil {
		n.isSecret = isSecret
	}
}

// IsScalar reports whether n is text, a number or a boolean.
func (n *Node) IsScalar() bool {
	return n != nil && (n.Kind == String || n.Kind == Number || n.Kind == Bool)
}

// Members returns the children of a map, and nothing for any other node or nil.
func (n *Node) Members() []*Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	return n.Children
}

// Get returns a map's member, or nil. Calls can be chained.
func (n *Node) Get(key string) *Node {
	for _, member := range n.Members() {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// Path leads from the root to n, as in "Resources.Scan.Properties.Branches[0]".
func (n *Node) Path() (path string) {
	var steps []*Node
	for step := n; step.parent != nil; step = step.parent {
		steps = append(steps, step)
	}
	var isSecret func(string) bool
	for _, step := range slices.Backward(steps) {
		if step.parent.Kind == List {
			path = jsonvalue.Index(path, step.index)
		} else {
			path = jsonvalue.Join(path, step.Key)
		}
		if step.parent.isSecret != nil {
			isSecret = step.parent.isSecret
		}
		if isSecret != nil && isSecret(step.Key) {
			break
		}
	}
	return path
}

// Errorf returns an error that stands at n.
func (n *Node) Errorf(format string, args ...any) *Error {
	return &Error{Position: n.Position, Path: n.Path(), Message: fmt.Sprintf(format, args...), node: n}
}

// Error is a fault at a place in a file. Its message includes the fix.
type Error struct {
	Position
	Path    string
	Message string

	node *Node
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Where() + ": " + e.Message
	}
	return e.Where() + ": " + e.Path + ": " + e.Message
}

// Errors is every fault that was found, one a line.
type Errors []*Error

func (errs Errors) Error() string {
	lines := make([]string, len(errs))
	for i, err := range errs {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults in the order of the file, each once, or nil if there are none.
func (errs Errors) Err() error {
	if len(errs) == 0 {
		return nil
	}
	for _, err := range errs {
		if err.node != nil {
			err.Path = err.node.Path() // it may have been concealed since
		}
	}
	sorted := slices.SortedFunc(slices.Values(errs), func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return Errors(slices.CompactFunc(sorted, func(a, b *Error) bool { return a.Error() == b.Error() }))
}

// ErrorsOf returns the faults in an error of this package, or of one built on it.
func ErrorsOf(err error) Errors {
	errs, _ := errors.AsType[Errors](err)
	return errs
}
