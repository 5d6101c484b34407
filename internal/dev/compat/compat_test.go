package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

const schema = `{
  "typeName": "Acme::Wiki::Page",
  "definitions": {
    "Label": {"type": "object", "properties": {"Key": {"type": "string", "maxLength": 30}, "Note": {"type": "string"}}},
    "Wiki": {"type": "object", "properties": {"Token": {"type": "string"}, "Port": {"type": ["integer", "string"]}}}
  },
  "properties": {
    "Id": {"type": "string"}, "Url": {"type": "string"},
    "Title": {"type": "string", "minLength": 1, "pattern": "^[a-z]+$"},
    "Body": {"description": "The text.", "type": "string"},
    "State": {"type": "string", "enum": ["draft", "live"], "default": "draft"},
    "Labels": {"type": "array", "insertionOrder": false, "items": {"$ref": "#/definitions/Label"}}
  },
  "required": ["Title"],
  "primaryIdentifier": ["/properties/Id"],
  "createOnlyProperties": ["/properties/Title"],
  "readOnlyProperties": ["/properties/Id", "/properties/Url"],
  "typeConfiguration": {"properties": {"Wiki": {"$ref": "#/definitions/Wiki"}}},
  "handlers": {"create": {}, "update": {}}
}`

func edited(t *testing.T, pairs ...string) string {
	t.Helper()
	text := strings.NewReplacer(pairs...).Replace(schema)
	if text == schema {
		t.Fatalf("%q changes nothing", pairs)
	}
	return text
}

func TestBreaks(t *testing.T) {
	for _, c := range []struct {
		edit []string
		want string
	}{
		{[]string{`"Body"`, `"Text"`}, `Properties.Body: removed`},
		{[]string{`"Note"`, `"Remark"`}, `Properties.Labels[].Note: removed`},
		{[]string{`"Token"`, `"ApiKey"`}, `Configuration.Wiki.Token: removed`},
		{[]string{`["integer", "string"]`, `"integer"`}, `Configuration.Wiki.Port: type changed from ["integer","string"] to "integer"`},
		{[]string{`["Title"]`, `["Title", "Body"]`}, `Properties: required changed from ["Title"] to ["Title","Body"]`},
		{[]string{`"Label": {`, `"Label": {"required": ["Key"],`}, `Properties.Labels[]: required changed from nothing to ["Key"]`},
		{[]string{`30`, `29`}, `Properties.Labels[].Key: maxLength changed from 30 to 29`},
		{[]string{`"minLength": 1`, `"minLength": 2`}, `Properties.Title: minLength changed from 1 to 2`},
		{[]string{`"Body": {`, `"Body": {"maxLength": 9,`}, `Properties.Body: maxLength changed from nothing to 9`},
		{[]string{`"Body": {`, `"Body": {"enum": ["a"],`}, `Properties.Body: enum changed from nothing to ["a"]`},
		{[]string{`, "live"`, ``}, `Properties.State: enum changed from ["draft","live"] to ["draft"]`},
		{[]string{`a-z`, `a-y`}, `Properties.Title: pattern changed from "^[a-z]+$" to "^[a-y]+$"`},
		{[]string{`"default": "draft"`, `"default": "live"`}, `Properties.State: default changed from "draft" to "live"`},
		{[]string{`"insertionOrder": false,`, ``}, `Properties.Labels: insertionOrder changed from false to nothing`},
		{[]string{`"Labels": {`, `"Labels": {"uniqueItems": true,`}, `Properties.Labels: uniqueItems changed from nothing to true`},
		{[]string{`["/properties/Title"]`, `["/properties/Title", "/properties/Body"]`}, `createOnlyProperties: gained /properties/Body`},
		{[]string{`"required"`, `"writeOnlyProperties": ["/properties/Body"], "required"`}, `writeOnlyProperties: gained /properties/Body`},
		{[]string{`, "/properties/Url"`, ``}, `readOnlyProperties: lost /properties/Url, which Fn::GetAtt may name`},
		{[]string{`["/properties/Id"]`, `["/properties/Url"]`}, `primaryIdentifier: changed from ["/properties/Id"] to ["/properties/Url"]`},
		{[]string{`, "update": {}`, ``}, `handlers: lost update`},

		{edit: []string{`The text.`, `Markdown.`}},
		{edit: []string{`[a-z]+$`, `[a-z]+$|^-$`}},
		{edit: []string{`30`, `31`, `"minLength": 1, "pattern": "^[a-z]+$"`, `"minLength": 0`}},
		{edit: []string{`"live"`, `"live", "archived"`, `["Title"]`, `[]`}},
		{edit: []string{`"Label": {`, `"Tag": {`, `definitions/Label`, `definitions/Tag`}},
		{edit: []string{
			`"Body": {`, `"Space": {"type": "object", "required": ["Key"]}, "Body": {`,
			`["/properties/Title"]`, `["/properties/Title", "/properties/Space"]`,
		}},
	} {
		breaks, err := Breaks([]byte(schema), []byte(edited(t, c.edit...)))
		if got := strings.Join(breaks, "\n"); err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.edit, got, err, c.want)
		}
	}
}

func TestOnlyANewLineMovesTheBaseline(t *testing.T) {
	const path = "resource/wiki/page/schema.json"
	root := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		testenv.Git(t, root, args...)
	}
	write := func(name, text string) {
		t.Helper()
		if err := (project.Files{name: []byte(text)}).Write(root); err != nil {
			t.Fatal(err)
		}
	}
	commit := func(name, text string) {
		t.Helper()
		write(name, text)
		git("add", "--all")
		git("commit", "--allow-empty", "--message=change")
	}
	expect := func(when, want string) {
		t.Helper()
		if err := Check(t.Context(), root); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("%s: got %v, want %q", when, err, want)
		}
	}

	git("init")
	commit(path, edited(t, `"Body"`, `"Draft"`))
	write(path, schema)
	commit(BaselineFile, "# Heading\n1 First.\n")
	expect("after a break that is part of the baseline", "")

	commit(path, edited(t, `"Body": {`, `"Space": {}, "Body": {`))
	expect("after an addition", "")

	const lost = path + ": Properties.Space: removed"
	write(path, schema)
	expect("with that addition undone in the work tree", lost)
	commit(path, schema)
	expect("with the break committed", lost)
	commit(BaselineFile, "# Another heading\n1 First.\n")
	expect("with the heading edited", lost)
	commit(BaselineFile, "# Another heading\n")
	commit(BaselineFile, "# Another heading\n1 First.\n")
	expect("with the line taken out and put back", lost)

	accepted := "# Another heading\n1 First.\n2 Space never worked.\n"
	write(BaselineFile, accepted)
	expect("with a line that is not committed", "once it is committed")
	commit(BaselineFile, accepted)
	expect("with the break accepted", "")

	if err := os.Remove(filepath.Join(root, path)); err != nil {
		t.Fatal(err)
	}
	expect("without the schema", "the type was removed")

	shallow := t.TempDir()
	git("clone", "--depth=1", "file://"+root, shallow)
	root = shallow
	expect("in a shallow clone", "git fetch --unshallow")
}
