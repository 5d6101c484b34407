package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

// CopyCheckout returns a copy of the repository's files as they are now, for a test that changes
// them. It has no history and nothing built, and shares .tools/ with the original.
func CopyCheckout(t testing.TB) project.Checkout {
	t.Helper()
	original, copied := Checkout(t), project.Checkout(t.TempDir())
	if err := os.CopyFS(string(copied), sources{os.DirFS(string(original)).(fs.ReadLinkFS)}); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(original.Path(".tools"), copied.Path(".tools")); err != nil {
		t.Fatal(err)
	}
	return copied
}

// sources hides the history and what is built.
type sources struct{ fs.ReadLinkFS }

func (s sources) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return name == "." && (slices.Contains([]string{".git", ".tools", "bin", "build", "dist"}, entry.Name()) || filepath.Ext(entry.Name()) == ".zip")
	}), err
}

// Make runs make in a checkout and returns what it printed. It never installs a tool, and builds
// everything as bin/bootstrap is built, so that Go's cache serves a copy as it does the original.
func Make(t testing.TB, checkout project.Checkout, env []string, args ...string) string {
	t.Helper()
	output, err := TryMake(t, checkout, env, args...)
	if err != nil {
		t.Fatalf("make %q: %v\n%s", args, err, output)
	}
	return output
}

// TryMake is Make for a target that may fail.
func TryMake(t testing.TB, checkout project.Checkout, env []string, args ...string) (string, error) {
	cmd := Command(t, "make", append([]string{"--assume-old=tools", "--assume-old=tools-cfn"}, args...)...)
	cmd.Dir = string(checkout)
	cmd.Env = slices.Concat(cmd.Environ(), []string{"MAKEFLAGS=", "TYPE=", "SERVICES=", "ORG=", "CGO_ENABLED=0", "GOFLAGS=-trimpath"}, env)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Git runs git in dir, free of the developer's settings and with no protocol but file.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return Run(t, dir, []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}, "git", args...)
}
