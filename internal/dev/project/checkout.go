// Package project turns the folders under resource/ into projects of the CloudFormation CLI and runs
// the real cfn command on them. It finds types by their folders and never imports the catalogue,
// because it writes the models that the catalogue needs.
package project

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

const (
	// Module is the import path of this repository.
	Module = "github.com/outboard-cfn/outboard"
	// RootType is the type whose cfn project is the repository's root.
	RootType = "Outboard::Snyk::CodeRepositoryTarget"
)

// Checkout is the absolute path of a copy of this repository, or of a module that `outboard init` wrote.
type Checkout string

// Find returns the checkout that holds dir.
func Find(dir string) (Checkout, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for at := absolute; at != filepath.Dir(at); at = filepath.Dir(at) {
		if c := Checkout(at); c.Has("go.mod") && c.Has("Makefile") && c.Has("resource") {
			return c, nil
		}
	}
	return "", fmt.Errorf("%s is inside neither a checkout of Outboard nor a module that `outboard init` wrote", absolute)
}

// Path returns the absolute path of a file in the checkout.
func (c Checkout) Path(elements ...string) string {
	return filepath.Join(string(c), filepath.Join(elements...))
}

// Has reports whether the checkout has a file or folder.
func (c Checkout) Has(path string) bool {
	_, err := os.Lstat(c.Path(path))
	return err == nil
}

// Module returns the checkout's import path.
func (c Checkout) Module() (string, error) {
	text, err := os.ReadFile(c.Path("go.mod"))
	return modfile.ModulePath(text), err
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
