package document

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/schema"
)

// ReadConfig reads a configuration file. See ParseConfig.
func ReadConfig(path string, secrets ...*schema.Node) (json.RawMessage, error) {
	data, err := Load(path)
	if err != nil && (strings.ContainsAny(path, "{\"\n") || strings.Contains(path, ": ")) {
		// This is not quoted, since it may hold secrets.
		return nil, errors.New("--config takes the name of a file, not the configuration itself; save that to a file, or put it in OUTBOARD_CONFIG")
	} else if err != nil {
		return nil, err
	}
	return ParseConfig(path, data, secrets...)
}

// ParseConfig returns a configuration as JSON. Every scalar is a string, exactly as written: only a
// schema knows whether 010 is a port or a password. No error shows what the schemas call secret.
func ParseConfig(name string, data []byte, secrets ...*schema.Node) (json.RawMessage, error) {
	root, err := Parse(name, data)
	root.Conceal(func(key string) bool {
		return slices.ContainsFunc(secrets, func(n *schema.Node) bool { return n.HasSecret(key) })
	})
	if err != nil {
		return nil, ErrorsOf(err).Err()
	}
	if root.Kind != Map {
		return nil, Errors{root.Errorf("a configuration is an object with a section for each service, but this is %s", root.Kind)}
	}
	var errs Errors
	config := plain(root, &errs)
	if len(errs) > 0 {
		return nil, errs
	}
	return json.Marshal(config)
}

func plain(n *Node, errs *Errors) any {
	if n.Tag != "" {
		*errs = append(*errs, n.Errorf("a configuration has no functions; if this is text that starts with !, put it in quotes"))
	}
	switch n.Kind {
	case Null:
		*errs = append(*errs, n.Errorf("has no value; give one, in quotes if it starts with # or {, or remove the key"))
		return nil
	case Map:
		object := make(map[string]any, len(n.Children))
		for _, member := range n.Children {
			object[member.Key] = plain(member, errs)
		}
		return object
	case List:
		items := make([]any, len(n.Children))
		for i, item := range n.Children {
			items[i] = plain(item, errs)
		}
		return items
	default:
		return n.Text
	}
}
