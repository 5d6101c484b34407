package dbtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

// program is a server's executable of a known version.
type program struct {
	path, version string
	// home is the folder it was installed in, or "" if it belongs to the machine.
	home string
}

func (p program) prefix() string { return filepath.Dir(filepath.Dir(p.path)) }

// command runs one of the program's tools, which finds the libraries unpacked beside it.
func (p program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), args[0], args[1:]...)
	cmd.Dir = "/"
	if p.home != "" {
		usr, _ := filepath.Glob(filepath.Join(p.home, "usr/lib/*-linux-gnu"))
		lib, _ := filepath.Glob(filepath.Join(p.home, "lib/*-linux-gnu"))
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.Join(append(usr, lib...), ":"))
	}
	return cmd
}

// obtain finds the program that spec asks for, installing it under tools if need be.
func obtain(spec Spec, tools string) (program, error) {
	if found, ok := find(spec, "", append(filepath.SplitList(os.Getenv("PATH")), binFolders("/", spec)...)); ok {
		return found, nil
	}
	return install(spec, tools, filepath.Join(tools, spec.release()))
}

// install puts a program in home, unless it is there already. Downloads are kept under tools.
func install(spec Spec, tools, home string) (program, error) {
	unlock, err := lock(filepath.Join(tools, "install"))
	if err != nil {
		return program{}, err
	}
	defer unlock()
	finished := filepath.Join(home, ".finished")
	if found, ok := find(spec, home, binFolders(home, spec)); ok && exists(finished) {
		return found, nil
	}

	var failures []error
	for _, from := range []func() error{
		func() error { return installFromCondaForge(spec, home, filepath.Join(tools, "mamba")) },
		func() error { return installFromDebian(spec, home) },
	} {
		if err := os.RemoveAll(home); err != nil {
			return program{}, err
		}
		err := from()
		if found, ok := find(spec, home, binFolders(home, spec)); ok && err == nil {
			return found, os.WriteFile(finished, nil, 0o600)
		}
		failures = append(failures, cmp.Or(err, errors.New("the packages on offer hold another version, or one that does not run here")))
	}
	return program{}, fmt.Errorf("no %s server: put %s of version %s on PATH, or provide micromamba (for MySQL and PostgreSQL) or Debian 12's apt-get (for MariaDB and PgBouncer):\n%w",
		spec.Kind(), products[spec.Kind()].program, spec.version(), errors.Join(failures...))
}

// binFolders lists where conda and Debian put a server under root.
func binFolders(root string, spec Spec) []string {
	return []string{
		filepath.Join(root, "bin"),
		filepath.Join(root, "usr/sbin"),
		filepath.Join(root, "usr/lib/postgresql", spec.version(), "bin"),
	}
}

func find(spec Spec, home string, folders []string) (program, bool) {
	product := products[spec.Kind()]
	for _, folder := range folders {
		path, err := filepath.EvalSymlinks(filepath.Join(folder, product.program))
		if err != nil || !filepath.IsAbs(path) {
			continue
		}
		candidate := program{path: path, home: home}
		banner, _ := candidate.command(path, "--version").Output() // One that fails prints no version.
		match := regexp.MustCompile(product.banner).FindStringSubmatch(string(banner))
		if match != nil && strings.HasPrefix(match[1]+".", spec.version()+".") {
			candidate.version = match[1]
			return candidate, true
		}
	}
	return program{}, false
}

func installFromCondaForge(spec Spec, home, cache string) error {
	name := strings.ReplaceAll(products[spec.Kind()].conda, "VERSION", spec.version())
	if name == "" {
		return fmt.Errorf("conda-forge has no %s server", spec.Kind())
	}
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err == nil {
			cmd := exec.CommandContext(context.Background(), manager, "create", "--yes", "--quiet", "--prefix", home, "--override-channels", "--channel", "conda-forge", name)
			cmd.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+cache, "CONDA_PKGS_DIRS="+filepath.Join(cache, "pkgs"))
			_, err := run(cmd)
			return err
		}
	}
	return errors.New("none of micromamba, mamba and conda is on PATH")
}

// installFromDebian unpacks packages, and what the first needs that the machine lacks. It keeps
// package lists of its own, since the machine's may be empty or stale and only root could refresh them.
func installFromDebian(spec Spec, home string) error {
	work := filepath.Join(home, "apt")
	if err := os.MkdirAll(filepath.Join(work, "lists", "partial"), 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	apt := func(args ...string) (string, error) {
		cmd := exec.CommandContext(context.Background(), "apt-get", append([]string{
			"-q", "-o", "Dir::State::Lists=" + filepath.Join(work, "lists"), "-o", "Dir::Cache=" + work,
			"-o", "Debug::NoLocking=true", "-o", "Acquire::Languages=none",
		}, args...)...)
		cmd.Dir = work
		return run(cmd)
	}

	if _, err := apt("update"); err != nil {
		return err
	}
	names := strings.Fields(strings.ReplaceAll(products[spec.Kind()].debian, "VERSION", spec.version()))
	plan, err := apt("install", "--simulate", "--no-install-recommends", names[0])
	if err != nil {
		return err
	}
	for line := range strings.Lines(plan) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "Inst" && !slices.Contains(names, words[1]) {
			names = append(names, words[1])
		}
	}
	if _, err := apt(append([]string{"download"}, names...)...); err != nil {
		return err
	}
	archives, _ := filepath.Glob(filepath.Join(work, "*.deb"))
	for _, archive := range archives {
		if _, err := run(exec.CommandContext(context.Background(), "dpkg", "-x", archive, home)); err != nil {
			return err
		}
	}
	return nil
}

// toolsFolder returns .tools/db in the checkout that holds the working directory.
func toolsFolder() (string, error) {
	checkout, err := project.Find(".")
	if err != nil {
		return "", err
	}
	root, err := filepath.EvalSymlinks(checkout.Path())
	if err != nil {
		return "", err
	}
	tools := filepath.Join(root, ".tools", "db")
	return tools, os.MkdirAll(tools, 0o755)
}

// lock keeps other test processes away from path.
func lock(path string) (unlock func(), err error) {
	file := flock.New(path + ".lock")
	if err := file.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
