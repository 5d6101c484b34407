package custom_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// vault gives the function a Secrets Manager in memory, and lets templates use the secrets under "app/".
func (w *world) vault(secrets map[string]string) (fetched *[]string) {
	fetched = new([]string)
	config := awsapi.FromCredentials("us-east-1", "id", "key", "")
	config.HTTPClient = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		var input struct{ SecretID string }
		w.must(json.NewDecoder(r.Body).Decode(&input))
		*fetched = append(*fetched, input.SecretID)
		if secret, ok := secrets[input.SecretID]; ok {
			return reply(http.StatusOK, jsonvalue.Text(props{"SecretString": secret}))
		}
		return reply(http.StatusBadRequest, `{"__type": "ResourceNotFoundException"}`)
	})}
	w.server.Env.AWS = func(context.Context) (aws.Config, error) { return config, nil }
	w.server.AllowedReferences = []string{"", "arn:aws:secretsmanager:us-east-1:123456789012:secret:app/"}
	return fetched
}

func TestReferencesAreResolvedAndFollowRotation(t *testing.T) {
	scenario(t, func(w *world) {
		secrets := map[string]string{"app/db": `{"username": "ann", "password": "first-secret"}`}
		w.vault(secrets)
		properties := props{
			"Name":     "{{resolve:secretsmanager:app/db:SecretString:username}}",
			"Password": "{{resolve:secretsmanager:app/db:SecretString:password}}",
		}
		w.must(w.Create(w.widget, properties))
		first := *w.shop.items["s1"].Password
		secrets["app/db"] = `{"username": "ann", "password": "second-secret"}`
		w.must(w.Update(w.widget, properties))
		if w.expectStock("s1 ann 1"); first != "first-secret" || *w.shop.items["s1"].Password != "second-secret" {
			w.Errorf("the passwords were %q and %q", first, *w.shop.items["s1"].Password)
		}
		delete(secrets, "app/db") // the stack may delete the secret first
		w.must(w.Delete(w.widget))
		w.expectStock("")
	})
}

func TestReferencesThatAreRefusedAreNeverFetchedNorStored(t *testing.T) {
	for reason, properties := range map[string]props{
		"may not refer to arn:aws:secretsmanager:us-east-1:123456789012:secret:admin": {"Password": "{{resolve:secretsmanager:admin}}"},
		"may not refer to arn:aws:secretsmanager:us-east-1:999999999999:secret:app/db": {
			"Password": "{{resolve:secretsmanager:arn:aws:secretsmanager:us-east-1:999999999999:secret:app/db}}",
		},
		"may not refer to arn:aws:ssm:us-east-1:123456789012:parameter/app/db": {"Password": "{{resolve:ssm-secure:/app/db}}"},
		"Material: only a write-only property can hold a secret":               {"Material": "{{resolve:secretsmanager:app/db:SecretString:password}}"},
		"Password: a dynamic reference starts with":                            {"Password": "{{resolve:secretsmanager:app/db"},
	} {
		scenario(t, func(w *world) {
			fetched := w.vault(map[string]string{"app/db": `{"password": "x"}`, "admin": "x"})
			properties["Name"] = "a"
			w.expectError(w.Create(w.widget, properties), reason)
			if w.shop.serials > 0 || len(*fetched) > 0 {
				w.Errorf("%d items made, and %q fetched", w.shop.serials, *fetched)
			}
		})
	}
}

func TestSecretsStayOutOfTheLedgerTheLogAndTheAnswer(t *testing.T) {
	scenario(t, func(w *world) {
		w.vault(map[string]string{"app/db": "fetched-secret"})
		w.shop.building = 20 * time.Minute
		w.must(w.Create(w.widget, props{"Name": "a", "Password": "literal-secret"}))
		w.shop.hook = func(_ context.Context, moment string, m *item) error {
			if moment == "after Create" {
				return fault.New(fault.AccessDenied, "bad password %s for key %s", *m.Password, shopKey)
			}
			return nil
		}
		err := w.Update(w.widget, props{"Name": "b", "Password": "{{resolve:secretsmanager:app/db}}"})
		w.expectError(err, "bad password **** for key ****")
		w.expectError(w.Update(w.widget, props{"Name": "a", "Pasword": "misspelt-secret"}), "Password")
		w.Settle()
		for _, secret := range []string{"literal-secret", "fetched-secret", "misspelt-secret", shopKey, "X-Amz-Signature"} {
			if strings.Contains(w.ledger.history.String()+w.log.String(), secret) {
				w.Errorf("%s shows", secret)
			}
		}
	})
}

