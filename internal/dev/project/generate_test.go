package project_test

import (
	"slices"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource"
)

// `make generate` includes the real `cfn generate` at the root, which empties docs/ first.
func TestGeneratedFilesAreUpToDate(t *testing.T) {
	t.Parallel()
	checkout := testenv.CopyCheckout(t)
	testenv.Git(t, checkout.Path(), "init")
	testenv.Git(t, checkout.Path(), "add", "--all")
	testenv.Make(t, checkout, nil, "generate")
	testenv.Git(t, checkout.Path(), "add", "--intent-to-add", ".")
	if diff := testenv.Git(t, checkout.Path(), "diff"); diff != "" {
		t.Errorf("run `make generate` and commit what it changes:\n%s", diff)
	}
}

func TestTheCatalogueHoldsEveryFolder(t *testing.T) {
	var folders []string
	for _, each := range allTypes(t) {
		folders = append(folders, each.Name.String())
	}
	slices.Sort(folders)
	if listed := slices.Sorted(slices.Values(resource.Catalog.Names())); !slices.Equal(listed, folders) {
		t.Errorf("resource/catalog.go lists %v, but the folders hold %v", listed, folders)
	}
}

func allTypes(t *testing.T) []project.Type {
	t.Helper()
	types, err := testenv.Checkout(t).Types("")
	if err != nil {
		t.Fatal(err)
	}
	return types
}
