package spectest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

func (d *document) check(r *http.Request, body []byte, reply *httptest.ResponseRecorder) error {
	op, inPath := d.find(r)
	if op == nil {
		return errors.New("there is no such operation")
	}
	return errors.Join(
		d.checkParameters(op, map[string]url.Values{"path": inPath, "query": r.URL.Query()}),
		d.checkBody("the request", cmp.Or(op.RequestBody, &message{}), r.Header, body),
		d.checkReply(op, reply),
	)
}

// find prefers the template with the fewest parameters, as /things/drafts is no thing's id.
func (d *document) find(r *http.Request) (found *operation, inPath url.Values) {
	segments := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), d.prefix), "/")
	for template, operations := range d.Paths {
		op := operations[strings.ToLower(r.Method)]
		if values := match(strings.Split(template, "/"), segments); op != nil && values != nil && (found == nil || len(values) < len(inPath)) {
			found, inPath = op, values
		}
	}
	return found, inPath
}

func match(template, segments []string) url.Values {
	if len(template) != len(segments) {
		return nil
	}
	values := url.Values{}
	for i, part := range template {
		if strings.HasPrefix(part, "{") {
			values.Set(strings.Trim(part, "{}"), segments[i])
		} else if part != segments[i] {
			return nil
		}
	}
	return values
}

func (d *document) checkParameters(op *operation, given map[string]url.Values) error {
	var problems []error
	for _, p := range op.Parameters {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		texts := given[p.In][p.Name]
		delete(given[p.In], p.Name)
		if err := d.checkParameter(p, texts); err != nil {
			problems = append(problems, fmt.Errorf("the parameter %s: %w", p.Name, err))
		}
	}
	for name := range given["query"] {
		problems = append(problems, fmt.Errorf("the parameter %s is not declared", name))
	}
	return errors.Join(problems...)
}

func (d *document) checkParameter(p *parameter, texts []string) error {
	isList := p.Schema.Type == "array"
	repeats := isList && (p.Explode == nil || *p.Explode)
	switch {
	case len(texts) == 0 && p.Required:
		return errors.New("it is required")
	case len(texts) == 0:
		return nil
	case len(texts) > 1 && !repeats:
		return errors.New("it may not repeat")
	case !isList:
		return d.validate(p.Schema, typed(&p.Schema.Schema, texts[0]))
	case !repeats:
		texts = strings.Split(texts[0], ",")
	}
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = typed(p.Schema.Items, text)
	}
	return d.validate(p.Schema, items)
}

func typed(s *jsonschema.Schema, text string) (value any) {
	if (s.Type == "integer" || s.Type == "boolean") && json.Unmarshal([]byte(text), &value) == nil {
		return value
	}
	return text
}

func (d *document) checkReply(op *operation, reply *httptest.ResponseRecorder) error {
	declared, refused := op.Responses[strconv.Itoa(reply.Code)], reply.Code >= http.StatusBadRequest
	if declared == nil && refused {
		// No document lists every refusal, and none lists 429. They look like those that it does list.
		declared = cmp.Or(op.Responses["400"], &message{})
	}
	if declared == nil {
		return fmt.Errorf("the status %d is not declared", reply.Code)
	}
	if declared.Ref != "" {
		declared = d.Components.Responses[path.Base(declared.Ref)]
	}
	if refused && len(declared.Content) == 0 {
		return nil
	}
	return d.checkBody("the reply", &message{Required: len(declared.Content) > 0, Content: declared.Content}, reply.Header(), reply.Body.Bytes())
}

func (d *document) checkBody(what string, declared *message, header http.Header, body []byte) error {
	if len(body) == 0 {
		if declared.Required {
			return fmt.Errorf("%s has no body", what)
		}
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	content, ok := declared.Content[mediaType]
	if !ok {
		return fmt.Errorf("%s has a body of the undeclared type %q", what, mediaType)
	}
	var value any = string(body)
	if strings.HasSuffix(mediaType, "json") {
		if err := json.Unmarshal(body, &value); err != nil {
			return fmt.Errorf("%s is not JSON: %w", what, err)
		}
	}
	if err := d.validate(content.Schema, value); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}
