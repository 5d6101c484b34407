package sim_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// send returns the status and body of a reply.
func send(server http.Handler, method, path, body string) string {
	request, reply := httptest.NewRequestWithContext(context.Background(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	server.ServeHTTP(reply, request)
	return strings.TrimSpace(fmt.Sprint(reply.Code, " ", reply.Body))
}

func ExampleServer_Collect() {
	server := sim.New(sim.Vendor{})
	server.Collect(sim.Collection{
		Path:   "/pages",
		IDs:    sim.Integers,
		Fields: sim.Object{"title": "", "draft": true},
		Unique: []string{"title"},
	})

	fmt.Println(send(server, "POST", "/pages", `{"title": "Runbook"}`))
	fmt.Println(send(server, "POST", "/pages", `{"title": "Runbook"}`))
	fmt.Println(send(server, "PATCH", "/pages/1", `{"draft": false}`))
	fmt.Println(server.Inventory())
	// Output:
	// 201 {"draft":true,"id":1,"title":"Runbook"}
	// 409 {"message":"The title is taken."}
	// 200 {"draft":false,"id":1,"title":"Runbook"}
	// [/pages {"draft":false,"title":"Runbook"}]
}

func ExampleServer_Handle() {
	server := sim.New(sim.Vendor{})
	server.Handle("GET /users/{name}", func(r *sim.Request) sim.Reply {
		return sim.OK(sim.Object{"login": strings.ToLower(r.PathValue("name"))})
	})

	fmt.Println(send(server, "GET", "/users/Deploy-Bot", ""))
	// Output: 200 {"login":"deploy-bot"}
}
