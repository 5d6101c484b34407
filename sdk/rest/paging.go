package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Paging says how a list goes on after its first page. The zero value is a list of one page.
// A member is a path into the reply, such as "meta.next".
type Paging struct {
	// parameter takes the token in the next request.
	parameter string
	next      func(p page) (string, error)
	// frame is a member that shows a reply to be a list, should it leave its items out.
	frame string
}

// page is a reply to a request for a list.
type page struct {
	token  string
	header http.Header
	body   []byte
	items  int
}

// ByCursor is for a reply whose member holds the value of the parameter for the next page.
func ByCursor(parameter, cursorMember string) Paging {
	return Paging{parameter: parameter, next: func(p page) (string, error) { return p.text(cursorMember), nil }}
}

// ByLink is for a reply that links to the next page in its Link header. Only the parameter's value
// is taken from the link, whose host must not be given the credentials.
func ByLink(parameter string) Paging {
	return Paging{parameter: parameter, next: func(p page) (string, error) {
		match := nextLink().FindStringSubmatch(strings.Join(p.header.Values("Link"), ","))
		if match == nil {
			return "", nil
		}
		return parameterOf(match[1], parameter)
	}}
}

var nextLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^>]*)>[^<]*;\s*rel="?next\b`) })

// ByLinkIn is ByLink for a link in a member of the reply, as text or as {"href": ...}.
func ByLinkIn(parameter, linkMember string) Paging {
	frame, _, _ := strings.Cut(linkMember, ".")
	return Paging{parameter: parameter, frame: frame, next: func(p page) (string, error) {
		return parameterOf(cmp.Or(p.text(linkMember), p.text(linkMember+".href")), parameter)
	}}
}

// ByOffset is for a parameter that counts the items to skip. The member says whether there are more,
// or how many there are in all. Without one, the list ends at an empty page.
func ByOffset(parameter, moreOrTotal string) Paging {
	return Paging{parameter: parameter, next: func(p page) (string, error) {
		skipped, _ := strconv.Atoi(p.token) // the first page has none
		return p.following(moreOrTotal, skipped+p.items, skipped+p.items), nil
	}}
}

// ByPage is for a parameter that numbers the pages from 1. The member says whether there are more,
// or how many pages there are in all. Without one, the list ends at an empty page.
func ByPage(parameter, moreOrTotal string) Paging {
	return Paging{parameter: parameter, next: func(p page) (string, error) {
		number, _ := strconv.Atoi(cmp.Or(p.token, "1"))
		return p.following(moreOrTotal, number, number+1), nil
	}}
}

func (p page) following(moreOrTotal string, done, next int) string {
	said := p.text(moreOrTotal)
	if total, err := strconv.Atoi(said); p.items == 0 || said == "false" || err == nil && done >= total {
		return ""
	}
	return strconv.Itoa(next)
}

// text returns a member that is text, a number or a boolean, and otherwise "".
func (p page) text(path string) string {
	var value any
	_ = jsonvalue.Unmarshal(member(p.body, path), &value) // an absent member is nil
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value)
	default:
		return ""
	}
}

func parameterOf(link, parameter string) (string, error) {
	parsed, err := url.Parse(link)
	if err != nil || link != "" && !parsed.Query().Has(parameter) {
		return "", fmt.Errorf("its link to the next page has no %s", parameter)
	}
	return parsed.Query().Get(parameter), nil
}

// Page returns the page of a list at a token, or the first for "", and the next page's token or "".
// The items are the reply's Envelope. A reply that is no list is a fault, never an empty list.
func Page[T any](ctx context.Context, c *Client, r Request, paging Paging, token string) (items []T, next string, err error) {
	if token != "" && paging.next != nil {
		query := url.Values{}
		maps.Copy(query, r.Query)
		query.Set(paging.parameter, token)
		r.Query = query
	}
	var body string
	header, err := c.Do(ctx, r, &body)
	if err != nil {
		return nil, "", err
	}
	p, what := page{token: token, header: header, body: []byte(body)}, "GET /"+strings.Join(r.Path, "/")
	list := member(p.body, r.Envelope)
	// Servers written in Go send null for an empty list, or leave it out.
	empty := r.Envelope != "" && isNull(list) || list == nil && paging.frame != "" && member(p.body, paging.frame) != nil
	if !empty && !decode(list, &items) {
		return nil, "", c.unreadable(what)
	}
	if p.items = len(items); paging.next == nil {
		return items, "", nil
	}
	switch next, err = paging.next(p); {
	case err != nil && p.items > 0:
		return nil, "", fault.New(fault.ServiceInternalError, "%s's reply to %s cannot be followed: %w", c.api.Name, what, err)
	case next == token:
		return items, "", nil // Some vendors link the last page to itself.
	default:
		return items, next, nil
	}
}

// All yields the items of a list from a token on, or all for "". It holds one page at a time, and
// ends after an error.
func All[T any](ctx context.Context, c *Client, r Request, paging Paging, token string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		for token, asked := token, map[string]bool{}; !asked[token]; {
			asked[token] = true
			items, next, err := Page[T](ctx, c, r, paging, token)
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
		yield(none, fault.New(fault.ServiceInternalError, "%s's pages of /%s go round in a circle", c.api.Name, strings.Join(r.Path, "/")))
	}
}
