package dynref

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const secretARN = "arn:aws-cn:secretsmanager:cn-north-1:123456789012:secret:db-AbCdEf"

func TestFind(t *testing.T) {
	for body, want := range map[string]Reference{
		"ssm:/a/b":                               {Service: SSM, Name: "/a/b"},
		"ssm-secure:a.b:12":                      {Service: SSMSecure, Name: "a.b", Version: "12"},
		"ssm:arn:aws:ssm:r:1:parameter/a:2":      {Service: SSM, Name: "arn:aws:ssm:r:1:parameter/a", Version: "2"},
		"secretsmanager:db::::":                  {Service: SecretsManager, Name: "db"},
		"secretsmanager:db:SecretString:k:OLD":   {Service: SecretsManager, Name: "db", Key: "k", Stage: "OLD"},
		"secretsmanager:" + secretARN:            {Service: SecretsManager, Name: secretARN},
		"secretsmanager:" + secretARN + "::k::v": {Service: SecretsManager, Name: secretARN, Key: "k", Version: "v"},
	} {
		want.Text = "{{resolve:" + body + "}}"
		got, err := Find("{x" + want.Text + "}")
		if diff := cmp.Diff([]Reference{want}, got); diff != "" {
			t.Errorf("%s: %v\n%s", body, err, diff)
		}
	}
}

func TestMalformedReferences(t *testing.T) {
	for rest, want := range map[string]string{
		"ssm:a":                              "closing",
		"vault:a}}":                          "must name the service",
		"ssm:}}":                             "needs a name",
		"ssm:a:latest}}":                     "version number",
		"ssm:${Stage}/a}}":                   "Fn::Sub",
		"secretsmanager:arn:aws:x}}":         "whole ARN",
		"secretsmanager:db:password}}":       "must have SecretString",
		"secretsmanager:db::k:stage:id}}":    "not both",
		"secretsmanager:db::k:stage::more}}": "too many parts",
	} {
		if _, err := Find("{{resolve:" + rest); !fault.Is(err, fault.InvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rest, err, want)
		}
	}
}

// store answers each request body that it knows, and counts the requests.
type store struct {
	replies  map[string]string
	requests int
}

func (s *store) Do(r *http.Request) (*http.Response, error) {
	s.requests++
	request, _ := io.ReadAll(r.Body)
	status, reply := http.StatusOK, s.replies[string(request)]
	if reply == "" {
		status, reply = http.StatusBadRequest, `{"__type": "ResourceNotFoundException"}`
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

func newResolver() (*Resolver, *store) {
	s := &store{replies: map[string]string{
		`{"SecretId":"db"}`:                        `{"SecretString": "{\"password\": \"p\\\"{{resolve:ssm:host}}\", \"port\": 3306}"}`,
		`{"SecretId":"db","VersionStage":"OLD"}`:   `{"SecretString": "plain-text-secret"}`,
		`{"Name":"host","WithDecryption":false}`:   `{"Parameter": {"Value": "db.example"}}`,
		`{"Name":"token:3","WithDecryption":true}`: `{"Parameter": {"Value": "the-token"}}`,
	}}
	config := awsapi.FromCredentials("us-east-1", "id", "key", "")
	config.HTTPClient = s
	return &Resolver{AWS: func(context.Context) (aws.Config, error) { return config, nil }, Secrets: new(redact.Secrets)}, s
}

func TestJSON(t *testing.T) {
	resolver, store := newResolver()
	resolver.Given = map[string]string{"{{resolve:ssm-secure:local}}": "given-here"}
	got, err := resolver.JSON(t.Context(), json.RawMessage(`{"N": 1.10, "Z": [], "S": [{
		"Address": "{{resolve:ssm:host}}:{{resolve:secretsmanager:db::port}}",
		"Password": "{{resolve:secretsmanager:db:SecretString:password}}",
		"Tokens": "\u007b{resolve:ssm-secure:token:3}} {{resolve:ssm-secure:local}}"}]}`))
	const want = `{"N":1.10,"S":[{"Address":"db.example:3306","Password":"p\"{{resolve:ssm:host}}","Tokens":"the-token given-here"}],"Z":[]}`
	if string(got) != want || store.requests != 3 {
		t.Errorf("got %s and %v after %d requests", got, err, store.requests)
	}
	if hidden := resolver.Secrets.Hide(`db.example the-token given-here p"{{resolve:ssm:host}}`); hidden != "db.example **** **** ****" {
		t.Errorf("got %q", hidden)
	}
}

func TestErrorsNameThePlaceAndQuoteNoSecret(t *testing.T) {
	for reference, want := range map[string]string{
		"gone":         "ResourceNotFoundException",
		"db::user":     `no key "user"`,
		"db::user:OLD": "not a JSON object",
	} {
		resolver, _ := newResolver()
		_, err := resolver.Value(t.Context(), map[string]any{"A": []any{"{{resolve:secretsmanager:" + reference + "}}"}})
		if !fault.Is(err, fault.InvalidRequest) || !strings.HasPrefix(err.Error(), "A[0]: ") ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "plain-text") {
			t.Errorf("%s: %v", reference, err)
		}
	}
}

func TestARefusedReferenceIsNotFetched(t *testing.T) {
	resolver, store := newResolver()
	refused := errors.New("refused")
	resolver.Allow = func(string, Reference) error { return refused }
	if _, err := resolver.String(t.Context(), "{{resolve:ssm:host}}"); !errors.Is(err, refused) || store.requests > 0 {
		t.Errorf("got %v after %d requests", err, store.requests)
	}
}

func TestWhatWasMeantAsAReferenceIsNeverTakenForText(t *testing.T) {
	for _, text := range []string{
		"{{ resolve:secretsmanager:s3cret }}", "{{Resolve:ssm:s3cret}}", "{{resolve :ssm:s3cret}}", "{ {resolve:ssm:s3cret}}", "{{\u00a0resolve:ssm:s3cret}}",
		"{resolve:ssm:s3cret}", "${resolve:ssm-secure:s3cret}", "resolve:secretsmanager:s3cret", "{{resolv:secretsmanager:s3cret}}",
		"{{secretsmanager:s3cret}}", "{{resolve ssm:s3cret}}", "{{resolve: ssm:s3cret}}", "{{resolve:ssm:s3cret}", "{{resolve:s3cret}}",
		"{{resolve:ssm:a}}-{{ resolve:ssm:s3cret }}",
	} {
		if _, err := Find(text); !Contains(text) || !fault.Is(err, fault.InvalidRequest) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for _, text := range []string{"{{ name }}", "{{ssm:/a/b}}", "resolve: the incident", "we resolve:ssm: later", "{{ resolver }}", "x{7:resolve"} {
		if found, err := Find(text); Contains(text) || found != nil || err != nil {
			t.Errorf("%s: got %v, %v", text, found, err)
		}
	}
}
