package db

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var table = Level{Name: "a table", All: []string{"SELECT", "INSERT", "SHOW VIEW"}, Others: []string{"MAINTAIN"}}

func TestCheckNamesTheSpellingToUse(t *testing.T) {
	for list, want := range map[string]string{
		"select":                           `"select" would read back as SELECT`,
		"SHOW  VIEW":                       "would read back as SHOW VIEW",
		"ALL PRIVILEGES":                   "would read back as ALL",
		"SELECT,INSERT,SHOW VIEW":          "would read back as [ALL]",
		"MAINTAIN,SELECT,INSERT,SHOW VIEW": "would read back as [ALL, MAINTAIN]",
		"ALL,SELECT":                       "ALL already includes SELECT",
		"SELECT,SELECT":                    "listed twice",
		"SELECT ON x TO y; --":             "cannot be granted on a table: choose from SELECT, INSERT, SHOW VIEW, MAINTAIN, ALL",
	} {
		if got := fmt.Sprint(table.Check("Privileges", strings.Split(list, ","))); !strings.Contains(got, want) {
			t.Errorf("[%s]: got %q, want %q in it", list, got, want)
		}
	}
}

func TestALevelWithoutAFixedListHasNoAll(t *testing.T) {
	function := Level{Name: "a function", Others: []string{"EXECUTE"}}
	if len(function.Check("Privileges", []string{All})) == 0 {
		t.Error("ALL was accepted")
	}
	if got := function.Fold([]string{"EXECUTE"}); !slices.Equal(got, []string{"EXECUTE"}) {
		t.Errorf("EXECUTE reads back as %v", got)
	}
}

func TestAListIsAcceptedExactlyWhenItReadsBackUnchanged(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := []string{"SELECT", "INSERT", "SHOW VIEW", "MAINTAIN", All}
	for range 500 {
		list := make([]string, 1+r.IntN(4))
		for i := range list {
			list[i] = words[r.IntN(len(words))]
		}
		back := table.Fold(table.Expand(list))
		same := slices.Equal(back, slices.Sorted(slices.Values(list)))
		if accepted := len(table.Check("Privileges", list)) == 0; accepted != same {
			t.Fatalf("%v reads back as %v, but accepted is %t", list, back, accepted)
		}
	}
}

func TestNoPrivilegesFoldToAnEmptyList(t *testing.T) {
	if got := table.Fold(nil); got == nil || len(got) > 0 {
		t.Errorf("got %#v", got)
	}
}
