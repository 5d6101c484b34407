package spectest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

type object = map[string]any

// source is where a document is, and what it gets wrong. It is read once for each process.
type source struct {
	file       string
	prefix     string
	allowances []allowance

	once     sync.Once
	document *document
	err      error
}

// document is the part of OpenAPI 3.0 that describes traffic.
type document struct {
	Paths      map[string]map[string]*operation
	Components struct {
		Schemas    json.RawMessage
		Parameters map[string]*parameter
		Responses  map[string]*message
	}
	prefix string
}

type operation struct {
	Parameters  []*parameter
	RequestBody *message
	Responses   map[string]*message
}

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
	Required bool
	Explode  *bool
	Schema   *schema
}

type message struct {
	Ref      string `json:"$ref"`
	Required bool
	Content  map[string]struct{ Schema *schema }
}

func (s *source) load(folder string) (*document, error) {
	s.once.Do(func() { s.document, s.err = s.read(filepath.Join(folder, s.file)) })
	return s.document, s.err
}

func (s *source) read(path string) (*document, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tree object
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, a := range s.allowances {
		place := tree
		for _, key := range a.at {
			place, _ = place[key].(object)
		}
		if place == nil {
			return nil, fmt.Errorf("%s has no %s; remove the allowance %q", path, strings.Join(a.at, " "), a.why)
		}
		a.amend(place)
	}
	toJSONSchema(tree)
	if data, err = json.Marshal(tree); err != nil {
		return nil, err
	}
	d := &document{prefix: s.prefix}
	return d, json.Unmarshal(bytes.ReplaceAll(data, []byte("#/components/schemas/"), []byte("#/$defs/")), d)
}

// toJSONSchema rewrites the keywords in which OpenAPI 3.0 differs, and makes format uuid count.
func toJSONSchema(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			toJSONSchema(item)
		}
	case object:
		if kind, typed := value["type"].(string); typed && value["nullable"] == true {
			value["type"] = []string{kind, "null"}
		}
		if value["format"] == "uuid" {
			value["pattern"] = `^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
		}
		delete(value, "examples")
		for _, item := range value {
			toJSONSchema(item)
		}
	}
}

// schema is resolved when it is first used.
type schema struct {
	jsonschema.Schema

	once     sync.Once
	resolved *jsonschema.Resolved
	err      error
}

func (d *document) validate(s *schema, value any) error {
	s.once.Do(func() {
		if s.err = json.Unmarshal(d.Components.Schemas, &s.Defs); s.err == nil {
			s.resolved, s.err = s.Resolve(nil)
		}
	})
	if s.err != nil {
		return s.err
	}
	return s.resolved.Validate(value)
}
