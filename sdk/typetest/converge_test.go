package typetest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
)

func TestEachUpdatablePropertyNeedsADriftCaseOrAReason(t *testing.T) {
	subject := Subject{
		Type: engine.Define(engine.Definition[struct{}, Model]{Schema: []byte(`{
			"properties": {
				"Name": {"type": "string"}, "Size": {"type": "integer"}, "Login": {"type": "boolean"},
				"Settings": {"type": "object", "properties": {"Old": {"type": "string"}, "New": {"type": "string"}}}
			},
			"createOnlyProperties": ["/properties/Name"]
		}`)}),
		NoDrift: map[string]string{"Login": "it needs AWS", "Gone": "it once did"},
	}
	want := []string{
		"Settings.New needs either a Vendor.Drift case or a reason in Subject.NoDrift",
		"Subject.NoDrift names Gone, which is no updatable, readable property",
	}
	if diff := cmp.Diff(want, subject.driftGaps([]string{"Size", "Settings.Old"})); diff != "" {
		t.Error(diff)
	}
}
