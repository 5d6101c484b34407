package main

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

func TestMakeDemo(t *testing.T) {
	output := testenv.Make(t, testenv.Checkout(t), nil, "demo")
	for _, want := range []string{"importing", "No drift.", "TestFrequency", "DELETE_COMPLETE", "Every step gave what it should"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
	if strings.Contains(output, "\x1b") {
		t.Errorf("a pipe got escape sequences:\n%q", output)
	}
}

func TestMakeDemoDB(t *testing.T) {
	output := testenv.Make(t, testenv.Checkout(t), nil, "demo-db")
	for _, want := range []string{"CREATE_COMPLETE", "reports_reader@% sees 42", "Every step gave what it should"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}

func TestAStepThatGivesSomethingElseFails(t *testing.T) {
	d := demo{binary: "echo", dir: t.TempDir()}
	if err := d.expect("drift", 2)(t.Context()); err == nil || !strings.Contains(err.Error(), "exited with 0, not 2") {
		t.Errorf("another exit code gave %v", err)
	}
	if err := d.expect("drift", 0, "IN_SYNC")(t.Context()); err == nil || !strings.Contains(err.Error(), "did not print IN_SYNC") {
		t.Errorf("other output gave %v", err)
	}
}
