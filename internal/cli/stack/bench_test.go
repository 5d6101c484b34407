package stack

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/template"
)

// BenchmarkLargestStack measures the runner's own work, the state file included: the vendor takes no time.
func BenchmarkLargestStack(b *testing.B) {
	var text strings.Builder
	for i := range template.MaxResources {
		text.WriteString(ticket(fmt.Sprint("T", i), "Name: t, Size: 2, Labels: [a, b], Settings: {Loud: true}"))
	}
	options := Options{Catalog: (&toys{objects: map[string]*toy{}}).catalog(), Config: []byte(`{"Toy": {}}`)}
	parsed, err := template.Parse("t.yml", []byte("Resources:\n"+text.String()), options.Catalog)
	if err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "state.json")
	for b.Loop() {
		if _, err := NewRunner(options).Deploy(b.Context(), path, Source{Template: parsed}); err != nil {
			b.Fatal(err)
		}
		if err := NewRunner(options).Delete(b.Context(), path); err != nil {
			b.Fatal(err)
		}
	}
}
