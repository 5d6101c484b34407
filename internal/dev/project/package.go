package project

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Package has `cfn submit --dry-run` pack a type with bin/bootstrap, and returns the zip's path in dist/.
func (c Checkout) Package(ctx context.Context, source Type, name Name) (string, error) {
	dir, err := c.assembleWithHandler(source, name)
	if err != nil {
		return "", err
	}
	if err := c.CFN(ctx, dir, "submit", "--dry-run"); err != nil {
		return "", err
	}
	if err := os.MkdirAll(c.Path("dist"), 0o755); err != nil {
		return "", err
	}
	file := name.Slug() + ".zip"
	return filepath.Join("dist", file), os.Rename(filepath.Join(dir, file), c.Path("dist", file))
}

// PackageFunction writes bin/bootstrap as the code of deploy/function.yml, and returns the zip's
// path. The zip holds a fixed time, so it is as reproducible as the binary.
func (c Checkout) PackageFunction() (string, error) {
	binary, err := os.ReadFile(c.Path("bin", "bootstrap"))
	if err != nil {
		return "", err
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	header := &zip.FileHeader{Name: "bootstrap", Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o755)
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return "", err
	}
	if _, err := entry.Write(binary); err != nil {
		return "", err
	}
	if err := archive.Close(); err != nil {
		return "", err
	}
	const path = "dist/bootstrap.zip"
	return path, Files{path: zipped.Bytes()}.Write(string(c))
}

// Submit registers a type with bin/bootstrap and makes that version the default. flags go to `cfn submit`.
func (c Checkout) Submit(ctx context.Context, source Type, name Name, flags []string, progress io.Writer) error {
	dir, err := c.assembleWithHandler(source, name)
	if err != nil {
		return err
	}
	// For resource-role.yaml, whose trust policy holds the name.
	if err := c.generateIn(ctx, dir, name); err != nil {
		return err
	}
	return c.cfn(ctx, dir, progress, append([]string{"submit", "--set-default"}, flags...)...)
}

func (c Checkout) assembleWithHandler(source Type, name Name) (string, error) {
	bootstrap := c.Path("bin", "bootstrap")
	if _, err := os.Stat(bootstrap); err != nil {
		return "", fmt.Errorf("run `make build` first: %w", err)
	}
	dir := c.Path("build", "package", name.Slug())
	if err := c.Assemble(dir, source, name); err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(dir, "bin"), 0o755); err != nil {
		return "", err
	}
	return dir, os.Symlink(bootstrap, filepath.Join(dir, "bin", "bootstrap"))
}
