package user

import (
	"testing"

	"github.com/outboard-cfn/outboard/resource/opsgenie/internal/opsgenietest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{Type: Type, Start: opsgenietest.Start, Required: map[string]string{
		"TimeZone": "it has no default to go back to", "Locale": "it has no default to go back to",
	}})
}
