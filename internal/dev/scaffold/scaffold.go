// Package scaffold writes a new resource type that passes every suite at once, against a small
// simulator of an imagined REST API. Its author then bends both towards the real vendor.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

//go:embed templates
var templates embed.FS

const (
	catalogFile  = "resource/catalog.go"
	registryFile = "deploy/registry.yml"
)

// New adds a type to the checkout: its folder, its reference pages, and its entries in the catalogue
// and the registry template. If cfn refuses the type, nothing is left behind.
func New(ctx context.Context, checkout project.Checkout, name project.Name) error {
	if err := checkName(name); err != nil {
		return err
	}
	dir := checkout.Path(name.Folder())
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s exists already: choose another name, or remove it first", name.Folder())
	}
	own, err := folder(name)
	if err != nil {
		return err
	}
	entries, err := listings(checkout, name)
	if err != nil {
		return err
	}
	if err = own.Write(dir); err == nil {
		err = checkout.Generate(ctx, project.Type{Name: name, Dir: dir})
	}
	if err != nil {
		err = errors.Join(err, os.RemoveAll(dir))
		_ = os.Remove(path.Dir(dir)) // It stays if the service has other types.
		return err
	}
	return entries.Write(string(checkout))
}

// checkName refuses names that the registry allows and Go does not.
func checkName(name project.Name) error {
	for _, part := range []string{name.Service, name.Resource} {
		if !unicode.IsUpper(rune(part[0])) {
			return fmt.Errorf("begin %s with a capital letter: it becomes a Go name", part)
		}
		if slices.Contains([]string{"internal", "testdata", "vendor"}, strings.ToLower(part)) {
			return fmt.Errorf("a folder named %s is special to Go: choose another name for %s", strings.ToLower(part), part)
		}
	}
	if !token.IsIdentifier(name.Package()) || name.Package() == "main" {
		return fmt.Errorf("%s cannot name a Go package: choose another name, such as %s%s", name.Package(), name.Service, name.Resource)
	}
	return nil
}

// folder returns the files of the type's own folder.
func folder(name project.Name) (project.Files, error) {
	files := project.Files{}
	const root = "templates/type/"
	err := fs.WalkDir(templates, path.Clean(root), func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[strings.TrimSuffix(strings.TrimPrefix(source, root), ".tmpl")], err = render(source, name)
		return err
	})
	return files, err
}

// listings returns the files that list every type, with the new one in them.
func listings(checkout project.Checkout, name project.Name) (project.Files, error) {
	catalog, err := os.ReadFile(checkout.Path(catalogFile))
	if err != nil {
		return nil, err
	}
	alias := strings.ToLower(name.Service + name.Resource)
	if bytes.Contains(catalog, []byte("/"+name.Folder()+`"`)) {
		return nil, fmt.Errorf("%s lists %s already: remove its lines there and in %s first", catalogFile, name.Folder(), registryFile)
	}
	catalog = bytes.Replace(catalog, []byte("\n)\n"), fmt.Appendf(nil, "\n%s %q\n)\n", alias, project.Module+"/"+name.Folder()), 1)
	catalog = bytes.Replace(catalog, []byte("\n}\n"), fmt.Appendf(nil, "\n%s.Type,\n}\n", alias), 1)
	if catalog, err = format.Source(catalog); err != nil {
		return nil, fmt.Errorf("%s: %w", catalogFile, err)
	}

	registry, err := os.ReadFile(checkout.Path(registryFile))
	if err != nil {
		return nil, err
	}
	resources, err := render("templates/registry.yml.tmpl", name)
	return project.Files{catalogFile: catalog, registryFile: append(registry, resources...)}, err
}

func render(source string, name project.Name) ([]byte, error) {
	// Go code and dynamic references both use the usual double braces.
	parsed, err := template.New(path.Base(source)).Delims("<<", ">>").
		Funcs(template.FuncMap{"lower": strings.ToLower, "module": func() string { return project.Module }}).
		ParseFS(templates, source)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, name)
	return text.Bytes(), err
}
