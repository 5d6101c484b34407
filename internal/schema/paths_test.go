package schema

import (
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

const webhook = `{
	"properties": {
		"Name": {"type": "string"}, "Note": {"type": "string"}, "Password": {"type": "string", "format": "password"},
		"Events": {"type": "array", "insertionOrder": false, "items": {"type": "string"}},
		"Config": {"type": "object", "properties": {"Url": {"type": "string"}, "Kind": {"type": "string"}, "Secret": {"type": "string"}}},
		"Headers": {"type": "array", "items": {"type": "object", "properties": {"Name": {"type": "string"}, "Value": {"type": "string"}}}}
	},
	"writeOnlyProperties": ["/properties/Password", "/properties/Config/Secret", "/properties/Headers/*/Value"]
}`

func webhookSchema(t *testing.T) (*Schema, func(string) map[string]any) {
	t.Helper()
	s, err := Parse([]byte(webhook))
	if err != nil {
		t.Fatal(err)
	}
	return s, func(text string) map[string]any {
		parsed, err := jsonvalue.Object([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
}

func TestNestedWriteOnlyValuesAreNeverComparedOrShown(t *testing.T) {
	s, object := webhookSchema(t)
	for declared, want := range map[string]string{
		`{"Password": "p", "Config": {"Url": "u", "Secret": "s"}}`:  `{"Config":{"Url":"u"}}`,
		`{"Config": {"Secret": "s"}}`:                               `{}`,
		`{"Config": {}, "Headers": []}`:                             `{"Config":{},"Headers":[]}`,
		`{"Headers": [{"Name": "a", "Value": "s"}, {"Name": "b"}]}`: `{"Headers":[{"Name":"a"},{"Name":"b"}]}`,
	} {
		model := object(declared)
		if got := jsonvalue.Text(s.WriteOnly.Omit(model)); got != want || s.Diff(model, object(want)) != nil {
			t.Errorf("%s reads as %s, want %s with no drift: %v", declared, got, want, s.Diff(model, object(want)))
		}
		if jsonvalue.Text(model) != jsonvalue.Text(object(declared)) {
			t.Errorf("%s was changed", declared)
		}
	}
	for path, want := range map[string]bool{"Password": true, "Config.Secret": true, "Headers[12].Value": true, "Config": false, "Headers[0].Name": false} {
		if s.WriteOnly.Cover(path) != want {
			t.Errorf("%s: want write-only %t", path, want)
		}
	}
}

func TestMergeChangesOnlyWhatIsDeclaredOrRemoved(t *testing.T) {
	s, object := webhookSchema(t)
	const live = `{"Name": "a", "Note": "by hand", "Events": ["push", "fork"], "Config": {"Url": "u", "Kind": "json"}}`
	for _, c := range []struct{ previous, desired, changes string }{
		{`{"Name": "a"}`, `{"Name": "a", "Events": ["fork", "push"]}`, ""},
		{`{"Password": "p", "Config": {"Secret": "s"}}`, `{"Password": "p", "Config": {"Secret": "s"}}`, ""},
		{`{"Password": "p", "Config": {"Secret": "s"}}`, `{}`, ""},
		{`{"Password": "p"}`, `{"Password": "q", "Config": {"Url": "v"}}`, `Config.Url="v" Password="q" `},
		{`{"Note": "n", "Config": {"Kind": "json"}}`, `{}`, `Config.Kind=null Note=null `},
	} {
		got := ""
		for _, d := range s.Changes(s.Merge(object(live), object(c.previous), object(c.desired))) {
			got += d.Path + "=" + jsonvalue.Text(d.Want) + " "
		}
		if got != c.changes {
			t.Errorf("%s to %s: got %q, want %q", c.previous, c.desired, got, c.changes)
		}
	}
}
