package fault

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestCodeOf(t *testing.T) {
	for err, want := range map[error]Code{
		nil:                     "",
		errors.New("not found"): GeneralServiceException,
		fmt.Errorf("reading: %w", New(NotFound, "gone")):    NotFound,
		New(AccessDenied, "org: %w", New(NotFound, "404")):  AccessDenied,
		fmt.Errorf("reading: %w", context.DeadlineExceeded): NetworkFailure,
	} {
		if got := CodeOf(err); got != want {
			t.Errorf("CodeOf(%v) = %q, want %q", err, got, want)
		}
	}
}

func TestRetryAfterSurvivesWrapping(t *testing.T) {
	throttled := New(Throttling, "slow down")
	throttled.RetryAfter = time.Minute
	if got := RetryAfter(fmt.Errorf("listing: %w", throttled)); got != time.Minute {
		t.Errorf("got %s", got)
	}
}
