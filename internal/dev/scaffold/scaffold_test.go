package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// offline keeps Go to what it has, and to the builds that it has cached.
var offline = []string{"GOPROXY=off", "GOFLAGS=-trimpath", "CGO_ENABLED=0", "OUTBOARD_CONTRACT="}

type userModule struct {
	*testing.T
	project.Checkout
}

func (m userModule) run(name string, args ...string) string {
	m.Helper()
	return testenv.Run(m.T, m.Path(), offline, name, args...)
}

func (m userModule) make(args ...string) string {
	m.Helper()
	return testenv.Make(m.T, m.Checkout, offline, args...)
}

func (m userModule) edit(file string, oldThenNew ...string) {
	m.Helper()
	text, err := os.ReadFile(m.Path(file))
	edited := strings.NewReplacer(oldThenNew...).Replace(string(text))
	if err != nil || edited == string(text) {
		m.Fatalf("%s has nothing to replace (%v)", file, err)
	}
	if err := (project.Files{file: []byte(edited)}).Write(m.Path()); err != nil {
		m.Fatal(err)
	}
}

func (m userModule) expectPassed(output string, suites ...string) {
	m.Helper()
	for _, suite := range suites {
		if !strings.Contains(output, "--- PASS: TestSuites/"+suite+" ") {
			m.Errorf("the %s suite did not pass:\n%s", suite, output)
		}
	}
}

// These are the steps of manual/new-type.md, in a folder outside the checkout.
func TestAModuleOfYourOwn(t *testing.T) {
	ours, outside := testenv.Checkout(t), t.TempDir()
	outboard := filepath.Join(t.TempDir(), "outboard")
	testenv.Run(t, ours.Path(), offline, "go", "build", "-o", outboard, "./cmd/outboard")
	printed := testenv.Run(t, outside, offline, outboard, "init", "wiki", "--module", "example.com/wiki", "--type", "Acme::Wiki::Page", "--source", ours.Path())
	if strings.Contains(printed, "Warning") {
		t.Fatal(printed)
	}
	m := userModule{t, project.Checkout(filepath.Join(outside, "wiki"))}
	m.expectPassed(m.run("go", "test", "-v", "./..."), "lifecycle", "custom", "relay", "converge", "drift", "faults")
	if unformatted := m.run("gofmt", "-l", "."); unformatted != "" {
		t.Errorf("not formatted: %s", unformatted)
	}

	// What init wrote without cfn is what cfn writes.
	if err := os.Symlink(ours.Path(".tools"), m.Path(".tools")); err != nil {
		t.Fatal(err)
	}
	testenv.Git(t, m.Path(), "init")
	testenv.Git(t, m.Path(), "add", "--all")
	if m.make("generate"); testenv.Git(t, m.Path(), "diff") != "" {
		t.Errorf("make generate changed\n%s", testenv.Git(t, m.Path(), "diff"))
	}
	if m.make("package"); !m.Has("dist/acme-wiki-page.zip") {
		t.Error("make package wrote no dist/acme-wiki-page.zip")
	}

	// A second type, whose vendor has nowhere for a stamp.
	m.make("new-type", "TYPE=Acme::Wiki::Space")
	m.edit("resource/wiki/space/handlers.go", `, StampIn: "Description"`, "")
	m.expectPassed(m.make("test", "TYPE=Acme::Wiki::Space", "TEST_FLAGS=-v"), "faults", "contract")
	m.expectPassed(m.make("contract", "TYPE=Acme::Wiki::Page"), "contract")

	m.edit("cmd/catalog.go", "sdk.Catalog{}", "sdk.Catalog{scenario.Type}", "import (", `import (`+"\n"+`"`+project.Module+`/resource/gremlin/scenario"`)
	m.edit("template.yml", "Outputs:", `  Drill:
    Type: Outboard::Gremlin::Scenario
    Properties: {Name: !Sub "page ${Example.PageId}", Steps: [{DelaySeconds: 1}]}
Outputs:`)
	m.make("build/outboard")
	testenv.StartSandbox(t, m.Path("build", "outboard"), m.Path())
	for _, step := range [][2]string{
		{"example config", `"Wiki": {`},
		{"check --strict template.yml", "checked 2 Outboard resources"},
		{"deploy template.yml -c sandbox.json", "wiki-page:v1:4"},
		{"plan template.yml -c sandbox.json", "No changes"},
		{"list Gremlin::Scenario -c sandbox.json", "gremlin-scenario:v1:"},
		{"delete template.yml -c sandbox.json --yes", "DELETE_COMPLETE"},
	} {
		if got := m.run("build/outboard", strings.Fields(step[0])...); !strings.Contains(got, step[1]) {
			t.Errorf("outboard %s printed no %q:\n%s", step[0], step[1], got)
		}
	}
}

