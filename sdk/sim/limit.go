package sim

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// Limiter admits so many requests a minute for each key. The zero value admits all.
type Limiter struct {
	PerMinute int
	// Sticky makes each refused request start the minute again, so that only a pause helps.
	Sticky bool

	windows map[string]window
}

type window struct {
	end  time.Time
	used int
}

// Admit counts a request. It returns zero, or how long the caller has to pause.
func (l *Limiter) Admit(key string, now time.Time) time.Duration {
	if l.PerMinute == 0 {
		return 0
	}
	if l.windows == nil {
		l.windows = map[string]window{}
	}
	w := l.windows[key]
	if !now.Before(w.end) {
		w = window{end: now.Add(time.Minute)}
	}
	w.used++
	over := w.used > l.PerMinute
	if over && l.Sticky {
		w.end = now.Add(time.Minute)
	}
	l.windows[key] = w
	if over {
		return w.end.Sub(now)
	}
	return 0
}

// TooMany answers 429, with no hint of how long to wait.
func TooMany() Reply {
	refusal := Refuse(http.StatusTooManyRequests, "Too many requests.")
	refusal.Header = http.Header{}
	return refusal
}

// Seconds spells a wait as headers do, rounded up.
func Seconds(wait time.Duration) string { return strconv.Itoa(int(math.Ceil(wait.Seconds()))) }
