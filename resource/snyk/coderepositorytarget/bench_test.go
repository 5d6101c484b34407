package coderepositorytarget

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// BenchmarkRead includes the simulator's time. Neither that nor the calls may grow with the organisation.
func BenchmarkRead(b *testing.B) {
	for _, targets := range []int{1_000, 10_000} {
		b.Run(fmt.Sprintf("targets=%d", targets), func(b *testing.B) {
			s := newStack(b, likeliest)
			s.snyk.SetRateLimits(0, 0)
			s.snyk.AddTargets(enterprise, "acme/service-%d", targets)
			s.snyk.AddTarget(enterprise, api, "main", "release")
			calls := 0
			for b.Loop() {
				s.must(s.read(apiID))
				calls += len(s.snyk.TakeCalls())
			}
			b.ReportMetric(float64(calls)/float64(b.N), "calls/op")
		})
	}
}

// BenchmarkPeakMemory has one bootstrap process create, read and delete a target of 1,000 projects.
func BenchmarkPeakMemory(b *testing.B) {
	// The emulator does not say which process it started.
	launcher := filepath.Join(b.TempDir(), "launch")
	if err := os.WriteFile(launcher, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\nexec \"$BOOTSTRAP\"\n"), 0o700); err != nil {
		b.Fatal(err)
	}
	lambda := testenv.StartLambda(b, launcher, "BOOTSTRAP="+testenv.Bootstrap(b))

	s := newStack(b, likeliest)
	server := httptest.NewServer(s.snyk)
	defer server.Close()
	s.url = server.URL
	s.signIn("Token", snyksim.Token)
	s.client.Invoke = func(ctx context.Context, payload []byte) ([]byte, error) {
		return lambda.Invoke(ctx, json.RawMessage(payload))
	}
	s.snyk.SetRateLimits(0, 0)
	s.snyk.AddRepository(snyksim.Repository{Name: api, Files: snyksim.ManyFiles(1000)})
	model := with(input(b, "1_update"), "Repository", api, "Branches", list("main"))
	for b.Loop() {
		s.must(s.create(model))
		s.equal("projects", len(s.must(s.read(apiID)).model["ProjectIds"].([]any)), 1000)
		s.must(s.delete(apiID, model))
	}

	pid, err := os.ReadFile(launcher + ".pid")
	if err != nil {
		b.Fatal(err)
	}
	status, err := os.ReadFile(filepath.Join("/proc", strings.TrimSpace(string(pid)), "status"))
	if err != nil {
		b.Fatal(err)
	}
	var kib float64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kib); err != nil {
		b.Fatalf("no peak in %s", status)
	}
	b.ReportMetric(kib/1024, "peak-MiB")
}
