package snyk

import "time"

const (
	// limitWindow is the period of Snyk's rate limits.
	limitWindow = time.Minute
	// round is a window of silence, and time for every handler to have its turn before it.
	round = limitWindow + 10*time.Second
	// briefPause is a wait so short that it cannot be the end of a window's silence.
	briefPause = 10 * time.Second
)

// pause returns how long to stay away after a 429 that named the given wait, or none. unnamed is the
// least to wait in that case.
//
// REST goes on refusing until a key has been silent for a whole window. A stack's handlers share
// the key and cannot talk to each other, so if each came back in its own time, one would always
// break the silence. They do share a clock: each comes back at the start of a round.
func pause(now time.Time, named, unnamed time.Duration) time.Duration {
	switch {
	case named == 0:
		named = unnamed
	case named <= briefPause:
		return named
	}
	return UntilRound(now, named)
}

// UntilRound returns the wait for the first round that begins no sooner than least from now.
func UntilRound(now time.Time, least time.Duration) time.Duration {
	return now.Add(least + round - 1).Truncate(round).Sub(now)
}
