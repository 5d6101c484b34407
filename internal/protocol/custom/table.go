package custom

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/outboard-cfn/outboard/internal/awsapi"
)

// Table is a Ledger in a DynamoDB table whose partition key is the string "Resource" and whose
// time-to-live attribute is "Expires".
type Table struct {
	Name string
	AWS  func(ctx context.Context) (aws.Config, error)
}

func numberAttribute(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func textAttribute(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func numberIn(attribute types.AttributeValue) (int64, bool) {
	member, ok := attribute.(*types.AttributeValueMemberN)
	if !ok {
		return 0, false
	}
	n, err := strconv.ParseInt(member.Value, 10, 64)
	return n, err == nil
}

// Load implements Ledger.
func (t Table) Load(ctx context.Context, key string) (Item, error) {
	client, err := t.client(ctx)
	if err != nil {
		return Item{}, err
	}
	output, err := client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &t.Name, ConsistentRead: new(true), Key: map[string]types.AttributeValue{"Resource": textAttribute(key)},
	})
	if err != nil || output.Item == nil {
		return Item{}, t.explain(err)
	}
	revision, hasRevision := numberIn(output.Item["Revision"])
	expires, hasExpiry := numberIn(output.Item["Expires"])
	record, hasRecord := output.Item["Record"].(*types.AttributeValueMemberS)
	if !hasRevision || !hasExpiry || !hasRecord {
		return Item{}, fmt.Errorf("the item %s in the table %s is not one of Outboard's", key, t.Name)
	}
	return Item{Revision: revision, Record: record.Value, Expires: time.Unix(expires, 0)}, nil
}

// Store implements Ledger.
func (t Table) Store(ctx context.Context, key string, item Item) error {
	client, err := t.client(ctx)
	if err != nil {
		return err
	}
	input := &dynamodb.PutItemInput{
		TableName: &t.Name,
		Item: map[string]types.AttributeValue{
			"Resource": textAttribute(key), "Revision": numberAttribute(item.Revision), "Record": textAttribute(item.Record), "Expires": numberAttribute(item.Expires.Unix()),
		},
		ExpressionAttributeNames: map[string]string{"#revision": "Revision"},
		ConditionExpression:      new("attribute_not_exists(#revision)"),
	}
	if item.Revision > 1 {
		input.ConditionExpression = new("#revision = :before")
		input.ExpressionAttributeValues = map[string]types.AttributeValue{":before": numberAttribute(item.Revision - 1)}
	}
	if _, err = client.PutItem(ctx, input); awsapi.Is(err, "ConditionalCheckFailedException") {
		return ErrConflict
	}
	return t.explain(err)
}

func (t Table) client(ctx context.Context) (*dynamodb.Client, error) {
	config, err := t.AWS(ctx)
	return dynamodb.NewFromConfig(awsapi.Limited(config)), t.explain(err)
}

func (t Table) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the table %s: %w", t.Name, awsapi.Fault(err))
}
