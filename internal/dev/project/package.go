package project

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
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

// PackageFunction writes bin/bootstrap as the code of a Lambda function, and returns the zip's path.
func (c Checkout) PackageFunction() (string, error) {
	binary, err := os.ReadFile(c.Path("bin", "bootstrap"))
	if err != nil {
		return "", err
	}
	zipped, err := Files{"bootstrap": binary}.zip(zip.Deflate)
	if err != nil {
		return "", err
	}
	const path = "dist/bootstrap.zip"
	return path, Files{path: zipped}.Write(string(c))
}

// Pack returns a type's package for the registry, as Package makes it but without cfn or the contract
// inputs. The schema has the name source, and function is the zip from PackageFunction.
func Pack(schema []byte, source, name Name, function []byte) ([]byte, error) {
	schema = rename(schema, source.String(), name)
	var parts struct {
		TypeConfiguration map[string]any
		Definitions       json.RawMessage
	}
	if err := json.Unmarshal(schema, &parts); err != nil {
		return nil, err
	}
	configuration := parts.TypeConfiguration
	if configuration["typeName"], configuration["definitions"] = name.String(), parts.Definitions; parts.Definitions == nil {
		configuration["definitions"] = struct{}{}
	}
	return Files{
		"schema.json": schema, "configuration-schema.json": jsonvalue.Raw(configuration),
		".rpdk-config": fmt.Appendf(nil, settings, name, Module), "handler.zip": function,
	}.zip(zip.Store)
}

// zip gives each file a fixed time, so that the archive is as reproducible as they are.
func (f Files) zip(method uint16) ([]byte, error) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: method, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o755)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return zipped.Bytes(), err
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