func TestANewTypeInTheCheckoutIsListedEverywhere(t *testing.T) {
	checkout := testenv.CopyCheckout(t)
	testenv.Make(t, checkout, nil, "new-type", "TYPE=Acme::Wiki::Page")
	for file, want := range map[string]string{
		"resource/catalog.go": "wikipage.Type", "deploy/registry.yml": "${Org}::Wiki::Page",
		"manual/types.md": "Acme::Wiki::Page", "examples/config.jsonc": `"Wiki": {`, "manual/reference/acme-wiki-page/README.md": "PageId",
	} {
		if text, err := os.ReadFile(checkout.Path(file)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s (%v)", file, want, err)
		}
	}
	testenv.Run(t, checkout.Path(), offline, "go", "build", "./resource")
}

func TestWhatIsRefusedWritesNothing(t *testing.T) {
	occupied := t.TempDir()
	if err := (project.Files{"notes.txt": nil}).Write(occupied); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ dir, module, name, want string }{
		{occupied, "example.com/wiki", "Acme::Wiki::Page", "is not empty"},
		{"", "example.com/a wiki", "Acme::Wiki::Page", "such as example.com/wiki"},
		{"", "example.com/wiki", "Acme::Wiki::Type", "such as WikiType"},
		{"", "example.com/wiki", "Acme::Wiki::Main", "such as WikiMain"},
		{"", "example.com/wiki", "Acme::Go::Page", "another name for the service"},
		{"", "example.com/wiki", "Acme::Wiki::3D", "begin 3D with a capital letter"},
		{"", "example.com/wiki", "Acme::Wiki::WikiSim", "simulator"},
		{"", "example.com/wiki", "Acme::Internal::Page", "a folder named internal"},
		{"", "example.com/wiki", "Acme::CloudFormationTools::Page", "CloudFormation reserves"},
	} {
		name, err := project.ParseName(c.name)
		if err != nil {
			t.Fatal(err)
		}
		dir := cmp.Or(c.dir, t.TempDir())
		before, _ := os.ReadDir(dir)
		err = NewModule(dir, c.module, name, Dependency{})
		if after, _ := os.ReadDir(dir); !strings.Contains(fmt.Sprint(err), c.want) || len(after) != len(before) {
			t.Errorf("%+v: got %v, and the folder holds %v", c, err, after)
		}
	}
	if _, err := AddType(testenv.Checkout(t), project.Name{Org: "Acme", Service: "MySQL", Resource: "User"}); !strings.Contains(fmt.Sprint(err), "exists already") {
		t.Errorf("a type that exists: %v", err)
	}
}

func TestAModuleDependsOnTheReleaseThatWroteIt(t *testing.T) {
	for version, want := range map[string]string{"v1.2.3": "v1.2.3", "v1.2.3+dirty": "v1.2.3", "(devel)": noVersion} {
		files, err := Dependency{Version: version}.moduleFiles("example.com/wiki")
		if text := string(files["go.mod"]); err != nil || !strings.HasSuffix(text, "require "+project.Module+" "+want+"\n") {
			t.Errorf("%s: got %s (%v)", version, text, err)
		}
	}
}
