package check

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk"
)

//go:embed testdata/shelf.json
var shelfSchema []byte

type shelf struct {
	Name     *string
	Password *string
	Locked   *bool
}

var shelves = engine.Catalog{sdk.Define[any](nil, sdk.Definition[any, shelf]{
	Schema:   shelfSchema,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Store", "Name"}},
	Validate: func(m *shelf) (problems schema.Problems) {
		if m.Password != nil && m.Locked != nil && !*m.Locked {
			problems.Add("Password", "needs Locked")
		}
		if m.Name != nil && *m.Name == "forbidden" {
			problems.Add("Name", "%s is reserved", *m.Name)
		}
		return problems
	},
	Warn: func(m *shelf) (problems schema.Problems) {
		if sdk.Value(m.Name) == "wobbly" {
			problems.Add("Name", "may fall")
		}
		return problems
	},
})}

// preamble leaves a template in its Resources section, at line 11.
const preamble = `Parameters:
  Open: {Type: String}
  Env: {Type: String, Default: prod}
  Hidden: {Type: String, NoEcho: true, Default: forbidden}
  Version: {Type: String, Default: 1.10}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Test: !Not [!Condition Prod]
Resources:
  Bucket: {Type: AWS::S3::Bucket}
`

// expect checks a template, and compares each finding with the start of a wanted line.
func expect(t *testing.T, text string, want ...string) {
	t.Helper()
	var got []string
	for _, f := range (&Checker{Catalog: shelves}).Template("t.yml", []byte(text)).Findings {
		got = append(got, fmt.Sprintf("%d %s %s %s", f.Line, f.Severity, f.Rule, f.Text()))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("%s\ngot:\n%s\nwant:\n%s", strings.TrimPrefix(text, preamble), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func shelfWith(name, properties string) string {
	return "  " + name + ": {Type: Outboard::Shop::Shelf, Properties: {" + properties + " }}\n"
}

func TestATypesDoubtIsAWarning(t *testing.T) {
	expect(t, preamble+shelfWith("A", "Name: wobbly"), "11 warning risk A.Name: may fall")
}

func TestEveryFindingAtOnceWithItsLine(t *testing.T) {
	expect(t, preamble+`  A:
    Type: MyOrg::Shop::Shelf
    DeletionPolicy: Snapshot
    DependsOn: A
    Properties:
      Size: 21
      Size: 2
      Shelf: !Ref Nothing
      Colours:
        - red
        - Green
      Light:
        lit: true
      Tags:
        - {}
        - Value: x
      Id: x
`,
		"11 error template A: dependency cycle: A -> A",
		"13 error template A.DeletionPolicy: must be one of Delete, Retain",
		"15 error property A.Name: is required",
		"16 error property A.Size: ",
		"17 error template A.Size: duplicate key, first given on line 16",
		"18 error template A.Shelf: no resource or parameter is named Nothing",
		"21 error property A.Colours[1]: ",
		"23 error property A.Light.lit: is not a known property; did you mean Lit?",
		"25 error empty-object A.Tags[0]: is an empty object; a generator",
		"26 error property A.Tags[1].Key: is required",
		"26 error property A.Tags[1].Value: is not a known property",
		"27 error property A.Id: is read-only",
	)
}

func TestPropertiesThatAreFine(t *testing.T) {
	for _, properties := range []string{
		`Name: "1.10", Size: "10", Locked: "True", Colours: []`,
		`Name: 1.5, Size: +5, Locked: yes, Shelf: 10`,
		`Name: !Ref Open, Size: !Ref Open, Colours: !Split [",", !Ref Open], Light: !Ref Bucket`,
		`Name: !Select [0, !GetAZs ""], Size: "{{resolve:ssm:size}}"`,
		`Name: a, Password: !Ref Open`,
		`Name: "{{resolve:secretsmanager:db:SecretString:username}}"`,
		`Name: a, Password: !Sub "{{resolve:secretsmanager:${Bucket}:SecretString:password}}"`,
		`Name: a, Password: !Join ["", ["{{resolve:secretsmanager:", !Ref Env, "}}"]]`,
		`Name: a, Password: !If [Prod, !Ref Open, !Ref AWS::NoValue], Locked: !If [Prod, true, false]`,
		`Name: !If [Prod, a, b], Light: !If [Test, {Lit: true}, !Ref AWS::NoValue]`,
	} {
		expect(t, preamble+shelfWith("A", properties))
	}
}

func TestPropertiesThatAreNot(t *testing.T) {
	for properties, want := range map[string]string{
		`Name: 1.10`:                                        `error unquoted-value A.Name: CloudFormation reads the unquoted 1.10 as a number and sends 1.1; write "1.10"`,
		`Name: 010`:                                         `error unquoted-value A.Name: CloudFormation reads the unquoted 010 as a number and sends 8; write "010"`,
		`Name: no`:                                          `error unquoted-value A.Name: CloudFormation reads the unquoted no as a boolean and sends false; write "no"`,
		`Name: !Sub "v${Version}"`:                          `error unquoted-value A.Name: CloudFormation reads the unquoted 1.10 on line 5 as`,
		`Name: !Join ["", [v, 2.0e1]]`:                      `error unquoted-value A.Name: CloudFormation reads the unquoted 2.0e1 as`,
		`Name: a, Size: 010`:                                `error unquoted-value A.Size: CloudFormation reads 010 as 8`,
		`Name: a, Password: 0123`:                           `error unquoted-value A.Password: CloudFormation reads the unquoted value as a number and changes it;`,
		`Name: a, Size: "010"`:                              `error property A.Size: must be a whole number`,
		`Name: a, Colours: red`:                             `error property A.Colours: must be a list`,
		`Name: a, Light: {}`:                                `error empty-object A.Light: is an empty object`,
		`Name: a, Light: `:                                  `error template A.Light: has no value`,
		`Name: a, Light: {Lit: !Ref AWS::NoValue}`:          `error empty-object A.Light`,
		`Name: a, Shelf: “b”`:                               `warning stray-character A.Shelf: stands between a pair of typographic quotation marks`,
		`Name: a, Shelf: "b\u200B"`:                         `warning stray-character A.Shelf: holds an invisible character`,
		`Name: a, Store: "b\n"`:                             `warning stray-character A.Store: starts or ends with white space`,
		`Name: forbidden`:                                   `error property A.Name: forbidden is reserved`,
		`Name: !Ref Hidden`:                                 `error property A.Name: **** is reserved`,
		`Name: a, Password: hunter2`:                        `warning literal-secret A.Password: is a secret that anyone`,
		`Name: a, Password: !Sub "${Hidden}!"`:              `warning literal-secret A.Password`,
		`Name: a, Password: !If [Prod, !Ref Open, hunter2]`: `warning literal-secret A.Password`,
		`Name: a, Password: "{{resolve:vault:hunter2}}"`:    `error dynamic-reference A.Password: holds a malformed`,
		`Name: a, Password: "{{resolve:ssm-secure:p}}"`:     `warning dynamic-reference A.Password: CloudFormation resolves ssm-secure only`,
		`Name: "{{resolve:secretsmanager:n}}"`:              `warning dynamic-reference A.Name: is not write-only`,
		`Name: a, Light: !If [Test, !If [Prod, {Lit: true}, {Lt: true}], {Lit: false}]`: `error property A.Light.Lt: is not a known property`,
		`Name: a, Colours: [red, !If [Test, blue, green]]`:                              `error property A.Colours[1]`,
	} {
		expect(t, preamble+shelfWith("A", properties), "11 "+want)
	}
}

func TestAResourceThatDefaultsLeaveOutIsStillChecked(t *testing.T) {
	expect(t, preamble+"  A: {Type: Outboard::Shop::Shelf, Condition: Test, Properties: {Name: a, Size: !Ref Env, Lockd: true}}",
		"11 error property A.Lockd: is not a known property; did you mean Locked?")
}

func TestACycleThatDefaultsLeaveOut(t *testing.T) {
	expect(t, preamble+"  A: {Type: X, Condition: Test, DependsOn: B}\n  B: {Type: X, Condition: Test, DependsOn: A}",
		"11 error template A: dependency cycle: A -> B -> A")
}

func TestAnUnquotedOutput(t *testing.T) {
	expect(t, preamble+"Outputs: {V: {Value: !Ref Version}, B: {Value: True}}",
		"5 warning unquoted-value Parameters.Version.Default: CloudFormation reads the unquoted 1.10 as a number and outputs 1.1")
}

func TestResourcesCannotRunAwayTogether(t *testing.T) {
	text := "Mappings: {M: {K: {L: [" + strings.Repeat("red,", 20_000) + "]}}}\nResources:\n"
	for i := range 400 {
		text += shelfWith(fmt.Sprint("R", i), "Name: a, Colours: !FindInMap [M, K, L]")
	}
	expect(t, text, "1 error template Mappings.M.K.L[")
}

func TestSidesThatAreNotTriedAreReported(t *testing.T) {
	sides := func(count int) string {
		return preamble + shelfWith("A", "Name: a, Tags: ["+strings.Repeat("!If [Test, {Key: a}, {Key: a}],", count)+" !If [Test, {Key: b, Vlue: b}, {Key: b}]]")
	}
	expect(t, sides(120), "11 error property A.Tags[120].Vlue")

	properties := template.Value{Options: []template.Value{{Kind: template.Map}}}
	if found := inspectVariants(&template.Resource{}, properties, new(0)); len(found) != 1 || found[0].Rule != RuleUnchecked {
		t.Errorf("with the budget spent, got %v", found)
	}
}

func TestDroppedProperties(t *testing.T) {
	expect(t, preamble+"  A: {Type: Custom::ShopShelf, Properties: {ServiceToken: arn}}",
		"11 error empty-object A: has no properties; a generator", "11 error property A.Name: is required")
}

func TestAnIdWhereANameIsWanted(t *testing.T) {
	first := preamble + shelfWith("A", "Name: a")
	for _, id := range []string{"!Ref A", "!GetAtt A.Id", `!Sub "${A}-2"`} {
		expect(t, first+shelfWith("B", "Name: b, Shelf: "+id),
			"12 error id-for-name B.Shelf: gets the Id of A (shop-shelf:v1:<Store>:<Name>), not its name; write !GetAtt A.ShelfName")
	}
	expect(t, first+shelfWith("B", "Name: !Ref Bucket, Shelf: !GetAtt A.ShelfName, Tags: [{Key: !Ref A}]"))
}

func TestTwoOwnersOfOneObject(t *testing.T) {
	for _, pair := range [][2]string{
		{"Name: a", "Name: a, Store: main, Size: 1"},
		{"Name: prod", "Name: !Ref Env"},
		{`Name: !Sub "${Open}.${Bucket}"`, `Name: !Join [".", [!Ref Open, !Ref Bucket]]`},
	} {
		expect(t, preamble+shelfWith("A", pair[0])+shelfWith("B", pair[1]), "12 error same-object B: would own the same object as A on line 11")
	}
	for _, pair := range [][2]string{
		{"Name: a", "Name: a, Store: other"},
		{"Name: !Ref Open", "Name: !Ref Bucket"},
		{`Name: !Select [0, !Split [",", !Ref Open]]`, `Name: !Select [1, !Split [",", !Ref Open]]`},
	} {
		expect(t, preamble+shelfWith("A", pair[0])+shelfWith("B", pair[1]))
	}
	exclusive := "  A: {Type: Outboard::Shop::Shelf, Condition: Prod, Properties: {Name: a}}\n" +
		"  B: {Type: Outboard::Shop::Shelf, Condition: Test, Properties: {Name: a}}\n"
	expect(t, preamble+exclusive)
	expect(t, strings.Replace(preamble, ", Default: prod", "", 1)+exclusive)
}

func TestANameSpeltOutMakesNoDependency(t *testing.T) {
	first := preamble + shelfWith("A", "Name: a")
	expect(t, first+"  B: {Type: Outboard::Shop::Shelf, Properties: {Name: a, Store: other, Shelf: b}}")
	expect(t, first+shelfWith("B", "Name: b, Store: other, Shelf: a"))
	expect(t, first+shelfWith("B", "Name: b, Shelf: a"),
		"12 warning missing-dependency B.Shelf: names what A makes, but does not wait for it; write !GetAtt A.ShelfName")
	expect(t, first+"  W: {Type: X, DependsOn: A}\n  B: {Type: Outboard::Shop::Shelf, DependsOn: W, Properties: {Name: b, Shelf: a}}")
}

func TestATransformLimitsTheCheckWithoutFalseErrors(t *testing.T) {
	expect(t, `Transform: [AWS::Serverless-2016-10-31, AWS::LanguageExtensions]
Globals: {Function: {Timeout: 3}}
Resources:
  Fn::ForEach::Topics: [N, [a, b], {"T${N}": {Type: AWS::SNS::Topic}}]
  F: {Type: AWS::Serverless::Function, DependsOn: [Ta, A]}
  A:
    Type: Outboard::Shop::Shelf
    Properties: {Name: !Ref ServerlessRestApi, Size: {"Fn::Length": [a]}, Shelf: !Ref F.Alias, Lockd: true}
`, "1 warning unchecked Transform: Transform is not supported", "4 warning unchecked Fn::ForEach::Topics: ", "8 error property A.Lockd")
}

func TestIncludedSnippetsAreUnknown(t *testing.T) {
	const include = `"Fn::Transform": {Name: "AWS::Include"}`
	expect(t, preamble+shelfWith("A", "Size: 1, "+include))
	expect(t, preamble+shelfWith("A", "Name: !FindInMap [M, a, b]")+"  B: {"+include+"}\nMappings: {M: {"+include+"}}",
		"12 warning unchecked B: Fn::Transform is not supported", "13 warning unchecked Mappings.M: Fn::Transform")
}

func TestLibertiesThatCloudFormationAllows(t *testing.T) {
	expect(t, preamble+`  Topic: {Type: AWS::SNS::Topic, Condition: "", Properties: !Ref AWS::NoValue, Metadata: {Self: !Ref Topic}}
  Api: {Type: AWS::ApiGateway::RestApi, Properties: {Body: {Condition: {}, Uri: !Sub "${!stage}", File: !Rain::Embed a.txt}}}
  One: {Type: X, Properties: {P: !If [Prod, !Ref Two, x]}}
  Two: {Type: X, Properties: {P: !If [Prod, x, !Ref One]}}
Outputs:
  Zone: {Value: !Select [0, !Cidr [!GetAtt Bucket.Anything.At.All, 6, 5]]}
`)
}

func TestGivenParameters(t *testing.T) {
	c := &Checker{Catalog: shelves, Parameters: map[string]string{"Open": "UPPER", "AWS::Region": "eu-west-1", "Opne": "x"}}
	report := c.Template("t.yml", []byte(preamble+shelfWith("A", "Name: !Ref Open, Password: !Ref Open")))
	if len(report.Findings) != 1 || report.Findings[0].Path != "Name" || report.Checked != 1 || report.Skipped != 1 {
		t.Errorf("got %+v", report)
	}
	if got := c.Unused(); !slices.Equal(got, []string{"Opne"}) {
		t.Errorf("unused: %v", got)
	}
}

func TestCloudAssembly(t *testing.T) {
	t.Chdir(t.TempDir())
	const dropped = `{"Resources": {"A1B2": {"Type": "Outboard::Shop::Shelf", "Properties": {"Name": "a",` + "\n" + `"Tags": [{}]}}}}`
	for name, text := range map[string]string{
		"App.template.json": dropped, "AppInner.nested.template.json": dropped, "assembly-Prod/ProdApp.template.json": dropped,
		"manifest.json": "{}", "App.assets.json": "{}", "asset.0123/other.template.json": "not ours",
		"Empty.template.json": `{"Parameters": {"BootstrapVersion": {"Type": "String"}}}`,
	} {
		path := filepath.Join("cdk.out", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	c := &Checker{Catalog: shelves}
	var got []string
	for _, report := range c.Path("cdk.out/") {
		for _, f := range report.Findings {
			got = append(got, f.Where()+" "+string(f.Rule))
		}
	}
	want := []string{
		"cdk.out/App.template.json:2 empty-object", "cdk.out/AppInner.nested.template.json:2 empty-object",
		"cdk.out/assembly-Prod/ProdApp.template.json:2 empty-object",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for path, want := range map[string]string{".": "is a folder without", "absent.yml": "cannot be read", "cdk.out/Empty.template.json": "has no Resources"} {
		if findings := c.Path(path)[0].Findings; !Failed(findings) || !strings.Contains(findings[0].Message, want) {
			t.Errorf("%s: got %v", path, findings)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(preamble + shelfWith("A", `Name: 010, Tags: [{}, !If [Test, {Key: !Ref B}, x]], Password: "{{resolve:ssm:a}}"`) + shelfWith("B", "Name: !Ref Open, Shelf: a"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range (&Checker{Catalog: shelves}).Template("f.yml", []byte(text)).Findings {
			if finding.File != "f.yml" || finding.Message == "" || finding.Line == 0 && finding.Resource != "" {
				t.Fatalf("a finding without a place or a message: %+v", finding)
			}
		}
	})
}
