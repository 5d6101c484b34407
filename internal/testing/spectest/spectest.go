// Package spectest holds the traffic between a client and a simulator against the vendor's OpenAPI
// documents, so that the two cannot agree on a mistake. It is for tests only. The documents are
// the vendors' and no part of the project: without them, a test that asks for one is skipped.
package spectest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// Snyk fails t for each request to next, and each reply, that Snyk's documents do not allow.
func Snyk(t testing.TB, next http.Handler) http.Handler {
	t.Helper()
	return watch(t, next, []*source{snykREST, snykV1}, "/oauth2/token")
}

// Gremlin fails t for each request to next, and each reply, that Gremlin's document does not allow.
func Gremlin(t testing.TB, next http.Handler) http.Handler {
	t.Helper()
	return watch(t, next, []*source{gremlin})
}

// watch lets the undocumented paths pass: they are described in documents that are not at hand.
func watch(t testing.TB, next http.Handler, sources []*source, undocumented ...string) http.Handler {
	t.Helper()
	var documents []*document
	for _, s := range sources {
		d, err := s.load(testenv.Checkout(t).Path("..", "shared", "specs"))
		if errors.Is(err, fs.ErrNotExist) {
			t.Skipf("the vendor's OpenAPI document is not at hand: %v", err)
		} else if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, d)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		if r.Body != nil {
			var err error
			if body, err = io.ReadAll(r.Body); err != nil {
				t.Errorf("reading %s %s: %v", r.Method, r.URL, err)
			}
		}
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)

		i := slices.IndexFunc(documents, func(d *document) bool { return strings.HasPrefix(r.URL.Path, d.prefix+"/") })
		if i >= 0 {
			if err := documents[i].check(r, body, reply); err != nil {
				t.Errorf("%s %s departs from the specification: %v", r.Method, r.URL.RequestURI(), err)
			}
		} else if !slices.Contains(undocumented, r.URL.Path) {
			t.Errorf("%s %s is in no specification", r.Method, r.URL.RequestURI())
		}

		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}
