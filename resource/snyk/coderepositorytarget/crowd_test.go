//go:build bench

package coderepositorytarget

import (
	"testing"
	"time"
)

func TestSpeedOf500Targets(t *testing.T) {
	crowd{targets: 500, projects: 4, rest: 1620, v1: 2000, imports: 30 * time.Second}.check(t)
}
