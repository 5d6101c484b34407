package cli

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
)

// progress prints events as they come. On a terminal, a last line says what is being waited for.
type progress struct {
	console *console
	began   time.Time
	stopped chan struct{}
	ticking sync.WaitGroup

	mu     sync.Mutex
	events []stack.Event
	// busy holds the last event of each resource that is in progress.
	busy map[string]stack.Event
	// width is that of the longest logical id so far.
	width int
}

func startProgress(c *console) *progress {
	p := &progress{console: c, began: time.Now(), stopped: make(chan struct{}), events: []stack.Event{}, busy: map[string]stack.Event{}}
	if c.live {
		p.ticking.Go(func() {
			for tick := time.Tick(200 * time.Millisecond); ; {
				select {
				case <-tick:
					p.aside(p.drawStatus)
				case <-p.stopped:
					return
				}
			}
		})
	}
	return p
}

func (p *progress) stop() {
	close(p.stopped)
	p.ticking.Wait()
	p.aside(func() {})
}

// aside takes the status line away while something else uses the terminal.
func (p *progress) aside(use func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.console.live {
		p.console.write("\r\x1b[K")
	}
	use()
}

func (p *progress) drawStatus() {
	status := fmt.Sprintf("%s  working", time.Since(p.began).Truncate(time.Second))
	if names := slices.Sorted(maps.Keys(p.busy)); len(names) > 0 {
		status += " on " + strings.Join(names, ", ")
	}
	// A line that wrapped could not be taken back.
	if width, _, err := term.GetSize(int(p.console.stream.(descriptor).Fd())); err == nil && width > 0 {
		status = status[:min(len(status), width-1)]
	}
	p.console.Printf("%s", faint(status))
}

func (p *progress) observe(event stack.Event) {
	p.aside(func() {
		if last := p.busy[event.Resource]; last.Status == event.Status && last.Message == event.Message {
			return
		}
		p.events = append(p.events, event)
		status := yellow(event.Status)
		switch {
		case event.Status == stack.Warning:
		case strings.HasSuffix(event.Status, "_IN_PROGRESS"):
			if status = faint(event.Status); event.Resource != "" {
				p.busy[event.Resource] = event
			}
		case strings.HasSuffix(event.Status, "_FAILED"):
			status = red(event.Status)
			delete(p.busy, event.Resource)
		default:
			status = green(event.Status)
			delete(p.busy, event.Resource)
		}
		p.width = max(p.width, len(event.Resource))
		text := event.Message
		if event.Resource != "" {
			text = strings.TrimSpace(fmt.Sprintf("%-*s  %s", p.width, event.Resource, text))
		}
		if at := faint(event.Time.Format(time.TimeOnly)); text == "" {
			p.console.Printf("%s  %s\n", at, status)
		} else {
			p.console.Printf("%s  %-20s  %s\n", at, status, text)
		}
	})
}

// review shows a plan, and makes room for the logical ids that events will have.
func (p *progress) review(plan *stack.Plan) {
	p.aside(func() {
		printPlan(p.console, plan, false)
		for _, change := range plan.Changes {
			if change.Action != stack.None && change.Action != stack.Skip {
				p.width = max(p.width, len(change.Resource))
			}
		}
	})
}

// warnings turns handlers' warnings into events, so that a retry within a call does not look like a hang.
type warnings struct{ *progress }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	parts := []string{record.Message}
	record.Attrs(func(attr slog.Attr) bool {
		parts = append(parts, attr.Value.String())
		return true
	})
	w.observe(stack.Event{Time: record.Time, Status: stack.Warning, Message: strings.Join(parts, ": ")})
	return nil
}
