package testenv

import (
	"fmt"
	"testing"
)

// Ministack is a running ministack. It stands in for every AWS service at its URL, deploys templates,
// and runs their functions' real binaries.
type Ministack struct{ server }

// StartMinistack starts an empty one, whose functions send their AWS calls to endpoint.
func StartMinistack(t testing.TB, endpoint string) *Ministack {
	t.Helper()
	env := append(AWSEnv(endpoint),
		// By default it listens on every interface, and looks for Docker.
		"BIND_HOST=127.0.0.1", "MINISTACK_HOST=127.0.0.1", "SFTP_ENABLED=0", "IOT_MTLS_ENABLED=0", "DOCKER_HOST=unix:///dev/null",
		"MINISTACK_ACCOUNT_ID="+Account, "TMPDIR="+t.TempDir())
	ministack := Tool(t, "ministack")
	return &Ministack{serve(t, "env", env, func(port int) []string { return []string{fmt.Sprint("GATEWAY_PORT=", port), ministack} })}
}
