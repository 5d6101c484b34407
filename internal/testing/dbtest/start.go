package dbtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// nobody runs PostgreSQL, which refuses to run as root.
const nobody = 65534

// guard runs a server until its own standard input ends, which happens however this process ends,
// and then removes the server's folder. A server that stops by itself leaves a file named stopped.
const guard = `dir=$1 signal=$2; shift 2
("$@" & echo $! >"$dir/guarded"; wait; : >"$dir/stopped") </dev/null >>"$dir/log" 2>&1 &
read -r _
until [ -s "$dir/guarded" ] || [ ! -d "$dir" ]; do sleep 1; done
[ -e "$dir/stopped" ] || kill -s "$signal" "$(cat "$dir/guarded")"
wait
rm -rf "$dir"`

// Start returns a new, empty server. It ends with Stop, or else with this process.
func Start(spec Spec) (*Server, error) { return startFrom(spec, nil, (*Server).copyData) }

// StartStandby returns a standby of a PostgreSQL server that lags for good: it never sees a later change.
func (s *Server) StartStandby() (*Server, error) { return startFrom(s.Spec, s, (*Server).copyData) }

// startFrom has prepare write what the server needs into its folder.
func startFrom(spec Spec, primary *Server, prepare func(*Server) error) (*Server, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	tools, err := toolsFolder()
	if err != nil {
		return nil, err
	}
	program, err := obtain(spec, tools)
	if err != nil {
		return nil, err
	}
	// Another process may take the chosen port before the server does.
	for tries := 1; ; tries++ {
		s := &Server{
			Spec: spec, Host: "127.0.0.1", program: program, tools: tools,
			Admin:     Account{"admin", rand.Text()},
			Superuser: Account{"superuser", rand.Text()},
		}
		if spec.Kind() == PostgreSQL {
			s.Superuser.Name = "postgres"
		}
		if s.primary = primary; primary != nil {
			s.Admin, s.Superuser = primary.Admin, primary.Superuser
		}
		if err = s.start(prepare); err == nil {
			return s, nil
		}
		s.Stop()
		if tries == 3 || !strings.Contains(err.Error(), "Address already in use") {
			return nil, fmt.Errorf("starting %s: %w", spec, err)
		}
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
	_ = os.RemoveAll(s.dir)
}

func (s *Server) start(prepare func(*Server) error) (err error) {
	// Not TMPDIR: a socket's path must be short, and nobody must be able to reach it.
	if s.dir, err = os.MkdirTemp("/tmp", "outboard-db-"); err != nil {
		return err
	}
	for _, step := range []func() error{s.bringProgramInReach, s.handOver, s.choosePort, func() error { return prepare(s) }, s.writeCertificate, s.handOver, s.launch} {
		if err := step(); err != nil {
			return err
		}
	}
	return s.createAccounts()
}

func (s *Server) file(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) runsAsNobody() bool { return s.speaksPostgreSQL() && os.Geteuid() == 0 }

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := s.program.command(args...)
	// In a group of its own, the guard survives a Ctrl-C for long enough to clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.runsAsNobody() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// handOver gives the server's folder to the user who runs the server. A program in it stays root's.
func (s *Server) handOver() error {
	if !s.runsAsNobody() {
		return nil
	}
	return filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
		if path == s.file("program") {
			return fs.SkipDir
		}
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
}

// bringProgramInReach installs again what lies where only root may enter. A copy would not do, since
// conda writes the place of installation into the executables.
func (s *Server) bringProgramInReach() (err error) {
	if !s.runsAsNobody() || s.command(s.program.path, "--version").Run() == nil {
		return nil
	}
	if s.program, err = install(s.Spec, s.tools, s.file("program")); err != nil {
		return err
	}
	_, err = run(exec.CommandContext(context.Background(), "chmod", "-R", "a+rX", s.program.home))
	return err
}

// copyData fills the data directory from a copy that is initialised once for each spec and version.
func (s *Server) copyData() error {
	if s.primary != nil {
		_, err := run(s.command(filepath.Join(filepath.Dir(s.program.path), "pg_basebackup"), "--pgdata", s.file("data"), "--no-sync",
			"--checkpoint", "fast", "--host", s.primary.dir, "--port", strconv.Itoa(s.primary.Port), "--username", "postgres"))
		return errors.Join(err, os.WriteFile(s.file("data/standby.signal"), nil, 0o600))
	}
	pristine := filepath.Join(s.tools, fmt.Sprintf("data-%s-%s", s.program.version, s.Spec))
	unlock, err := lock(pristine)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(pristine) {
		_, err := run(exec.CommandContext(context.Background(), "cp", "-R", pristine, s.file("data")))
		return err
	}
	if _, err := run(s.command(products[s.Spec.Kind()].initialise(s)...)); err != nil {
		return err
	}
	partial := pristine + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if _, err := run(exec.CommandContext(context.Background(), "cp", "-R", s.file("data"), partial)); err != nil {
		return err
	}
	return os.Rename(partial, pristine)
}

func (s *Server) choosePort() error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", s.Host+":0")
	if err != nil {
		return err
	}
	s.Port = listener.Addr().(*net.TCPAddr).Port
	return listener.Close()
}

func (s *Server) launch() error {
	product := products[s.Spec.Kind()]
	cmd := s.command(slices.Concat([]string{"/bin/sh", "-c", guard, "guard", s.dir, product.stopSignal}, product.serve(s), s.Spec.flags())...)
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.stop = func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	}
	return nil
}

// createAccounts waits for the server and logs in over its socket, which needs no password.
func (s *Server) createAccounts() error {
	db, err := s.openSocket()
	if err != nil {
		return err
	}
	defer db.Close()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = db.PingContext(context.Background()); err == nil {
			break
		}
		if exists(s.file("stopped")) || time.Now().After(deadline) {
			return errors.Join(err, errors.New(s.Log()))
		}
	}
	if s.primary != nil {
		return nil
	}
	for _, statement := range products[s.Spec.Kind()].accounts(s) {
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			return fmt.Errorf("making the accounts: %w", err)
		}
	}
	return nil
}
