package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type yamlReader struct {
	*parser
	// alias is the line of the outermost alias being expanded, or 0.
	alias int
	// expanded estimates the bytes that aliases have added.
	expanded int
}

func (p *parser) parseYAML(text []byte) (*Node, *Error) {
	var content *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, p.explainYAML(text, err)
		}
		if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		if content != nil {
			return nil, p.errorf(document.Line, "a second YAML document starts here; remove the --- or give it a file of its own")
		}
		content = document.Content[0]
	}
	if content == nil {
		return nil, p.errorf(0, "is empty")
	}
	root := p.child(nil, "", content.Line)
	return root, (&yamlReader{parser: p}).value(root, content, 0)
}

// explainYAML adds the likely cause to the library's message, and drops what may be a password.
func (p *parser) explainYAML(text []byte, err error) *Error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, missing := fmt.Sscanf(cause, "line %d:", &line); missing == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if rest, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		return p.errorf(lineAt(text, max(bytes.Index(text, []byte("*"+name)), 0)),
			"an alias names no anchor above it; if the value is text that starts with *, put it in quotes")
	}
	if strings.Contains(cause, "max depth") {
		return p.tooDeep(line)
	}
	// The library names a line next to the fault, or the start of the block that holds it.
	for i, content := range strings.Split(string(text), "\n") {
		if mistake := commonMistake(content); mistake != "" && i+2 >= line {
			return p.errorf(i+1, "invalid YAML: %s", mistake)
		}
	}
	return p.errorf(line, "invalid YAML at or below this line: %s; check the indentation, "+
		`and put quotes around text that holds ": " or starts with a sign such as %% @ * or {`, cause)
}

// commonMistake recognises what copying from a web page or a chat leaves in a line.
func commonMistake(line string) string {
	content := strings.TrimLeft(line, " \t\u00A0")
	switch indent := line[:len(line)-len(content)]; {
	case content != "" && strings.ContainsAny(indent, "\t\u00A0"):
		return "this line is indented with a tab or a no-break space; use plain spaces"
	case strings.Contains(content, ":\u00A0"):
		return "a no-break space follows the colon; type a plain space there"
	case strings.HasPrefix(line, "```"):
		return "this line is a Markdown code fence; remove both fences"
	case strings.HasPrefix(line, "<<<<<<<"):
		return "this line is a merge conflict marker; resolve the conflict"
	default:
		return ""
	}
}

func (r *yamlReader) value(n *Node, source *yaml.Node, depth int) *Error {
	if depth > maxDepth {
		return r.tooDeep(source.Line)
	}
	if source.Kind == yaml.AliasNode {
		if r.alias == 0 {
			r.alias = source.Line
			defer func() { r.alias = 0 }()
		}
		return r.value(n, source.Alias, depth)
	}
	if r.alias != 0 {
		const leastPerNode = 8
		if r.expanded += leastPerNode + len(n.Key) + len(source.Value); r.expanded > MaxSize {
			return r.errorf(r.alias, "aliases expand to more than 1 MB, CloudFormation's limit for a template; repeat less")
		}
	}
	if source.Style&yaml.TaggedStyle != 0 {
		if !strings.HasPrefix(source.Tag, "!!") {
			n.Tag = source.Tag
		} else if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, source.Tag) {
			return n.Errorf("CloudFormation does not read this YAML tag; write the value as text in quotes")
		}
	}
	switch source.Kind {
	case yaml.MappingNode:
		n.Kind = Map
		return r.members(n, source, depth)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range source.Content {
			if err := r.value(r.child(n, "", item.Line), item, depth+1); err != nil {
				return err
			}
		}
	default:
		n.Kind, n.Text = String, source.Value
		if source.Style == 0 || source.Style == yaml.TaggedStyle && n.Tag == "" && source.Tag != "!!str" {
			n.Kind = kindOfUnquoted(n.Text)
		}
		if n.Kind == Null && source.Anchor != "" {
			return n.Errorf("an anchor has no value; if this is text that starts with &, put it in quotes")
		}
	}
	return nil
}

func (r *yamlReader) members(n *Node, source *yaml.Node, depth int) *Error {
	var merged []*Node
	for pair := range slices.Chunk(source.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return n.Errorf("a key must be text; if this is a {{resolve:...}} reference or other text in braces, put it in quotes")
		case strings.HasPrefix(key.Value, "\u00A0") && key.Style == 0:
			return r.errorf(key.Line, "this line is indented with a no-break space, which YAML takes for part of the key; use plain spaces")
		case key.Tag == "!!merge":
			members, err := r.merge(&Node{Position: Position{r.file, key.Line}, Key: key.Value, parent: n}, value, depth)
			if err != nil {
				return err
			}
			merged = append(merged, members...)
		default:
			if err := r.value(r.child(n, key.Value, pair[0].Line), value, depth+1); err != nil {
				return err
			}
		}
	}
	r.dropDuplicates(n)
	if merged != nil {
		adopt(n, merged)
	}
	return nil
}

// merge reads the value of a << key into holder, and returns the members that it offers.
func (r *yamlReader) merge(holder *Node, value *yaml.Node, depth int) ([]*Node, *Error) {
	if err := r.value(holder, value, depth+1); err != nil {
		return nil, err
	}
	sources := []*Node{holder}
	if holder.Kind == List {
		sources = holder.Children
	}
	var members []*Node
	for _, source := range sources {
		if source.Kind != Map || source.Tag != "" {
			return nil, holder.Errorf("only objects can be merged; give an alias of one, or a list of such aliases")
		}
		members = append(members, source.Children...)
	}
	return members, nil
}

// adopt adds to the map n each member whose key it still lacks.
func adopt(n *Node, members []*Node) {
	taken := make(map[string]bool)
	for _, member := range n.Children {
		taken[member.Key] = true
	}
	for _, member := range members {
		if !taken[member.Key] {
			taken[member.Key], member.parent = true, n
			n.Children = append(n.Children, member)
		}
	}
}
