package sim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Paging is how a list is cut into pages. The zero value gives one page. A simulator should use a
// small size, so that a client that stops at the first page is caught.
type Paging struct {
	size      int
	parameter string
	// start returns the index of a page's first item, given the parameter's value.
	start func(token string) (int, error)
	// announce says how the list goes on after end, of total items.
	announce func(r *Request, reply *Reply, body Object, end, total int)
}

// ByCursor puts an opaque value for the parameter in the reply's member, and null on the last page.
func ByCursor(size int, parameter, member string) Paging {
	start := func(token string) (int, error) {
		text, err := base64.StdEncoding.DecodeString(token)
		if err != nil {
			return 0, err
		}
		return strconv.Atoi(strings.TrimPrefix(string(text), "after>>"))
	}
	return Paging{size, parameter, start, func(_ *Request, _ *Reply, body Object, end, total int) {
		if body[member] = nil; end < total {
			body[member] = base64.StdEncoding.EncodeToString(fmt.Append(nil, "after>>", end))
		}
	}}
}

// ByOffset skips as many items as the parameter says, and sets the reply's member to whether there are more.
func ByOffset(size int, parameter, moreMember string) Paging {
	return Paging{size, parameter, strconv.Atoi, func(_ *Request, _ *Reply, body Object, end, total int) { body[moreMember] = end < total }}
}

// ByPage numbers the pages from 1, and sets the reply's member to how many there are.
func ByPage(size int, parameter, totalMember string) Paging {
	return Paging{size, parameter, pageStart(size), func(_ *Request, _ *Reply, body Object, _, total int) {
		body[totalMember] = (total + size - 1) / size
	}}
}

// ByLink numbers the pages from 1, and links to the first and the next in the Link header.
func ByLink(size int, parameter string) Paging {
	return Paging{size, parameter, pageStart(size), func(r *Request, reply *Reply, _ Object, end, total int) {
		link := func(page int, relation string) {
			query := r.URL.Query()
			query.Set(parameter, strconv.Itoa(page))
			// The request's own target has the sandbox's prefix, which its URL has lost.
			path, _, _ := strings.Cut(r.RequestURI, "?")
			reply.Header.Add("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="%s"`, r.Host, path, query.Encode(), relation))
		}
		if link(1, "first"); end < total {
			link(end/size+1, "next")
		}
	}}
}

func pageStart(size int) func(string) (int, error) {
	return func(token string) (int, error) {
		number, err := strconv.Atoi(token)
		return (number - 1) * size, err
	}
}

// Reply answers with the page of items that a request asks for, in an envelope unless that is "".
func (p Paging) Reply(r *Request, envelope string, items []Object) Reply {
	reply, body := Reply{Status: http.StatusOK, Header: http.Header{}}, Object{}
	if p.size > 0 {
		start := 0
		if token := r.URL.Query().Get(p.parameter); token != "" {
			var err error
			if start, err = p.start(token); err != nil || start < 0 {
				return Refuse(http.StatusBadRequest, "The parameter %s is invalid.", p.parameter)
			}
		}
		start = min(start, len(items))
		end := min(start+p.size, len(items))
		p.announce(r, &reply, body, end, len(items))
		items = items[start:end]
	}
	if body[envelope], reply.Body = items, body; envelope == "" {
		reply.Body = items
	}
	return reply
}
