// Package registry speaks the protocol between CloudFormation and a registered resource type:
// Server is the handler's side, and Client plays CloudFormation's on this machine.
package registry

import (
	"encoding/json"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// request is the event that CloudFormation sends, as far as we use it.
type request struct {
	Action          engine.Action  `json:"action"`
	ResourceType    string         `json:"resourceType"`
	BearerToken     string         `json:"bearerToken"`
	Region          string         `json:"region,omitempty"`
	AccountID       string         `json:"awsAccountId,omitempty"`
	StackID         string         `json:"stackId,omitempty"`
	CallbackContext map[string]any `json:"callbackContext,omitempty"`
	NextToken       string         `json:"nextToken,omitempty"`
	Data            requestData    `json:"requestData"`
}

type requestData struct {
	LogicalID  string          `json:"logicalResourceId,omitempty"`
	Properties json.RawMessage `json:"resourceProperties,omitempty"`
	Previous   json.RawMessage `json:"previousResourceProperties,omitempty"`
	Config     json.RawMessage `json:"typeConfiguration,omitempty"`
	// Caller is the type's execution role, and Provider its log role.
	Caller   *credentials `json:"callerCredentials,omitempty"`
	Provider *credentials `json:"providerCredentials,omitempty"`
	LogGroup string       `json:"providerLogGroupName,omitempty"`
}

type credentials struct {
	AccessKeyID     string `json:"accessKeyId"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken"`
}

func (c *credentials) given() bool { return c != nil && c.AccessKeyID != "" }

// Encode returns an event as a handler answers it.
func Encode(event engine.Event) []byte { return []byte(jsonvalue.Text(event)) }

// Decode reads a handler's answer.
func Decode(answer []byte) (engine.Event, error) {
	var event engine.Event
	err := jsonvalue.Convert(json.RawMessage(answer), &event)
	return event, err
}
