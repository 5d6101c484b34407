package dbtest

import (
	"fmt"
	"os"
)

// pgBouncer is no Kind that a test can ask for by a Spec: it stands before a server.
const pgBouncer Kind = "pgbouncer"

// StartPooler returns a PgBouncer in front of a PostgreSQL server, for the admin and the superuser.
// The mode is its pool_mode, and databases a key of its [databases], such as "*".
func (s *Server) StartPooler(mode, databases string) (*Server, error) {
	return startFrom("pgbouncer-1", s, func(pooler *Server) error {
		users := fmt.Sprintf("%q %q\n%q %q\n", s.Admin.Name, s.Admin.Password, s.Superuser.Name, s.Superuser.Password)
		if err := os.WriteFile(pooler.file("users"), []byte(users), 0o600); err != nil {
			return err
		}
		return os.WriteFile(pooler.file("settings"), fmt.Appendf(nil, `[databases]
%s = host=%s port=%d
[pgbouncer]
pool_mode = %s
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
client_tls_sslmode = allow
client_tls_cert_file = %s
client_tls_key_file = %s
`, databases, s.Host, s.Port, mode, pooler.Host, pooler.Port, pooler.file("users"), pooler.file("server.pem"), pooler.file("server.key")), 0o600)
	})
}
