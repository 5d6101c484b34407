package testenv

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Command is exec.Command for a process that ends, with its children, when the test does. On Linux
// it also ends when the test binary is killed.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	return command(t.Context(), name, args...)
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run runs a program in dir to its end and returns all that it printed. It fails the test unless
// the program succeeds. env is added to the test's own environment.
func Run(t testing.TB, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := Command(t, name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// server is a running program that listens on loopback.
type server struct {
	// URL is its scheme and host.
	URL string
	log string
}

// Output returns what the program has printed so far.
func (s server) Output() string {
	text, err := os.ReadFile(s.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// serve starts a program and waits until it listens. Another process can take a free port before
// the program does, so one that exits is tried again on another.
func serve(t testing.TB, program string, env []string, args func(port int) []string) server {
	t.Helper()
	dir := t.TempDir()
	var started server
	t.Cleanup(func() {
		if output := started.Output(); t.Failed() {
			t.Logf("the end of what %s printed:\n%s", filepath.Base(program), output[max(0, len(output)-3000):])
		}
	})
	for range 3 {
		port := FreePort(t)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		started = server{URL: "http://" + address, log: filepath.Join(dir, "output")}
		log, err := os.Create(started.log)
		if err != nil {
			t.Fatal(err)
		}
		// Not the test's context, which ends before the cleanups that may still need the server.
		ctx, stop := context.WithCancel(context.Background())
		cmd := command(ctx, program, args(port)...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, log, log
		exited := make(chan struct{})
		err = cmd.Start()
		go func() {
			_ = cmd.Wait() // Being killed is how it ends.
			_ = log.Close()
			close(exited)
		}()
		t.Cleanup(func() { stop(); <-exited })
		if err != nil {
			t.Fatal(err)
		}
		if listens(t.Context(), address, exited) {
			return started
		}
		stop()
	}
	t.Fatalf("%s did not start", program)
	return server{}
}

func listens(ctx context.Context, address string, exited <-chan struct{}) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			return conn.Close() == nil
		}
		select {
		case <-exited:
			return false
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// StartSandbox returns once the sandbox has announced itself, which follows writing sandbox.json.
func StartSandbox(t *testing.T, outboard, dir string) {
	t.Helper()
	sandbox := Command(t, outboard, "sandbox")
	sandbox.Dir, sandbox.Stderr = dir, t.Output()
	output, err := sandbox.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := sandbox.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sandbox.Wait() })
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatalf("the sandbox did not start: %v", err)
	}
}
