package registry

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
)

const (
	// deliveryTime is the most that a slow or broken log service can add to a call.
	deliveryTime = 1500 * time.Millisecond
	// These keep a batch under the megabyte that PutLogEvents takes.
	longestRecord = 8 << 10
	mostRecords   = 100
)

// batch holds one call's log records until the call ends.
type batch struct {
	mu     sync.Mutex
	events []logEvent
}

type logEvent struct {
	Timestamp int64  `json:"timestamp"`
	Message   string `json:"message"`
}

// Write takes one record. A full batch keeps its newest in the last place, so the outcome is there.
func (b *batch) Write(record []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	message := strings.ToValidUTF8(string(record[:min(len(record), longestRecord)]), "")
	b.events = append(b.events[:min(len(b.events), mostRecords-1)], logEvent{time.Now().UnixMilli(), strings.TrimSpace(message)})
	return len(record), nil
}

func (b *batch) deliver(ctx context.Context, config aws.Config, group, stream string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.events) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTime)
	defer cancel()
	call := func(operation string, input map[string]any) error {
		input["logGroupName"] = group
		if err := awsapi.Call(ctx, config, awsapi.Logs, operation, input, nil); !awsapi.Is(err, "ResourceAlreadyExistsException") {
			return err
		}
		return nil
	}
	// The stream usually exists, so each thing is made only once its absence has shown.
	orAfter := func(try, prepare func() error) error {
		if err := try(); !awsapi.Is(err, "ResourceNotFoundException") {
			return err
		}
		if err := prepare(); err != nil {
			return err
		}
		return try()
	}
	put := func() error {
		return call("PutLogEvents", map[string]any{"logStreamName": stream, "logEvents": b.events})
	}
	makeStream := func() error { return call("CreateLogStream", map[string]any{"logStreamName": stream}) }
	makeGroup := func() error { return call("CreateLogGroup", map[string]any{}) }
	return orAfter(put, func() error { return orAfter(makeStream, makeGroup) })
}

// streamName keeps one resource's records together. Stream names cannot hold ":" or "*".
func streamName(r request) string {
	_, stack, _ := strings.Cut(r.StackID, ":stack/")
	name := cmp.Or(stack, r.AccountID+"-"+r.Region) + "/" + cmp.Or(r.Data.LogicalID, string(r.Action))
	return strings.NewReplacer(":", "_", "*", "_").Replace(name)
}

// leavingTimeToLog ends the handler's work early enough for the batch to go before Lambda's deadline.
func leavingTimeToLog(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-min(deliveryTime+deliveryTime/4, time.Until(deadline)/4)))
	}
	return ctx, func() {}
}
