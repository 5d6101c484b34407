package snyksim

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestCredentials(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		login := func(secret string) answer {
			return c.send("POST", "/oauth2/token", "application/x-www-form-urlencoded",
				"grant_type=client_credentials&client_id="+OAuthClientID+"&client_secret="+secret)
		}
		c.expect("a wrong secret", login("wrong").at("error"), "invalid_client")
		access := login(OAuthClientSecret).at("access_token")
		for authorization, status := range map[string]int{
			"token " + Token: 200, "bearer " + access: 200, "Bearer " + access: 200,
			"bearer " + Token: 401, "token " + access: 401, Token: 401, "": 401,
		} {
			c.authorization = authorization
			c.expect(authorization, c.get("/targets").status, status)
		}
		c.authorization = "bearer " + access
		time.Sleep(time.Hour)
		c.expect("an hour later", c.get("/targets").status, 401)
		c.authorization = "bearer " + login(OAuthClientSecret).at("access_token")
		c.ExpireAccessTokens()
		c.expect("expired by hand", c.get("/targets").status, 401)

		for _, try := range []struct {
			token, integration string
			status             int
		}{{ServiceToken, "github", 401}, {ServiceToken, "github-enterprise", 201}, {ViewerToken, "github-enterprise", 403}} {
			c.authorization = "token " + try.token
			started, _ := c.start(try.integration, github("api", "main"), "")
			c.expect(try.token+" on "+try.integration, started.status, try.status)
		}
	})
}

func TestRESTIsStrict(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		for query, status := range map[string]int{
			"targets?version=2024-10-15": 200, "targets": 400, "targets?version=latest": 400,
			"targets?version=2024-01-01": 404, "targets?version=2024-01-01~beta": 200,
			"targets?version=2024-10-15&name=a": 400, "targets?version=2024-10-15&limit=1&limit=2": 400,
			"targets?version=2024-10-15&limit=15": 200, "projects?version=2024-10-15&limit=15": 400,
			"targets?version=2024-10-15&limit=101": 400, "targets?version=2024-10-15&starting_after=x": 400,
			"targets?version=2024-10-15&exclude_empty=no": 400, "targets/acme?version=2024-10-15": 400,
		} {
			c.expect(query, c.send("GET", "/rest/orgs/"+OrgID+"/"+query, "", "").status, status)
		}
		c.AddTarget("github", "acme/api", "main")
		id := c.Projects("acme/api")[0].ID
		address, data := "/rest/orgs/"+OrgID+"/projects/"+id+"?version=2024-10-15", `{"data":{"type":"project","id":"`+id+`","attributes":{}`
		c.expect("a whole body", c.send("PATCH", address, jsonAPI, data+`,"relationships":{}}}`).status, 200)
		c.expect("plain JSON", c.send("PATCH", address, "application/json", data+`,"relationships":{}}}`).status, 400)
		c.expect("no relationships", c.send("PATCH", address, jsonAPI, data+`}}`).status, 400)
	})
}

func TestLostAccessLooksLikeAbsenceInBothFormats(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		c.SetHidden(true)
		rest, old := c.get("/targets"), c.old("GET", "/integrations", "")
		c.expect("REST", rest.at("errors.status")+" "+rest.at("jsonapi.version")+" "+rest.header.Get("Content-Type"), "404 1.0 "+jsonAPI)
		c.expect("v1", old.at("code"), "404")
		c.expect("references", rest.header.Get("Snyk-Request-Id") != "" && old.header.Get("X-Error-Reference") != "", true)

		other := func() int { return c.send("GET", "/v1/org/"+MemberID+"/integrations", "", "").status }
		c.expect("an unknown organisation", other(), 404)
		c.AcceptAnyID()
		c.expect("any organisation", other(), 200)
	})
}

func TestRESTKeepsRefusingUntilRequestsPause(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		for range 1620 {
			c.expect("within the limit", c.get("/targets").status, 200)
		}
		for range 4 {
			c.expect("without a pause", c.get("/targets").status, 429)
			c.expect("v1 meanwhile", c.old("GET", "/integrations", "").status, 200)
			time.Sleep(59 * time.Second)
		}
		time.Sleep(time.Second)
		c.expect("after a minute's pause", c.get("/targets").status, 200)
	})
}

func TestPagingInEachForm(t *testing.T) {
	for _, form := range []struct {
		options      Options
		path, prefix string
		pages        int
	}{
		{Options{}, "links.next", "/orgs/", 3},
		{Options{NextWithRESTPrefix: true}, "links.next", "/rest/orgs/", 3},
		{Options{NextAsObject: true}, "links.next.href", "/orgs/", 3},
		{Options{NextOnLastPage: true}, "links.next", "/orgs/", 4},
	} {
		simulate(t, form.options, func(c *caller) {
			c.AddTargets("github", "a/%02d", 25)
			follow := func(link string) answer { return c.send("GET", "/rest"+strings.TrimPrefix(link, "/rest"), "", "") }
			page, pages := c.get("/targets"), 1
			names := page.at("data.attributes.display_name")
			c.DeleteTarget("a/09") // the cursor's own
			for ; page.at(form.path) != "" && page.at("links.next") != page.at("links.self"); pages++ {
				c.expect("the link's form", strings.HasPrefix(page.at(form.path), form.prefix), true)
				page = follow(page.at(form.path))
				names += " " + page.at("data.attributes.display_name")
				if pages == 1 {
					back := follow(page.at(strings.Replace(form.path, "next", "prev", 1)))
					c.expect("the page before", back.at("data.attributes.display_name"), names[:9*5-1])
				}
			}
			c.expect("pages", pages, form.pages)
			c.expect("targets", len(strings.Fields(names)), 25)
			c.expect("order", strings.HasSuffix(strings.TrimSpace(names), "a/19 a/20 a/21 a/22 a/23 a/24"), true)
		})
	}
}

func TestFiltersAreInexactAndHideEmptyTargets(t *testing.T) {
	simulate(t, Options{}, func(c *caller) {
		c.AddTarget("github", "acme/api-v2", "main")
		id := c.AddTarget("github", "acme/api", "main", "next")
		c.AddTarget("cli", "acme/api", "main")
		c.AddTarget("gitlab", "other/Acme/API")
		for query, want := range map[string]string{
			"display_name=acme/api":                     "acme/api-v2 acme/api acme/api",
			"display_name=acme/api&exclude_empty=false": "acme/api-v2 acme/api acme/api other/Acme/API",
			"display_name=api&source_types=cli,gitlab":  "acme/api",
			"display_name=v2":                           "acme/api-v2",
			"display_name=acme/apx":                     "",
		} {
			c.expect(query, c.names(query), want)
		}
		c.expect("count", c.get("/targets?count=true&limit=1").at("meta.count"), "3")
		for query, want := range map[string]string{
			"target_id=" + id + "&types=npm,sast&target_reference=next":   "acme/api(next):package.json acme/api(next)",
			"names_start_with=acme/api:D,acme/api(next):D&origins=github": "acme/api:Dockerfile acme/api(next):Dockerfile",
		} {
			c.expect(query, c.get("/projects?"+query).at("data.attributes.name"), want)
		}
	})
}

func BenchmarkNameFilterAmong10000Targets(b *testing.B) {
	s := New(Options{})
	s.SetRateLimits(0, 0)
	s.AddTargets("github", "acme/service-%d", 10000)
	request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/rest/orgs/"+OrgID+"/targets?version=2024-10-15&display_name=acme/service-7777", nil)
	request.Header.Set("Authorization", "token "+Token)
	for b.Loop() {
		s.ServeHTTP(httptest.NewRecorder(), request)
	}
}
