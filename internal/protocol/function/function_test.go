package function

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func settingsOf(variables ...string) Settings {
	return ReadSettings(func(name string) (string, bool) {
		for _, variable := range variables {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value, true
			}
		}
		return "", false
	})
}

// The catalogue is empty, so a call that is served gets as far as the type's name.
func TestWhoIsServed(t *testing.T) {
	const (
		registryEvent = `{"action": "READ", "resourceType": "A::B::C", "requestData": {"typeConfiguration": {"B": {}}}}`
		relayedCall   = `{"OutboardRelay": 1, "TypeName": "A::B::C", "Action": "READ", "Milliseconds": 9000}`
		served        = "is not a type of this provider"
	)
	for _, c := range []struct{ variable, payload, want string }{
		{"", registryEvent, served},
		{"", `[1]`, "not a CloudFormation registry event"},
		{"OUTBOARD_CONFIG={}", registryEvent, "serves no registry events"},
		{"OUTBOARD_CONFIG=", registryEvent, "serves no registry events"},
		{"OUTBOARD_CONFIG={}", strings.ToUpper(registryEvent), "serves no registry events"},
		{"OUTBOARD_SERVE_RELAY=true", registryEvent, "serves no registry events"},
		{"OUTBOARD_LEDGER_TABLE=t", registryEvent, "serves no registry events"},
		{"", relayedCall, "set its OUTBOARD_SERVE_RELAY"},
		{"OUTBOARD_CONFIG={}", relayedCall, "set its OUTBOARD_SERVE_RELAY"},
		{"OUTBOARD_SERVE_RELAY=false", relayedCall, "set its OUTBOARD_SERVE_RELAY"},
		{"OUTBOARD_SERVE_RELAY=true", relayedCall, served},
		{"OUTBOARD_SERVE_RELAY=only", relayedCall, served},
	} {
		got, err := New(settingsOf(c.variable), slog.New(slog.DiscardHandler), nil).Invoke(t.Context(), []byte(c.payload))
		if err != nil || !strings.Contains(string(got), c.want) {
			t.Errorf("with %q, %s gave %s, %v", c.variable, c.payload, got, err)
		}
	}
}

func TestOnlyTheServicesOwnSectionIsResolved(t *testing.T) {
	denied := testenv.AWSConfig(testenv.NoAWS(t))
	env := engine.Env{AWS: func(context.Context) (aws.Config, error) { return denied, nil }}.Complete()
	settings := settingsOf(`OUTBOARD_CONFIG={"A": {"Port": 1}, "B": {"Key": "{{resolve:secretsmanager:b}}"}}`)
	for service, want := range map[string]string{"A": `{"A":{"Port":"1"}}`, "C": `{}`} {
		if got, err := (configuration{text: settings.Config}).section(t.Context(), env, service); string(got) != want {
			t.Errorf("%s: got %s, %v", service, got, err)
		}
	}
	for want, settings := range map[string]Settings{
		"OUTBOARD_CONFIG: B.Key: resolving":         settings,
		"OUTBOARD_CONFIG: expected a configuration": settingsOf(`OUTBOARD_CONFIG=outboard.json`),
		"ssm:GetParameter":                          settingsOf("OUTBOARD_CONFIG=arn:aws:ssm:us-east-1:123456789012:parameter/outboard"),
	} {
		if _, err := (configuration{text: settings.Config}).section(t.Context(), env, "B"); !fault.Is(err, fault.InvalidTypeConfiguration) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheFunctionReadsWhatTheCommandReads(t *testing.T) {
	example, err := examples.Read("config")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(example), "\uFEFFGremlin:\r\n  TeamId: 010 # ours\r\n"} {
		sections, err := configuration{&text, resource.Catalog}.document(t.Context(), nil)
		if err != nil || sections["Gremlin"] == nil {
			t.Errorf("got %v, %v from\n%s", sections, err, text)
		}
	}
	broken := `{"Gremlin": {"ApiKey": "first-half" second-half}}`
	if _, err := (configuration{&broken, resource.Catalog}).document(t.Context(), nil); err == nil || strings.Contains(err.Error(), "-half") {
		t.Errorf("a broken configuration gave %v", err)
	}
}

func TestARelayOrAnInstallerServesNoTypeAsACustomResource(t *testing.T) {
	for _, variable := range []string{"OUTBOARD_SERVE_RELAY=only", "OUTBOARD_INSTALL_ORG=Outboard"} {
		if served := New(settingsOf(variable), nil, resource.Catalog, custom.Type{Name: "Custom::DB"}).custom; len(served.Catalog) > 0 ||
			slices.ContainsFunc(served.Extras, func(extra custom.Type) bool { return extra.Name == "Custom::DB" }) {
			t.Errorf("with %s it serves %v and %v", variable, served.Catalog.Names(), served.Extras)
		}
	}
}

func TestTheFunctionInvokesItselfAsynchronously(t *testing.T) {
	received := make(chan string, 1)
	lambdaAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payload, _ := io.ReadAll(r.Body)
		received <- r.Header.Get("X-Amz-Invocation-Type") + " " + r.URL.Path + " " + string(payload)
		w.WriteHeader(http.StatusAccepted)
	}))
	defer lambdaAPI.Close()
	for _, variable := range testenv.AWSEnv(lambdaAPI.URL) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	if err := New(Settings{}, nil, nil).custom.Invoke(t.Context(), customtest.FunctionARN, json.RawMessage("{}")); err != nil {
		t.Fatal(err)
	}
	if got := <-received; got != "Event /2015-03-31/functions/"+customtest.FunctionARN+"/invocations {}" {
		t.Errorf("got %s", got)
	}
}
