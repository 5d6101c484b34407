package document

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// config reads text as a configuration file of the given name.
func config(t *testing.T, name, text string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	read, err := ReadConfig(name)
	return string(read), err
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

const (
	cleanYAML = "A:\n  Name: café 🙂\n  Port: 010\n  List: [1.10, True]\n  Text: |\n    one\n    two\n"
	cleanJSON = "{\"A\": {\n\t\"Name\": \"café 🙂\",\n\t\"Port\": \"010\",\n\t\"List\": [1.10, \"True\"],\n\t\"Text\": \"one\\ntwo\\n\"\n}}\n"
)

func TestEverySavingReadsTheSame(t *testing.T) {
	const want = `{"A":{"List":["1.10","True"],"Name":"café 🙂","Port":"010","Text":"one\ntwo\n"}}`
	sources := map[string]string{
		"clean.yml":    cleanYAML,
		"clean.json":   cleanJSON,
		"no-extension": cleanJSON,
		"json-in.yml":  cleanJSON,
		"yaml-in.json": cleanYAML,
		"markers.yml":  "# note\n---\n" + cleanYAML + "...\n---\n",
		"flow.yml":     `{A: {Name: café 🙂, Port: !!str 010, List: [1.10, True], Text: "one\ntwo\n"}}`,
		"merges.yml":   "A:\n  Port: 010\n  <<: [&first {Name: café 🙂, Port: 1}, {Name: other, List: [1.10, True]}, *first]\n  Text: \"one\\ntwo\\n\"\n",
		"comments.jsonc": `// "note"` + "\n" + `{"A": {"Name": "caf\u00e9 \ud83d\ude42", /* a, "b` + "\n" +
			` */ "Port": "010", "List": [1.10, "True",], "Text": "one\ntwo\n", // last` + "\n}}",
	}
	savings := map[string]func(string) string{
		"as is": func(s string) string { return s },
		"BOM":   func(s string) string { return "\uFEFF" + s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"PowerShell": func(s string) string {
			return inUTF16("\uFEFF"+strings.ReplaceAll(s, "\n", "\r\n"), binary.LittleEndian)
		},
		"UTF-16BE": func(s string) string { return inUTF16("\uFEFF"+s, binary.BigEndian) },
	}
	for name, source := range sources {
		for saving, save := range savings {
			if got, err := config(t, name, save(source)); got != want || err != nil {
				t.Errorf("%s, %s: got %s, %v", name, saving, got, err)
			}
		}
	}
}

func TestCommentSignsInTextStay(t *testing.T) {
	got, err := config(t, "c.json", `{"Url": "https://a/*b*/,]", "Path": "c:\\"} // end`)
	if want := `{"Path":"c:\\","Url":"https://a/*b*/,]"}`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for _, level := range "123456789" {
		laughs += "a" + string(level) + ": &a" + string(level) + " [" + strings.Repeat("*a"+string(level-1)+", ", 8) + "]\n"
	}
	for _, c := range []struct{ name, text, want string }{
		{"c.yml", "", "c.yml: is empty"},
		{"c.yml", "- a", "c.yml:1: a configuration is an object"},
		{"c.yml", "A: 1\nB: caf\xe9", "c.yml:2: holds a byte that is not UTF-8"},
		{"c.yml", "\uFEFFA: 1\nB: caf\xe9", "c.yml:2: holds a byte that is not UTF-8"},
		{"c.yml", inUTF16("A: 1", binary.LittleEndian), "c.yml:1: holds the control character U+0000; remove it, and save the file as UTF-8"},
		{"c.yml", "A: 1\n\x1a", "c.yml:2: holds the control character U+001A"},
		{"c.yml", "\xff\xfeA\x00\n\x00\x00\xd8B\x00", "c.yml:2: holds a byte that is not UTF-8"},
		{"c.yml", "A:\n  B: 1\n  B: 2", "c.yml:3: A.B: duplicate key, first given on line 2"},
		{"c.json", "{\"A\": [{\n\"B\": 1,\n\"\\u0042\": 2}]}", "c.json:3: A[0].B: duplicate key, first given on line 2"},
		{"c.yml", "A:\n  B: 1\n\tC: 2", "c.yml:3: invalid YAML: this line is indented with a tab"},
		{"c.yml", "A:\n\u00a0\u00a0B: 1", "c.yml:2: this line is indented with a no-break space"},
		{"c.yml", "A:\u00a01\nB: 2", "c.yml:1: invalid YAML: a no-break space follows the colon"},
		{"c.json", "```json\n{}\n```", "c.json:1: invalid YAML: this line is a Markdown code fence"},
		{"c.yml", "A: 1\n<<<<<<< HEAD\nB: 1\n=======\n", "c.yml:2: invalid YAML: this line is a merge conflict marker"},
		{"c.yml", "A: 1\n---\nB: 2", "c.yml:2: a second YAML document"},
		{"c.yml", "A:\n  P: {{resolve:ssm:x}}", "c.yml:2: A.P: a key must be text; if this is a {{resolve:...}} reference"},
		{"c.yml", "A:\n  P: *hunter2", "c.yml:2: an alias names no anchor"},
		{"c.yml", "A:\n  P: &hunter2", "c.yml:2: A.P: an anchor has no value"},
		{"c.yml", "A:\n  P: !hunter2", "c.yml:2: A.P: a configuration has no functions"},
		{"c.yml", "A:\n  P: !!hunter2", "c.yml:2: A.P: CloudFormation does not read this YAML tag"},
		{"c.yml", "A:\n  P: #hunter2", "c.yml:2: A.P: has no value"},
		{"c.yml", "A:\n  P: @hunter2", "c.yml:2: invalid YAML"},
		{"c.yml", "A:\n  <<: 3", "c.yml:2: A.<<: only objects can be merged"},
		{"c.yml", "A: &a\n  B: *a", "nested more than 200 deep"},
		{"c.yml", laughs, "aliases expand to more than 1 MB"},
		{"c.yml", "A: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "c.yml:1: values are nested more than 200 deep"},
		{"c.yml", "A: " + strings.Repeat("[", 50_000), "nested more than 200 deep"},
		{"c.json", strings.Repeat("[", 300) + strings.Repeat("]", 300), "c.json:1: values are nested more than 200 deep"},
		{"c.json", strings.Repeat("[", 50_000), "nested more than 200 deep"},
		{"c.yml", "A: " + strings.Repeat("x", MaxSize), "c.yml: is larger than 1 MB"},
		{"c.yml", inUTF16("A: "+strings.Repeat("x", 2*MaxSize), binary.LittleEndian), "c.yml: is larger than 1 MB"},
		{"c.json", "{\n\"A\": True}", "c.json:2: invalid JSON: invalid character 'T' looking for beginning of value; put keys and text in double quotes, and write true"},
		{"c.json", "{\n\"A\": 010}", "put a value such as 010"},
		{"c.json", "{\n“A”: 1}", "c.json:2: found the quotation mark “"},
		{"c.json", "{\n\u00a0\"A\": 1}", "c.json:2: found the character U+00A0"},
		{"c.json", "{\"A\": 1\n\"B\": 2}", "missing comma"},
		{"c.json", `{"A": "c:\dir"}`, `write a backslash as \\`},
		{"c.json", `{"A": "\ud83d"}`, "half a character"},
		{"c.json", "{\"A\": [1,\n", "the JSON ends too soon"},
		{"c.json", "{}\n/* note", "c.json:2: the comment that starts here never ends"},
		{"c.json", "{}\n{}", "a file holds one object"},
		{"c.json", `{"A": [,]}`, "invalid JSON"},
	} {
		_, err := config(t, c.name, c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestAMissingFileIsNamedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.yml")
	if _, err := ReadConfig(path); err == nil || err.Error() != path+": cannot be read: no such file or directory" {
		t.Errorf("got %v", err)
	}
}

func TestNodesKnowTheirPlace(t *testing.T) {
	for name, text := range map[string]string{
		"t.yml":  "# note\nA:\n  - x\n  - B:\n      y\n",
		"t.json": "/* note\n*/ {\"A\": [\n\"x\",\n{\"B\":\n\"y\"}]}",
	} {
		root, err := Parse(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := root.Get("A").Children[1].Get("B").Errorf("here").Error(); got != name+":4: A[1].B: here" {
			t.Errorf("got %s", got)
		}
	}
}

func TestSentIsWhatYAML11Reads(t *testing.T) {
	for written, want := range map[string]string{
		"1.10": "1.1", "1.0": "1.0", "1.": "1.0", ".5": "0.5", "010": "8", "08": "8.0", "0x1F": "31", "0b11": "3",
		"1_000": "1000", "+1": "1", "1e3": "1000.0", "12:30": "750", "-1:00": "-60", ".inf": "inf",
		"yes": "true", "Off": "false", "True": "true", "123456789012345678901234": "123456789012345678901234",
		"0": "0", "-7": "-7", "2.5": "2.5", "1.2.3": "1.2.3", "2010-09-09": "2010-09-09", "y": "y", "0o7": "0o7",
		`"010"`: "010", "'yes'": "yes", "!!str 1.10": "1.10",
	} {
		root, err := Parse("t.yml", []byte("A: "+written))
		if err != nil {
			t.Fatal(err)
		}
		if got := root.Get("A").Sent(); got != want {
			t.Errorf("%s is sent as %s, want %s", written, got, want)
		}
	}
}

func quoteRoundTrips(t *testing.T, text string) {
	t.Helper()
	root, err := Parse("t.yml", []byte("A: "+Quote(text)+"\nB: ["+Quote(text)+"]\n"))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	for _, n := range []*Node{root.Get("A"), root.Get("B").Children[0]} {
		if n.Kind != String || n.Sent() != text {
			t.Fatalf("%q, written %s, reads as %s %q", text, Quote(text), n.Kind, n.Sent())
		}
	}
}

func TestQuoteRoundTrips(t *testing.T) {
	pieces := strings.Split("a|Z|0|1|.|_|-|/|:| |#|,|[|{|'|\"|\\|\n|\t|*|&|!|%|@|`|é|\u2028|\u0085|\uFEFF|\x7f|\x00|no|null|e|~", "|")
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text string
		for range r.IntN(4) {
			text += pieces[r.IntN(len(pieces))]
		}
		quoteRoundTrips(t, text)
	}
	if got := Quote("acme/payments-2"); got != "acme/payments-2" {
		t.Errorf("needless quotes in %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{cleanYAML, cleanJSON, "a: &x {b: !Ref c}\nd: {<<: *x}", "[1,/**/]//", inUTF16(cleanYAML, binary.BigEndian)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"f.yml", "f.json"} {
			root, err := Parse(name, data)
			if (root == nil || err != nil) && len(ErrorsOf(err)) == 0 {
				t.Fatalf("no tree and no reason: %v", err)
			}
		}
	})
}

// FuzzJSON holds our reading of JSON to the standard library's.
func FuzzJSON(f *testing.F) {
	f.Add(cleanJSON)
	f.Add(`[{"a\/\"": [null, -1e3, false, "\ud83d\ude42"]}, {}]`)
	f.Fuzz(func(t *testing.T, text string) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var want any
		if !utf8.ValidString(text) || !json.Valid([]byte(text)) || !looksLikeJSON([]byte(text)) || decoder.Decode(&want) != nil {
			return
		}
		root, err := Parse("f.json", []byte(text))
		if err != nil {
			if strings.Contains(err.Error(), "invalid JSON") {
				t.Fatal(err)
			}
			return
		}
		if got := typed(root); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}

func typed(n *Node) any {
	object, list := map[string]any{}, []any{}
	for _, child := range n.Children {
		object[child.Key] = typed(child)
		list = append(list, object[child.Key])
	}
	return map[Kind]any{String: n.Text, Number: json.Number(n.Text), Bool: n.Text == "true", List: list, Map: object}[n.Kind]
}
