package snyk

import (
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// canned answers every request with a status and a body.
type canned func(r *http.Request) (int, string)

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := c(r)
	header := http.Header{"Content-Type": {"application/json"}, "Snyk-Request-Id": {"r1"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func openOrg(t *testing.T, config Config, snyk canned) Org {
	t.Helper()
	config.BaseUrl = "http://127.0.0.1"
	client, err := open(sdk.Env{Transport: snyk, Secrets: new(sdk.Secrets)}, config)
	if err != nil {
		t.Fatal(err)
	}
	return client.Org("org")
}

var (
	byToken = Config{Token: "the-token"}
	byOAuth = Config{OAuthClientId: "id", OAuthClientSecret: "the-secret"}
)

func TestEachRegionHasItsHost(t *testing.T) {
	for config, want := range map[Config]string{
		{}:                      "https://api.snyk.io",
		{Region: "SNYK-US-01"}:  "https://api.snyk.io",
		{Region: "SNYK-US-02"}:  "https://api.us.snyk.io",
		{Region: "SNYK-EU-01"}:  "https://api.eu.snyk.io",
		{Region: "SNYK-AU-01"}:  "https://api.au.snyk.io",
		{Region: "SNYK-GOV-01"}: "https://api.snykgov.io",
		{Region: "SNYK-EU-01", BaseUrl: "https://127.0.0.1"}: "https://127.0.0.1",
	} {
		if got, err := config.baseURL(); got != want || err != nil {
			t.Errorf("%+v: got %q, %v", config, got, err)
		}
	}
}

func TestAWrongConfigurationNamesTheFix(t *testing.T) {
	for config, want := range map[Config]string{
		{}:                                   "set Snyk.Token",
		{OAuthClientId: "id"}:                "Snyk.OAuthClientSecret",
		{Token: "t", OAuthClientId: "id"}:    "remove one",
		{Token: "t", Region: "eu"}:           "SNYK-EU-01",
		{Token: "t", BaseUrl: "api.snyk.io"}: "Snyk.BaseUrl",
	} {
		if _, err := open(sdk.Env{}, config); !fault.Is(err, fault.InvalidTypeConfiguration) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
}

func TestEveryErrorFormatIsRead(t *testing.T) {
	for body, want := range map[string]string{
		`{"errors":[{"status":"400","detail":"a."},{"title":"b."}]}`: "a.; b (request r1)",
		`{"code":400,"message":"m","error":"e"}`:                     "m (request r1)",
		`{"ok":false,"code":400,"message":"m","name":"n"}`:           "m (request r1)",
		`{"error":"e","error_description":"d"}`:                      "d (request r1)",
		`{"error":true,"message":"m"}`:                               "m (request r1)",
		`<h1>Bad</h1>`:                                               "<h1>Bad</h1>",
	} {
		_, err := openOrg(t, byToken, func(*http.Request) (int, string) { return 400, body }).Integration(t.Context(), "gitlab")
		if !strings.HasSuffix(err.Error(), ": "+want) {
			t.Errorf("%s: got %q, want %q", body, err, want)
		}
	}
}

func TestAnAccessTokenIsFetchedOnceAndKeptSecret(t *testing.T) {
	fetched := 0
	org := openOrg(t, byOAuth, func(r *http.Request) (int, string) {
		if r.URL.Path == "/oauth2/token" {
			fetched++
			return 200, `{"access_token":"the-access-token","expires_in":3599}`
		}
		return 400, r.Header.Get("Authorization")
	})
	for range 2 {
		if err := org.DeleteTarget(t.Context(), "id"); !strings.HasSuffix(err.Error(), "bearer ****") || fetched != 1 {
			t.Errorf("after %d tokens: %v", fetched, err)
		}
	}
}

func TestAFailedSignInIsNotTheRequestsAnswer(t *testing.T) {
	for status, want := range map[int]fault.Code{
		200: fault.ServiceInternalError, 400: fault.InvalidCredentials, 404: fault.InvalidCredentials, 429: fault.Throttling, 500: fault.ServiceInternalError,
	} {
		org := openOrg(t, byOAuth, func(*http.Request) (int, string) { return status, `{}` })
		if err := org.DeleteTarget(t.Context(), "id"); !fault.Is(err, want) {
			t.Errorf("%d: got %q (%v), want %s", status, fault.CodeOf(err), err, want)
		}
	}
}

func TestPagingEndsWithoutLosingAnything(t *testing.T) {
	next := func(link string) string { return `{"data":[{"id":"t"}],"links":{"next":"` + link + `"}}` }
	for name, c := range map[string]struct {
		pages   map[string]string
		targets int
		code    fault.Code
	}{
		"next is self":  {map[string]string{"": next("?starting_after=a%2B"), "a+": next("?starting_after=a%2B")}, 2, ""},
		"next is null":  {map[string]string{"": `{"data":[{"id":"t"}],"links":{"next":null}}`}, 1, ""},
		"a circle":      {map[string]string{"": next("?starting_after=a"), "a": next("?starting_after=b"), "b": next("?starting_after=a")}, 0, fault.ServiceInternalError},
		"no cursor":     {map[string]string{"": next("?page=2")}, 0, fault.ServiceInternalError},
		"not a listing": {map[string]string{"": `{"status":"maintenance"}`}, 0, fault.ServiceInternalError},
	} {
		org := openOrg(t, byToken, func(r *http.Request) (int, string) { return 200, c.pages[r.URL.Query().Get("starting_after")] })
		if targets, err := org.Targets(t.Context(), TargetFilter{}, ""); len(targets) != c.targets || !fault.Is(err, c.code) {
			t.Errorf("%s: got %d targets, %v", name, len(targets), err)
		}
	}
}

func TestThrottledCallersComeBackTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		now := time.Unix(1_800_000_000, r.Int64N(int64(time.Hour)))
		named := time.Duration(r.IntN(2)*(11+r.IntN(200))) * time.Second
		least := map[bool]time.Duration{true: limitWindow, false: named}[named == 0]
		wait := pause(now, named, limitWindow)
		if back := now.Add(wait); wait < least || wait >= least+round || !back.Truncate(round).Equal(back) {
			t.Fatalf("at %s, asked for %s: waits %s", now, named, wait)
		}
	}
	if got := pause(time.Now(), time.Second, limitWindow); got != time.Second {
		t.Errorf("a brief pause became %s", got)
	}
}

func TestSettingsOutboardLacksSurviveARoundTrip(t *testing.T) {
	var put string
	org := openOrg(t, byToken, func(r *http.Request) (int, string) {
		body, _ := io.ReadAll(r.Body)
		put = string(body)
		return 200, `{"autoRemediationPrs":"{\"backlogPrStrategy\":\"vuln\"}","added":"text","pullRequestAssignment":{"assignees":["a"]}}`
	})
	settings, err := org.OwnSettings(t.Context(), "p")
	if err != nil || !reflect.DeepEqual(settings.PullRequests(), PullRequests{Assignees: []string{"a"}}) {
		t.Fatalf("got %v, %v", settings, err)
	}
	want := `{"added":"text","autoRemediationPrs":{"backlogPrStrategy":"vuln"},"pullRequestAssignment":{"assignees":["a"]}}`
	if err := org.PutSettings(t.Context(), "p", settings); err != nil || put != want {
		t.Errorf("put %s, %v", put, err)
	}
}
