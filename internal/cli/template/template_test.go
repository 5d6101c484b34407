package template

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/engine"
)

var catalog = engine.Catalog{engine.Define(engine.Definition{Schema: []byte(`{
	"typeName": "Outboard::Shop::Widget",
	"properties": {"Id": {"type": "string"}, "WidgetName": {"type": "string"}, "V": {"type": "string"},
		"Parts": {"type": "array", "items": {"type": "string"}}},
	"readOnlyProperties": ["/properties/Id", "/properties/WidgetName", "/properties/Parts"],
	"typeConfiguration": {"properties": {}}
}`)})}

// surroundings is a template that ends in the properties of the resource R, on line 20.
const surroundings = `Parameters:
  Env: {Type: String, Default: prod}
  Names: {Type: CommaDelimitedList, Default: "a, b ,c"}
  Pin: {Type: String, NoEcho: true, Default: s3cret}
  Version: {Type: String, Default: 1.10}
Mappings:
  Sizes: {prod: {Small: 1, All: [x, y]}, 1.10: {Small: 2}, s3cret: {Small: 3}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Test: !Not [!Condition Prod]
  Both: {"Fn::And": [{Condition: Prod}, {Condition: Test}]}
  Either: !Or [!Condition Mine, !Equals [True, "true"]]
  Mine: !Equals [!Ref AWS::AccountId, "1"]
Resources:
  Made: {Type: Outboard::Shop::Widget}
  Later: {Type: AWS::RDS::DBInstance}
  Off: {Type: AWS::S3::Bucket, Condition: Test}
  R:
    Type: Outboard::Shop::Widget
    Properties: `

func bind(text string, inputs Inputs) (*Stack, error) {
	t, err := Parse("t.yml", []byte(text), catalog)
	if err != nil {
		return nil, err
	}
	return t.Bind(inputs)
}

func mustBind(t *testing.T, text string, inputs Inputs) *Stack {
	t.Helper()
	s, err := bind(text, inputs)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// evaluate returns the value of an expression in the surroundings.
func evaluate(expression string) (Value, error) {
	s, err := bind(surroundings+"{V: "+expression+" }", Inputs{
		Parameters: map[string]string{"AWS::Region": "cn-north-1"},
		Imports:    map[string]string{"prod-vpc": "vpc-1"},
		Lookup: func(r *Resource, attribute string) (string, bool) {
			if attribute == "Parts" {
				return "p,q", true
			}
			return "<" + r.Name + "/" + attribute + ">", r.Name == "Made"
		},
	})
	if err != nil {
		return Value{}, err
	}
	properties, err := s.Properties(s.byName["R"])
	v, _ := properties.Get("V")
	return v, err
}

func TestFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		`[1, 2.5, True, no, "010", "", [], {}]`:                                             `["1","2.5","true","false","010","",[],{}]`,
		`[!Ref Env, {Ref: Names}, !Ref Made]`:                                               `["prod",["a","b","c"],"<Made/>"]`,
		`[a, !Ref AWS::NoValue, {K: !Ref AWS::NoValue}]`:                                    `["a",{}]`,
		`{Condition: Prod}`:                                                                 `{"Condition":"Prod"}`,
		`!GetAtt Made.WidgetName`:                                                           `"<Made/WidgetName>"`,
		`{"Fn::GetAtt": [Made, !Sub "Widget${AWS::NoValue}Name"]}`:                          `"<Made/WidgetName>"`,
		`!Sub "${Env}-${ Made.Id }-${!Env}-$x-${open"`:                                      `"prod-<Made/Id>-${Env}-$x-${open"`,
		`!Sub ["${Env}${a.b}", {Env: "${Pin}", a.b: !Ref Env}]`:                             `"${Pin}prod"`,
		`!Sub "${AWS::Partition} ${AWS::URLSuffix}"`:                                        `"aws-cn amazonaws.com.cn"`,
		`!Sub "{{resolve:secretsmanager:${Env}}}"`:                                          `"{{resolve:secretsmanager:prod}}"`,
		`!Join ["-", [a, !Ref AWS::NoValue, 1]]`:                                            `"a-1"`,
		`!Join [" ", !GetAtt Made.Parts]`:                                                   `"p q"`,
		`!Join ["", !Ref Names]`:                                                            `"abc"`,
		`!Split [",", "a,,b"]`:                                                              `["a","","b"]`,
		`!Select ["1", [!Ref Later, b]]`:                                                    `"b"`,
		`!FindInMap [Sizes, !Ref Env, All]`:                                                 `["x","y"]`,
		`!FindInMap [Sizes, !Ref Version, Small]`:                                           `"2"`,
		`[!If [Prod, a, !Ref Off], !If [Test, a, b], !If [Both, a, b], !If [Either, a, b]]`: `["a","b","b","a"]`,
		`!Base64 héllo`:                                                                     `"aMOpbGxv"`,
		`{"Fn::ImportValue": !Sub "${Env}-vpc"}`:                                            `"vpc-1"`,
	} {
		v, err := evaluate(expression)
		var got strings.Builder
		encoder := json.NewEncoder(&got)
		encoder.SetEscapeHTML(false)
		if err != nil || encoder.Encode(v.Plain(nil)) != nil || got.String() != want+"\n" {
			t.Errorf("%s = %s%v, want %s", expression, got.String(), err, want)
		}
	}
}

