package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
)

// onTerminal gives use an app on a pseudo-terminal at which typed has been typed, and returns what it shows.
func onTerminal(t *testing.T, environment map[string]string, typed string, use func(*app)) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer user.Close()
	must(unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	_, err = user.WriteString(typed)
	must(err)

	use(&app{System: System{In: terminal}, err: newConsole(terminal, func(name string) string { return environment[name] })})
	must(terminal.Close())
	shown, _ := io.ReadAll(user) // it ends in an error once the other side has closed
	return string(shown)
}

func TestOnlyYesIsConsent(t *testing.T) {
	for typed, consents := range map[string]bool{"y\n": true, "YES\n": true, "\n": false, "yep\n": false, "\x04": false} {
		shown := onTerminal(t, nil, typed, func(a *app) {
			if err := a.confirmDeletion(t.Context(), []stack.Object{{Resource: "Db", ID: "the-id"}}); (err == nil) != consents {
				t.Errorf("%q gave %v", typed, err)
			}
		})
		if !strings.Contains(shown, "the-id") || !strings.Contains(shown, "Delete 1 object?") {
			t.Errorf("the terminal shows %q", shown)
		}
	}
}

func TestColourAndRedrawingFollowTheEnvironment(t *testing.T) {
	for _, test := range []struct {
		environment    map[string]string
		colour, redraw bool
	}{
		{nil, true, true},
		{map[string]string{"NO_COLOR": "1"}, false, true},
		{map[string]string{"TERM": "dumb"}, false, false},
	} {
		shown := onTerminal(t, test.environment, "", func(a *app) {
			p := startProgress(a.err)
			p.observe(stack.Event{Time: time.Now(), Resource: "Db", Status: "CREATE_FAILED"})
			p.stop()
		})
		if strings.Contains(shown, "\x1b[31m") != test.colour || strings.Contains(shown, "\x1b[K") != test.redraw {
			t.Errorf("with %v, the terminal shows %q", test.environment, shown)
		}
	}
}
