package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// unknownID takes a call through the router, the protocol and the largest schema, but to no vendor.
const unknownID = `{"action": "READ", "resourceType": "Outboard::Snyk::CodeRepositoryTarget", "bearerToken": "t",
	"requestData": {"resourceProperties": {"Id": "unknown"}}}`

// BenchmarkStart times a new process's first answer, turn about with an empty function's.
func BenchmarkStart(b *testing.B) {
	bootstrap, empty := testenv.Bootstrap(b), filepath.Join(b.TempDir(), "empty")
	testenv.Run(b, ".", []string{"CGO_ENABLED=0"}, "go", "build", "-trimpath", "-ldflags=-s -w", "-tags=lambda.norpc", "-o", empty, "./testdata/empty")
	var ours, theirs []float64
	for b.Loop() {
		theirs = append(theirs, firstAnswer(b, empty, "null"))
		ours = append(ours, firstAnswer(b, bootstrap, `"NotFound"`))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms/bootstrap")
	b.ReportMetric(median(theirs), "ms/empty")
	b.ReportMetric(median(ours)/median(theirs), "times")
}

// firstAnswer plays Lambda's runtime API and returns milliseconds.
func firstAnswer(b *testing.B, binary, want string) float64 {
	answers := make(chan string, 1)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			answer, _ := io.ReadAll(r.Body)
			answers <- string(answer)
			<-r.Context().Done()
			return
		}
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
		_, _ = io.WriteString(w, unknownID)
	}))
	defer api.Close()
	function := testenv.Command(b, binary)
	function.Env = []string{"AWS_LAMBDA_RUNTIME_API=" + api.Listener.Addr().String()}

	began := time.Now()
	if err := function.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = function.Process.Kill(), function.Wait() }()
	select {
	case answer := <-answers:
		if !strings.Contains(answer, want) {
			b.Fatalf("%s answered %s", binary, answer)
		}
	case <-time.After(time.Minute):
		b.Fatalf("%s did not answer", binary)
	}
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
