package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
)

// An ambush signals the process when the vendor has carried out a request but not yet answered.
type ambush struct {
	example      string
	method, path string
	signal       os.Signal
}

func TestAKilledDeploymentOrphansNothing(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "outboard")
	testenv.Run(t, ".", []string{"CGO_ENABLED=0"}, "go", "build", "-trimpath", "-o", binary, ".")

	var scenarios sync.WaitGroup // they mostly wait, so all run at once
	for name, a := range map[string]ambush{
		"killed at the first look":          {"snyk", http.MethodGet, "", os.Kill},
		"killed as the import starts":       {"snyk", http.MethodPost, "/import", os.Kill},
		"killed while the import runs":      {"snyk", http.MethodGet, "/import/", os.Kill},
		"killed among the settings":         {"snyk", http.MethodPatch, "/projects/", os.Kill},
		"killed before it learns of the id": {"gremlin", http.MethodPost, "/scenarios", os.Kill},
		"Ctrl-C as the import starts":       {"snyk", http.MethodPost, "/import", os.Interrupt},
	} {
		for _, resume := range []bool{true, false} {
			scenarios.Go(func() {
				t.Run(fmt.Sprint(name, ", resume ", resume), func(t *testing.T) { a.survive(t, binary, resume) })
			})
		}
	}
	scenarios.Wait()
}

func (a ambush) survive(t *testing.T, binary string, resume bool) {
	box := sandbox.New(resource.Catalog)
	before := box.Inventory()
	var sprung atomic.Bool
	victim, dead := make(chan *os.Process, 1), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != a.method || !strings.Contains(r.URL.Path, a.path) || sprung.Swap(true) {
			box.ServeHTTP(w, r)
			return
		}
		box.ServeHTTP(httptest.NewRecorder(), r)
		if err := (<-victim).Signal(a.signal); err != nil {
			t.Error(err)
		}
		<-dead
	}))
	defer server.Close()

	template := filepath.Join(t.TempDir(), "template.yml")
	text, err := examples.Read(a.example)
	if err == nil {
		err = os.WriteFile(template, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	outboard := func(args ...string) *exec.Cmd {
		command := testenv.Command(t, binary, append(args, template)...)
		command.Env = []string{"OUTBOARD_CONFIG=" + jsonvalue.Text(box.Config(server.URL)), "AWS_EC2_METADATA_DISABLED=true"}
		return command
	}
	succeed := func(args ...string) {
		if output, err := outboard(args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, output)
		}
	}

	first := outboard("deploy")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	victim <- first.Process
	err = first.Wait()
	close(dead)
	if err == nil || !sprung.Load() {
		t.Fatalf("the deployment was not interrupted: %v", err)
	}

	if resume {
		succeed("deploy")
		succeed("plan")
	}
	succeed("delete", "--yes")
	time.Sleep(3 * time.Second) // for any import that was left running
	if after := box.Inventory(); !slices.Equal(before, after) {
		t.Errorf("the sandbox still holds %q", after)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(template), ".outboard", "template.yml.json")); err == nil {
		t.Error("the state file is still there")
	}
}
