// Package project turns the folders under resource/ into projects of the CloudFormation CLI and runs
// the real cfn command on them. It finds types by their folders and never imports the catalogue,
// because it writes the models that the catalogue needs.
package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	// Module is the import path of this repository.
	Module = "github.com/outboard-cfn/outboard"
	// RootType is the type whose cfn project is the repository's root.
	RootType = "Outboard::Snyk::CodeRepositoryTarget"
)

// Checkout is the absolute path of a copy of this repository.
type Checkout string

// Find returns the checkout that holds dir.
func Find(dir string) (Checkout, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for at := absolute; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, "tools", "project")); err == nil {
			return Checkout(at), nil
		}
	}
	return "", fmt.Errorf("%s is not inside a checkout of Outboard", absolute)
}

// Path returns the absolute path of a file in the checkout.
func (c Checkout) Path(elements ...string) string {
	return filepath.Join(string(c), filepath.Join(elements...))
}

// Tool returns the path of a program that `make tools` installs.
func (c Checkout) Tool(name string) (string, error) {
	path := c.Path(".tools", "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed: run `make tools` in %s", name, c)
	}
	return path, nil
}

// CFN runs the real cfn command in the project at dir, and shows its output only if it fails.
func (c Checkout) CFN(ctx context.Context, dir string, args ...string) error {
	var output bytes.Buffer
	if err := c.cfn(ctx, dir, &output, args...); err != nil {
		return fmt.Errorf("%w\n%s", err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

func (c Checkout) cfn(ctx context.Context, dir string, output io.Writer, args ...string) error {
	cfn, err := c.Tool("cfn")
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, cfn, args...)
	command.Dir, command.Stdout, command.Stderr = dir, output, output
	if err := command.Run(); err != nil {
		return fmt.Errorf("cfn %s in %s: %w", args[0], dir, err)
	}
	return nil
}

// Type is a folder resource/<service>/<type>.
type Type struct {
	// Name is the schema's typeName.
	Name Name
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
	var schema struct{ TypeName string }
	if err := json.Unmarshal(text, &schema); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
		}
		return Type{}, fmt.Errorf("%s: %w", path, err)
	}
	name, err := ParseName(schema.TypeName)
	if err != nil {
		return Type{}, fmt.Errorf("%s: typeName: %w", path, err)
	}
	if name.Folder() != folder {
		return Type{}, fmt.Errorf("%s: the type %s belongs in %s", path, name, name.Folder())
	}
	return Type{Name: name, Dir: c.Path(folder)}, nil
}
