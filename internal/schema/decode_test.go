package schema

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

func TestDecodeConverts(t *testing.T) {
	for given, want := range map[string]string{
		`{"Count": "3000000000", "Flag": "True"}`:            `{"Count":3000000000,"Flag":true}`,
		`{"Count": 9007199254740993}`:                        `{"Count":9007199254740993}`,
		`{"Count": 2.0}`:                                     `{"Count":2}`,
		`{"Count": 0, "Flag": false, "Set": [], "Text": ""}`: `{"Count":0,"Flag":false,"Set":[],"Text":""}`,
		`{"Text": "010", "Map": {}}`:                         `{"Map":{},"Text":"010"}`,
		`{"Port": "3306"}`:                                   `{"Port":3306}`,
		`{"Port": "{{resolve:ssm:port}}"}`:                   `{"Port":"{{resolve:ssm:port}}"}`,
		`{"Rules": [{"Name": "", "Weight": "1000000"}]}`:     `{"Rules":[{"Name":"","Weight":1000000}]}`,
	} {
		got, problems := everything(t).Root.Decode(object(t, given))
		if jsonvalue.Text(got) != want || problems != nil {
			t.Errorf("Decode(%s) = %s, %v; want %s", given, jsonvalue.Text(got), problems, want)
		}
	}
}

func TestDecodeNamesThePlaceAndTheFix(t *testing.T) {
	for given, want := range map[string]string{
		`{"Rules": [{"Name": "a", "inner": {}}]}`: "Rules[0].inner: is not a known property; did you mean Inner?",
		`{"Rules": [{"Naem": "a"}]}`:              "Rules[0].Naem: is not a known property; did you mean Name?",
		`{"Inner": {"Zzz": 1}}`:                   "Inner.Zzz: is not a known property; the known ones are Algorithm, Enabled",
		`{"Map": {"A": true}}`:                    "Map.A: is not a known property; the known ones are ^[a-z]+$",
		`{"Rules": [{"Weight": 1}]}`:              "Rules[0].Name: is required",
		`{"Rules": [{}]}`:                         "Rules[0]: is an empty object; a generator such as the CDK may have dropped its content",
		`{"Inner": {}}`:                           "Inner: is an empty object",
		`{"Count": "010"}`:                        "Count: must be a whole number",
		`{"Count": "+1"}`:                         "Count: must be a whole number",
		`{"Count": 2.9}`:                          "Count: must be a whole number",
		`{"Count": 99999999999999999999}`:         "Count: must be a whole number",
		`{"Rules": [{"Name":"","Weight":"NaN"}]}`: "Rules[0].Weight: must be a number",
		`{"Count": ""}`:                           "Count: is empty; give a whole number",
		`{"Flag": "yes"}`:                         "Flag: must be true or false",
		`{"Flag": null}`:                          "Flag: is null; give true or false, or leave the property out",
		`{"Text": 1.10}`:                          "Text: must be text, not a number; put it in quotes",
		`{"Text": ["a"]}`:                         "Text: must be text, not a list",
		`{"Set": 1}`:                              "Set: must be a list, not a number; put [ ] around a single item",
		`{"Inner": "a"}`:                          "Inner: must be an object, not text",
		`{"Set": [1, "1"]}`:                       "Set: has an item twice",
		`{"Speed": "Weekly"}`:                     "Speed: must be one of daily, weekly; did you mean weekly?",
		`{"Limit": "0"}`:                          "Limit: must be from 1 to 1000000",
		`{"Name": ""}`:                            "Name: must have from 1 to 8 characters",
		`{"Slug": "A"}`:                           "Slug: must match ^[a-z]*$ (Small letters)",
		`{"Port": "db"}`:                          "Port: must match",
	} {
		_, problems := everything(t).Root.Decode(object(t, given))
		if len(problems) != 1 || !strings.HasPrefix(problems[0].String(), want) {
			t.Errorf("Decode(%s) reports %q, want only %q", given, problems, want)
		}
	}
}

func TestDecodeReportsEverythingAndQuotesNoValue(t *testing.T) {
	_, problems := everything(t).Root.Decode(object(t, `{"Password": "far too long a secret", "Count": "a secret", "Slug": "A secret"}`))
	if len(problems) != 3 || strings.Contains(jsonvalue.Text(problems), "secret") {
		t.Errorf("got %q", problems)
	}
}

