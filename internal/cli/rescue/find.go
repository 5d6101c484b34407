// Package rescue frees a stack that waits for anyone's custom resource, by answering in its place.
package rescue

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/outboard-cfn/outboard/internal/protocol/custom"
)

const (
	urlMember = "ResponseURL"
	// mostWrappings covers a request in an SNS message, in an SQS body, in a log record, in an export.
	mostWrappings = 6
	// patience bounds the reading of text that only looks like objects, as a multiple of its length.
	patience = 2 * deepest
)

// linePrefix is what the console and `aws logs tail` put before each line of an indented event.
var linePrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)?(?:[ \t]+\d{4}/\d\d/\d\d/\S+)?`)
})

// Find returns the distinct requests in text, in order. It may be an event, an envelope or a log.
func Find(text string) []Request {
	var f finder
	// Windows PowerShell saves a command's output as UTF-16.
	if decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	}
	text = linePrefix().ReplaceAllString(text, "")
	f.search(text, 0)
	// Failing that, it may be in a string whose start or end was not copied, or in a CSV field.
	for _, unquote := range []*strings.Replacer{strings.NewReplacer(`\"`, `"`, `\\`, `\`), strings.NewReplacer(`""`, `"`)} {
		if len(f.found) == 0 {
			f.search(unquote.Replace(text), 0)
		}
	}
	return f.found
}

type finder struct {
	found []Request
	seen  map[[4]string]bool
}

func (f *finder) search(text string, wrappings int) {
	if wrappings > mostWrappings || !strings.Contains(text, urlMember) {
		return
	}
	for at, budget := 0, patience*len(text); budget > 0; {
		start := strings.IndexByte(text[at:], '{')
		if start < 0 {
			return
		}
		reader := literals{text, at + start}
		value, ok := reader.value(0)
		budget -= reader.at - at
		if at += start + 1; ok {
			f.visit(value, wrappings)
			at = reader.at
		}
	}
}

func (f *finder) visit(value any, wrappings int) {
	switch value := value.(type) {
	case string:
		f.search(value, wrappings+1)
	case []any:
		for _, item := range value {
			f.visit(item, wrappings)
		}
	case map[string]any:
		// A request's properties are its template's to choose, so they are not searched.
		if f.accept(value) {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			f.visit(value[name], wrappings)
		}
	}
}

func (f *finder) accept(object map[string]any) bool {
	text := func(name string) string {
		value, _ := object[name].(string)
		return value
	}
	r := Request{Status: text("OutboardStatus"), Request: custom.Request{
		RequestType: text("RequestType"), ResponseURL: text(urlMember), StackID: text("StackId"), RequestID: text("RequestId"),
		ResourceType: text("ResourceType"), LogicalResourceID: text("LogicalResourceId"), PhysicalResourceID: text("PhysicalResourceId"),
	}}
	identity := [4]string{r.ResponseURL, r.StackID, r.RequestID, r.LogicalResourceID}
	if slices.Contains(identity[:], "") || !slices.Contains([]string{custom.Create, custom.Update, custom.Delete}, r.RequestType) {
		return false
	}
	if f.seen == nil {
		f.seen = map[[4]string]bool{}
	}
	if !f.seen[identity] {
		f.seen[identity], f.found = true, append(f.found, r)
	}
	return true
}
