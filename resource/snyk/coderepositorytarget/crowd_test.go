//go:build bench

package coderepositorytarget

import (
	"testing"
	"time"
)

func TestSpeedOf500Targets(t *testing.T) {
	c := crowd{targets: 500, projects: 4, stagger: time.Second, rest: 1620, v1: 2000, imports: 30 * time.Second}
	for offset := time.Duration(0); offset < 70*time.Second; offset += 14 * time.Second {
		c.measure(t, offset)
	}
	c.stagger = time.Minute
	c.measure(t, 0)
}
