package engine

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// stateVersion is part of every callback context. An operation can outlast the release that began
// it, so a new format needs a new version, and loadState must go on reading this one.
const stateVersion = 1

// lateness is how long after it was due a callback may come before "was absent" is in doubt. It is
// more than a call that died can have taken.
const lateness = 2 * time.Minute

// state is the callback context: what one call of an operation tells the next.
type state struct {
	Version int   `json:"v"`
	Started int64 `json:"started"` // Unix time; CloudFormation does not tell a handler
	// Token stands in for a request's, where that has none. Otherwise all would share one stamp.
	Token string `json:"token,omitempty"`
	// Claimed records that Create saw the object absent, or bearing its own stamp.
	Claimed bool `json:"claimed,omitempty"`
	// Made records that the object is known to be this operation's own.
	Made bool `json:"made,omitempty"`
	// Due is when the next call should come, for as long as Claimed is all that a Create knows.
	Due int64 `json:"due,omitempty"`
	// Stale records that a call came so much later that the name may have been taken meanwhile.
	Stale bool `json:"stale,omitempty"`
	// Observed records that an Update's previous properties are the live object's, not a template's.
	Observed bool `json:"observed,omitempty"`
	// Deleted records that the vendor has accepted a Delete.
	Deleted bool `json:"deleted,omitempty"`
	// ID is set only once it is safe to show.
	ID       string          `json:"id,omitempty"`
	Progress json.RawMessage `json:"progress,omitempty"`
	// Faults counts the transient faults since the last progress; the first came at FaultsSince.
	Faults      int   `json:"faults,omitempty"`
	FaultsSince int64 `json:"faultsSince,omitempty"`
	// Rechecks counts the read-backs that did not yet show the result.
	Rechecks int `json:"rechecks,omitempty"`
}

func loadState(callbackContext map[string]any) (state, error) {
	if len(callbackContext) == 0 {
		return state{Version: stateVersion, Started: time.Now().Unix()}, nil
	}
	var s state
	if err := jsonvalue.Convert(callbackContext, &s); err != nil || s.Version != stateVersion {
		return state{}, fault.New(fault.InternalFailure,
			"the callback context is damaged or comes from a later release; make that release the default again and retry")
	}
	// Progress has been through other programs' JSON. One spelling lets a change in it be noticed.
	s.Progress = canonical(s.Progress)
	// The first release wrote neither Due nor Made, and its progress showed that the work had begun.
	if unsure := s.Claimed && !s.Made && (s.Due != 0 || s.Progress == nil); unsure {
		s.Stale = s.Stale || time.Since(time.Unix(cmp.Or(s.Due, s.Started), 0)) > lateness
	}
	return s, nil
}

func (s state) callbackContext() map[string]any {
	context := map[string]any{}
	return must(context, jsonvalue.Convert(s, &context))
}

func canonical(text json.RawMessage) json.RawMessage {
	if text == nil {
		return nil
	}
	var value any
	return jsonvalue.Raw(must(&value, jsonvalue.Convert(text, &value)))
}
