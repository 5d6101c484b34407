package registry

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/retry"
)

// retryDelay is the wait before each retry. CloudFormation's own is not documented.
const retryDelay = 5 * time.Second

// Client plays CloudFormation: it encodes events as a stack does, and calls back until the end.
type Client struct {
	// Invoke delivers an event and returns the answer. Its error means that the handler died.
	Invoke func(ctx context.Context, payload []byte) ([]byte, error)
	// Config is the configuration document, its dynamic references resolved.
	Config json.RawMessage
	// Retries is how often in one operation a call is repeated after a dead handler or a failure
	// with a retriable code.
	Retries int
	// Typed sends numbers and booleans as such, as `cfn test` does. A stack sends strings.
	Typed bool
	// Sleep, if set, takes the place of each wait between two calls.
	Sleep func(context.Context, time.Duration) error
}

// Invoke is Serve in the shape that Client needs.
func (s Server) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	return s.Serve(ctx, payload), nil
}

// Operation is one action on one resource. Run keeps it current. To carry on in another process,
// give Run the same Token and CallbackContext with the original properties.
type Operation struct {
	TypeName  string
	Action    engine.Action
	LogicalID string
	// Stack is the stack's id. Cloud Control and `cfn test` have none.
	Stack string
	// Token is made up if it is empty.
	Token                string
	Properties, Previous map[string]any
	CallbackContext      map[string]any
	NextToken            string
	// ID is the last Id that the handler showed, and so the one that a rollback deletes.
	ID string
}

// Run calls the handler until the operation has succeeded or failed, and returns the last event.
// If observe is not nil, it sees each event after op is updated and before the next call.
// An error means that the outcome is unknown: ctx ended, observe failed, or the handler kept dying.
func (c Client) Run(ctx context.Context, op *Operation, observe func(engine.Event) error) (engine.Event, error) {
	if op.Token == "" {
		op.Token = rand.Text()
	}
	if c.Sleep == nil {
		c.Sleep = retry.Sleep
	}
	for retries := c.Retries; ; {
		event, err := c.call(ctx, op)
		if ctx.Err() != nil && (err != nil || event.OperationStatus != engine.Success) {
			// The answer may only echo the interruption, but what it says was made still counts.
			op.note(event)
			return engine.Event{}, ctx.Err()
		}
		if err == nil {
			op.note(event)
			if observe != nil {
				if err := observe(event); err != nil {
					return event, err
				}
			}
		}

		delay := time.Duration(event.CallbackDelaySeconds) * time.Second
		if event.OperationStatus != engine.InProgress {
			if retriable := err != nil || event.HandlerErrorCode.Transient(); !retriable || retries == 0 {
				return event, err
			}
			retries--
			delay = retryDelay
		}
		if err := c.Sleep(ctx, delay); err != nil {
			return engine.Event{}, err
		}
	}
}

func (op *Operation) note(event engine.Event) {
	if id := engine.IDOf(event.ResourceModel); id != "" {
		op.ID = id
	}
	if event.CallbackContext != nil {
		op.CallbackContext = event.CallbackContext
	}
	if model := event.ResourceModel; model != nil && event.OperationStatus == engine.InProgress {
		op.Properties = model
	}
}

func (c Client) call(ctx context.Context, op *Operation) (engine.Event, error) {
	payload, err := json.Marshal(request{
		Action:          op.Action,
		ResourceType:    op.TypeName,
		BearerToken:     op.Token,
		StackID:         op.Stack,
		CallbackContext: op.CallbackContext,
		NextToken:       op.NextToken,
		Data: requestData{
			LogicalID:  op.LogicalID,
			Properties: c.encode(op.Properties),
			Previous:   c.encode(op.Previous),
			Config:     c.Config,
		},
	})
	if err != nil {
		return engine.Event{}, fmt.Errorf("encoding the request: %w", err)
	}
	answer, err := c.Invoke(ctx, payload)
	if err != nil {
		return engine.Event{}, err
	}
	event, err := Decode(answer)
	if err != nil || event.OperationStatus == "" {
		return engine.Event{}, fmt.Errorf("the handler's answer is not a progress event: %.200q", answer)
	}
	return event, nil
}

func (c Client) encode(properties map[string]any) json.RawMessage {
	if properties == nil {
		return nil
	}
	if !c.Typed {
		properties = jsonvalue.Stringify(properties)
	}
	return jsonvalue.Raw(properties)
}
