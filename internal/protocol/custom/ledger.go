package custom

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
)

// Ledger remembers what the function has done for each resource, since this protocol has no
// callback context. Items hold no secrets.
type Ledger interface {
	// Load returns the latest item under key, or the zero Item.
	Load(ctx context.Context, key string) (Item, error)
	// Store writes item if the stored revision is the one before its own, or fails with ErrConflict.
	Store(ctx context.Context, key string, item Item) error
}

// Item is one entry of a Ledger. Revisions count from 1.
type Item struct {
	Revision int64
	Record   string
	Expires  time.Time
}

// ErrConflict reports that another run wrote an item first.
var ErrConflict = errors.New("another run changed the ledger's item")

// Table is a Ledger in a DynamoDB table whose partition key is the string "Resource" and whose
// time-to-live attribute is "Expires".
type Table struct {
	Name string
	AWS  func(ctx context.Context) (aws.Config, error)
}

type attribute struct {
	S string `json:",omitempty"`
	N string `json:",omitempty"`
}

func number(n int64) attribute { return attribute{N: strconv.FormatInt(n, 10)} }

// Load implements Ledger.
func (t Table) Load(ctx context.Context, key string) (Item, error) {
	var output struct{ Item map[string]attribute }
	input := map[string]any{"TableName": t.Name, "ConsistentRead": true, "Key": map[string]attribute{"Resource": {S: key}}}
	if err := t.call(ctx, "GetItem", input, &output); err != nil || output.Item == nil {
		return Item{}, err
	}
	revision, err1 := strconv.ParseInt(output.Item["Revision"].N, 10, 64)
	expires, err2 := strconv.ParseInt(output.Item["Expires"].N, 10, 64)
	if err1 != nil || err2 != nil {
		return Item{}, fmt.Errorf("the item %s in the table %s is not one of Outboard's", key, t.Name)
	}
	return Item{Revision: revision, Record: output.Item["Record"].S, Expires: time.Unix(expires, 0)}, nil
}

// Store implements Ledger.
func (t Table) Store(ctx context.Context, key string, item Item) error {
	input := map[string]any{
		"TableName": t.Name,
		"Item": map[string]attribute{
			"Resource": {S: key}, "Revision": number(item.Revision), "Record": {S: item.Record}, "Expires": number(item.Expires.Unix()),
		},
		"ExpressionAttributeNames": map[string]string{"#revision": "Revision"},
		"ConditionExpression":      "attribute_not_exists(#revision)",
	}
	if item.Revision > 1 {
		input["ConditionExpression"] = "#revision = :before"
		input["ExpressionAttributeValues"] = map[string]attribute{":before": number(item.Revision - 1)}
	}
	err := t.call(ctx, "PutItem", input, nil)
	if awsapi.Is(err, "ConditionalCheckFailedException") {
		return ErrConflict
	}
	return err
}

func (t Table) call(ctx context.Context, operation string, input, output any) error {
	config, err := t.AWS(ctx)
	if err == nil {
		err = awsapi.Call(ctx, config, awsapi.DynamoDB, operation, input, output)
	}
	if err != nil {
		return fmt.Errorf("the table %s: %w", t.Name, err)
	}
	return nil
}

// Memory is a Ledger that lasts as long as the process. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	items map[string]Item
}

// Load implements Ledger.
func (m *Memory) Load(_ context.Context, key string) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.items[key], nil
}

// Store implements Ledger.
func (m *Memory) Store(_ context.Context, key string, item Item) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.items[key].Revision != item.Revision-1 {
		return ErrConflict
	}
	if m.items == nil {
		m.items = map[string]Item{}
	}
	if now := time.Now(); item.Revision == 1 {
		maps.DeleteFunc(m.items, func(_ string, old Item) bool { return old.Expires.Before(now) })
	}
	m.items[key] = item
	return nil
}
