package customtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Answer is what a function put in the bucket.
type Answer struct {
	Status, Reason string
	ID             string `json:"PhysicalResourceId"`
	Data           map[string]string
}

// Err returns nil for SUCCESS, and otherwise the reason with the error code that it starts with.
func (a Answer) Err() error {
	if a.Status == "SUCCESS" {
		return nil
	}
	if code, _, found := strings.Cut(a.Reason, ": "); found && !strings.Contains(code, " ") {
		return fault.New(fault.Code(code), "%s", a.Reason)
	}
	return errors.New(a.Reason)
}

// slot is the object that one request's URL was signed for.
type slot struct {
	request  Request
	opened   time.Time
	answered chan struct{}
	answer   Answer
	body     []byte
	puts     int
}

func (s *Stack) slotOf(request Request) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	uri := strings.TrimPrefix(fmt.Sprint(request["ResponseURL"]), s.Bucket)
	if s.slots[uri] == nil {
		s.slots[uri] = &slot{request: request, opened: time.Now(), answered: make(chan struct{})}
	}
	return s.slots[uri]
}

// Puts counts the answers that a request has had. They are all the same, or the test has failed.
func (s *Stack) Puts(request Request) int {
	slot := s.slotOf(request)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slot.puts
}

// RoundTrip reaches the bucket in memory, and nothing else.
func (s *Stack) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if origin := request.URL.Scheme + "://" + request.URL.Host; origin != s.Bucket {
		s.t.Errorf("the function sent a request to %s", origin)
		return nil, errors.New("no such host")
	}
	served := request.Clone(request.Context())
	served.RequestURI = request.URL.RequestURI()
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, served)
	return recorder.Result(), nil
}

// ServeHTTP is the bucket. Its signatures cover the URL's exact spelling and an empty Content-Type.
func (s *Stack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := s.slots[r.RequestURI]
	if err != nil || slot == nil || r.Method != http.MethodPut || r.Header.Get("Content-Type") != "" || r.ContentLength != int64(len(body)) {
		s.t.Errorf("S3 would refuse %s %s with the headers %v", r.Method, r.RequestURI, r.Header)
		http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code></Error>", http.StatusForbidden)
		return
	}
	if slot.puts++; slot.puts > 1 {
		if !bytes.Equal(slot.body, body) {
			s.t.Errorf("one request got two different answers:\n%s\n%s", slot.body, body)
		}
		return
	}
	for _, breach := range slot.accept(body) {
		s.t.Errorf("%s of %s: %s, in %.600s", slot.request["RequestType"], slot.request["LogicalResourceId"], breach, body)
	}
	close(slot.answered)
}

// accept stores an answer and lists what is wrong with it.
func (s *slot) accept(body []byte) (breaches []string) {
	note := func(broken bool, rule string) {
		if broken {
			breaches = append(breaches, rule)
		}
	}
	s.body = body
	var members map[string]any
	note(errors.Join(json.Unmarshal(body, &members), json.Unmarshal(body, &s.answer)) != nil || !utf8.Valid(body), "the body is malformed")
	note(len(body) > 4096, "the body is too long")
	for name, value := range members {
		note(value == nil, name+" is null")
	}
	for _, name := range []string{"StackId", "RequestId", "LogicalResourceId"} {
		note(members[name] != s.request[name], name+" is not echoed")
	}
	answer, failed := s.answer, s.answer.Status == "FAILED"
	note(!failed && answer.Status != "SUCCESS", "the status is unknown")
	note(failed && answer.Reason == "", "the reason is missing")
	note(answer.ID == "" || len(answer.ID) > 1024, "the physical id is empty or too long")
	keepsID := s.request["RequestType"] == "Delete" || s.request["RequestType"] == "Update" && failed
	note(keepsID && answer.ID != s.request["PhysicalResourceId"], "the physical id is not echoed")
	return breaches
}
