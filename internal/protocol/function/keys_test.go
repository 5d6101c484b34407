package function

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/opsgenie/opsgeniesim"
	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
)

// testKeys follows each vendor's key through the shipped binary, in both protocols, to a secret that had no value.
func (a account) testKeys(t *testing.T) {
	pagerDuty, opsgenie := pagerdutysim.New(pagerdutysim.Options{}), opsgeniesim.New(opsgeniesim.Options{})
	pagerDuty.Add("services", object{"id": "PSERVI1", "name": "api"})
	config := object{}
	for service, simulator := range map[string]engine.Simulator{"PagerDuty": pagerDuty, "Opsgenie": opsgenie} {
		server := httptest.NewServer(simulator)
		defer server.Close()
		section := simulator.Config(server.URL)
		section["AllowedSecretPrefixes"], config[service] = []string{"arn:aws:secretsmanager:" + testenv.Region + ":" + testenv.Account + ":secret:keys/"}, section
	}
	function := testenv.StartLambda(t, testenv.Bootstrap(t), append(a.Env(), "OUTBOARD_CONFIG="+jsonvalue.Text(config), "OUTBOARD_LEDGER_TABLE=ledger")...)
	handler := testenv.StartLambda(t, testenv.Bootstrap(t), a.Env()...)

	var said strings.Builder
	client := registry.Client{Config: jsonvalue.Raw(config), Invoke: func(ctx context.Context, payload []byte) ([]byte, error) {
		event, _ := jsonvalue.Object(payload)
		event["region"], event["requestData"].(object)["callerCredentials"] = testenv.Region, object{"accessKeyId": "role", "secretAccessKey": "role-secret", "sessionToken": "role-token"}
		answer, err := handler.Invoke(ctx, event)
		said.Write(answer)
		return answer, err
	}}
	stack := customtest.Calling(t, func(ctx context.Context, payload []byte) error {
		_, err := function.Invoke(ctx, json.RawMessage(payload))
		return err
	})
	bucket := httptest.NewServer(stack)
	defer bucket.Close()
	stack.Bucket = bucket.URL

	for service, c := range map[string]struct {
		properties object
		keyOf      func(id string) any
	}{
		"PagerDuty": {object{"ServiceId": "PSERVI1", "VendorId": "PZQ6AUS"}, func(id string) any { return pagerDuty.Get("integrations", id)["integration_key"] }},
		"Opsgenie":  {object{"IntegrationType": "CloudWatch"}, func(id string) any { return opsgenie.Get("integrations", id)["apiKey"] }},
	} {
		for form, create := range map[string]func() (id string){
			"registry": func() string {
				op := &registry.Operation{TypeName: "Outboard::" + service + "::Integration", Action: engine.Create, Properties: c.properties}
				if event, err := client.Run(t.Context(), op, nil); err != nil || engine.ErrorOf(event) != nil {
					t.Fatal(event.Message, err)
				}
				return op.ID
			},
			"custom": func() string {
				answer := stack.Send(stack.Request("Create", &customtest.Resource{Type: "Custom::" + service + "Integration", LogicalID: service}, "", c.properties, nil))
				if said.WriteString(jsonvalue.Text(answer)); answer.Err() != nil {
					t.Fatal(answer.Err())
				}
				return answer.ID
			},
		} {
			secret, err := secretsmanager.NewFromConfig(a.Config()).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("keys/" + service + form)})
			if err != nil {
				t.Fatal(err)
			}
			c.properties["Name"], c.properties["KeySecretArn"] = form, *secret.ARN
			id := create()
			key := c.keyOf(id[strings.LastIndex(id, ":")+1:]).(string)
			if text, err := awsapi.SecretValue(t.Context(), a.Config(), *secret.ARN); err != nil || !strings.Contains(text, `"key":"`+key+`"`) {
				t.Errorf("%s, %s: the secret holds %s (%v)", service, form, text, err)
			}
			if all := said.String() + handler.Output() + function.Output() + a.items(t); strings.Contains(all, key) {
				t.Errorf("%s, %s: the key shows in\n%s", service, form, all)
			}
		}
	}
}
