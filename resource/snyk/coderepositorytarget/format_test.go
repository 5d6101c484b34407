package coderepositorytarget

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// The file has the callback contexts that the first release wrote for these same operations. Each
// takes the place of the one that today's handlers have just written.
func TestOperationsResumeFromVersion1Contexts(t *testing.T) {
	text, err := os.ReadFile("testdata/contexts-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	saved := slices.Collect(bytes.Lines(text))
	simulate(t, snyksim.Options{}, func(s *stack) {
		s.watch = func(event engine.Event) error {
			if event.CallbackContext == nil {
				return nil
			} else if len(saved) == 0 {
				s.Fatalf("an operation that was resumed needs a callback more: %s", event.Message)
			}
			clear(event.CallbackContext)
			defer func() { saved = saved[1:] }()
			return jsonvalue.Unmarshal(saved[0], &event.CallbackContext)
		}
		before := s.snyk.Inventory()
		first, second := input(s, "1_create"), input(s, "1_update")
		id := s.must(s.create(first)).id
		s.must(s.update(id, first, second))
		s.must(s.update(id, second, first))
		s.must(s.delete(id, first))
		if after := s.snyk.Inventory(); len(saved) > 0 || !slices.Equal(before, after) {
			s.Errorf("%d contexts are unused, and Snyk holds %q", len(saved), after)
		}
	})
}
