package project_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

func TestNamesThatTheRegistryRefuses(t *testing.T) {
	name := project.Name{Org: "Outboard", Service: "MySQL", Resource: "User"}
	for org, want := range map[string]string{
		"aws":                   "reserves the prefix aws",
		"Custom":                "reserves the prefix Custom",
		"X":                     "2 to 64 letters or digits",
		strings.Repeat("x", 65): "2 to 64 letters or digits",
		"My-Org":                "2 to 64 letters or digits",
		"../Org":                "2 to 64 letters or digits",
		"My::Org":               "write Org::Service::Resource",
	} {
		if _, err := name.Under(org); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", org, err, want)
		}
	}
}

func TestWaysToNameAType(t *testing.T) {
	checkout := testenv.Checkout(t)
	for _, name := range []string{"Outboard::MySQL::User", "MyOrg::MySQL::User", "mysql::user", "resource/mysql/user/"} {
		types, err := checkout.Types(name)
		if err != nil || len(types) != 1 || types[0].Name.Slug() != "outboard-mysql-user" {
			t.Errorf("%s: got %v, %v", name, types, err)
		}
	}
	for _, name := range []string{"User", "MySQL::Users", "::"} {
		if _, err := checkout.Types(name); !strings.Contains(fmt.Sprint(err), "resource/mysql/user") {
			t.Errorf("%s: got %v, want an error that lists the types", name, err)
		}
	}
}

func TestAFaultySchemaIsNamed(t *testing.T) {
	for schema, want := range map[string]string{
		"{\n\"typeName\": \"Acme::Wiki::Page\",\n}": "resource/wiki/page/schema.json:3: invalid character",
		`{"typeName": "Page"}`:                      `resource/wiki/page/schema.json: typeName: "Page" is not a type name`,
		`{"typeName": "Acme::Wiki::Space"}`:         "Acme::Wiki::Space belongs in resource/wiki/space",
	} {
		checkout := project.Checkout(t.TempDir())
		if err := (project.Files{"resource/wiki/page/schema.json": []byte(schema)}).Write(string(checkout)); err != nil {
			t.Fatal(err)
		}
		if _, err := checkout.Types(""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestAMissingToolNamesTheFix(t *testing.T) {
	err := project.Checkout(t.TempDir()).CFN(t.Context(), t.TempDir(), "validate")
	if !strings.Contains(fmt.Sprint(err), "run `make tools`") {
		t.Errorf("got %v", err)
	}
}