func TestARequestCannotBringConfiguration(t *testing.T) {
	for _, member := range []string{"Config", "Configuration", "typeConfiguration"} {
		scenario(t, func(w *world) {
			request := w.Request("Create", w.widget, "", props{"Name": "a"}, nil)
			request[member] = props{"Shop": props{"Key": "mine"}}
			w.expectError(w.Send(request).Err(), "cannot bring configuration")
			w.expectStock("")
		})
	}
}

func TestMalformedRequestsAreAnsweredWhereTheyCanBe(t *testing.T) {
	scenario(t, func(w *world) {
		for member, value := range (props{"RequestType": "Read", "ResourceProperties": "text"}) {
			request := w.Request("Create", w.widget, "", props{"Name": "a"}, nil)
			request[member] = value
			w.expectError(w.Send(request).Err(), "expected a Create, Update or Delete")
		}
		for _, payload := range []string{``, `[]`, `{"ResponseURL": 1}`, `{"Records": [{"Sns": {"Message": "hello"}}]}`} {
			w.expectError(w.server.Serve(w.Context(), customtest.FunctionARN, []byte(payload)), "not a custom resource request")
		}
	})
}

// The forger replays real progress, which says "seen absent", for a name that someone else has.
func TestForgedProgressAdoptsNothing(t *testing.T) {
	for reason, table := range map[string]bool{"AlreadyExists": true, "not the function's own": false} {
		scenario(t, func(w *world) {
			w.must(w.Create(&customtest.Resource{Type: w.widget.Type, LogicalID: "Theirs"}, props{"Name": "theirs", "Size": 7}))
			var stolen customtest.Request
			w.server.Ledger, w.shop.building = nil, time.Hour
			w.server.Invoke = func(_ context.Context, _ string, payload []byte) error {
				return errors.Join(json.Unmarshal([]byte(strings.ReplaceAll(string(payload), "mine", "theirs")), &stolen), io.EOF)
			}
			w.expectError(w.Create(w.widget, props{"Name": "mine"}), "cannot carry on")
			if !strings.Contains(jsonvalue.Text(stolen["OutboardProgress"]), `"claimed":true`) {
				w.Fatalf("the payload has no progress: %v", stolen)
			}

			if table {
				w.server.Ledger = w.ledger
			}
			forged := w.Request("Create", w.widget, "", props{"Name": "theirs", "Size": 1}, nil)
			forged["OutboardProgress"] = stolen["OutboardProgress"]
			w.expectError(w.Send(forged).Err(), reason)
			w.expectStock("s1 theirs 7")
		})
	}
}

func TestAForgedResponseURLGetsNoWorkAndNoRequest(t *testing.T) {
	scenario(t, func(w *world) {
		request := w.Request("Create", w.widget, "", props{"Name": "a"}, nil)
		request["ResponseURL"] = "https://inside.example/admin" // the transport is in memory, and fails the test if asked
		w.expectError(w.server.Serve(w.Context(), customtest.FunctionARN, []byte(jsonvalue.Text(request))), "OUTBOARD_RESPONSE_HOSTS")
		w.expectStock("")
	})
}

func TestCheckURL(t *testing.T) {
	const bucket = "https://cloudformation-custom-resource-response-"
	for responseURL, accepted := range map[string]bool{
		bucket + "useast1.s3.amazonaws.com/k":                                true,
		bucket + "euwest1.s3.amazonaws.com/k":                                true,
		bucket + "uswest2.s3-us-west-2.amazonaws.com/k":                      true,
		bucket + "uswest2.s3.us-west-2.amazonaws.com/k":                      true,
		bucket + "cnnorth1.s3.cn-north-1.amazonaws.com.cn/k":                 true,
		bucket + "usgovwest1.s3-us-gov-west-1.amazonaws.com/k":               true,
		bucket + "euscdeeast1.s3.eusc-de-east-1.amazonaws.eu/k":              true,
		"https://extra.example/k":                                            true,
		"http://127.0.0.1:8080/k":                                            true,
		"http://extra.example/k":                                             false,
		"http://127.0.0.1.example/k":                                         false,
		bucket + "mine.s3.amazonaws.com/k":                                   false,
		bucket + "mine.s3.us-west-2.amazonaws.com/k":                         false,
		bucket + "uswest2.s3.us-west-2.amazonaws.com.example/k":              false,
		bucket + "uswest2.execute-api.us-west-2.amazonaws.com/k":             false,
		bucket + "useast1.s3.amazonaws.com:8443/k":                           false,
		bucket + "useast1.s3.amazonaws.com@other.example/k":                  false,
		strings.Replace(bucket, "s:", ":", 1) + "useast1.s3.amazonaws.com/k": false,
		"/k": false,
	} {
		if err := custom.CheckURL(responseURL, "eu-west-1", []string{"extra.example"}); (err == nil) != accepted {
			t.Errorf("%s: %v", responseURL, err)
		}
	}
}
