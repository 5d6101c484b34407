package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
)

// Object is a JSON object.
type Object = map[string]any

// Reply is a handler's answer.
type Reply struct {
	Status int
	Header http.Header
	// Body is sent as plain text if it is a string, not at all if it is nil, and otherwise as JSON.
	Body any
	// Reason says why a request was refused. Vendor.Finish makes the body from it.
	Reason string

	encoded []byte
}

// OK answers 200.
func OK(body any) Reply { return Reply{Status: http.StatusOK, Body: body} }

// Refuse answers with an error status.
func Refuse(status int, format string, args ...any) Reply {
	return Reply{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// Refused reports whether the reply is an error. The zero Reply, which a check that passed returns,
// is not.
func (r Reply) Refused() bool { return r.Status >= http.StatusBadRequest }

// encode runs under the lock, because Body may point into the simulator's state.
func (r *Reply) encode() {
	contentType := "application/json"
	switch body := r.Body.(type) {
	case nil:
		return
	case string:
		contentType, r.encoded = "text/plain", []byte(body)
	default:
		r.encoded = []byte(JSON(body))
	}
	if r.Header.Get("Content-Type") == "" {
		r.Header.Set("Content-Type", contentType)
	}
}

// JSON encodes a simulator's own data, which always has a JSON form.
func JSON(v any) string {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("sim: %v", err))
	}
	return string(encoded)
}

func (r Reply) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.encoded) // A caller that has hung up is no concern of the vendor's.
}

// MediaType returns the request's Content-Type without parameters.
func (r *Request) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

// Decode reads a JSON body of the given media type into v, and accepts no key that v lacks.
func (r *Request) Decode(mediaType string, v any) error {
	if r.MediaType() != mediaType {
		return fmt.Errorf("the Content-Type must be %s", mediaType)
	}
	return DecodeStrictly(r.Content, v)
}

// DecodeStrictly reads one JSON value into v, and accepts no key that v lacks.
func DecodeStrictly(data []byte, v any) error {
	if !json.Valid(data) {
		return errors.New("it is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}