func TestUnknownValuesSayWhatTheyNeed(t *testing.T) {
	for expression, want := range map[string]string{
		`!GetAtt Later.Endpoint.Address`:                 "Later.Endpoint.Address",
		`!Sub "${Later}:${Later.Port}:${Later}:${Env}"`:  "Later Later.Port",
		`!Select [0, !Split [":", !Ref AWS::StackId]]`:   "AWS::StackId",
		`!Join [",", !Ref AWS::NotificationARNs]`:        "AWS::NotificationARNs",
		`!FindInMap [Sizes, !Ref AWS::StackName, Small]`: "AWS::StackName",
		`!If [Mine, a, b]`:                               "AWS::AccountId",
		`{"Fn::Base64": !ImportValue other}`:             "import:other",
	} {
		if v, err := evaluate(expression); err != nil || v.Kind != Unknown || strings.Join(v.Needs, " ") != want {
			t.Errorf("%s is %s and needs %v, %v; want %s", expression, v.Kind, v.Needs, err, want)
		}
	}
}

func TestNoEchoAndRespellingFollowTheValue(t *testing.T) {
	for _, form := range []string{
		`!Ref %s`, `!Sub "a${%s}"`, `!Sub ["${x}", {x: !Ref %s}]`, `!Join ["", [a, !Ref %s]]`, `!Join [!Ref %s, [a, b]]`,
		`!Select [0, !Split ["x", !Ref %s]]`, `!Join ["", !Split ["x", !Ref %s]]`, `{"Fn::Base64": !Ref %s}`,
		`!If [Prod, !Ref %s, b]`, `!Sub "${Later}${%s}"`,
	} {
		for _, parameter := range []string{"Pin", "Version", "Env"} {
			v, err := evaluate(fmt.Sprintf(form, parameter))
			if err != nil || v.Secret != (parameter == "Pin") || (v.Respelt != nil) != (parameter == "Version") {
				t.Errorf(form+": secret %t, respelt %v, %v", parameter, v.Secret, v.Respelt, err)
			}
		}
	}
	if v, err := evaluate(`!FindInMap [Sizes, !Ref Pin, Small]`); err != nil || !v.Secret {
		t.Errorf("a value looked up by a secret gives the secret away: %+v, %v", v, err)
	}
	if got := mustBind(t, surroundings+"{}", Inputs{}).Secrets(); !slices.Equal(got, []string{"s3cret"}) {
		t.Errorf("secrets are %q", got)
	}
}

