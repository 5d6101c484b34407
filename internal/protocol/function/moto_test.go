package function

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
)

type object = map[string]any

type account struct{ *testenv.Moto }

func (a account) tables() *dynamodb.Client { return dynamodb.NewFromConfig(a.Config()) }

// items returns the ledger's items as JSON, in which each attribute is {"Value": ...}.
func (a account) items(t *testing.T) string {
	t.Helper()
	output, err := a.tables().Scan(t.Context(), &dynamodb.ScanInput{TableName: new("ledger")})
	if err != nil {
		t.Fatal(err)
	}
	return jsonvalue.Text(output.Items)
}

func TestWithMoto(t *testing.T) {
	a := account{testenv.StartMoto(t)}
	if _, err := a.tables().CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: new("ledger"), BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("Resource"), AttributeType: types.ScalarAttributeTypeS}},
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("Resource"), KeyType: types.KeyTypeHash}},
	}); err != nil {
		t.Fatal(err)
	}
	t.Run("the table takes only the next revision", a.testTable)
	t.Run("two processes share the table", a.testTwoProcesses)
	t.Run("a rotated password reaches the server", a.testRotation)
	t.Run("a vendor's key reaches its secret and nothing else", a.testKeys)
}

func (a account) testTable(t *testing.T) {
	table := custom.Table{Name: "ledger", AWS: func(context.Context) (aws.Config, error) { return a.Config(), nil }}
	for _, ledger := range []custom.Ledger{table, new(custom.Memory)} {
		var want custom.Item
		for _, revision := range []int64{2, 1, 1, 3, 2, 2} {
			if got, err := ledger.Load(t.Context(), "k"); got != want || err != nil {
				t.Fatalf("%T holds %+v (%v), want %+v", ledger, got, err, want)
			}
			item := custom.Item{Revision: revision, Record: fmt.Sprint("after ", want.Revision), Expires: time.Unix(4102444800, 0)}
			err := ledger.Store(t.Context(), "k", item)
			if next := revision == want.Revision+1; next && err == nil {
				want = item
			} else if next || !errors.Is(err, custom.ErrConflict) {
				t.Fatalf("%T: revision %d after %d: %v", ledger, revision, want.Revision, err)
			}
		}
	}
	const stored = `[{"Expires":{"Value":"4102444800"},"Record":{"Value":"after 1"},"Resource":{"Value":"k"},"Revision":{"Value":"2"}}]`
	if got := a.items(t); got != stored {
		t.Errorf("the table holds %s", got)
	}
}

// testTwoProcesses runs the shipped binary as deploy/function.yml sets it up. Invocations alternate
// between two processes, so all that one knows of the other's work comes from the table.
func (a account) testTwoProcesses(t *testing.T) {
	box := sandbox.New(resource.Catalog)
	vendor := httptest.NewServer(box)
	defer vendor.Close()
	config := box.Config(vendor.URL)
	gremlin := config["Gremlin"].(object)
	key := gremlin["ApiKey"].(string)
	gremlin["ApiKey"] = "{{resolve:secretsmanager:gremlin}}"
	a.StoreSecret(t, "gremlin", key)
	configARN := a.StoreSecret(t, "config", jsonvalue.Text(config))

	env := append(a.Env(), fmt.Sprint("OUTBOARD_CONFIG=", configARN), "OUTBOARD_LEDGER_TABLE=ledger")
	processes := []*testenv.Lambda{testenv.StartLambda(t, testenv.Bootstrap(t), env...), testenv.StartLambda(t, testenv.Bootstrap(t), env...)}
	var turn atomic.Int64
	stack := customtest.Calling(t, func(ctx context.Context, payload []byte) error {
		if result, err := processes[turn.Add(1)%2].Invoke(ctx, json.RawMessage(payload)); string(result) != "null" {
			t.Errorf("the function gave %s, %v", result, err)
		}
		return nil
	})
	bucket := httptest.NewServer(stack)
	defer bucket.Close()
	stack.Bucket, stack.ViaSNS = bucket.URL, true

	before := box.Inventory()
	scenario := &customtest.Resource{Type: "Custom::GremlinScenario", LogicalID: "Scenario"}
	properties := drill()
	create := stack.Request("Create", scenario, "", properties, nil)
	if err := stack.Send(create).Err(); err != nil {
		t.Fatal(err)
	}
	stack.Settle()
	made := box.Inventory()
	stack.Post(create)
	if stack.Settle(); stack.Puts(create) != 2 || len(made) == len(before) || !slices.Equal(made, box.Inventory()) {
		t.Errorf("after %d answers the vendor holds %q", stack.Puts(create), box.Inventory())
	}

	stack.Twice = true
	if err := stack.Send(stack.Request("Delete", scenario, stack.InventID(scenario), properties, nil)).Err(); err != nil {
		t.Fatal(err)
	}
	if stack.Settle(); !slices.Equal(before, box.Inventory()) {
		t.Errorf("the cancelled Create left %q", box.Inventory())
	}
	items := a.items(t)
	if all := items + processes[0].Output() + processes[1].Output(); strings.Contains(all, key) || strings.Contains(all, "X-Amz-Signature") {
		t.Errorf("a secret shows in\n%s", all)
	}
}

// testRotation follows the manual's recipe for the Custom:: form.
func (a account) testRotation(t *testing.T) {
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		secret := a.StoreSecret(t, "app/"+rand.Text(), `{"password": "first"}`)
		function := testenv.StartLambda(t, testenv.Bootstrap(t),
			append(a.Env(), "OUTBOARD_CONFIG="+jsonvalue.Text(server.Config()), "OUTBOARD_ALLOWED_REFERENCES="+secret)...)
		stack := customtest.Calling(t, func(ctx context.Context, payload []byte) error {
			_, err := function.Invoke(ctx, json.RawMessage(payload))
			return err
		})
		bucket := httptest.NewServer(stack)
		defer bucket.Close()
		stack.Bucket = bucket.URL

		role := &customtest.Resource{Type: "Custom::PostgreSQLRole", LogicalID: "App"}
		version := func(version string) object {
			return object{"Server": "main", "Name": "app", "Password": "{{resolve:secretsmanager:" + secret + ":SecretString:password}}", "PasswordVersion": version}
		}
		works := func(password string) bool {
			db, err := server.LoginTLS(dbtest.Account{Name: "app", Password: password}, "")
			return err == nil && errors.Join(db.PingContext(t.Context()), db.Close()) == nil
		}
		if err := stack.Create(role, version("1")); err != nil || !works("first") {
			t.Fatalf("the first password does not work: %v", err)
		}
		if _, err := secretsmanager.NewFromConfig(a.Config()).PutSecretValue(t.Context(),
			&secretsmanager.PutSecretValueInput{SecretId: &secret, SecretString: new(`{"password": "second"}`)}); err != nil {
			t.Fatal(err)
		}
		if err := stack.Update(role, version("2")); err != nil || works("first") || !works("second") {
			t.Errorf("the rotation did not take effect: %v", err)
		}
	})
}
