package rest

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const secret = "s3cret-token-value"

type vendorFunc func(*http.Request) (*http.Response, error)

func (f vendorFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func answer(status int, body io.Reader, header ...string) vendorFunc {
	return func(*http.Request) (*http.Response, error) {
		response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}
		for i := 0; i < len(header); i += 2 {
			response.Header.Set(header[i], header[i+1])
		}
		return response, nil
	}
}

func open(t *testing.T, api API, vendor vendorFunc) *Client {
	t.Helper()
	api.Name, api.BaseURL = "Acme", "https://127.0.0.1"
	env := sdk.Env{Transport: vendor, Secrets: new(sdk.Secrets)}
	env.Secrets.Add(secret)
	client, err := New(env, api)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func get(t *testing.T, api API, vendor vendorFunc) error {
	t.Helper()
	_, err := open(t, api, vendor).Do(t.Context(), Request{Method: http.MethodGet, Path: []string{"things"}}, new(struct{ Name string }))
	return err
}

func TestBaseURLIsHTTPSOrLoopback(t *testing.T) {
	for address, complaint := range map[string]string{
		"https://api.example.com":        "",
		"https://api.example.com:8443/":  "",
		"http://127.0.0.1:8080":          "",
		"http://[::1]:8080":              "",
		"http://localhost":               "",
		"http://api.example.com":         "use https",
		"http://127.0.0.1.example.com":   "use https",
		"http://localhost.example.com":   "use https",
		"http://192.0.2.1":               "use https",
		"https://api.example.com/api/v3": "",
		"https://api.example.com?a=b":    "a host and a path only",
		"https://me:hunter2@example.com": "a host and a path only",
		"api.example.com":                "not a URL",
		"ftp://127.0.0.1":                "not a URL",
		"":                               "not a URL",
	} {
		_, err := New(sdk.Env{}, API{Name: "Acme", BaseURL: address})
		if complaint == "" {
			if err != nil {
				t.Errorf("%s: %v", address, err)
			}
		} else if !fault.Is(err, fault.InvalidTypeConfiguration) || !strings.Contains(err.Error(), complaint) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a complaint with %q", address, err, complaint)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	var sent string
	client := open(t, API{Header: http.Header{"Authorization": {"Key k"}}}, func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		sent = fmt.Sprint(r.URL, " ", r.Header.Get("Authorization"), " ", r.Header.Get("Content-Type"), " ", string(body))
		return answer(201, strings.NewReader("plain id"), "Location", "/there")(r)
	})
	var reply string
	header, err := client.Do(t.Context(), Request{
		Method: http.MethodPost, Path: []string{"things", "a/../b?c#d %"}, Query: url.Values{"q": {"x y+z&w"}}, Body: []int{1},
	}, &reply)
	if want := "https://127.0.0.1/things/a%2F..%2Fb%3Fc%23d%20%25?q=x%20y%2Bz%26w Key k application/json [1]"; sent != want {
		t.Errorf("sent %s\nwant %s", sent, want)
	}
	if err != nil || reply != "plain id" || header.Get("Location") != "/there" {
		t.Errorf("got %q, %v, %v", reply, header, err)
	}
}

func TestRequestsThatCannotBeRightAreNotSent(t *testing.T) {
	client := open(t, API{}, func(r *http.Request) (*http.Response, error) {
		t.Errorf("sent %s", r.URL)
		return nil, io.EOF
	})
	for _, segment := range []string{"", ".", ".."} {
		if _, err := client.Do(t.Context(), Request{Method: http.MethodDelete, Path: []string{"things", segment}}, nil); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("segment %q: %v", segment, err)
		}
	}
	_, err := client.Do(t.Context(), Request{Method: http.MethodGet, Header: http.Header{"Authorization": {"token abc\n"}}}, nil)
	if !fault.Is(err, fault.InvalidTypeConfiguration) {
		t.Errorf("a line break in a header: %v", err)
	}
	elsewhere, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.2/token", nil)
	if _, err := client.HTTPClient().Do(elsewhere); err == nil { //nolint:bodyclose // There is no reply.
		t.Error("a request for another host was accepted")
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	requests := 0
	client := open(t, API{}, func(r *http.Request) (*http.Response, error) {
		requests++
		return answer(307, http.NoBody, "Location", "/moved")(r)
	})
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, client.URL("token"), nil)
	_, err := client.HTTPClient().Do(request) //nolint:bodyclose // There is no reply.
	if requests != 1 || !fault.Is(err, fault.InvalidTypeConfiguration) {
		t.Errorf("%d requests, %v", requests, err)
	}
}

