package main

import (
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/resource"
)

func TestEveryServiceLivesItsLifeAndLeavesNothing(t *testing.T) {
	box := sandbox.New(resource.Catalog)
	vendors := httptest.NewServer(box)
	defer vendors.Close()
	mysql, postgresql := dbtest.Shared(t, dbtest.DefaultMariaDB), dbtest.Shared(t, dbtest.DefaultPostgreSQL)
	config := box.Config(vendors.URL)
	maps.Copy(config, mysql.Config())
	maps.Copy(config, postgresql.Config())
	file := filepath.Join(t.TempDir(), "outboard.json")
	if err := os.WriteFile(file, jsonvalue.Raw(config), 0o600); err != nil {
		t.Fatal(err)
	}
	inventory := func() []string {
		return slices.Concat(box.Inventory(), mysql.Query(t, "", "SELECT User FROM mysql.user ORDER BY 1"), mysql.Query(t, "", "SHOW DATABASES"),
			postgresql.Query(t, "", "SELECT rolname FROM pg_roles UNION SELECT datname FROM pg_database ORDER BY 1"))
	}

	var out strings.Builder
	before := inventory()
	if err := run(t.Context(), &out, file, "", []string{"Repository=acme/live"}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, kind := range resource.Catalog {
		if id, _, _ := strings.Cut(kind.IDForm(), "<"); !strings.Contains(out.String(), id) {
			t.Errorf("no live.yml makes a %s", kind.Name())
		}
	}
	if after := inventory(); !slices.Equal(before, after) {
		t.Errorf("went from %q to %q", before, after)
	}
	if err := run(t.Context(), &out, file, "Snyk", []string{"Repository=acme/broken"}); err == nil {
		t.Error("a failed deployment passed")
	}
}
