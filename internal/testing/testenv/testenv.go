// Package testenv gives tests the real parts around Outboard: the pinned tools, the shipped binary,
// AWS's Lambda emulator, moto and ministack. Everything listens on loopback and ends with its test.
//
// None of it may be used inside a testing/synctest bubble.
package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/outboard-cfn/outboard/internal/dev/project"
)

// Found at start-up, before a test can change the working directory.
var checkout, errCheckout = project.Find(".")

// Checkout returns the repository; its Path method names files in it.
func Checkout(t testing.TB) project.Checkout {
	t.Helper()
	if errCheckout != nil {
		t.Fatal(errCheckout)
	}
	return checkout
}

// Tool returns the path of a program in .tools/bin, or fails with the command that installs it.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := Checkout(t).Tool(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Bootstrap returns the path of bin/bootstrap, up to date and exactly as `make build` makes it.
func Bootstrap(t testing.TB) string {
	t.Helper()
	path := Checkout(t).Path("bin", "bootstrap")
	if err := buildBootstrap(); err != nil {
		t.Fatal(err)
	}
	return path
}

// Test packages run side by side. The first to take the lock builds; the others find nothing to do.
var buildBootstrap = sync.OnceValue(func() error {
	if err := os.MkdirAll(checkout.Path("build"), 0o755); err != nil {
		return err
	}
	lock := flock.New(checkout.Path("build", "bootstrap.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if output, err := exec.Command("make", "-C", string(checkout), "bin/bootstrap").CombinedOutput(); err != nil {
		return fmt.Errorf("make bin/bootstrap: %w\n%s", err, output)
	}
	return nil
})