func TestFaultyExpressions(t *testing.T) {
	doubling := "x"
	for range 40 {
		doubling = `!Sub ["${a}${a}", {a: ` + doubling + `}]`
	}
	for expression, want := range map[string]string{
		`!Ref env`:                             "no resource or parameter is named env; did you mean Env?",
		`!If [Prod, a, !Sub "${Nothing.Arn}"]`: "no resource or parameter is named Nothing",
		`!Ref AWS::region`:                     "did you mean AWS::Region?",
		`!Ref Made.WidgetName`:                 "use Fn::GetAtt",
		`!GetAtt Made.Name`:                    "Made has no attribute Name; did you mean WidgetName?",
		`!Sub "${Made.V}"`:                     "Fn::GetAtt can get Id, WidgetName",
		`!GetAtt Env.Value`:                    "Env is a parameter",
		`!GetAtt Made`:                         "Fn::GetAtt takes [resource, attribute]",
		`!Ref Off`:                             "Off does not exist while its condition Test is false",
		`!If [prod, a, b]`:                     "no condition is named prod; did you mean Prod?",
		`!If [Prod, a]`:                        "Fn::If takes [condition, value if true, value if false]",
		`!Join [",", a]`:                       "Fn::Join needs a list here, not text",
		`!Sub "${Names}"`:                      "Fn::Sub puts only text together, but was given a list",
		`!Select [3, !Ref Names]`:              "below 3",
		`!Split ["", a]`:                       "not empty",
		`!FindInMap [Sizes, prod, small]`:      "finds no key small; did you mean Small?",
		`!FindInMap [Sizes, prod, !Ref Pin]`:   "the value of a NoEcho parameter",
		`!GetAZs ""`:                           "Fn::GetAZs is not supported",
		`{"Fn::ToJsonString": {}}`:             "Fn::ToJsonString is not supported",
		`{"Fn::Transform": {Name: X}}`:         "Fn::Transform is not supported",
		`!ref Env`:                             "did you mean Ref?",
		`!s3cret`:                              "starts with !, put it in quotes",
		`{Ref: Env, Other: 1}`:                 "Ref must be the only key",
		`null`:                                 "has no value",
		doubling:                               "far past CloudFormation's limits",
	} {
		_, err := evaluate(expression)
		if err == nil || !strings.HasPrefix(err.Error(), "t.yml:20: Resources.R.Properties.V") || !strings.Contains(err.Error(), want) ||
			len(document.ErrorsOf(err)) != 1 || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.60s: got %v, want %s", expression, err, want)
		}
	}
}

