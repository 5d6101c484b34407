package integration

import (
	"testing"

	"github.com/outboard-cfn/outboard/resource/opsgenie/internal/opsgenietest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{Type: Type, Start: opsgenietest.Start, Required: map[string]string{
		"KeySecretArn": "the key cannot be had again for a secret that is named later",
	}})
}
