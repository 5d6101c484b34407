package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// settings is .rpdk-config, given the type's name and the module's path.
const settings = `{
    "artifact_type": "RESOURCE",
    "typeName": "%s",
    "language": "go",
    "runtime": "provided.al2023",
    "entrypoint": "bootstrap",
    "testEntrypoint": "bootstrap",
    "settings": {
        "import_path": "%s",
        "protocolVersion": "2.0.0"
    }
}
`

// Assemble replaces dir with the cfn project of a type, to be registered under the given name.
func (c Checkout) Assemble(dir string, source Type, name Name) error {
	schema, err := source.Schema(name)
	if err != nil {
		return err
	}
	module, err := c.Module()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	// The plugin writes into cmd/resource without making it.
	if err := os.MkdirAll(filepath.Join(dir, "cmd", "resource"), 0o755); err != nil {
		return err
	}
	err = os.CopyFS(filepath.Join(dir, "inputs"), os.DirFS(filepath.Join(source.Dir, "inputs")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Files{
		".rpdk-config":        fmt.Appendf(nil, settings, name, module),
		name.Slug() + ".json": schema,
		// A module of its own keeps the generated files out of the repository's ./... patterns.
		"go.mod": []byte("module " + module + "\n"),
		// The plugin puts this file into every package and fails without it.
		"Makefile": fmt.Appendf(nil, "# Assembled from %s in %s, which `make package` builds.\n", source.Name.Folder(), module),
	}.Write(dir)
}

// Schema returns the type's schema as it is registered under the given name.
func (t Type) Schema(name Name) ([]byte, error) {
	schema, err := os.ReadFile(filepath.Join(t.Dir, "schema.json"))
	return rename(schema, t.Name.String(), name), err
}

// rename replaces a type's name wherever it is a whole JSON string.
func rename(document []byte, from string, to Name) []byte {
	return bytes.ReplaceAll(document, []byte(`"`+from+`"`), []byte(`"`+to.String()+`"`))
}

// Files are contents by relative path.
type Files map[string][]byte

// Write puts the files under dir. One that is already right is left alone.
func (f Files) Write(dir string) error {
	for name, content := range f {
		path := filepath.Join(dir, name)
		if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
