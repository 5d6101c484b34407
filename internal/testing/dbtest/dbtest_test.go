package dbtest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAdminIsNoSuperuserAndLogsInOverTLSInVirtualTime(t *testing.T) {
	Each(t, []Kind{MySQL, MariaDB, PostgreSQL}, func(t *testing.T, server *Server) {
		synctest.Test(t, func(t *testing.T) {
			db, err := server.LoginTLS(server.Admin, "")
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			if _, err := db.Exec("CREATE DATABASE app"); err != nil {
				t.Error(err)
			}
			privileged := "SET GLOBAL max_connections = 200"
			if server.Spec.Kind() == PostgreSQL {
				privileged = "ALTER SYSTEM SET max_connections = 200"
			}
			if _, err := db.Exec(privileged); err == nil {
				t.Errorf("the admin may %s", privileged)
			}
			server.Exec(t, "app", privileged)
			if version := server.Query(t, "", "SELECT version()")[0]; !strings.Contains(version, server.Spec.version()+".") {
				t.Errorf("the version is %s", version)
			}
		})
	})
}

func TestServerDiesWithItsProcess(t *testing.T) {
	const child = "OUTBOARD_DBTEST_CHILD"
	if os.Getenv(child) != "" {
		server := Shared(t, DefaultMariaDB)
		fmt.Println(server.Address(), server.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	_, _ = cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	address, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !exists(dir) {
		t.Errorf("the child said %q", line)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()

	for deadline := time.Now().Add(time.Minute); exists(dir); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if conn, err := net.Dial("tcp", address); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	if _, err := Start(DefaultMariaDB + "+no_such_setting=1"); err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("a server that cannot start gave %v", err)
	}

	t.Setenv("PATH", "")
	if _, err := obtain("postgresql-1", t.TempDir()); err == nil || !strings.Contains(err.Error(), "put postgres of version 1 on PATH, or provide micromamba") {
		t.Errorf("a machine with no installer gave %v", err)
	}

	t.Setenv(serversVariable, "mysql-8.0 postgres-15")
	if _, err := Specs(MySQL); err == nil || !strings.Contains(err.Error(), `"postgres-15" is not a server such as`) {
		t.Errorf("a misspelt server gave %v", err)
	}
}
