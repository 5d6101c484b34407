package project_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// Both ways to install start from a repository with a tag, which is gone before outboard runs.
func TestAnInstalledOutboardNeedsNoOtherFile(t *testing.T) {
	t.Parallel()
	const tag = "v0.0.1"
	checkout := testenv.CopyCheckout(t)
	for _, command := range [][]string{{"init"}, {"add", "--all"}, {"commit", "--message=release"}, {"tag", tag}} {
		testenv.Git(t, checkout.Path(), command...)
	}
	installed := map[string]string{
		"release archive": installFromArchive(t, checkout),
		"go install":      installWithGo(t, checkout, tag),
	}
	if err := os.RemoveAll(checkout.Path()); err != nil {
		t.Fatal(err)
	}

	for way, outboard := range installed {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			dir, env := t.TempDir(), testenv.AWSEnv(testenv.NoAWS(t))
			run := func(args ...string) string {
				t.Helper()
				return testenv.Run(t, dir, env, outboard, args...)
			}
			if got := run("version"); !strings.Contains(got, tag+",") {
				t.Errorf("the version is %s", got)
			}
			if err := (project.Files{"template.yml": []byte(run("example", "snyk"))}).Write(dir); err != nil {
				t.Fatal(err)
			}
			testenv.StartSandbox(t, outboard, dir)
			run("check", "template.yml")
			if got := run("deploy", "template.yml", "--config", "sandbox.json", "--yes"); !strings.Contains(got, "CREATE_COMPLETE") {
				t.Errorf("deploy created nothing:\n%s", got)
			}
			run("drift", "template.yml", "--config", "sandbox.json")
			if got := run("delete", "template.yml", "--config", "sandbox.json", "--yes"); !strings.Contains(got, "DELETE_COMPLETE") {
				t.Errorf("delete removed nothing:\n%s", got)
			}
		})
	}
}

func installFromArchive(t *testing.T, checkout project.Checkout) string {
	t.Helper()
	platform := runtime.GOOS + "-" + runtime.GOARCH
	testenv.Make(t, checkout, nil, "release", "PLATFORMS="+platform)
	dist, archive := os.DirFS(checkout.Path("dist")), "outboard-"+platform+".tar.gz"
	if got, want := string(read(t, dist, "SHA256SUMS")), fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, dist, archive)), archive); got != want {
		t.Errorf("SHA256SUMS is %q, want %q", got, want)
	}
	dir := t.TempDir()
	testenv.Run(t, dir, nil, "tar", "-xzf", checkout.Path("dist", archive))
	expectHandler(t, read(t, os.DirFS(dir), "bootstrap.zip"), allTypes(t)[0].Name)
	read(t, os.DirFS(dir), "deploy/registry.yml")
	return filepath.Join(dir, "outboard")
}

// installWithGo has git find the module's URL in the local repository. Its dependencies come from
// the developer's module cache, into another one, so that the made-up version stays out of theirs.
func installWithGo(t *testing.T, checkout project.Checkout, version string) string {
	t.Helper()
	dir := t.TempDir()
	cache := strings.TrimSpace(testenv.Run(t, dir, nil, "go", "env", "GOMODCACHE"))
	testenv.Run(t, dir, []string{
		"GOBIN=" + dir, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://" + cache + "/cache/download", "GONOPROXY=" + project.Module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + checkout.Path() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + project.Module,
	}, "go", "install", project.Module+"/cmd/outboard@"+version)
	return filepath.Join(dir, "outboard")
}
