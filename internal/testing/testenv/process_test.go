package testenv

import (
	"io"
	"os"
	"testing"
)

func TestAProcessEndsWithItsTestAndSoDoItsChildren(t *testing.T) {
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	t.Run("owner", func(t *testing.T) {
		parent := Command(t, "sh", "-c", "(sleep 30; echo survived) & echo; wait")
		parent.Stdout = input
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = parent.Wait() })
		if _, err := output.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	})
	input.Close()
	// The pipe ends when the last process that holds it does.
	if rest, err := io.ReadAll(output); err != nil || len(rest) > 0 {
		t.Errorf("after the test, the child wrote %q (%v)", rest, err)
	}
}
