package cli

import (
	"strings"
	"testing"
)

func TestForeignTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\r\n\u009b\u202e\xffé"
	tests := map[string]struct {
		write func(*console)
		want  string
	}{
		"argument": {func(c *console) { c.Printf("%s\n", hostile) }, `a\x1b[2J\r\n\u009b\u202e` + "\ufffdé\n"},
		"coloured": {func(c *console) { c.Printf("%-4s|", red("\a")) }, "\x1b[31m\\a   \x1b[0m|"},
		"document": {func(c *console) { c.Text(hostile) }, `a\x1b[2J\r` + "\n" + `\u009b\u202e` + "\ufffdé"},
		"JSON":     {func(c *console) { _ = c.JSON(hostile) }, `"a\u001b[2J\r\n\u009b\u202e\ufffdé"` + "\n"},
	}
	for name, test := range tests {
		var got strings.Builder
		test.write(&console{stream: &got, colour: true})
		if got.String() != test.want {
			t.Errorf("%s: got %q, want %q", name, got.String(), test.want)
		}
	}
}

func TestAPipeGetsNoColour(t *testing.T) {
	var got strings.Builder
	newConsole(&got, func(string) string { return "" }).Printf("%s %d", red("failed"), bold(2))
	if got.String() != "failed 2" {
		t.Errorf("got %q", got.String())
	}
}