func TestStatusesBecomeCodes(t *testing.T) {
	api := API{Classify: func(r *ResponseError) {
		switch r.Message = strings.ToUpper(string(r.Body)); r.Status {
		case 402:
			r.Code, r.Advice = fault.ServiceLimitExceeded, "Buy more"
		case 409:
			r.Code = fault.AlreadyExists
		}
	}}
	for status, want := range map[int]fault.Code{
		400: fault.InvalidRequest, 401: fault.InvalidCredentials, 402: fault.ServiceLimitExceeded, 403: fault.AccessDenied,
		404: fault.GeneralServiceException, 408: fault.NetworkFailure, 409: fault.AlreadyExists, 422: fault.InvalidRequest,
		429: fault.Throttling, 500: fault.ServiceInternalError, 503: fault.ServiceInternalError,
	} {
		err := fmt.Errorf("wrapped: %w", get(t, api, answer(status, http.NoBody)))
		if fault.CodeOf(err) != want || Status(err) != status {
			t.Errorf("%d: got %s and status %d, want %s", status, fault.CodeOf(err), Status(err), want)
		}
	}
	err := get(t, api, answer(402, strings.NewReader("no seats.")))
	if want := "Acme answered 402 to GET /things: NO SEATS. Buy more"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestBrokenRepliesPass(t *testing.T) {
	for name, vendor := range map[string]vendorFunc{
		"lost":        func(*http.Request) (*http.Response, error) { return nil, errors.New("connection reset") },
		"cut off":     answer(200, io.MultiReader(strings.NewReader(`{}`), iotest.ErrReader(io.ErrUnexpectedEOF))),
		"half":        answer(200, strings.NewReader(`{"Name": "`+secret)),
		"HTML":        answer(200, strings.NewReader("<html>")),
		"empty":       answer(200, http.NoBody),
		"null":        answer(200, strings.NewReader("null\n")),
		"other shape": answer(200, strings.NewReader(`{"Name": 1}`)),
		"endless":     answer(200, endless{}),
	} {
		if err := get(t, API{}, vendor); !fault.CodeOf(err).Transient() || Status(err) != 0 || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %s: %v", name, fault.CodeOf(err), err)
		}
	}
}

func TestAHangLeavesTimeToTryAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := get(t, API{}, func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		if took := time.Since(start); !fault.Is(err, fault.NetworkFailure) || took > 10*time.Second {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	err := get(t, API{}, func(*http.Request) (*http.Response, error) {
		return nil, &tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}
	})
	if !fault.Is(err, fault.InvalidTypeConfiguration) {
		t.Errorf("got %s: %v", fault.CodeOf(err), err)
	}
}

func TestTheVendorsWaitIsPassedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Unix(1_800_000_000, 0)
		time.Sleep(time.Until(now))
		for _, c := range []struct {
			status       int
			after, reset string
			want         time.Duration
		}{
			{429, "", "", 0},
			{429, "7", "", 7 * time.Second},
			{503, "7", "40", 7 * time.Second},
			{429, "7", "40", 40 * time.Second},
			{429, "", "1800000030", 30 * time.Second},
			{429, now.Add(time.Minute).UTC().Format(http.TimeFormat), "5", time.Minute},
			{429, "-3", "soon", 0},
			{429, "NaN", "1700000000", 0},
			{429, "999999", "1e300", longestWait},
		} {
			err := get(t, API{}, answer(c.status, http.NoBody, "Retry-After", c.after, "X-RateLimit-Reset", c.reset))
			if got := fault.RetryAfter(err); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		}
	})
}

func TestVendorTextIsMadeSafe(t *testing.T) {
	client := open(t, API{}, nil)
	if got, want := client.Quote("\n a\r\n\x1b[31mb\u202e  c\t"), "a [31mb c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got := client.Quote(strings.Repeat("é", 290) + secret + strings.Repeat("x", 1000))
	if strings.Contains(got, secret[:6]) || len([]rune(got)) != 301 {
		t.Errorf("got %q", got)
	}
}

