// Package schema reads a resource type's schema and does everything that it directs: decoding
// properties without loss, comparing models and finding secrets.
//
// Values are those of package jsonvalue.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// defaultTimeout is what CloudFormation allows an operation whose handler names no limit.
const defaultTimeout = 120 * time.Minute

// Schema is a parsed schema.json.
type Schema struct {
	TypeName    string
	Description string
	// Root describes the properties, and Config the whole configuration document.
	Root, Config *Node
	// These hold top-level property names; a nested property shares its parent's class.
	ReadOnly, CreateOnly []string
	WriteOnly            Paths

	timeouts map[string]time.Duration
}

// Parse reads a resource type schema.
func Parse(text []byte) (*Schema, error) {
	var file struct {
		TypeName, Description string
		Properties            map[string]*Node
		Required              []string
		Definitions           map[string]*Node
		TypeConfiguration     *Node
		ReadOnlyProperties    []string
		CreateOnlyProperties  []string
		WriteOnlyProperties   []string
		Handlers              map[string]struct{ TimeoutInMinutes int }
	}
	if err := jsonvalue.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("reading a schema: %w", err)
	}
	s := &Schema{
		TypeName:    file.TypeName,
		Description: file.Description,
		Root:        &Node{Types: types{"object"}, Properties: file.Properties, Required: file.Required},
		Config:      file.TypeConfiguration,
		timeouts:    map[string]time.Duration{},
	}
	if s.Config == nil {
		s.Config = new(Node)
	}
	s.Config.Types = types{"object"}
	for _, root := range []*Node{s.Root, s.Config} {
		if err := root.link("", file.Definitions, 0); err != nil {
			return nil, fmt.Errorf("schema of %s: %w", s.TypeName, err)
		}
	}
	for _, class := range []struct {
		paths    *[]string
		pointers []string
		nests    bool
	}{
		{&s.ReadOnly, file.ReadOnlyProperties, false},
		{&s.CreateOnly, file.CreateOnlyProperties, false},
		{(*[]string)(&s.WriteOnly), file.WriteOnlyProperties, true},
	} {
		for _, pointer := range class.pointers {
			path, err := pathOf(s.Root, pointer)
			if top := topOf(path); top != path && !class.nests {
				err = fmt.Errorf("%s is nested, and only write-only properties may be; name /properties/%s, or move it to the top", pointer, top)
			}
			if err != nil {
				return nil, fmt.Errorf("schema of %s: %w", s.TypeName, err)
			}
			*class.paths = append(*class.paths, path)
		}
	}
	for action, handler := range file.Handlers {
		s.timeouts[action] = time.Duration(handler.TimeoutInMinutes) * time.Minute
	}
	return s, nil
}

// Timeout returns how long a whole operation may take.
func (s *Schema) Timeout(action string) time.Duration {
	if timeout := s.timeouts[strings.ToLower(action)]; timeout > 0 {
		return timeout
	}
	return defaultTimeout
}

// Updatable lists the top-level properties that Update can change and Read can see.
func (s *Schema) Updatable() []string {
	fixed := slices.Concat(s.ReadOnly, s.CreateOnly, s.WriteOnly)
	return slices.DeleteFunc(s.Root.Names(), func(name string) bool { return slices.Contains(fixed, name) })
}

// types is JSON Schema's "type": one name or several.
type types []string

func (t *types) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		*t = types{strings.Trim(string(text), `"`)}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(t))
}

// TypeName returns a schema's typeName, or "". It reads no further than it must, so that finding
// one type among many stays cheap.
func TypeName(text []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return ""
	}
	for {
		var value any
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return ""
		}
		if name, ok := value.(string); ok && key == "typeName" {
			return name
		}
	}
}

// HasSection reports whether a schema's typeConfiguration describes a service's section as given.
func HasSection(text []byte, service string, section []byte) bool {
	var file struct {
		TypeConfiguration struct{ Properties map[string]any }
	}
	var wanted any
	return json.Unmarshal(text, &file) == nil && json.Unmarshal(section, &wanted) == nil &&
		reflect.DeepEqual(file.TypeConfiguration.Properties[service], wanted)
}
