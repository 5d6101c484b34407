package reststack

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// VendorFile reads a vendor's specification or recorded traffic. Those belong to others, and lie beside the checkout or nowhere.
func VendorFile(t *testing.T, vendor, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(testenv.Checkout(t).Path("..", "shared", "specs", vendor, name))
	if err != nil {
		t.Skipf("the vendors' specifications are not on this machine: %v", err)
	}
	return text
}

// Spec is a vendor's OpenAPI document.
type Spec struct {
	*openapi3.T
	// Differences holds each way in which a request or a reply has departed from it.
	Differences map[string]bool
}

// LoadSpec reads a vendor's rest.json.
func LoadSpec(t *testing.T, vendor string) *Spec {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData(VendorFile(t, vendor, "rest.json"))
	if err != nil {
		t.Fatal(err)
	}
	return &Spec{document, map[string]bool{}}
}

// Watch is a Stack.Front that notes the differences.
func (s *Spec) Watch(w http.ResponseWriter, r *http.Request, vendor http.Handler) {
	sent, _ := io.ReadAll(r.Body) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(sent))
	reply := httptest.NewRecorder()
	vendor.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())

	path, item := s.match(r.URL.Path)
	route, operation := r.Method+" "+path, item.GetOperation(r.Method)
	if operation == nil {
		s.Differences[route+": is not specified"] = true
		return
	}
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			s.Differences[route+": has no parameter "+name] = true
		}
	}
	if body := operation.RequestBody; body != nil && len(sent) > 0 {
		s.check(route+" request", body.Value.Content, sent)
	}
	if response := operation.Responses.Status(reply.Code); response != nil && reply.Body.Len() > 0 {
		s.check(route+" reply", response.Value.Content, reply.Body.Bytes())
	} else if response == nil && reply.Code/100 == 2 {
		s.Differences[route+": has no reply "+http.StatusText(reply.Code)] = true
	}
}

func (s *Spec) match(path string) (string, *openapi3.PathItem) {
	for _, pattern := range s.Paths.InMatchingOrder() {
		if slices.EqualFunc(strings.Split(pattern, "/"), strings.Split(path, "/"), func(want, got string) bool { return want == got || strings.HasPrefix(want, "{") }) {
			return pattern, s.Paths.Value(pattern)
		}
	}
	return path, new(openapi3.PathItem)
}

// check passes over nulls, since specifications seldom say which fields take one.
func (s *Spec) check(what string, content openapi3.Content, body []byte) {
	var value any
	media := content.Get("application/json")
	if media == nil || json.Unmarshal(body, &value) != nil {
		s.Differences[what+": is not JSON on both sides"] = true
		return
	}
	var note func(err error)
	note = func(err error) {
		switch err := err.(type) { //nolint:errorlint // the tree itself is walked
		case openapi3.MultiError:
			for _, inner := range err {
				note(inner)
			}
		case *openapi3.SchemaError:
			if pointer := err.JSONPointer(); err.Origin != nil {
				note(err.Origin)
			} else {
				s.Differences[what+": "+strings.Join(pointer[max(0, len(pointer)-1):], "")+" breaks "+err.SchemaField] = true
			}
		case interface{ Unwrap() error }:
			note(err.Unwrap())
		case nil:
		default:
			s.Differences[what+": "+err.Error()] = true
		}
	}
	note(media.Schema.Value.VisitJSON(withoutNulls(value), openapi3.MultiErrors()))
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	case Model:
		maps.DeleteFunc(value, func(_ string, member any) bool { return withoutNulls(member) == nil })
	}
	return value
}

// Expect fails the test unless each difference holds one of the known texts, and each of those was met.
func (s *Spec) Expect(t *testing.T, known ...string) {
	t.Helper()
	met := map[string]bool{}
	for _, difference := range slices.Sorted(maps.Keys(s.Differences)) {
		if i := slices.IndexFunc(known, func(text string) bool { return strings.Contains(difference, text) }); i < 0 {
			t.Error(difference)
		} else {
			met[known[i]] = true
		}
	}
	for _, text := range known {
		if !met[text] {
			t.Errorf("nothing differs in %q any more", text)
		}
	}
}
