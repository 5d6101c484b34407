package project_test

import (
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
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

func allTypes(t *testing.T) []project.Type {
	t.Helper()
	types, err := testenv.Checkout(t).Types("")
	if err != nil {
		t.Fatal(err)
	}
	return types
}
