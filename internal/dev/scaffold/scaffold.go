// Package scaffold writes a new resource type that passes every suite at once, against a simulator
// of an imagined REST API. Its author then bends both towards the real vendor. It needs no tool.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

//go:embed all:templates
var templates embed.FS

// collectionsEnd is the line of a simulator's New before which a collection is added.
const collectionsEnd = "\treturn server\n"

// AddType adds a type to a checkout, with its service if that is new, and lists it. It reports
// whether the service's simulator got a collection for it, which one that was rewritten does not.
func AddType(checkout project.Checkout, name project.Name) (simulated bool, err error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	if checkout.Has(name.Folder()) {
		return false, fmt.Errorf("%s exists already: choose another name, or remove it first", name.Folder())
	}
	module, err := checkout.Module()
	if err != nil {
		return false, err
	}
	files, dir := project.Files{}, checkout.Path(name.ServiceFolder())
	server := name.ServicePackage() + "sim/server.go"
	if checkout.Has(name.ServiceFolder()) {
		files[server], _ = os.ReadFile(filepath.Join(dir, server)) // a service need not have one
	} else if err := render(files, "service", module, name); err != nil {
		return false, err
	}
	if simulated = bytes.Contains(files[server], []byte(collectionsEnd)); simulated {
		files[server] = bytes.Replace(files[server], []byte(collectionsEnd), []byte("\tadd"+name.Resource+"s(server)\n"+collectionsEnd), 1)
		err = render(files, "collection", module, name)
	} else {
		delete(files, server)
	}
	if err := cmp.Or(err, render(files, "type", module, name)); err != nil {
		return false, err
	}
	if err := files.Write(dir); err != nil {
		return false, err
	}
	if err := checkout.Splice(project.Type{Name: name, Dir: checkout.Path(name.Folder())}); err != nil {
		return false, err
	}
	return simulated, checkout.WriteLists()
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
	if !token.IsIdentifier(name.ServicePackage()) || name.ServicePackage() == "main" {
		return fmt.Errorf("%s cannot name a Go package: choose another name for the service", name.ServicePackage())
	}
	if strings.HasPrefix(name.Service, "CloudFormation") {
		return errors.New("CloudFormation reserves the sections of a configuration whose names begin with its own: choose another name for the service")
	}
	if name.Package() == name.ServicePackage()+"sim" {
		return fmt.Errorf("%s is the folder of the service's simulator: choose another name", name.Package())
	}
	if !token.IsIdentifier(name.Package()) || name.Package() == "main" {
		return fmt.Errorf("%s cannot name a Go package: choose another name, such as %s%s", name.Package(), name.Service, name.Resource)
	}
	return nil
}

// render adds the files of one folder of templates. SERVICE and TYPE in their paths stand for the packages' names.
func render(files project.Files, folder, module string, name project.Name) error {
	root := "templates/" + folder
	paths := strings.NewReplacer(root+"/", "", "SERVICE", name.ServicePackage(), "TYPE", name.Package(), ".tmpl", "")
	functions := template.FuncMap{"module": func() string { return module }, "outboard": func() string { return project.Module }}
	return fs.WalkDir(templates, root, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// Go code and dynamic references both use the usual double braces.
		parsed, err := template.New(entry.Name()).Delims("<<", ">>").Funcs(functions).ParseFS(templates, source)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := parsed.Execute(&text, name); err != nil {
			return err
		}
		target := paths.Replace(source)
		if files[target] = text.Bytes(); strings.HasSuffix(target, ".go") {
			files[target], err = format.Source(text.Bytes())
		}
		return err
	})
}
