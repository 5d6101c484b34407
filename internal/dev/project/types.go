package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Type is a folder resource/<service>/<type>.
type Type struct {
	// Name is the schema's typeName.
	Name        Name
	Description string
	// Dir is the folder's absolute path.
	Dir string
}

// Types returns the type with the given name, or every type for "". Case does not count, the
// organisation may be left out, and the type's folder will do for a name.
func (c Checkout) Types(name string) ([]Type, error) {
	schemas, err := fs.Glob(os.DirFS(string(c)), "resource/*/*/schema.json")
	if err != nil {
		return nil, err
	}
	var types []Type
	var folders []string
	for _, schema := range schemas {
		folder := filepath.Dir(schema)
		folders = append(folders, folder)
		if name != "" && folder != folderOf(name) {
			continue
		}
		found, err := c.readType(folder)
		if err != nil {
			return nil, err
		}
		types = append(types, found)
	}
	if len(types) == 0 {
		return nil, fmt.Errorf("no type is named %q: the folders with a schema.json are %s", name, strings.Join(folders, ", "))
	}
	return types, nil
}

func folderOf(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ':' || r == '/' })
	return filepath.Join("resource", filepath.Join(parts[max(0, len(parts)-2):]...))
}

func (c Checkout) readType(folder string) (Type, error) {
	path := c.Path(folder, "schema.json")
	text, err := os.ReadFile(path)
	if err != nil {
		return Type{}, err
	}
	var schema struct{ TypeName, Description string }
	if err := json.Unmarshal(text, &schema); err != nil {
		return Type{}, located(path, text, err)
	}
	name, err := ParseName(schema.TypeName)
	if err != nil {
		return Type{}, fmt.Errorf("%s: typeName: %w", path, err)
	}
	if name.Folder() != folder {
		return Type{}, fmt.Errorf("%s: the type %s belongs in %s", path, name, name.Folder())
	}
	return Type{Name: name, Description: schema.Description, Dir: c.Path(folder)}, nil
}

// located adds the place to an error in a JSON file.
func located(path string, text []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
	}
	return fmt.Errorf("%s: %w", path, err)
}

// FirstOfEachService returns the types that stand for their services in the costlier tests.
func FirstOfEachService(types []Type) []Type {
	return slices.CompactFunc(slices.Clone(types), func(a, b Type) bool { return a.Name.Service == b.Name.Service })
}