func TestDecodePassesUnknownOn(t *testing.T) {
	given := map[string]any{"Count": Unknown, "Set": []any{Unknown, Unknown}, "Rules": []any{map[string]any{"Name": Unknown}}}
	got, problems := everything(t).Root.Decode(given)
	if problems != nil || Known(got) || !cmp.Equal(given, got) {
		t.Errorf("got %v, %v", got, problems)
	}
}

// model is what the generator makes of everything.json.
type model struct {
	Name, Zone, Text, Slug, Speed, Password *string `json:",omitzero"`
	Count, Limit, Port                      *int    `json:",omitzero"`
	Flag                                    *bool   `json:",omitzero"`
	Set                                     []int   `json:",omitzero"`
	Rules                                   []struct {
		Name   *string  `json:",omitzero"`
		Weight *float64 `json:",omitzero"`
		Labels []string `json:",omitzero"`
		Inner  *inner   `json:",omitzero"`
	} `json:",omitzero"`
	Inner *inner          `json:",omitzero"`
	Map   map[string]bool `json:",omitzero"`
}

type inner struct {
	Algorithm *string `json:",omitzero"`
	Enabled   *bool   `json:",omitzero"`
}

func TestAnyValidModelPassesThroughUnchanged(t *testing.T) {
	root := everything(t).Root
	for seed := range uint64(500) {
		want := randomObject(rand.New(rand.NewPCG(seed, 0)), root)
		delete(want, "Id")
		for form, given := range map[string]map[string]any{"typed": want, "stringified": jsonvalue.Stringify(want)} {
			decoded, problems := root.Decode(object(t, jsonvalue.Text(given)))
			var typed model
			var got map[string]any
			if problems != nil || jsonvalue.Convert(decoded, &typed) != nil || jsonvalue.Convert(typed, &got) != nil || jsonvalue.Text(got) != jsonvalue.Text(want) {
				t.Fatalf("seed %d, %s: %s came back as %s with problems %v", seed, form, jsonvalue.Text(given), jsonvalue.Text(got), problems)
			}
		}
	}
}

func randomObject(r *rand.Rand, n *Node) map[string]any {
	object := map[string]any{}
	for i, name := range n.Names() {
		if r.IntN(2) == 0 || n.needsContent() && (i == 0 || name == "Name") {
			object[name] = randomValue(r, n.Properties[name])
		}
	}
	for _, child := range n.PatternProperties {
		for _, key := range []string{"a", "bc"}[:r.IntN(3)] {
			object[key] = randomValue(r, child)
		}
	}
	return object
}

func randomValue(r *rand.Rand, n *Node) any {
	pick := func(values ...any) any { return values[r.IntN(len(values))] }
	switch {
	case n.Type() == "object":
		return randomObject(r, n)
	case n.Type() == "array":
		list := []any{}
		for range r.IntN(4) {
			if item := randomValue(r, n.Items); !n.UniqueItems || !strings.Contains(jsonvalue.Text(list), jsonvalue.Text(item)) {
				list = append(list, item)
			}
		}
		return list
	case n.Type() == "boolean":
		return pick(true, false)
	case n.Minimum != nil:
		return 1 + r.IntN(1000000)
	case n.Type() == "integer":
		return pick(0, -1, 10, math.MaxInt64, math.MinInt64, r.Int64())
	case n.Type() == "number":
		return json.Number(jsonvalue.Text(pick(0.0, 1e6, 1e21, 1e-7, -2.9, r.NormFloat64())))
	case n.Enum != nil:
		return pick(n.Enum...)
	case n.Pattern != "" || n.MinLength != nil:
		return pick("true", "null", "x")
	default:
		return pick("", "010", "1.10", "true", "null", " a ", `"\`, "<&>", "é😀\u2028", "\x00\n")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"Count": "3", "Rules": [{"Name": "a", "Weight": 1e3, "Inner": {"Enabled": "True"}}], "Map": {"a": true}}`)
	root := everything(f).Root
	f.Fuzz(func(t *testing.T, text string) {
		given, err := jsonvalue.Object([]byte(text))
		if err != nil {
			return
		}
		once, problems := root.Decode(given)
		if problems != nil {
			return
		}
		if twice, problems := root.Decode(jsonvalue.Stringify(once)); problems != nil || jsonvalue.Text(twice) != jsonvalue.Text(once) || len(once) != len(given) {
			t.Errorf("%s decoded to %s and then to %s, %v", text, jsonvalue.Text(once), jsonvalue.Text(twice), problems)
		}
	})
}
