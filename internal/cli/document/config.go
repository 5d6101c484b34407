package document

import "encoding/json"

// ReadConfig reads a configuration file. See ParseConfig.
func ReadConfig(path string) (json.RawMessage, error) {
	data, err := Load(path)
	if err != nil {
		return nil, err
	}
	return ParseConfig(path, data)
}

// ParseConfig returns a configuration as JSON. Every scalar is a string, exactly as written: only a
// schema knows whether 010 is a port or a password.
func ParseConfig(name string, data []byte) (json.RawMessage, error) {
	root, err := Parse(name, data)
	if err != nil {
		return nil, err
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
		*errs = append(*errs, n.Errorf("has no value; give one, in quotes if it starts with #, or remove the key"))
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