func TestABasePathPrecedesEveryRequest(t *testing.T) {
	var sent []string
	vendor := vendorFunc(func(r *http.Request) (*http.Response, error) {
		sent = append(sent, r.URL.String()+" "+r.Header.Get("Authorization"))
		return answer(200, http.NoBody)(r)
	})
	client, err := New(sdk.Env{Transport: vendor}, API{
		BaseURL: "https://127.0.0.1/api/v3/", Authorize: func(context.Context) (string, error) { return "fetched", nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	_, own := client.Do(t.Context(), Request{Path: []string{"repos", "a/b"}}, nil)
	_, library := client.HTTPClient().Get(client.URL("user")) //nolint:bodyclose // It is in memory.
	want := []string{"https://127.0.0.1/api/v3/repos/a%2Fb fetched", "https://127.0.0.1/api/v3/user fetched"}
	if err := errors.Join(own, library); err != nil || !slices.Equal(sent, want) {
		t.Errorf("sent %q (%v), want %q", sent, err, want)
	}
}

func TestAVendorCanThrottleWith403(t *testing.T) {
	api := API{Classify: func(r *ResponseError) {
		if r.Header.Get("X-RateLimit-Remaining") == "0" || bytes.Contains(r.Body, []byte("secondary")) {
			r.Code = fault.Throttling
		}
	}}
	err := get(t, api, answer(403, http.NoBody, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "40"))
	if !fault.Is(err, fault.Throttling) || fault.RetryAfter(err) != 40*time.Second || strings.Contains(err.Error(), "credentials") {
		t.Errorf("got %s after %s: %v", fault.CodeOf(err), fault.RetryAfter(err), err)
	}
	if err := get(t, api, answer(403, strings.NewReader("no"), "X-RateLimit-Reset", "40")); !fault.Is(err, fault.AccessDenied) || fault.RetryAfter(err) != 0 {
		t.Errorf("a plain 403 is %s", fault.CodeOf(err))
	}
}

func TestEveryWayOfPagingEnds(t *testing.T) {
	type pages = map[string]string // by token: a Link header, then the body
	for name, c := range map[string]struct {
		paging Paging
		pages  pages
		want   string
	}{
		"link":            {ByLink("p"), pages{"": `<https://elsewhere.example/?p=9>; rel="last", <https://elsewhere.example/?a=1,2&p=2>; rel="next"|{"in": [1]}`, "2": `|{"in": [2]}`}, "1 2"},
		"link to no page": {ByLink("p"), pages{"": `<?q=2>; rel=next|{"in": [1]}`}, "ServiceInternalError"},
		"number cursor":   {ByCursor("p", "meta.next"), pages{"": `|{"in": [], "meta": {"next": 9007199254740993}}`, "9007199254740993": `|{"in": [1]}`}, "1"},
		"circle":          {ByCursor("p", "next"), pages{"": `|{"in": [1], "next": "a"}`, "a": `|{"in": [], "next": "b"}`, "b": `|{"in": [], "next": "a"}`}, "1 ServiceInternalError"},
		"offset to total": {ByOffset("p", "total"), pages{"": `|{"in": [1, 2], "total": 3}`, "2": `|{"in": [3], "total": 3}`}, "1 2 3"},
		"offset to empty": {ByOffset("p", ""), pages{"": `|{"in": [1, 2]}`, "2": `|{"in": null}`}, "1 2"},
		"page while more": {ByPage("p", "more"), pages{"": `|{"in": [1], "more": true}`, "2": `|{"in": [2], "more": false}`}, "1 2"},
		"items left out":  {ByLinkIn("p", "links.next"), pages{"": `|{"links": {}}`}, ""},
		"not a list":      {Paging{}, pages{"": `|{"status": "maintenance"}`}, "ServiceInternalError"},
	} {
		client := open(t, API{}, func(r *http.Request) (*http.Response, error) {
			link, body, known := strings.Cut(c.pages[r.URL.Query().Get("p")], "|")
			if !known || r.URL.Host != "127.0.0.1" || !r.URL.Query().Has("kept") {
				t.Errorf("%s: asked for %s", name, r.URL)
			}
			return answer(200, strings.NewReader(body), "Link", link)(r)
		})
		var got []string
		for item, err := range All[json.Number](t.Context(), client, Request{Query: url.Values{"kept": {""}}, Envelope: "in"}, c.paging, "") {
			got = append(got, string(item)+string(fault.CodeOf(err)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
