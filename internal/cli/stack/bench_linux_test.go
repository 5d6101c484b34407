package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/cli/template"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// toyStack returns what it takes to deploy resources to a vendor that needs no time.
func toyStack(b *testing.B, resources string) (Options, string, Source) {
	options := Options{Catalog: (&toys{objects: map[string]*toy{}}).catalog(), Config: []byte(`{"Toy": {}}`)}
	return options, filepath.Join(b.TempDir(), "state.json"), Source{Template: must(template.Parse("t.yml", []byte("Resources:\n"+resources), options.Catalog))}
}

// spent returns the bytes that this process has written, and the milliseconds of CPU that it has used.
func spent() (bytes, cpu float64) {
	var read float64
	must(fmt.Sscanf(string(must(os.ReadFile("/proc/self/io"))), "rchar: %g\nwchar: %g", &read, &bytes))
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return bytes, float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// BenchmarkGrowth sets a deployment and deletion of 500 resources, in chains of five, beside one of 50.
func BenchmarkGrowth(b *testing.B) {
	chain := ticket("A#", "Name: t, Size: 2, Labels: [a, b], Settings: {Loud: true}")
	for _, link := range []string{"BA", "CB", "DC", "ED"} {
		chain += ticket(link[:1]+"#", "Name: t, Size: 2, Link: !Ref "+link[1:]+"#")
	}
	bytes, cpu := map[int]float64{}, map[int]float64{}
	for b.Loop() {
		for _, size := range []int{50, 500} {
			options, path, source := toyStack(b, many(size/5, chain))
			bytesBefore, cpuBefore := spent()
			must(NewRunner(options).Deploy(b.Context(), path, source))
			must(0, NewRunner(options).Delete(b.Context(), path))
			bytesAfter, cpuAfter := spent()
			bytes[size] += bytesAfter - bytesBefore
			cpu[size] += cpuAfter - cpuBefore
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bytes[500]/bytes[50], "bytes-500/50")
	b.ReportMetric(cpu[500]/cpu[50], "cpu-500/50")
	b.ReportMetric(cpu[500]/float64(b.N), "cpu-ms-500")
}

// BenchmarkPasswords has 200 different ones in the template.
func BenchmarkPasswords(b *testing.B) {
	resources := many(200, ticket("T#", "Name: t, Password: secret-#-"))
	for b.Loop() {
		options, path, source := toyStack(b, resources)
		_, _, changed := toyStack(b, strings.Replace(resources, "secret-7-", "another", 1))
		timed := func(name string, work func()) {
			start := time.Now()
			work()
			b.ReportMetric(time.Since(start).Seconds(), name+"-s")
		}
		timed("first-plan", func() { must(NewRunner(options).Plan(b.Context(), path, source)) })
		timed("first-deploy", func() { must(NewRunner(options).Deploy(b.Context(), path, source)) })
		timed("plan", func() { must(NewRunner(options).Plan(b.Context(), path, source)) })
		timed("plan-of-a-change", func() { must(NewRunner(options).Plan(b.Context(), path, changed)) })
	}
	b.ReportMetric(0, "ns/op")
}
