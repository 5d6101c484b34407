package schema

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

func paths(differences []Difference) string {
	var paths []string
	for _, d := range differences {
		paths = append(paths, d.Path)
	}
	return strings.Join(paths, " ")
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ why, declared, live, want string }{
		{"undeclared values do not count", `{"Inner": {"Enabled": true}}`, `{"Inner": {"Enabled": true, "Algorithm": "x"}, "Count": 1}`, ""},
		{"nor do write-only and read-only ones", `{"Password": "a", "Id": "a"}`, `{"Id": "b"}`, ""},
		{"empty is not absent", `{"Set": [], "Text": "", "Flag": false, "Count": 0, "Map": {}}`, `{}`, "Count Flag Map Set Text"},
		{"a set has no order", `{"Set": [1, 2]}`, `{"Set": [2, 1]}`, ""},
		{"nor has one inside a list", `{"Rules": [{"Labels": ["a", "b"]}]}`, `{"Rules": [{"Labels": ["b", "a"]}]}`, ""},
		{"a list has", `{"Rules": [{"Name": "a"}, {"Name": "b"}]}`, `{"Rules": [{"Name": "b"}, {"Name": "a"}]}`, "Rules[0].Name Rules[1].Name"},
		{"an added item counts", `{"Set": [1]}`, `{"Set": [1, 2]}`, "Set"},
		{"so does a key added to an item", `{"Rules": [{"Name": "a"}]}`, `{"Rules": [{"Name": "a", "Weight": 1}]}`, "Rules[0].Weight"},
		{"and one added to a map", `{"Map": {"a": true}}`, `{"Map": {"a": true, "b": true}}`, "Map.b"},
		{"a missing object is named by its values", `{"Inner": {"Enabled": true}}`, `{}`, "Inner.Enabled"},
	} {
		if got := paths(everything(t).Diff(object(t, c.declared), object(t, c.live))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestChangesSeesRemovalsAndWriteOnlyValues(t *testing.T) {
	before := object(t, `{"Id": "a", "Count": 1, "Password": "a", "Inner": {"Enabled": true, "Algorithm": "x"}}`)
	after := object(t, `{"Password": "b", "Inner": {"Enabled": true}}`)
	if got := paths(everything(t).Changes(before, after)); got != "Count Inner.Algorithm Password" {
		t.Errorf("got %q", got)
	}
}

func TestReplaces(t *testing.T) {
	for _, c := range [][3]string{
		{`{"Name": "a", "Count": 1}`, `{"Name": "a"}`, ""},
		{`{"Name": "a"}`, `{"Name": "a", "Zone": "a"}`, "Zone"},
		{`{"Name": "a", "Zone": "a"}`, `{"Name": "a"}`, "Zone"},
		{`{"Name": "a", "Zone": "b"}`, `{"Name": "b"}`, "Name Zone"},
	} {
		if got := strings.Join(everything(t).Replaces(object(t, c[0]), object(t, c[1])), " "); got != c[2] {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestWithDefaults(t *testing.T) {
	for _, c := range []struct{ why, previous, desired, want string }{
		{"only create-only values start with a default", `{}`, `{}`, `{"Zone":"a"}`},
		{"removed values get theirs", `{"Speed": "weekly", "Set": [1], "Count": 1}`, `{}`, `{"Set":[],"Speed":"daily","Zone":"a"}`},
		{"also inside an object", `{"Inner": {"Algorithm": "x"}}`, `{"Inner": {"Enabled": true}}`, `{"Inner":{"Algorithm":"aes","Enabled":true},"Zone":"a"}`},
		{"and inside a removed one", `{"Inner": {"Algorithm": "x"}}`, `{}`, `{"Inner":{"Algorithm":"aes"},"Zone":"a"}`},
		{"but not beside one", `{"Inner": {"Enabled": true}}`, `{}`, `{"Zone":"a"}`},
	} {
		if got := jsonvalue.Text(everything(t).WithDefaults(object(t, c.desired), object(t, c.previous))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}
