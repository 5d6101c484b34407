package install

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/resource"
)

func TestOnlyTheSecretsForKeysMayBeWritten(t *testing.T) {
	const secret = "arn:aws:secretsmanager:us-east-1:123456789012:secret:"
	allowing := func(prefix string) any { return map[string]any{"AllowedSecretPrefixes": []any{secret + prefix}} }
	plan := Plan{
		Options: Options{Catalog: resource.Catalog}, services: []string{"MySQL", "PagerDuty"},
		sections: map[string]any{"MySQL": allowing("db/"), "PagerDuty": allowing("alarms/")},
	}
	if diff := cmp.Diff(map[string]string{"SecretArns": secret + "db/*", "KeySecretArns": secret + "alarms/*"}, plan.rights(arn.ARN{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
