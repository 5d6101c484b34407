package examples_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/mysql/customdb"
	"github.com/outboard-cfn/outboard/sdk"
)

func outboard(t *testing.T, args ...string) string {
	t.Helper()
	var out, log strings.Builder
	system := cli.System{In: strings.NewReader(""), Out: &out, Err: &log, Catalog: resource.Catalog, CustomOnly: sdk.Catalog{customdb.Shape}, Getenv: func(string) string { return "" }}
	if code := cli.Run(t.Context(), system, args); code != 0 {
		t.Fatalf("outboard %s exits %d:\n%s%s", strings.Join(args, " "), code, &log, &out)
	}
	return out.String()
}

func templates(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("*.yml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no templates: %v", err)
	}
	return files
}

func TestEveryTemplatePassesTheCheck(t *testing.T) {
	outboard(t, append([]string{"check", "--strict"}, templates(t)...)...)
}

func TestEveryExampleIsDescribed(t *testing.T) {
	for _, name := range examples.Names() {
		if examples.Describe(name) == "" {
			t.Errorf("%s has no description", name)
		}
	}
}

func TestTheConfigurationSuitsEveryType(t *testing.T) {
	text, err := document.ReadConfig("config.jsonc")
	if err != nil {
		t.Fatal(err)
	}
	config, err := jsonvalue.Object(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range resource.Catalog {
		if _, problems := kind.CheckConfig(config); len(problems) > 0 {
			t.Errorf("%s: %v", kind.Name(), problems)
		}
	}
}

func TestTheCommandPrintsTheSameConfiguration(t *testing.T) {
	if want, err := examples.Read("config"); err != nil || outboard(t, "example", "config") != string(want) {
		t.Errorf("`outboard example config` is not config.jsonc (%v): give each Service its Example", err)
	}
}
