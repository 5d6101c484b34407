package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Change is one call's view of a Create, Update or Delete.
type Change[M any] struct {
	// Desired holds the declared properties and the key. The schema's defaults are filled in for
	// create-only properties, and for those that Previous has and the new properties lack.
	// Where the vendor chooses the id, Create sets it here as soon as it is known.
	Desired *M
	// Previous holds the properties of the last deployment. It is empty, not nil, outside Update.
	Previous *M
	// Stamp marks an object as this request's own: "outboard_v1_" and 32 hexadecimal digits.
	// Every call of one operation gets the same.
	Stamp string

	saved        json.RawMessage
	progress     any
	unobservable []string
}

// Resume loads what the operation's last call left in progress, a pointer to a struct, and has the
// engine save it when this call ends, with or without an error. Keep it small and free of secrets.
// Its JSON form is part of the callback context, so later releases must still read it.
func (c *Change[M]) Resume(progress any) error {
	if c.saved != nil {
		if err := json.Unmarshal(c.saved, progress); err != nil {
			return fault.New(fault.InternalFailure, "the callback context is damaged: %w", err)
		}
	}
	c.progress = progress
	return nil
}

// Unobservable exempts top-level properties from the read-back that follows this call.
func (c *Change[M]) Unobservable(properties ...string) {
	c.unobservable = append(c.unobservable, properties...)
}

// Wait is what a handler returns while the vendor is still working. The engine reports the message
// and calls the handler again after the delay, which is rounded up to a second.
func Wait(delay time.Duration, format string, args ...any) error {
	return &waiting{delay: delay, message: fmt.Sprintf(format, args...)}
}

type waiting struct {
	delay   time.Duration
	message string
}

func (w *waiting) Error() string { return w.message }

// stampOf hashes the token because stamps are visible to other users of the vendor.
func stampOf(token string) string {
	digest := sha256.Sum256([]byte(token))
	return "outboard_v1_" + hex.EncodeToString(digest[:16])
}
