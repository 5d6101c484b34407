package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// These are the steps of manual/new-type.md.
func TestANewTypePassesAtOnce(t *testing.T) {
	checkout := testenv.CopyCheckout(t)
	testenv.Make(t, checkout, nil, "new-type", "TYPE=Acme::Wiki::Page")

	handlers, err := os.ReadFile(checkout.Path("resource/wiki/page/handlers.go"))
	if lines := bytes.Count(handlers, []byte("\n")); err != nil || lines >= 100 {
		t.Errorf("the handlers have %d lines (%v), want under 100", lines, err)
	}
	if unformatted := testenv.Run(t, checkout.Path(), nil, "gofmt", "-l", "resource/wiki", catalogFile); unformatted != "" {
		t.Errorf("not formatted: %s", unformatted)
	}

	// Without the race detector, whose builds a copy could not take from the cache.
	output := testenv.Make(t, checkout, nil, "test", "TYPE=Acme::Wiki::Page", "TEST_FLAGS=-v")
	for _, suite := range []string{"lifecycle", "contract"} {
		if !strings.Contains(output, "--- PASS: TestHarness/"+suite+" ") {
			t.Errorf("the %s suite did not pass:\n%s", suite, output)
		}
	}

	testenv.Make(t, checkout, nil, "package", "TYPE=Acme::Wiki::Page")
	if _, err := os.Stat(checkout.Path("dist/acme-wiki-page.zip")); err != nil {
		t.Error(err)
	}
	testenv.Make(t, checkout, nil, "schemas")
	testenv.Run(t, checkout.Path(), nil, testenv.Tool(t, "cfn-lint"), "--registry-schemas", "dist/schemas", "--template", registryFile)
}

func TestARefusedNameChangesNothing(t *testing.T) {
	checkout := testenv.CopyCheckout(t)
	testenv.Git(t, checkout.Path(), "init")
	testenv.Git(t, checkout.Path(), "add", "--all")
	changes := func() string {
		return testenv.Git(t, checkout.Path(), "ls-files", "--modified", "--others", "--directory", "--exclude-standard")
	}
	before := changes()
	for text, want := range map[string]string{
		"Acme::MySQL::User":    "resource/mysql/user exists already",
		"Acme::Wiki::Type":     "such as WikiType",
		"Acme::Wiki::Main":     "such as WikiMain",
		"Acme::Wiki::3D":       "begin 3D with a capital letter",
		"Acme::Internal::Page": "a folder named internal",
		// cfn reserves configuration sections whose names begin like this.
		"Acme::CloudFormationTools::Page": "Resource schema is invalid",
	} {
		name, err := project.ParseName(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := New(t.Context(), checkout, name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if after := changes(); after != before {
		t.Errorf("left behind:\n%s", after)
	}
}
