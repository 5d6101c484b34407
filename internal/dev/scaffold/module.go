package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

// Dependency says which Outboard a new module builds with.
type Dependency struct {
	// Version is a release, or anything else for none.
	Version string
	// Source, if set, is a checkout of Outboard to use in place of a release.
	Source project.Checkout
}

// noVersion is what Go writes for a module that is only ever replaced.
const noVersion = "v0.0.0-00010101000000-000000000000"

// NewModule writes a Go module with one type into dir, which must be absent or empty.
func NewModule(dir, path string, name project.Name, outboard Dependency) error {
	if err := module.CheckImportPath(path); err != nil || path == project.Module {
		return fmt.Errorf("%q cannot be the module's path: write one of your own, such as example.com/%s", path, name.ServicePackage())
	}
	if err := checkName(name); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != ".git" }) {
		return fmt.Errorf("%s is not empty, and is left as it is: name a new folder", dir)
	}
	files, err := outboard.moduleFiles(path)
	if err != nil {
		return err
	}
	if err := render(files, "module", path, name); err != nil {
		return err
	}
	if err := files.Write(dir); err != nil {
		return err
	}
	_, err = AddType(project.Checkout(dir), name)
	return err
}

func (d Dependency) moduleFiles(path string) (project.Files, error) {
	version := semver.Canonical(d.Version)
	if version == "" || d.Source != "" {
		version = noVersion
	}
	files := project.Files{"go.mod": fmt.Appendf(nil, "module %s\n\ngo 1.26.0\n\ntool %s/tools/project\n\nrequire %[2]s %s\n", path, project.Module, version)}
	if d.Source == "" {
		return files, nil
	}
	files["go.mod"] = fmt.Appendf(files["go.mod"], "\nreplace %s => %s\n", project.Module, modfile.AutoQuote(string(d.Source)))
	var err error
	files["go.sum"], err = os.ReadFile(d.Source.Path("go.sum")) // so that Go need not ask for them again
	return files, err
}

// Resolve completes a new module's go.mod and go.sum. Unlike `go mod tidy`, it fetches nothing for
// the tests of other modules.
func Resolve(ctx context.Context, dir string) error {
	list := exec.CommandContext(ctx, "go", "list", "-mod=mod", "-deps", "-test", "./...", "tool")
	var problems bytes.Buffer
	list.Dir, list.Stderr, list.Env = dir, &problems, append(os.Environ(), "GOWORK=off")
	if err := list.Run(); err != nil {
		lines := strings.Split(strings.TrimSpace(problems.String()), "\n")
		return fmt.Errorf("%w: %s", err, lines[len(lines)-1])
	}
	return nil
}
