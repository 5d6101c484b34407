package teammembership

import (
	"testing"

	"github.com/outboard-cfn/outboard/resource/pagerduty/internal/pagerdutytest"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

func TestSuites(t *testing.T) {
	typetest.Run(t, typetest.Subject{Type: Type, Start: pagerdutytest.Start})
}
