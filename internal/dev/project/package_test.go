package project_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/registry"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// The subtests share a copy of the checkout, and so one build of bin/bootstrap.
func TestPackaging(t *testing.T) {
	t.Parallel()
	checkout, elsewhere := testenv.CopyCheckout(t), project.Checkout(t.TempDir())
	if err := os.CopyFS(elsewhere.Path(), os.DirFS(checkout.Path())); err != nil {
		t.Fatal(err)
	}

	for _, org := range []string{"", "MyOrg"} {
		t.Run("make package ORG="+org, func(t *testing.T) {
			testenv.Make(t, checkout, nil, "package", "ORG="+org)
			for _, source := range allTypes(t) {
				name, err := source.Name.Under(org)
				if err != nil {
					t.Fatal(err)
				}
				t.Run(name.Slug(), func(t *testing.T) {
					dist := os.DirFS(checkout.Path("dist"))
					expectPackage(t, read(t, dist, name.Slug()+".zip"), name)
					expectPackedAlike(t, dist, source, name)
				})
			}
		})
	}

	t.Run("make package SERVICES=", func(t *testing.T) {
		testenv.Make(t, checkout, nil, "package", "SERVICES=snyk,Gremlin", "ORG=Few")
		got, _ := fs.Glob(os.DirFS(checkout.Path("dist")), "few-*")
		if !slices.Contains(got, "few-gremlin-scenario.zip") || slices.ContainsFunc(got, func(file string) bool { return strings.Contains(file, "sql") }) {
			t.Errorf("packaged %q", got)
		}
	})

	t.Run("another folder gives the same bytes", func(t *testing.T) {
		name := allTypes(t)[0].Name
		var binaries, functions [2][]byte
		for i, folder := range []project.Checkout{checkout, elsewhere} {
			testenv.Make(t, folder, []string{"GOFLAGS="}, "package", "TYPE="+name.String())
			dist := os.DirFS(folder.Path("dist"))
			binaries[i] = read(t, unzip(t, read(t, unzip(t, read(t, dist, name.Slug()+".zip")), "handler.zip")), "bootstrap")
			functions[i] = read(t, dist, "bootstrap.zip")
		}
		if !bytes.Equal(binaries[0], binaries[1]) || !bytes.Equal(functions[0], functions[1]) {
			t.Error("the package's binary or bootstrap.zip differs")
		}
		expectHandler(t, functions[0], name)
	})

	t.Run("cfn at the root", func(t *testing.T) {
		testenv.Make(t, checkout, nil, "bin/bootstrap")
		for _, command := range [][]string{{"validate"}, {"submit", "--dry-run"}} {
			if err := checkout.CFN(t.Context(), checkout.Path(), command...); err != nil {
				t.Fatal(err)
			}
		}
		name, err := project.ParseName(project.RootType)
		if err != nil {
			t.Fatal(err)
		}
		expectPackage(t, read(t, os.DirFS(checkout.Path()), name.Slug()+".zip"), name)
	})

	t.Run("cfn-lint with make schemas", func(t *testing.T) {
		testenv.Make(t, checkout, nil, "schemas", "ORG=MyOrg")
		const template = "Resources: {App: {Type: MyOrg::MySQL::Database, Properties: {Server: main, Name: app, Colation: x}}}"
		lint := testenv.Command(t, testenv.Tool(t, "cfn-lint"), "--registry-schemas", checkout.Path("dist", "schemas"))
		lint.Stdin = strings.NewReader(template)
		if output, _ := lint.CombinedOutput(); !bytes.HasPrefix(output, []byte("E3002")) || !bytes.Contains(output, []byte("Colation")) {
			t.Errorf("cfn-lint did not find the misspelt property: %s", output)
		}
	})

	t.Run("with moto", func(t *testing.T) {
		moto := testenv.StartMoto(t)
		t.Run("make submit", func(t *testing.T) { testSubmit(t, checkout, moto) })
		t.Run("registry template", func(t *testing.T) { testRegistryTemplateNarrowsTheRole(t, moto) })
	})
}

// expectPackage checks a zip as the registry takes it.
func expectPackage(t *testing.T, zipped []byte, name project.Name) {
	t.Helper()
	contents := unzip(t, zipped)
	source := resource.Catalog.Find(name.String())
	if source == nil {
		t.Fatalf("%s is not in the catalogue", name)
	}
	want := strings.Replace(string(source.Source()), `"typeName": "`+source.Name(), `"typeName": "`+name.String(), 1)
	if diff := cmp.Diff(want, string(read(t, contents, "schema.json"))); diff != "" {
		t.Errorf("the schema differs in more than its name (-want +got):\n%s", diff)
	}
	var settings struct{ TypeName, Runtime string }
	if err := json.Unmarshal(read(t, contents, ".rpdk-config"), &settings); err != nil || settings.TypeName != name.String() || settings.Runtime != "provided.al2023" {
		t.Errorf(".rpdk-config has %+v (%v)", settings, err)
	}
	if !json.Valid(read(t, contents, "inputs/inputs_1_create.json")) {
		t.Error("the contract inputs are not JSON")
	}

	expectHandler(t, read(t, contents, "handler.zip"), name)
}

// expectPackedAlike holds the package that `outboard install` uploads against cfn's.
func expectPackedAlike(t *testing.T, dist fs.FS, source project.Type, name project.Name) {
	t.Helper()
	packed, err := project.Pack(read(t, os.DirFS(source.Dir), "schema.json"), source.Name, name, read(t, dist, "bootstrap.zip"))
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := unzip(t, packed), unzip(t, read(t, dist, name.Slug()+".zip"))
	for _, file := range []string{"schema.json", "configuration-schema.json", ".rpdk-config"} {
		var got, want any
		if err := errors.Join(json.Unmarshal(read(t, ours, file), &got), json.Unmarshal(read(t, theirs, file), &want)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s differs from cfn's (-want +got):\n%s", file, diff)
		}
	}
	if !bytes.Equal(read(t, ours, "handler.zip"), read(t, dist, "bootstrap.zip")) {
		t.Error("handler.zip is not bootstrap.zip")
	}
}

// expectHandler checks a zip of Lambda code, and that it serves the named type.
func expectHandler(t *testing.T, zipped []byte, name project.Name) {
	t.Helper()
	handler := unzip(t, zipped)
	if len(handler.File) != 1 {
		t.Errorf("the code holds %d files, want bootstrap alone", len(handler.File))
	}
	// With the zip's own permissions, as Lambda unpacks it.
	dir := t.TempDir()
	if err := os.CopyFS(dir, handler); err != nil {
		t.Fatal(err)
	}
	answer, err := testenv.StartLambda(t, filepath.Join(dir, "bootstrap")).Invoke(t.Context(), map[string]any{
		"action": engine.List, "resourceType": name.String(), "bearerToken": "token", "requestData": map[string]any{},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Only the type itself knows which section it misses.
	event, err := registry.Decode(answer)
	if err != nil || !fault.Is(engine.ErrorOf(event), fault.InvalidTypeConfiguration) || !strings.Contains(event.Message, name.Service+": this section") {
		t.Errorf("a List without configuration got %s (%v)", answer, err)
	}
}

func unzip(t *testing.T, zipped []byte) *zip.Reader {
	t.Helper()
	reader, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func read(t *testing.T, from fs.FS, name string) []byte {
	t.Helper()
	content, err := fs.ReadFile(from, name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
