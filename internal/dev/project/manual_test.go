package project_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// The manual's commands have never met AWS, so they are held against the templates.
func TestTheManualsCommandsFitTheTemplates(t *testing.T) {
	checkout := os.DirFS(testenv.Checkout(t).Path())
	pages, _ := fs.Glob(checkout, "manual/*.md")
	var (
		command    = regexp.MustCompile(`(?m)^(aws cloudformation (deploy|create-stack|create-stack-set)|(\./)?outboard install) .*`)
		file       = regexp.MustCompile(`(?:--template-file |--template-body file://)(\S+)`)
		stack      = regexp.MustCompile(`--stack(?:-name|-set-name)? (\S+)`)
		parameter  = regexp.MustCompile(` (?:ParameterKey=(\w+),|([A-Z]\w+)=)`)
		otherPairs = regexp.MustCompile(`--auto-deployment \S+`)
	)
	owners, seen := map[string]string{}, 0
	for _, page := range append(pages, "README.md") {
		for _, line := range command.FindAllString(strings.ReplaceAll(string(read(t, checkout, page)), "\\\n", " "), -1) {
			path, name := "deploy/registry.yml", "outboard-registry"
			if match := file.FindStringSubmatch(line); match != nil {
				path = match[1]
			}
			if match := stack.FindStringSubmatch(line); match != nil {
				name = match[1]
			}
			if owner := owners[name]; owner != "" && owner != path {
				t.Errorf("%s deploys %s as the stack %s, which would wipe out %s", page, path, name, owner)
			}
			owners[name] = path
			if !strings.Contains(path, "/") {
				continue // The reader's own template.
			}
			seen++
			given := map[string]bool{}
			for _, match := range parameter.FindAllStringSubmatch(otherPairs.ReplaceAllString(line, ""), -1) {
				given[match[1]+match[2]] = true
			}
			for name, required := range parametersOf(t, path, read(t, checkout, path)) {
				if required && !given[name] && strings.HasPrefix(line, "aws") {
					t.Errorf("%s: this lacks %s: %s", page, name, line)
				}
				delete(given, name)
			}
			if len(given) > 0 {
				t.Errorf("%s: %s has none of the parameters %v", page, path, given)
			}
			// The function's page goes on to a template with a reference, which is otherwise denied.
			if page == "manual/custom-resources.md" && path == "deploy/function.yml" && !strings.Contains(line, "AllowedReferences=") {
				t.Errorf("%s: this lacks AllowedReferences: %s", page, line)
			}
		}
	}
	if seen < 4 {
		t.Errorf("found only %d commands", seen)
	}
}

func TestEverySettingOfTheFunctionIsInATemplate(t *testing.T) {
	checkout := os.DirFS(testenv.Checkout(t).Path())
	templates := string(read(t, checkout, "deploy/function.yml")) + string(read(t, checkout, "deploy/registry.yml"))
	variables := regexp.MustCompile(`OUTBOARD_\w+`).FindAllString(string(read(t, checkout, "internal/protocol/function/settings.go")), -1)
	for _, variable := range variables {
		if !strings.Contains(templates, " "+variable+": ") {
			t.Errorf("no template sets %s", variable)
		}
	}
	if len(variables) == 0 {
		t.Error("found no setting")
	}
}

// parametersOf reports for each of a template's parameters whether it must be given.
func parametersOf(t *testing.T, path string, text []byte) map[string]bool {
	t.Helper()
	root, err := document.Parse(path, text)
	if err != nil {
		t.Fatal(err)
	}
	parameters := map[string]bool{}
	for _, parameter := range root.Get("Parameters").Children {
		parameters[parameter.Key] = parameter.Get("Default") == nil
	}
	return parameters
}
