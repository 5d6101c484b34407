package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// console writes to a stream that may be a terminal. Whatever it is given, apart from a format
// string, stays text: nothing in it can move the cursor, forge a line or reorder what is shown.
type console struct {
	stream io.Writer
	// live allows redrawing.
	live   bool
	colour bool
	// failure is the first write that failed.
	failure error
}

func newConsole(stream io.Writer, getenv func(string) string) *console {
	live := isTerminal(stream) && getenv("TERM") != "dumb"
	forced := getenv("CLICOLOR_FORCE") == "1"
	return &console{stream: stream, live: live, colour: (live || forced) && getenv("NO_COLOR") == ""}
}

type descriptor interface{ Fd() uintptr }

func isTerminal(stream any) bool {
	file, ok := stream.(descriptor)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Printf escapes the control characters of its arguments, line breaks too.
func (c *console) Printf(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		style, ok := arg.(styled)
		if !ok {
			style.value = arg
		}
		if !c.colour {
			style.code = ""
		}
		safe[i] = style
	}
	c.write(fmt.Sprintf(format, safe...))
}

// Text writes a document, keeping its line breaks and tabs.
func (c *console) Text(text string) { c.write(escape(text, "\n\t", goEscape)) }

// JSON writes value indented, and returns the first failure to write.
func (c *console) JSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	c.write(escape(text.String(), "\n", jsonEscape))
	return c.failure
}

func (c *console) write(text string) {
	if _, err := io.WriteString(c.stream, text); err != nil && c.failure == nil {
		c.failure = err
	}
}

// styled is an argument of Printf with the colour it has on a terminal.
type styled struct {
	code  string
	value any
}

func bold(value any) styled   { return styled{"1", value} }
func faint(value any) styled  { return styled{"2", value} }
func red(value any) styled    { return styled{"31", value} }
func green(value any) styled  { return styled{"32", value} }
func yellow(value any) styled { return styled{"33", value} }

// Format pads before it colours, so that columns line up.
func (s styled) Format(state fmt.State, verb rune) {
	text := escape(fmt.Sprintf(fmt.FormatString(state, verb), s.value), "", goEscape)
	if s.code != "" {
		text = "\x1b[" + s.code + "m" + text + "\x1b[0m"
	}
	_, _ = io.WriteString(state, text) // fmt's buffer cannot fail
}

// escape spells out the characters that a terminal acts on, except those in keep.
func escape(text, keep string, spell func(rune) string) string {
	var safe strings.Builder
	for _, r := range text { // a stray byte becomes U+FFFD
		active := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if active && !strings.ContainsRune(keep, r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func goEscape(r rune) string   { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }
func jsonEscape(r rune) string { return fmt.Sprintf(`\u%04x`, r) }
