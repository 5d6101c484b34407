package redact

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	var secrets Secrets
	secrets.Add("pass", "pass'word \"x\"", "a", "")
	for text, want := range map[string]string{
		`a pass here`:                 `a **** here`,
		`plain: pass'word "x".`:       `plain: ****.`,
		`Go: "pass'word \"x\""`:       `Go: "****"`,
		`SQL: 'pass''word "x"'`:       `SQL: '****'`,
		`URL: ?p=pass%27word+%22x%22`: `URL: ?p=****`,
	} {
		if got := secrets.Hide(text); got != want {
			t.Errorf("Hide(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestLoggerHidesSecretsAddedLater(t *testing.T) {
	var secrets Secrets
	var out strings.Builder
	log := secrets.Logger(slog.New(slog.NewJSONHandler(&out, nil)))
	secrets.Add("hunter2")
	log.With("a", "hunter2").WithGroup("g").Info("hunter2", "error", errors.New("bad hunter2"), slog.Group("h", "b", "hunter2"), "count", 3)
	if got := out.String(); strings.Contains(got, "hunter2") || strings.Count(got, Mask) != 4 || !strings.Contains(got, `"count":3`) {
		t.Errorf("logged %s", got)
	}
}
