// Package relay hands a call to a Lambda function in the user's account, which can be in a VPC and
// carries the call out with its own configuration. Forward is the calling side, Server the other.
package relay

import (
	"encoding/json"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Marker is the member that tells a relayed call and its reply from other payloads. Its value is
// the format's version: the two sides are upgraded separately, so a new format needs a new one.
const Marker = "OutboardRelay"

// version is the latest format. A function reads every one up to its own, and replies in the call's.
const version = 2

// call is an engine.Request without configuration.
type call struct {
	Version         int `json:"OutboardRelay"`
	TypeName        string
	Action          engine.Action
	Token           string          `json:",omitempty"`
	Properties      json.RawMessage `json:",omitempty"`
	Previous        json.RawMessage `json:",omitempty"`
	CallbackContext map[string]any  `json:",omitempty"`
	NextToken       string          `json:",omitempty"`
	// Milliseconds is how long the function may take if the caller is to hear its answer.
	Milliseconds int64

	// These came with version 2.
	Stack         string `json:",omitempty"`
	ExactPrevious bool   `json:",omitempty"`
}

type reply struct {
	Version int `json:"OutboardRelay"`
	Event   engine.Event
	// Stamp is the Event's, which its own JSON leaves out.
	Stamp string `json:",omitempty"`
}
