package snyksim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// listed is a target or a project. Their serial numbers order lists and make cursors, so a cursor
// outlives the item that it points at.
type listed interface{ position() int }

func (t *target) position() int  { return t.serial }
func (p *Project) position() int { return p.serial }

func bySerial[T listed](item T, serial int) int { return cmp.Compare(item.position(), serial) }

// cursor has base64's padding, so that a client that forgets to unescape or escape it is found out.
func cursor(item listed) string {
	return "v1." + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"id":%09d}`, item.position()))
}

func parseCursor(text string) (serial int, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "v1."))
	if err != nil {
		return 0, false
	}
	_, err = fmt.Sscanf(string(decoded), `{"id":%d}`, &serial)
	return serial, err == nil
}

// listing is a list endpoint's answer before it is cut into pages.
type listing[T listed] struct {
	items    []T
	matches  func(T) bool
	document func(T) sim.Object
	// step is what limit must be a multiple of.
	step int
}

func (l listing[T]) page(s *Server, r *sim.Request) sim.Reply {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit < l.step || limit > 100 || limit%l.step != 0 {
		return badRequest("The limit must be from %d to 100, in steps of %[1]d.", l.step)
	}
	backwards := query.Has("ending_before")
	if backwards && query.Has("starting_after") {
		return badRequest("Give starting_after or ending_before, not both.")
	}
	items, walk := l.items, slices.All[[]T]
	if backwards || query.Has("starting_after") {
		serial, ok := parseCursor(query.Get("starting_after") + query.Get("ending_before"))
		if !ok {
			return badRequest("The cursor is invalid.")
		}
		if backwards {
			end, _ := slices.BinarySearchFunc(items, serial, bySerial)
			items, walk = items[:end], slices.Backward[[]T]
		} else {
			start, _ := slices.BinarySearchFunc(items, serial+1, bySerial)
			items = items[start:]
		}
	}

	var page []T
	more := false
	for _, item := range walk(items) {
		if !l.matches(item) {
			continue
		}
		if more = len(page) == limit; more {
			break
		}
		page = append(page, item)
	}
	hasPrevious, hasNext := query.Has("starting_after"), more
	if backwards {
		slices.Reverse(page)
		hasPrevious, hasNext = more, true
	}

	links := sim.Object{"self": s.link(r, query)}
	if len(page) > 0 && hasPrevious {
		links["prev"] = s.link(r, withCursor(query, "ending_before", page[0]))
	}
	if len(page) > 0 && (hasNext || s.options.NextOnLastPage) {
		links["next"] = s.link(r, withCursor(query, "starting_after", page[len(page)-1]))
	} else if s.options.NextOnLastPage {
		links["next"] = links["self"]
	}
	data := make([]sim.Object, len(page))
	for i, item := range page {
		data[i] = l.document(item)
	}
	document := sim.Object{"data": data, "links": links}
	if query.Get("count") == "true" {
		document["meta"] = sim.Object{"count": l.count()}
	}
	return sim.OK(document)
}

func (l listing[T]) count() (n int) {
	for _, item := range l.items {
		if l.matches(item) {
			n++
		}
	}
	return n
}

func withCursor(query url.Values, name string, item listed) url.Values {
	moved := url.Values{name: {cursor(item)}}
	for key, values := range query {
		if key != "starting_after" && key != "ending_before" {
			moved[key] = values
		}
	}
	return moved
}

func (s *Server) link(r *sim.Request, query url.Values) any {
	path := r.URL.Path
	if !s.options.NextWithRESTPrefix {
		path = strings.TrimPrefix(path, "/rest")
	}
	link := s.linkBase + path + "?" + query.Encode()
	if s.options.NextAsObject {
		return sim.Object{"href": link}
	}
	return link
}

// anyOf returns a test for a comma-separated filter, which all values pass if it is absent.
func anyOf(query url.Values, name string) func(string) bool {
	wanted := strings.Split(query.Get(name), ",")
	absent := !query.Has(name)
	return func(value string) bool { return absent || slices.Contains(wanted, value) }
}
