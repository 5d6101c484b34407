package dbtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// product is all that differs between the kinds of server.
type product struct {
	// program is the server's executable, and banner matches its version in what --version prints.
	program, banner string
	// conda and debian name the packages to install, with VERSION for the version.
	conda, debian string
	// initialise and serve return command lines.
	initialise, serve func(s *Server) []string
	// stopSignal ends the server and its children at once.
	stopSignal string
	// accounts returns the statements that make Superuser and Admin.
	accounts func(s *Server) []string
}

var products = map[Kind]product{
	MySQL: {
		program: "mysqld", banner: `Ver ([\d.]+)(?: |-[^M])`,
		conda: "mysql-server=VERSION", debian: "mysql-server-core-VERSION",
		initialise: func(s *Server) []string {
			// Only this setting must be the same when the data directory is made and when it is used.
			caseFlags := slices.DeleteFunc(s.Spec.flags(), func(flag string) bool {
				return !strings.HasPrefix(flag, "--lower_case_table_names")
			})
			return slices.Concat([]string{s.program.path}, mysqlFlags(s), oracleFlags, caseFlags, []string{"--initialize-insecure"})
		},
		serve: func(s *Server) []string {
			return slices.Concat([]string{s.program.path}, mysqlFlags(s), oracleFlags, mysqlListenFlags(s), []string{"--mysqlx=OFF"})
		},
		stopSignal: "KILL",
		accounts: func(s *Server) []string {
			accounts := mysqlAccounts(s, rdsMasterPrivileges+", CREATE ROLE, DROP ROLE, ROLE_ADMIN")
			if strings.Contains(string(s.Spec), "partial_revokes=ON") {
				return append(accounts, AuroraRestrictions)
			}
			return accounts
		},
	},
	MariaDB: {
		program: "mariadbd", banner: `Ver ([\d.]+)-MariaDB`,
		debian: "mariadb-server-core mariadb-client-core mariadb-server",
		initialise: func(s *Server) []string {
			return slices.Concat([]string{filepath.Join(s.program.prefix(), "bin", "mariadb-install-db")}, mysqlFlags(s),
				[]string{smallLog, "--auth-root-authentication-method=normal", "--skip-test-db"})
		},
		serve: func(s *Server) []string {
			return slices.Concat([]string{s.program.path}, mysqlFlags(s), mysqlListenFlags(s),
				[]string{smallLog, "--debug-no-sync", "--plugin-dir=" + filepath.Join(s.program.prefix(), "lib/mysql/plugin")})
		},
		stopSignal: "KILL",
		accounts: func(s *Server) []string {
			return append([]string{"DROP USER IF EXISTS root@'127.0.0.1', root@'::1'"}, mysqlAccounts(s, rdsMasterPrivileges)...)
		},
	},
	pgBouncer: {
		program: "pgbouncer", banner: `PgBouncer ([\d.]+)`, debian: "pgbouncer",
		serve:      func(s *Server) []string { return []string{s.program.path, s.file("settings")} },
		stopSignal: "KILL",
	},
	PostgreSQL: {
		program: "postgres", banner: `\(PostgreSQL\) ([\d.]+)`,
		conda: "postgresql=VERSION", debian: "postgresql-VERSION",
		initialise: func(s *Server) []string {
			return []string{
				filepath.Join(filepath.Dir(s.program.path), "initdb"), "--pgdata", s.file("data"), "--username", "postgres", "--no-sync",
				"--encoding", "UTF8", "--locale", "C.UTF-8", "--auth-local", "trust", "--auth-host", "scram-sha-256",
			}
		},
		serve: func(s *Server) []string {
			return []string{
				s.program.path, "-D", s.file("data"), "-h", s.Host, "-p", strconv.Itoa(s.Port), "-k", s.dir,
				"--fsync=off", "--synchronous_commit=off", "--full_page_writes=off", "--autovacuum=off", "--jit=off",
				"--shared_buffers=32MB", "--max_connections=200", "--dynamic_shared_memory_type=mmap",
				"--ssl=on", "--ssl_cert_file=" + s.file("server.pem"), "--ssl_key_file=" + s.file("server.key"),
			}
		},
		stopSignal: "QUIT",
		accounts: func(s *Server) []string {
			return []string{
				fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", s.Superuser.Name, s.Superuser.Password),
				fmt.Sprintf("CREATE ROLE %s LOGIN CREATEDB CREATEROLE PASSWORD '%s' IN ROLE pg_signal_backend", s.Admin.Name, s.Admin.Password),
			}
		},
	},
}

// AuroraRestrictions keeps the admin from writing to the server's own tables, as Aurora MySQL does.
const AuroraRestrictions = "REVOKE INSERT, UPDATE, DELETE, CREATE, DROP, ALTER ON mysql.* FROM admin"

const (
	smallLog            = "--innodb-log-file-size=8M"
	rdsMasterPrivileges = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, ALTER, " +
		"SHOW DATABASES, CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, REPLICATION SLAVE, REPLICATION CLIENT, " +
		"CREATE VIEW, SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER"
)

// oracleFlags are those that MariaDB lacks.
var oracleFlags = []string{"--innodb-redo-log-capacity=16M", "--innodb-flush-method=nosync", "--auto-generate-certs=OFF"}

func mysqlFlags(s *Server) []string {
	flags := []string{
		"--no-defaults", "--basedir=" + s.program.prefix(), "--datadir=" + s.file("data"), "--skip-name-resolve", "--skip-log-bin",
		"--performance-schema=OFF", "--innodb-buffer-pool-size=32M", "--innodb-doublewrite=0",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-use-native-aio=0",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

func mysqlListenFlags(s *Server) []string {
	return []string{
		"--bind-address=" + s.Host, "--port=" + strconv.Itoa(s.Port), "--socket=" + s.file("socket"), "--pid-file=" + s.file("pid"),
		"--tmpdir=" + s.dir, "--secure-file-priv=" + s.dir, "--max-connect-errors=1000000",
		"--ssl-cert=" + s.file("server.pem"), "--ssl-key=" + s.file("server.key"),
	}
}

func mysqlAccounts(s *Server, adminPrivileges string) []string {
	return []string{
		fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", s.Superuser.Name, s.Superuser.Password),
		fmt.Sprintf("GRANT ALL ON *.* TO %s WITH GRANT OPTION", s.Superuser.Name),
		fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", s.Admin.Name, s.Admin.Password),
		fmt.Sprintf("GRANT %s ON *.* TO %s WITH GRANT OPTION", adminPrivileges, s.Admin.Name),
	}
}