func TestFaultyTemplates(t *testing.T) {
	const widget = "Resources: {A: {Type: Outboard::Shop::Widget}}\n"
	var crowd strings.Builder
	for i := range MaxResources + 1 {
		fmt.Fprintf(&crowd, "  R%d: {Type: AWS::S3::Bucket}\n", i)
	}
	for text, want := range map[string]string{
		"resources: {}":                                                    "has no Resources section",
		"Resources:":                                                       "at least one resource",
		"Resources:\n" + crowd.String():                                    "has 501 resources and CloudFormation takes 500",
		widget + "Output: {}":                                              "t.yml:2: Output: unknown key; did you mean Outputs?",
		widget + "Outputs: [a]":                                            "must be an object",
		widget + "Outputs: {O: {}}":                                        "needs a Value",
		widget + "Transform: AWS::Serverless-2016-10-31":                   "Transform is not supported",
		`Resources: {"Fn::ForEach::X": [a, [b], {}]}`:                      "Fn::ForEach is not supported",
		"Resources: {A: {Type: My::Own::Thing::MODULE}}":                   "a module is not supported",
		"Resources: {A: {type: x}}":                                        "needs a Type",
		"Resources: {A-1: {Type: Outboard::Shop::Widget}}":                 "only the letters A to Z and digits",
		"Resources: {A: {Type: Outboard::Shop::widget}}":                   "did you mean Outboard::Shop::Widget?",
		"Resources: {A: {Type: Outboard::Shop::Widget, V: 1}}":             "indent it below Properties",
		"Resources: {A: {Type: Outboard::Shop::Widget, properties: {}}}":   "did you mean Properties?",
		"Resources: {A: {Type: Custom::ShopWidget}}":                       "needs the property ServiceToken",
		"Resources: {A: {Type: Custom::X, Properties: {OutboardType: Y}}}": "names no Outboard type",
		"Resources: {A: {Type: X, DependsOn: [B]}}":                        "DependsOn[0]: no resource is named B",
		"Resources: {A: {Type: X, DependsOn: !Ref A}}":                     "without Ref",
		"Resources: {A: {Type: X, Condition: C}}":                          "no condition is named C",
		"Resources: {A: {Type: X, DependsOn: B}, B: {Type: X, Properties: {P: !Sub '${C.Arn}'}}, C: {Type: X, DependsOn: B}}": "Resources.B: dependency cycle: B -> C -> B",
		widget + "Parameters: {A: {Type: String}}":                                                                      "a parameter has this name too",
		widget + "Parameters: {P: {Type: string}}":                                                                      "did you mean String?",
		widget + "Parameters: {P: {Type: String, Noecho: true}}":                                                        "did you mean NoEcho?",
		widget + "Parameters: {P: {Type: String, Default: [a]}}":                                                        "a default is plain text",
		widget + "Conditions: {C: !Not [!Condition D], D: !Condition C}":                                                "depends on itself",
		widget + "Conditions: {C: !Condition D}":                                                                        "no condition is named D",
		widget + "Conditions: {C: !Equals [!Ref A, b]}":                                                                 "cannot use the resource A",
		widget + "Conditions: {C: !Equals [a]}":                                                                         "a condition is Fn::Equals",
		"Parameters: {P: {Type: String}}\nResources: {A: {Type: Outboard::Shop::Widget, Properties: {V: !Sub '${P}'}}}": "t.yml:1: Parameters.P: has no value; give one with --parameter P=VALUE",
		"Conditions: {C: !Equals [!Ref AWS::Region, a]}\nResources: {A: {Type: Outboard::Shop::Widget, Condition: C}}":  "cannot be decided without a value for AWS::Region",
	} {
		if _, err := bind(text, Inputs{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func TestParameterConstraints(t *testing.T) {
	for _, c := range []struct{ declaration, good, bad, want string }{
		{`Type: String, AllowedValues: [a, True]`, "true", "c", "be one of a, true"},
		{`Type: String, AllowedPattern: "a|b", ConstraintDescription: a letter`, "b", "ab", "match a|b (a letter)"},
		{`Type: String, MinLength: 2, MaxLength: "3"`, "ééé", "é", "be at least 2 characters long"},
		{`Type: Number, MinValue: 1, MaxValue: 9`, "2.5", "10", "be at most 9"},
		{`Type: "List<Number>"`, "1, 2", "1,NaN", "be a number"},
		{`Type: CommaDelimitedList, AllowedValues: [a, b]`, "b, a", "a,c", "be one of a, b"},
		{`Type: String, AllowedPattern: "(?=java)only", MaxLength: 4`, "any", "longer", "be at most 4 characters long"},
	} {
		text := "Parameters: {P: {" + c.declaration + "}}\nResources: {A: {Type: X}}"
		mustBind(t, text, Inputs{Parameters: map[string]string{"P": c.good}})
		_, err := bind(text, Inputs{Parameters: map[string]string{"P": c.bad}})
		if want := "t.yml:1: Parameters.P: the value must " + c.want; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := bind(surroundings+"{}", Inputs{Parameters: map[string]string{"env": "x"}}); err == nil || !strings.Contains(err.Error(), "did you mean Env?") {
		t.Errorf("a misspelt parameter gave %v", err)
	}
}

func TestASystemsManagerDefaultIsNotTheValue(t *testing.T) {
	const text = `{Parameters: {P: {Type: "AWS::SSM::Parameter::Value<String>", Default: /path}}, Resources: {A: {Type: X}}, Outputs: {O: {Value: !Ref P}}}`
	for want, given := range map[any]map[string]string{nil: nil, "v": {"P": "v"}} {
		outputs, err := mustBind(t, text, Inputs{Parameters: given}).Outputs()
		if err != nil || outputs[0].Value.Plain(nil) != want {
			t.Errorf("got %+v, %v, want %v", outputs, err, want)
		}
	}
}

func TestWhichResourcesAreOutboards(t *testing.T) {
	const token = "ServiceToken: arn, ServiceTimeout: 60, "
	for _, c := range []struct{ kind, properties, want string }{
		{"Outboard::Shop::Widget", "V: a", "registry"},
		{"MyOrg::Shop::Widget", "V: a", "registry"},
		{"Custom::ShopWidget", token + "V: a", "custom"},
		{"Custom::Anything", token + "V: a, OutboardType: Outboard::Shop::Widget", "custom"},
		{"AWS::CloudFormation::CustomResource", token + "V: a, OutboardType: MyOrg::Shop::Widget", "custom"},
		{"AWS::CloudFormation::CustomResource", token + "V: a", "skipped"},
		{"AWS::Shop::Widget", "V: a", "skipped"},
		{"Custom::LogRetention", token + "V: a", "skipped"},
		{"Custom::ShopWidget", token + "Theirs: a", "doubted"},
		{"Custom::Shopwidget", token + "V: a", "doubted"},
		{"MyOrg::Shop::Widgets", "V: a", "doubted"},
	} {
		s := mustBind(t, "Resources: {A: {Type: "+c.kind+", Properties: {"+c.properties+"}}}", Inputs{})
		r, got := s.Resources()[0], "registry"
		switch {
		case r.Type == nil && len(s.Doubts) > 0:
			got = "doubted"
		case r.Type == nil:
			got = "skipped"
		case r.Custom:
			got = "custom"
		}
		if v, err := s.Properties(r); got != c.want || r.Type != nil && (err != nil || len(v.Fields) != 1) {
			t.Errorf("%s with %s is %s with %v, want %s", c.kind, c.properties, got, v.Plain(nil), c.want)
		}
	}
}

func names(resources []*Resource) string {
	var all []string
	for _, r := range resources {
		all = append(all, r.Name)
	}
	return strings.Join(all, " ")
}

func TestOrderPoliciesAndOutputsFollowConditions(t *testing.T) {
	const text = `
Parameters: {Env: {Type: String}, OnlyForAWS: {Type: String}}
Conditions: {Prod: !Equals [!Ref Env, prod]}
Resources:
  A:
    Type: Outboard::Shop::Widget
    DependsOn: D
    DeletionPolicy: !If [Prod, Retain, RetainExceptOnCreate]
    Properties: {V: !If [Prod, !Ref B, !Sub "${C.Arn}"]}
  B: {Type: X, Properties: {P: !If [Prod, !Ref OnlyForAWS, !Ref A]}}
  C: {Type: X, Properties: {P: !GetAZs ""}}
  D: {Type: X, Condition: Prod}
Outputs:
  Always: {Value: !Ref Env}
  InProd: {Value: !Select [0, !GetAZs ""], Condition: Prod}
`
	for env, want := range map[string]string{
		"prod": "D B A C; D B; Retain Delete; Always=prod InProd=<nil>",
		"test": "C A B; C; RetainExceptOnCreate Delete; Always=test",
	} {
		s := mustBind(t, text, Inputs{Parameters: map[string]string{"Env": env}})
		a := s.byName["A"]
		deletion, replace, policyErr := s.Policies(a)
		got := fmt.Sprintf("%s; %s; %s %s;", names(s.Resources()), names(s.Dependencies(a)), deletion, replace)
		outputs, err := s.Outputs()
		for _, output := range outputs {
			got += fmt.Sprintf(" %s=%v", output.Name, output.Value.Plain(nil))
		}
		if got != want || err != nil || policyErr != nil {
			t.Errorf("%s: got %s, %v, %v", env, got, err, policyErr)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(surroundings + `{V: !Sub ["${a}${Made.Id}", {a: !Join [",", !If [Mine, !Ref Names, !Split [".", !FindInMap [Sizes, prod, Small]]]]}]}`)
	f.Add(`{"Resources": {"A": {"Type": "Custom::ShopWidget", "DeletionPolicy": "Retain", "Properties": {"ServiceToken": {"Fn::Select": [0, ["a"]]}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := Parse("f.yml", []byte(text), catalog)
		if parsed == nil {
			return
		}
		for _, partial := range []bool{false, true} {
			s, err := parsed.Bind(Inputs{Partial: partial})
			if s == nil {
				if partial || err == nil {
					t.Fatalf("no stack, with the error %v", err)
				}
				continue
			}
			for _, r := range s.Resources() {
				properties, _ := s.Properties(r)
				for path, v := range properties.Walk() {
					if v.Kind == noValue {
						t.Fatalf("AWS::NoValue is left at %s", path)
					}
				}
			}
		}
	})
}
