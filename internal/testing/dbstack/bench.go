package dbstack

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// Operate runs an operation over verified TLS, with at most one callback and without its delay.
func Operate(b *testing.B, server *dbtest.Server, t *engine.Type, action engine.Action, m Model) {
	b.Helper()
	m["Server"] = "main"
	request := engine.Request{Action: action, Token: rand.Text(), Properties: jsonvalue.Raw(m), Config: jsonvalue.Raw(server.Config())}
	event := t.Handle(b.Context(), engine.Env{}, request)
	if event.OperationStatus == engine.InProgress {
		request.CallbackContext = event.CallbackContext
		event = t.Handle(b.Context(), engine.Env{}, request)
	}
	if event.OperationStatus != engine.Success {
		b.Fatalf("%s of %s did not succeed within one callback: %s", action, t.Name(), event.Message)
	}
}

// Timings holds milliseconds by the name of what was timed.
type Timings map[string][]float64

// Time adds one run of work.
func (t Timings) Time(name string, work func()) {
	began := time.Now()
	work()
	t[name] = append(t[name], time.Since(began).Seconds()*1000)
}

// WithTotal adds "all": for each round, the sum of everything timed in it.
func (t Timings) WithTotal() Timings {
	var total []float64
	for _, runs := range t {
		total = append(total, make([]float64, len(runs)-len(total))...)
		for i, run := range runs {
			total[i] += run
		}
	}
	t["all"] = total
	return t
}

func (t Timings) median(name string) float64 {
	return slices.Sorted(slices.Values(t[name]))[len(t[name])/2]
}

// ReportBeside reports each median, and its ratio to that of base.
func (t Timings) ReportBeside(b *testing.B, base Timings, baseName string) {
	b.ReportMetric(0, "ns/op")
	for name := range t {
		b.ReportMetric(t.median(name), name+"-ms")
		b.ReportMetric(t.median(name)/base.median(name), name+"/"+baseName)
	}
}
