package typetest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/sdk"
)

func TestEachUpdatablePropertyDriftsUnlessThereIsAReason(t *testing.T) {
	subject := Subject{
		Type: sdk.Define(&sdk.Service[any, any]{}, sdk.Definition[any, Model]{Schema: []byte(`{
			"properties": {
				"Name": {"type": "string"}, "Size": {"type": "integer"}, "Login": {"type": "boolean"},
				"Settings": {"type": "object", "properties": {"Colour": {"type": "string"}, "Secret": {"type": "string"}}}
			},
			"createOnlyProperties": ["/properties/Name"],
			"writeOnlyProperties": ["/properties/Settings/Secret"]
		}`)}),
		NoDrift: map[string]string{"Login": "it needs AWS", "Gone": "it once did"},
	}
	paths, strays := subject.driftCases([]string{"Size", "Name"})
	if diff := cmp.Diff([][]string{{"Settings.Colour", "Size"}, {"Gone", "Name"}}, [][]string{paths, strays}); diff != "" {
		t.Error(diff)
	}
}
