package main

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testenv"
)

func TestMakeDemoDB(t *testing.T) {
	output := testenv.Make(t, testenv.Checkout(t), nil, "demo-db")
	for _, want := range []string{"CREATE_COMPLETE", "reports_reader@% sees 42", "MODIFIED", "ForceDelete", "Every step gave what it should"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
