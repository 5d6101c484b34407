package registry

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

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
	events []types.InputLogEvent
}

// Write takes one record. A full batch keeps its newest in the last place, so the outcome is there.
func (b *batch) Write(record []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	message := strings.ToValidUTF8(string(record[:min(len(record), longestRecord)]), "")
	b.events = append(b.events[:min(len(b.events), mostRecords-1)], types.InputLogEvent{Timestamp: new(time.Now().UnixMilli()), Message: new(strings.TrimSpace(message))})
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
	client := cloudwatchlogs.NewFromConfig(awsapi.Limited(config))
	put := func() error {
		_, err := client.PutLogEvents(ctx, &cloudwatchlogs.PutLogEventsInput{LogGroupName: &group, LogStreamName: &stream, LogEvents: b.events})
		return err
	}
	makeStream := func() error {
		_, err := client.CreateLogStream(ctx, &cloudwatchlogs.CreateLogStreamInput{LogGroupName: &group, LogStreamName: &stream})
		return err
	}
	makeGroup := func() error {
		_, err := client.CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: &group})
		return err
	}
	return awsapi.Fault(orAfter(put, func() error { return orAfter(makeStream, makeGroup) }))
}

// orAfter makes what try needs only once its absence has shown, since it usually exists.
func orAfter(try, prepare func() error) error {
	if err := try(); !awsapi.Is(err, "ResourceNotFoundException") {
		return err
	}
	if err := prepare(); err != nil && !awsapi.Is(err, "ResourceAlreadyExistsException") {
		return err
	}
	return try()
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
