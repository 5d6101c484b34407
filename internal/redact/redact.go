// Package redact keeps known secrets out of messages and logs.
package redact

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "****"

// shortest is the least length worth hiding. Masking "a" would garble every message, and the gaps
// would give the secret away.
const shortest = 4

// Secrets is a set of strings to hide. The zero value is empty, and it is safe for concurrent use.
type Secrets struct {
	mu        sync.Mutex
	spellings []string // longest first, so that a secret inside another cannot split it
}

// Add hides each secret, also in the forms that Go, URLs and SQL quote it in.
func (s *Secrets) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if len(secret) < shortest {
			continue
		}
		quoted := strconv.Quote(secret)
		s.spellings = append(s.spellings,
			secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), strings.ReplaceAll(secret, "'", "''"))
	}
	slices.SortFunc(s.spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.spellings = slices.Compact(s.spellings)
}

// Hide returns text with every secret masked.
func (s *Secrets) Hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling, Mask)
	}
	return text
}

// Logger returns a logger that hides the secrets, those added later too, and writes to log.
func (s *Secrets) Logger(log *slog.Logger) *slog.Logger {
	if h, ok := log.Handler().(hiding); ok && h.secrets == s {
		return log
	}
	return slog.New(hiding{log.Handler(), s})
}

type hiding struct {
	slog.Handler
	secrets *Secrets
}

func (h hiding) Handle(ctx context.Context, record slog.Record) error {
	hidden := slog.NewRecord(record.Time, record.Level, h.secrets.Hide(record.Message), record.PC)
	record.Attrs(func(attr slog.Attr) bool {
		hidden.AddAttrs(h.hide(attr))
		return true
	})
	return h.Handler.Handle(ctx, hidden)
}

func (h hiding) WithAttrs(attrs []slog.Attr) slog.Handler {
	hidden := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		hidden[i] = h.hide(attr)
	}
	return hiding{h.Handler.WithAttrs(hidden), h.secrets}
}

func (h hiding) WithGroup(name string) slog.Handler {
	return hiding{h.Handler.WithGroup(name), h.secrets}
}

// hide flattens an attribute to text only when it holds a secret.
func (h hiding) hide(attr slog.Attr) slog.Attr {
	text := attr.Value.Resolve().String()
	if hidden := h.secrets.Hide(text); hidden != text {
		return slog.String(attr.Key, hidden)
	}
	return attr
}
