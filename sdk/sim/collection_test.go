package sim_test

import (
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

func TestACollectionRefusesWhatAVendorWould(t *testing.T) {
	server := sim.New(sim.Vendor{})
	spaces := server.Collect(sim.Collection{Path: "/spaces", IDs: sim.Names, IDField: "key", Fields: sim.Object{"key": ""}})
	pages := server.Collect(sim.Collection{
		Path: "/spaces/{space}/pages", Parent: spaces, IDs: sim.Integers, Paging: sim.ByOffset(1, "skip", "more"), ListEnvelope: "pages",
		Fields:   sim.Object{"title": "", "draft": true, "pin": ""},
		Required: []string{"title"}, Unique: []string{"title"}, WriteOnly: []string{"pin"},
	})
	spaces.Add("/spaces", sim.Object{"key": "ops"})
	for _, step := range []struct{ request, body, want string }{
		{"POST /spaces/eng/pages", `{"title": "a"}`, `404`},
		{"POST /spaces", `{"key": "eng"}`, `201`},
		{"POST /spaces", `{"key": "eng"}`, `409`},
		{"POST /spaces/eng/pages", `{"title": "a", "draft": false, "pin": "1234"}`, `201 {"draft":false,"id":1,"title":"a"}`},
		{"POST /spaces/ops/pages", `{"title": "a"}`, `201`},
		{"POST /spaces/eng/pages", `{"title": "b"}`, `201`},
		{"POST /spaces/eng/pages", `{}`, `400 {"message":"The field title is required."}`},
		{"POST /spaces/eng/pages", `{"Title": "c"}`, `400 {"message":"The field Title is unknown."}`},
		{"POST /spaces/eng/pages", `{"title": "c", "draft": "false"}`, `400 {"message":"The field draft must be`},
		{"PATCH /spaces/eng/pages/1", `{"title": "b", "draft": true}`, `409`},
		{"GET /spaces/eng/pages/1", ``, `200 {"draft":false,"id":1,"title":"a"}`},
		{"GET /spaces/ops/pages/1", ``, `404`},
		{"PUT /spaces/eng/pages/1", `{"title": "c"}`, `200 {"draft":true,"id":1,"title":"c"}`},
		{"GET /spaces/eng/pages", ``, `200 {"more":true,"pages":[{"draft":true,"id":1,`},
		{"GET /spaces/eng/pages?skip=1", ``, `200 {"more":false,"pages":[{"draft":true,"id":3,`},
		{"GET /spaces/eng/pages?skip=-1", ``, `400`},
		{"DELETE /spaces/eng", ``, `204`},
	} {
		method, path, _ := strings.Cut(step.request, " ")
		if got := send(server, method, path, step.body); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s %s: got %s, want %s", step.request, step.body, got, step.want)
		}
	}
	if left := pages.Objects(); len(left) != 1 {
		t.Errorf("a deleted space left %v", left)
	}
}
