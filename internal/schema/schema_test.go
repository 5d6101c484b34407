package schema

import (
	_ "embed"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

//go:embed testdata/everything.json
var everythingText []byte

func everything(t testing.TB) *Schema {
	t.Helper()
	s, err := Parse(everythingText)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func object(t testing.TB, text string) map[string]any {
	t.Helper()
	value, err := jsonvalue.Object([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestParse(t *testing.T) {
	s := everything(t)
	if got := TypeName(everythingText); got != "Outboard::Test::Everything" || got != s.TypeName {
		t.Errorf("TypeName = %q, and Parse read %q", got, s.TypeName)
	}
	if s.Timeout("CREATE") != 5*time.Minute || s.Timeout("UPDATE") != 2*time.Hour {
		t.Errorf("time-outs are %s and %s", s.Timeout("CREATE"), s.Timeout("UPDATE"))
	}
	if node := s.Root.At("Rules[2].Inner.Enabled"); node == nil || node.Type() != "boolean" {
		t.Errorf("At gave %v", node)
	}
	if node := s.Root.At("Text[0].Nothing"); node != nil {
		t.Errorf("At gave %v for a path that does not exist", node)
	}
}

func TestParseRefusesWhatTheCodecCannotFollow(t *testing.T) {
	for text, want := range map[string]string{
		`{"properties": {"A": {"oneOf": []}}}`:                          "A: oneOf",
		`{"properties": {"A": {}}}`:                                     `A: "type" is missing`,
		`{"properties": {"A": {"type": "array"}}}`:                      `A: "items" is missing`,
		`{"properties": {"A": {"$ref": "#/definitions/B"}}}`:            "B is not defined",
		`{"properties": {}, "readOnlyProperties": ["/properties/A/B"]}`: "/properties/A/B is not a property",
		`{"properties": {"A": {"type": "object", "properties": {"B": {"type": "string"}}}}, "createOnlyProperties": ["/properties/A/B"]}`: "name /properties/A, or move it",
		`{"properties": {"A": {"$ref": "B"}}, "definitions": {"B":{"$ref":"B"}}}`:                                                         "refers to itself",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%s) = %v, want %q", text, err, want)
		}
	}
}

func TestObject(t *testing.T) {
	for _, text := range []string{"", " ", "null", "{}"} {
		if got := object(t, text); got == nil || len(got) != 0 {
			t.Errorf("jsonvalue.Object(%q) = %#v", text, got)
		}
	}
	for _, text := range []string{"[]", "1", "{", "{} {}"} {
		if _, err := jsonvalue.Object([]byte(text)); err == nil {
			t.Errorf("jsonvalue.Object(%q) gave no error", text)
		}
	}
}

func TestSecretsAreFoundEvenInInvalidInput(t *testing.T) {
	root := everything(t).Root
	for text, want := range map[string][2]any{
		`{"Password": "hunter2", "Text": "plain"}`: {map[string]string{"Password": "hunter2"}, `{"Password":"****","Text":"plain"}`},
		`{"Password": 12345}`:                      {map[string]string{"Password": "12345"}, `{"Password":"****"}`},
		`{"Password": [{"A": "hunter2"}]}`:         {map[string]string{"Password[0].A": "hunter2"}, `{"Password":[{"A":"****"}]}`},
	} {
		given := object(t, text)
		if diff := cmp.Diff(want, [2]any{root.Secrets(given), jsonvalue.Text(root.Masked(given))}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}
