package rest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// wiki serves three pages, two at a time, below /api.
func wiki() (client *rest.Client, stop func()) {
	simulator := sim.New(sim.Vendor{})
	pages := simulator.Collect(sim.Collection{
		Path: "/api/spaces/{space}/pages", IDs: sim.Integers, Fields: sim.Object{"title": ""},
		ListEnvelope: "items", Paging: sim.ByCursor(2, "after", "next"),
	})
	for _, title := range []string{"Home", "Runbook", "Rota"} {
		pages.Add("/api/spaces/eng/pages", sim.Object{"title": title})
	}
	server := httptest.NewServer(simulator)
	client, _ = rest.New(sdk.Env{}, rest.API{Name: "Wiki", BaseURL: server.URL + "/api"})
	return client, server.Close
}

// A Resource's methods are a type's handlers. Define puts them in a definition, and a handler of your
// own can call them too.
func ExampleResource() {
	type Page struct { // generated from the schema
		Space, Title *string `json:",omitzero"`
		PageId       *int    `json:",omitzero"`
	}
	type wire struct {
		ID    *int    `json:"id,omitzero"`
		Title *string `json:"title,omitzero"`
	}
	pages := rest.Resource[Page, wire]{
		Collection: "/spaces/{Space}/pages",
		Item:       "/spaces/{Space}/pages/{PageId}",
		ToWire:     func(m *Page) wire { return wire{Title: m.Title} },
		FromWire:   func(w wire) *Page { return &Page{PageId: w.ID, Title: w.Title} },
	}
	client, stop := wiki()
	defer stop()

	change := &sdk.Change[Page]{Desired: &Page{Space: new("eng"), Title: new("Onboarding")}}
	fmt.Println(pages.Create(context.Background(), client, change), *change.Desired.PageId)
	_, err := pages.Read(context.Background(), client, &Page{Space: new("eng"), PageId: new(9)})
	fmt.Println(fault.CodeOf(err))
	// Output:
	// <nil> 4
	// NotFound
}

func ExampleAll() {
	client, stop := wiki()
	defer stop()

	request := rest.Request{Path: []string{"spaces", "eng", "pages"}, Envelope: "items"}
	for page, err := range rest.All[struct{ Title string }](context.Background(), client, request, rest.ByCursor("after", "next"), "") {
		fmt.Println(page.Title, err)
	}
	// Output:
	// Home <nil>
	// Runbook <nil>
	// Rota <nil>
}

// This vendor throttles with 403, which would otherwise mean AccessDenied and end the operation.
func ExampleAPI_classify() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	client, _ := rest.New(sdk.Env{}, rest.API{Name: "Wiki", BaseURL: server.URL, Classify: func(reply *rest.ResponseError) {
		if reply.Status == http.StatusForbidden && reply.RetryAfter > 0 {
			reply.Code, reply.Message = fault.Throttling, "too many edits"
		}
	}})

	_, err := client.Do(context.Background(), rest.Request{Path: []string{"pages"}}, nil)
	fmt.Println(fault.CodeOf(err), "-", err)
	// Output: Throttling - Wiki answered 403 to GET /pages: too many edits
}
